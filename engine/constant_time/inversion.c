#include <string.h>

#include "ring_kernels.h"
#include "secret.h"

/* Copies a candidate to the output, and returns a mask: whether it is the inverse. */
static uint64_t check_inverse(qcdfr_ct_ring *ring, uint64_t *inverse, const uint64_t *candidate,
                              const uint64_t *a) {
    uint64_t *product = ring->held[1];
    qcdfr_ct_multiply(ring, product, candidate, a);
    uint64_t difference = product[0] ^ 1;
    for (size_t i = 1; i < ring->words; i++) difference |= product[i];
    memcpy(inverse, candidate, ring->words * sizeof *inverse);
    return ct_is_zero(difference);
}

/* a^(2^ones - 1), by the bits of `ones` from the top. */
static void raise_to_ones(qcdfr_ct_ring *ring, uint64_t *power, const uint64_t *a, uint32_t ones) {
    uint64_t *shifted = ring->held[1];
    if (!ones) {
        memset(power, 0, ring->words * sizeof *power);
        power[0] = 1;
        return;
    }
    memcpy(power, a, ring->words * sizeof *power);
    for (int bit = 30 - __builtin_clz(ones); bit >= 0; bit--) {
        qcdfr_ct_square(ring, shifted, power, ones >> (bit + 1));
        qcdfr_ct_multiply(ring, power, power, shifted);
        if (!(ones >> bit & 1)) continue;
        qcdfr_ct_square(ring, power, power, 1);
        qcdfr_ct_multiply(ring, power, power, a);
    }
}

/* For odd r the ring is a product of fields whose degrees divide `order`, so the inverse is
 * a^(2^order - 2). Each factor 2 of r squares the modulus, which one Newton step follows. */
uint64_t qcdfr_ct_invert(qcdfr_ct_ring *ring, uint64_t *inverse, const uint64_t *a) {
    uint64_t *candidate = ring->held[0];
    raise_to_ones(ring, candidate, a, ring->order - 1);
    qcdfr_ct_square(ring, candidate, candidate, 1);
    for (uint32_t r = ring->r; r % 2 == 0; r /= 2) {
        qcdfr_ct_square(ring, candidate, candidate, 1);
        qcdfr_ct_multiply(ring, candidate, candidate, a);
    }
    return check_inverse(ring, inverse, candidate, a);
}

static uint64_t by_euclid(qcdfr_ct_ring *ring, uint64_t *inverse, const uint64_t *a, uint32_t steps,
                          bool shortened) {
    memcpy(ring->a, a, ring->words * sizeof *a);
    ring->kernels->euclid(ring, ring->held[0], steps, shortened);
    return check_inverse(ring, inverse, ring->held[0], a);
}

uint64_t qcdfr_ct_invert_wu(qcdfr_ct_ring *ring, uint64_t *inverse, const uint64_t *a) {
    return by_euclid(ring, inverse, a, 2 * ring->r, false);
}

uint64_t qcdfr_ct_invert_shortened(qcdfr_ct_ring *ring, uint64_t *inverse, const uint64_t *a,
                                   double factor) {
    const double most_steps = 2.0 * ring->r * (1 + 1.0 / LONGEST_DIVISION);
    const double share = factor > 1 ? 1 : factor > 0 ? factor : 0;
    return by_euclid(ring, inverse, a, (uint32_t)(share * most_steps) + 1, true);
}

uint64_t qcdfr_ct_invert_batch(qcdfr_ct_ring *ring, uint64_t *inverses, const uint64_t *all,
                               size_t count) {
    const size_t words = ring->words;
    if (!count) return UINT64_MAX;
    /* Until its inverse is written there, place i holds the product of polynomials 0 to i. */
    memcpy(inverses, all, words * sizeof *all);
    for (size_t i = 1; i < count; i++)
        qcdfr_ct_multiply(ring, inverses + i * words, inverses + (i - 1) * words, all + i * words);
    uint64_t *of_product = ring->held[2];
    const uint64_t found = qcdfr_ct_invert(ring, of_product, inverses + (count - 1) * words);
    for (size_t i = count - 1; i > 0; i--) {
        qcdfr_ct_multiply(ring, inverses + i * words, of_product, inverses + (i - 1) * words);
        qcdfr_ct_multiply(ring, of_product, of_product, all + i * words);
    }
    memcpy(inverses, of_product, words * sizeof *inverses);
    return found;
}
