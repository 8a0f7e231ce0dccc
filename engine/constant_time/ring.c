#include <string.h>

#include "ring_kernels.h"

/* The permutation needs the most: two copies of a polynomial, at a byte for each bit. */
enum { WORK_POLYNOMIALS = 16 };

static uint32_t order_of_two(uint32_t odd) {
    uint32_t order = 1;
    for (uint32_t power = 2 % odd; power > 1; order++) power = 2 * power % odd;
    return order;
}

qcdfr_ct_ring *qcdfr_ct_ring_new(qcdfr_arena *arena, uint32_t r, qcdfr_backend backend) {
    const qcdfr_ct_ring_kernels *kernels = CT_PICK(qcdfr_ct_ring_kernels, backend);
    if (!kernels)
        qcdfr_refuse(arena, "has no constant-time code here", qcdfr_backend_name(backend));
    if (r < 3 || r > QCDFR_MAX_BLOCK_SIZE) qcdfr_refuse(arena, "out of range", "r");
    qcdfr_ct_ring *ring = qcdfr_scratch(arena, sizeof *ring);
    if (!ring) return NULL;
    ring->kernels = kernels;
    ring->r = r;
    ring->words = ct_words(r);
    ring->order = order_of_two(r >> __builtin_ctz(r));
    /* With room for x^r + 1 itself. */
    const size_t bytes = ct_padded_words(r + 1) * sizeof(uint64_t);
    ring->a = qcdfr_scratch(arena, bytes);
    ring->b = qcdfr_scratch(arena, bytes);
    ring->work = qcdfr_scratch(arena, WORK_POLYNOMIALS * bytes);
    for (size_t i = 0; i < 3; i++) ring->held[i] = qcdfr_scratch(arena, bytes);
    return arena->error.problem ? NULL : ring;
}

static void copy(const qcdfr_ct_ring *ring, uint64_t *to, const uint64_t *from) {
    memcpy(to, from, ring->words * sizeof *to);
}

void qcdfr_ct_multiply(qcdfr_ct_ring *ring, uint64_t *product, const uint64_t *a,
                       const uint64_t *b) {
    copy(ring, ring->a, a);
    copy(ring, ring->b, b);
    ring->kernels->multiply(ring, product);
}

static uint32_t power_modulo(uint64_t base, uint32_t exponent, uint32_t r) {
    uint64_t power = 1;
    for (; exponent; exponent /= 2, base = base * base % r)
        if (exponent % 2) power = power * base % r;
    return (uint32_t)power;
}

/* Adds bit i of ring->a to bit i * stride mod r. */
static void scatter(const qcdfr_ct_ring *ring, uint64_t *sum, uint32_t stride) {
    memset(sum, 0, ring->words * sizeof *sum);
    for (uint32_t from = 0, to = 0; from < ring->r; from++) {
        sum[to / 64] ^= (ring->a[from / 64] >> from % 64 & 1) << to % 64;
        to += to + stride < ring->r ? stride : stride - ring->r;
    }
}

/* Squaring takes x^i to x^(2i), so any number of squarings is one pass over the bits. */
void qcdfr_ct_square(qcdfr_ct_ring *ring, uint64_t *power, const uint64_t *a, uint32_t times) {
    const uint32_t r = ring->r;
    copy(ring, ring->a, a);
    if (times <= ring->kernels->squares_per_permutation) {
        for (uint32_t i = 0; i < times; i++) ring->kernels->square(ring, ring->a);
        copy(ring, power, ring->a);
    } else if (r % 2) {
        ring->kernels->permute(ring, power, power_modulo((r + 1) / 2, times, r));
    } else {
        scatter(ring, power, power_modulo(2, times, r));
    }
}

void qcdfr_ct_set_bits(qcdfr_ct_ring *ring, uint64_t *dense, const uint32_t *positions,
                       uint32_t count, uint32_t offset) {
    ring->kernels->set_bits(ring, positions, count, offset);
    ring->work[ring->words - 1] &= last_word_mask(ring->r);
    copy(ring, dense, ring->work);
}
