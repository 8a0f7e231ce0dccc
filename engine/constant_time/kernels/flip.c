/* The table of flip_kernels.h, and those of its kernels that need no shifter. */
#include "sliced.h"

static void add_product(const qcdfr_ct_rotator *rotator, uint64_t *sum, const uint32_t *support,
                        uint32_t weight) {
    for (uint32_t i = 0; i < weight; i++)
        shift(rotator, (vec *)sum, true, rotator->r - support[i], rotator->r);
}

static uint32_t weight_of(const uint64_t *words, size_t count) {
    vec sum = {0};
    for (size_t i = 0; i < count; i += VEC_WORDS) sum += vec_word_weights(vec_load(words + i));
    return (uint32_t)vec_sum(sum);
}

/* Vector i of a doubled polynomial, from a public bit on. */
INLINE vec window_at(const uint64_t *doubled, size_t bit, size_t i) {
    const char *byte = (const char *)doubled + bit / 8 + i * VEC_BYTES;
    return vec_shift_down(vec_load(byte), vec_load(byte + 1), bit % 8);
}

/* Each flip may change any later counter, so every position costs two passes over the syndrome. */
static void probe_in_order(const qcdfr_ct_rotator *rotator, uint64_t *syndrome, uint64_t *guess,
                           const uint64_t *counted, const uint64_t *column, uint32_t threshold) {
    const size_t r = rotator->r, count = vectors_of(rotator->r);
    const vec last = ((const vec *)rotator->ones)[count - 1];
    vec *checks = (vec *)syndrome;
    for (size_t j = 0; j < r; j++) {
        vec unsatisfied = {0};
        for (size_t i = 0; i < count; i++)
            unsatisfied += vec_word_weights(checks[i] & window_at(counted, r - j, i));
        const uint64_t flips = ~ct_is_less((uint32_t)vec_sum(unsatisfied), threshold);
        const vec mask = vec_secret(flips);
        for (size_t i = 0; i < count; i++) checks[i] ^= mask & window_at(column, r - j, i);
        checks[count - 1] &= last;
        guess[j / 64] ^= flips & UINT64_C(1) << j % 64;
    }
}

typedef uint8_t byte_vec __attribute__((vector_size(VEC_BYTES)));

/* "Vertical" summation: a strip of counters stays in registers until it is complete. */
INLINE void count_strips(const qcdfr_ct_upc *upc, const uint32_t *support, const uint8_t *masks,
                         uint32_t weight) {
    enum { STRIP = 8 };
    _Static_assert(CT_UPC_PADDING >= STRIP * VEC_BYTES, "the last strip passes r");
    for (size_t first = 0; first < upc->r; first += (size_t)STRIP * VEC_BYTES) {
        byte_vec sums[STRIP] = {0};
        for (size_t j = 0; j < weight; j++) {
            const uint8_t *checks = upc->doubled + first + support[j];
            const byte_vec mask = (byte_vec){0} + (uint8_t)(masks ? masks[j] : 0xff);
#pragma GCC unroll 8
            for (size_t k = 0; k < STRIP; k++)
                sums[k] += (byte_vec)vec_load(checks + k * VEC_BYTES) & mask;
        }
#pragma GCC unroll 8
        for (size_t k = 0; k < STRIP; k++)
            vec_store(upc->counters + first + k * VEC_BYTES, (vec)sums[k]);
    }
}

static void count_bytes(const qcdfr_ct_upc *upc, const uint32_t *support, const uint8_t *masks,
                        uint32_t weight) {
    if (masks)
        count_strips(upc, support, masks, weight);
    else
        count_strips(upc, support, NULL, weight);
}

const qcdfr_ct_flip_kernels CT_TABLE(qcdfr_ct_flip) = {
    .rotate = rotate,
    .add_product = add_product,
    .count = count_rotations,
    .at_least = at_least,
    .largest = largest_counter,
    .weight = weight_of,
    .probe_in_order = probe_in_order,
    .count_bytes = count_bytes,
};
