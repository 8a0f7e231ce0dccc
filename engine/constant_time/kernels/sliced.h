/* Bit-sliced counters of rotations, and comparing them with secret thresholds. */
#pragma once

#include <string.h>

#include "barrel.h"
#include "qcdfr/adders.h"

/* The distance in memory from one plane, or one row, to the next. */
INLINE size_t stride_of(const qcdfr_ct_rotator *rotator) {
    return ct_padded_words(rotator->r) / VEC_WORDS;
}

__attribute__((noinline)) static void rotate(const qcdfr_ct_rotator *rotator, uint64_t *out,
                                             uint32_t amount) {
    shift(rotator, (vec *)out, false, amount, rotator->r);
}

/* A carry-save tree takes the rows into the three low planes; one carry ripples on from there. */
INLINE void add_rows(const qcdfr_ct_rotator *rotator, uint64_t *planes, uint32_t plane_count) {
    const size_t stride = stride_of(rotator), count = vectors_of(rotator->r);
    for (size_t i = 0; i < count; i++) {
        const vec *row = (const vec *)rotator->rows + i;
        uint64_t *plane = planes + i * VEC_WORDS;
        vec sums[3];
        pair twos[2];
        EACH_PLANE(p, 0, 3) sums[p] = vec_load(plane + p * stride * VEC_WORDS);
        for (int half = 0; half < 2; half++, row += 4 * stride)
            twos[half] = add_pairs(&sums[0], make_pair(row[0], row[stride]),
                                   make_pair(row[2 * stride], row[3 * stride]));
        vec carry = add_pair(&sums[2], add_pairs(&sums[1], twos[0], twos[1]));
        EACH_PLANE(p, 0, 3) vec_store(plane + p * stride * VEC_WORDS, sums[p]);
        for (size_t p = 3; p < plane_count; p++) {
            const vec sum = vec_load(plane + p * stride * VEC_WORDS);
            vec_store(plane + p * stride * VEC_WORDS, sum ^ carry);
            carry &= sum;
        }
    }
}

static void count_rotations(const qcdfr_ct_rotator *rotator, uint64_t *planes,
                            const uint32_t *support, uint32_t weight) {
    const size_t words = ct_padded_words(rotator->r);
    memset(planes, 0, ct_planes(weight) * words * sizeof *planes);
    for (uint32_t done = 0; done < weight;) {
        size_t row = 0;
        for (; row < CT_ROWS && done < weight; row++)
            rotate(rotator, rotator->rows + row * words, support[done++]);
        memset(rotator->rows + row * words, 0, (CT_ROWS - row) * words * sizeof *planes);
        add_rows(rotator, planes, ct_planes(done));
    }
}

/* The carry out of counter + ~threshold + 1. */
static void at_least(const qcdfr_ct_rotator *rotator, uint64_t *out, const uint64_t *among,
                     const uint64_t *planes, uint32_t plane_count, uint32_t threshold) {
    const size_t stride = stride_of(rotator);
    const vec in_reach = vec_secret(ct_is_zero(threshold >> plane_count));
    vec flipped[32];
    for (size_t p = 0; p < plane_count; p++)
        flipped[p] = vec_secret(ct_mask_of_bit(~threshold >> p));
    for (size_t i = 0; i < stride; i++) {
        vec carry = ~(vec){0};
        for (size_t p = 0; p < plane_count; p++)
            carry = vec_majority(carry, ((const vec *)planes)[p * stride + i], flipped[p]);
        ((vec *)out)[i] = carry & in_reach & ((const vec *)among)[i];
    }
}

/* From the top plane down, keeps the counters that can still be the largest. */
static uint32_t largest_counter(const qcdfr_ct_rotator *rotator, const uint64_t *planes,
                                uint32_t plane_count) {
    const size_t stride = stride_of(rotator);
    vec *largest_so_far = (vec *)rotator->rows;
    uint32_t largest = 0;
    memcpy(largest_so_far, rotator->ones, stride * VEC_BYTES);
    for (size_t p = plane_count; p-- > 0;) {
        const vec *plane = (const vec *)planes + p * stride;
        vec any = {0};
        for (size_t i = 0; i < stride; i++) any |= largest_so_far[i] & plane[i];
        const uint64_t none = ct_is_zero(vec_sum(vec_word_weights(any)));
        const vec all_stay = vec_secret(none);
        for (size_t i = 0; i < stride; i++) largest_so_far[i] &= plane[i] | all_stay;
        largest |= (uint32_t)(~none & 1) << p;
    }
    return largest;
}
