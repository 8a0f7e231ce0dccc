/* The barrel shifter: by whole vectors in stages, then by words and bits in one pass. */
#pragma once

#include "flip_kernels.h"
#include "lanes.h"

INLINE size_t vectors_of(uint32_t r) { return ((size_t)r + VEC_BITS - 1) / VEC_BITS; }

/* Reads all of `rows` overlapping rows, `stride` apart, and keeps number `wanted`. In place too. */
INLINE void pick_row(vec *to, const vec *from, size_t length, size_t stride, int rows,
                     uint32_t wanted) {
    const vec odd = vec_secret(ct_mask_of_bit(wanted));
    const vec upper = vec_secret(ct_mask_of_bit(wanted >> 1));
#pragma GCC unroll 2
    for (size_t i = 0; i < length; i++) {
        vec picked = vec_select(odd, from[i + stride], from[i]);
        if (rows == 3) picked = vec_select(upper, from[i + 2 * stride], picked);
        if (rows == 4)
            picked = vec_select(upper, vec_select(odd, from[i + 3 * stride], from[i + 2 * stride]),
                                picked);
        to[i] = picked;
    }
}

/* Gives `length` vectors of the doubled polynomial, from the secret `first` < `range` on. */
INLINE const vec *skip_vectors(const qcdfr_ct_rotator *rotator, size_t length, uint32_t first,
                               uint32_t range) {
    const vec *from = (const vec *)rotator->doubled;
    vec *window = (vec *)rotator->window;
    while (range > 1) {
        const int bits = 32 - __builtin_clz(range - 1);
        const int low_bits = bits - (rotator->shifter == CT_BARREL || bits == 1 ? 1 : 2);
        const uint32_t stride = 1U << low_bits, wanted = first >> low_bits;
        switch ((range - 1) >> low_bits) {
        case 1: pick_row(window, from, length + stride - 1, stride, 2, wanted); break;
        case 2: pick_row(window, from, length + stride - 1, stride, 3, wanted); break;
        default: pick_row(window, from, length + stride - 1, stride, 4, wanted);
        }
        from = window;
        first &= stride - 1;
        range = stride;
    }
    return from;
}

INLINE vec shifted_bits(const vec *at, vec bits) {
    return vec_shift_pairs(*at, vec_load((const uint64_t *)at + 1), bits);
}

/* Stores or adds the loaded polynomial over x^amount. The amount is secret; its bound is not. */
INLINE void shift(const qcdfr_ct_rotator *rotator, vec *out, bool adds, uint32_t amount,
                  uint32_t bound) {
    const size_t count = vectors_of(rotator->r);
    const vec *from = skip_vectors(rotator, count + 1, amount / VEC_BITS, bound / VEC_BITS + 1);
    const vec bits = vec_secret(amount % 64);
    word_skipper skipper = skipping_words(amount / 64 % VEC_WORDS);
    skip_words(&skipper, shifted_bits(from, bits));
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++) {
        vec rotated = skip_words(&skipper, shifted_bits(from + i + 1, bits));
        if (adds) rotated ^= out[i];
        out[i] = rotated;
    }
    out[count - 1] &= ((const vec *)rotator->ones)[count - 1];
}
