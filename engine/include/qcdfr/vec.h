/* The vector type: all that differs between instruction sets. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define INLINE static inline __attribute__((always_inline))

#if defined(QCDFR_ISA_avx512)
#include <immintrin.h>
#define VEC_BYTES 64
#elif defined(QCDFR_ISA_avx2)
#include <immintrin.h>
#define VEC_BYTES 32
#else
#define VEC_BYTES 16
#endif

enum { VEC_WORDS = VEC_BYTES / 8, VEC_BITS = VEC_BYTES * 8 };

typedef uint64_t vec __attribute__((vector_size(VEC_BYTES), may_alias));
typedef uint64_t unaligned_vec __attribute__((vector_size(VEC_BYTES), may_alias, aligned(1)));

INLINE vec vec_load(const void *from) { return *(const unaligned_vec *)from; }
INLINE void vec_store(void *to, vec value) { *(unaligned_vec *)to = value; }
INLINE vec vec_words(uint64_t word) { return (vec){0} + word; }
INLINE vec vec_bytes(uint8_t byte) { return vec_words(byte * 0x0101010101010101U); }

#if defined(QCDFR_ISA_avx512)

#define TERNARY(a, b, c, table)                                                                    \
    ((vec)_mm512_ternarylogic_epi64((__m512i)(a), (__m512i)(b), (__m512i)(c), table))
INLINE vec vec_xor3(vec a, vec b, vec c) { return TERNARY(a, b, c, 0x96); }
INLINE vec vec_majority(vec a, vec b, vec c) { return TERNARY(a, b, c, 0xe8); }
/* One bit for each non-zero word. */
INLINE uint32_t vec_word_mask(vec v) { return _mm512_test_epi64_mask((__m512i)v, (__m512i)v); }
INLINE bool vec_any(vec v) { return vec_word_mask(v) != 0; }
/* Moves the words down by one, and the lowest to the top. */
INLINE vec vec_rotate_words(vec v) { return (vec)_mm512_alignr_epi64((__m512i)v, (__m512i)v, 1); }
/* The lowest bit of each byte. */
INLINE uint64_t vec_low_bits(vec v) {
    return _mm512_test_epi8_mask((__m512i)v, (__m512i)vec_bytes(1));
}

#elif defined(QCDFR_ISA_avx2)

INLINE uint32_t vec_word_mask(vec v) { return ~_mm256_movemask_pd((__m256d)(v == 0)) & 15; }
INLINE bool vec_any(vec v) { return !_mm256_testz_si256((__m256i)v, (__m256i)v); }
INLINE vec vec_rotate_words(vec v) { return (vec)_mm256_permute4x64_epi64((__m256i)v, 0x39); }
INLINE uint64_t vec_low_bits(vec v) { return (uint32_t)_mm256_movemask_epi8((__m256i)(v << 7)); }

#else

INLINE uint32_t vec_word_mask(vec v) { return (v[0] != 0) | (v[1] != 0) << 1; }
INLINE bool vec_any(vec v) { return (v[0] | v[1]) != 0; }
INLINE vec vec_rotate_words(vec v) { return (vec){v[1], v[0]}; }
INLINE uint64_t vec_low_bits(vec v) {
    const uint64_t collect = 0x0102040810204080U; /* takes bit 0 of byte i to bit 56 + i */
    v &= vec_bytes(1);
    return v[0] * collect >> 56 | v[1] * collect >> 56 << 8;
}

#endif

/* The number of set bits in each byte. */
INLINE vec vec_weigh_bytes(vec v) {
#ifdef QCDFR_ISA_avx2
    const __m256i by_nibble =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
    return (vec)_mm256_shuffle_epi8(by_nibble, (__m256i)(v & vec_bytes(0x0f))) +
           (vec)_mm256_shuffle_epi8(by_nibble, (__m256i)(v >> 4 & vec_bytes(0x0f)));
#else
    v -= v >> 1 & vec_bytes(0x55);
    v = (v & vec_bytes(0x33)) + (v >> 2 & vec_bytes(0x33));
    return (v + (v >> 4)) & vec_bytes(0x0f);
#endif
}

/* Shifts each word down. The count is loaded into every lane, which spares a scalar register. */
INLINE vec vec_shift_words(vec v, const uint64_t *bits) {
#if VEC_BYTES == 16
    return v >> *bits;
#else
    vec counts = vec_words(*bits);
    __asm__("" : "+v"(counts));
    return v >> counts;
#endif
}

/* Joins loads that are one byte apart, shifted down by fewer than 8 bits. */
INLINE vec vec_shift_down(vec low, vec high, size_t bits) {
#if VEC_BYTES == 16
    return low >> bits | high << (8 - bits);
#else
    /* Counts that lie ready in every lane need not come from a scalar register. */
#define EIGHT(n) {n, n, n, n, n, n, n, n}
    static const _Alignas(64) uint64_t counts[8][8] = {EIGHT(0), EIGHT(1), EIGHT(2), EIGHT(3),
                                                       EIGHT(4), EIGHT(5), EIGHT(6), EIGHT(7)};
    const vec down = vec_load(counts[bits]);
    return low >> down | high << (8 - down);
#endif
}

#ifndef TERNARY
INLINE vec vec_majority(vec a, vec b, vec c) { return (a & b) | (c & (a | b)); }
#endif
