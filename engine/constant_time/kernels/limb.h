/* A limb is as many words as the carry-less multiplier takes at once. This file holds all of dense
 * multiplication that differs between instruction sets. */
#pragma once

#include "qcdfr/vec.h"

#define UNROLLED _Pragma("GCC unroll 16")

#if defined(QCDFR_ISA_avx512)

enum { LIMB_WORDS = 8, SQUARES_PER_PERMUTATION = 44 };
typedef vec limb;
#define CLMUL(a, b, halves) ((limb)_mm512_clmulepi64_epi128((__m512i)(a), (__m512i)(b), halves))
INLINE limb swap_neighbours(limb a) { return (limb)_mm512_shuffle_epi32((__m512i)a, 0x4e); }
/* Interleaves the two halves of a limb. */
INLINE limb interleave(limb a) { return (limb){a[0], a[4], a[1], a[5], a[2], a[6], a[3], a[7]}; }
/* Shifts a limb up by `words` words, filling in from the top of `below`. */
INLINE limb shift_up(limb below, limb a, int words) {
    const limb lanes = {8, 9, 10, 11, 12, 13, 14, 15};
    return (limb)_mm512_permutex2var_epi64((__m512i)below, (__m512i)(lanes - words), (__m512i)a);
}

#elif defined(QCDFR_ISA_avx2)

enum { LIMB_WORDS = 2, SQUARES_PER_PERMUTATION = 20 };
typedef uint64_t limb __attribute__((vector_size(16), may_alias));
#define CLMUL(a, b, halves) ((limb)_mm_clmulepi64_si128((__m128i)(a), (__m128i)(b), halves))
INLINE limb swap_neighbours(limb a) { return (limb){a[1], a[0]}; }
INLINE limb interleave(limb a) { return a; }
INLINE limb shift_up(limb below, limb a, int words) { return (limb){below[1], a[0]}; }

#else

enum { LIMB_WORDS = 1, SQUARES_PER_PERMUTATION = 8 };
typedef uint64_t limb;

#endif

#ifdef CLMUL

/* Schoolbook multiplication, in the "vertical" order: what belongs w words up is summed in column
 * w, which is aligned once. A pair of words of a meets all pairs of b in three multiplications. */
INLINE void multiply_limbs(limb *product, const limb *a, limb b) {
    const uint64_t *words = (const uint64_t *)a;
    const limb zero = {0}, b_sums = b ^ swap_neighbours(b);
    limb columns[LIMB_WORDS + 1] = {0};
    UNROLLED for (int w = 0; w < LIMB_WORDS; w += 2) {
        const limb even = zero + words[w], odd = zero + words[w + 1];
        const limb low = CLMUL(even, b, 0x00), high = CLMUL(odd, b, 0x10);
        columns[w] ^= low;
        columns[w + 1] = CLMUL(even ^ odd, b_sums, 0x00) ^ low ^ high;
        columns[w + 2] = high;
    }
    limb low = columns[0], high = columns[LIMB_WORDS];
    UNROLLED for (int w = 1; w < LIMB_WORDS; w++) {
        low ^= shift_up(zero, columns[w], w);
        high ^= shift_up(columns[w], zero, w);
    }
    product[0] = low;
    product[1] = high;
}

INLINE void square_limb(limb *square, limb a) {
    a = interleave(a);
    square[0] = CLMUL(a, a, 0x00);
    square[1] = CLMUL(a, a, 0x11);
}

#else

/* Integer products of every fifth bit: a sum of at most 13 ones never carries five places. */
INLINE void multiply_limbs(limb *product, const limb *a, limb b) {
    const uint64_t fifths = 0x1084210842108421U;
    limb low = 0, high = 0;
    UNROLLED for (int k = 0; k < 5; k++) {
        unsigned __int128 part = 0;
        UNROLLED for (int i = 0; i < 5; i++) {
            part ^= (unsigned __int128)(*a & fifths << i) * (b & fifths << (k + 5 - i) % 5);
        }
        low |= (uint64_t)part & fifths << k;
        high |= (uint64_t)(part >> 64) & fifths << (k + 1) % 5;
    }
    product[0] = low;
    product[1] = high;
}

INLINE uint64_t spread_half(uint64_t half) {
    half = (half | half << 16) & 0x0000ffff0000ffffU;
    half = (half | half << 8) & 0x00ff00ff00ff00ffU;
    half = (half | half << 4) & 0x0f0f0f0f0f0f0f0fU;
    half = (half | half << 2) & 0x3333333333333333U;
    return (half | half << 1) & 0x5555555555555555U;
}

INLINE void square_limb(limb *square, limb a) {
    square[0] = spread_half(a & UINT32_MAX);
    square[1] = spread_half(a >> 32);
}

#endif
