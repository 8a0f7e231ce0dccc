/* Vector operations that depend on a secret: all that differs between instruction sets. */
#pragma once

#include "qcdfr/vec.h"
#include "secret.h"

/* A secret in every word. Hiding that the words are equal keeps the compiler from shifting by a
 * scalar count, which Valgrind would take for a leak. */
INLINE vec vec_secret(uint64_t word) {
    vec lanes = vec_words(word);
#if defined(__x86_64__)
    __asm__("" : "+v"(lanes));
#else
    __asm__("" : "+m"(lanes));
#endif
    return lanes;
}

/* Each word of the mask is all ones or 0. */
INLINE vec vec_select(vec mask, vec if_true, vec if_false) {
#if defined(QCDFR_ISA_avx512)
    return TERNARY(if_false, if_true, mask, 0xd8);
#elif defined(QCDFR_ISA_avx2)
    return (vec)_mm256_blendv_epi8((__m256i)if_false, (__m256i)if_true, (__m256i)mask);
#else
    return if_false ^ (mask & (if_true ^ if_false));
#endif
}

/* The low halves of (high, low) >> bits, for fewer than 64 bits. */
INLINE vec vec_shift_pairs(vec low, vec high, vec bits) {
#if defined(QCDFR_ISA_avx512)
    return (vec)_mm512_shrdv_epi64((__m512i)low, (__m512i)high, (__m512i)bits);
#elif defined(QCDFR_ISA_avx2)
    return (vec)(_mm256_srlv_epi64((__m256i)low, (__m256i)bits) |
                 _mm256_sllv_epi64((__m256i)high, (__m256i)(64 - bits)));
#else
    return low >> bits | (high << 1) << (63 - bits);
#endif
}

/* Shifts a sequence of vectors down by a secret number of words, one vector at a time. */
typedef struct {
    vec order, from_next, previous;
} word_skipper;

INLINE word_skipper skipping_words(uint32_t words) {
    word_skipper skipper = {0};
#if defined(QCDFR_ISA_avx512)
    skipper.order = (vec){0, 1, 2, 3, 4, 5, 6, 7} + vec_secret(words);
#elif defined(QCDFR_ISA_avx2)
    const vec index = (vec){0, 1, 2, 3} + vec_secret(words), half = index << 1;
    skipper.order = half | (half + 1) << 32;
    skipper.from_next = -(index >> 2);
#else
    skipper.from_next = vec_secret(ct_mask_of_bit(words));
#endif
    return skipper;
}

/* The result begins in the vector of the call before. */
INLINE vec skip_words(word_skipper *skipper, vec next) {
    const vec previous = skipper->previous;
#if defined(QCDFR_ISA_avx512)
    skipper->previous = next;
    return (vec)_mm512_permutex2var_epi64((__m512i)previous, (__m512i)skipper->order,
                                          (__m512i)next);
#elif defined(QCDFR_ISA_avx2)
    skipper->previous = (vec)_mm256_permutevar8x32_epi32((__m256i)next, (__m256i)skipper->order);
    return vec_select(skipper->from_next, skipper->previous, previous);
#else
    skipper->previous = next;
    return vec_select(skipper->from_next, (vec){previous[1], next[0]}, previous);
#endif
}

/* The number of set bits in each word. Without the instruction, a compiler may use a table. */
INLINE vec vec_word_weights(vec v) {
#if defined(QCDFR_ISA_avx512)
    return (vec)_mm512_popcnt_epi64((__m512i)v);
#else
    v -= v >> 1 & vec_bytes(0x55);
    v = (v & vec_bytes(0x33)) + (v >> 2 & vec_bytes(0x33));
    v = (v + (v >> 4)) & vec_bytes(0x0f);
#if defined(QCDFR_ISA_avx2)
    return (vec)_mm256_sad_epu8((__m256i)v, _mm256_setzero_si256());
#else
    for (int bits = 8; bits < 64; bits *= 2) v += v >> bits;
    return v & 0x7f;
#endif
#endif
}

INLINE uint64_t vec_sum(vec v) {
    uint64_t sum = 0;
    for (int i = 0; i < VEC_WORDS; i++) sum += v[i];
    return sum;
}
