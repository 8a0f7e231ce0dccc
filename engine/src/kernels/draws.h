/* Random draws in bulk. They give exactly what qcdfr/stream.h gives one at a time. */
#pragma once

#include <string.h>

#include "kernels.h"
#include "qcdfr/vec.h"

/* Word i of as many Philox blocks as are best computed side by side. Vector multipliers take only
 * 32 bits, so the scalar one is faster than all but the widest of them. */
#ifdef QCDFR_ISA_avx512
typedef vec philox_word;

INLINE vec multiply_halves(vec a, uint64_t b) {
    return (vec)_mm512_mul_epu32((__m512i)a, (__m512i)vec_words(b));
}

INLINE philox_word multiply_wide(philox_word a, uint64_t b, philox_word *high) {
    const vec lowest = multiply_halves(a, b), middle = multiply_halves(a >> 32, b) + (lowest >> 32);
    const vec other = multiply_halves(a, b >> 32) + (middle & UINT32_MAX);
    *high = multiply_halves(a >> 32, b >> 32) + (middle >> 32) + (other >> 32);
    return other << 32 | (lowest & UINT32_MAX);
}
#define BLOCK_NUMBERS ((vec){0, 1, 2, 3, 4, 5, 6, 7})
#else
typedef uint64_t philox_word;

INLINE philox_word multiply_wide(philox_word a, uint64_t b, philox_word *high) {
#ifdef __BMI2__
    /* Left to itself, GCC passes the halves of the product through the stack. */
    uint64_t upper = 0;
    __asm__("mulq %2" : "+a"(a), "=d"(upper) : "rm"(b) : "cc");
    *high = upper;
    return a;
#else
    const __uint128_t product = (__uint128_t)a * b;
    *high = (uint64_t)(product >> 64);
    return (uint64_t)product;
#endif
}
#define BLOCK_NUMBERS 0
#endif

enum { BLOCKS_A_WORD = sizeof(philox_word) / 8 };
#define EACH_CHAIN _Pragma("GCC unroll 3") for (size_t c = 0; c < chains; c++)

/* A block's rounds wait for each other, so several chains of them run at once. */
INLINE void philox_with(size_t chains, const stream *s, uint64_t first, uint8_t *out) {
    philox_word x[4][3];
    EACH_CHAIN {
        x[0][c] = BLOCK_NUMBERS + (first + c * BLOCKS_A_WORD);
        for (int i = 1; i < 4; i++) x[i][c] = (philox_word){0} + s->counter[i];
    }
    uint64_t key0 = s->seed.words[0], key1 = s->seed.words[1];
#pragma GCC unroll 10
    for (int round = 0; round < PHILOX_ROUNDS;
         round++, key0 += PHILOX_STEP_0, key1 += PHILOX_STEP_1)
        EACH_CHAIN {
            philox_word high0, high2;
            const philox_word low0 = multiply_wide(x[0][c], PHILOX_FACTOR_0, &high0);
            const philox_word low2 = multiply_wide(x[2][c], PHILOX_FACTOR_2, &high2);
            x[0][c] = high2 ^ x[1][c] ^ key0;
            x[2][c] = high0 ^ x[3][c] ^ key1;
            x[1][c] = low2;
            x[3][c] = low0;
        }
    EACH_CHAIN {
        uint64_t words[4][BLOCKS_A_WORD];
        for (int i = 0; i < 4; i++) memcpy(words[i], &x[i][c], sizeof words[i]);
#pragma GCC unroll 1
        for (size_t block = 0; block < BLOCKS_A_WORD; block++)
            for (size_t i = 0; i < 4; i++)
                memcpy(out + 32 * (c * BLOCKS_A_WORD + block) + 8 * i, &words[i][block], 8);
    }
}

static size_t random_blocks(const stream *restrict s, uint64_t first, size_t count, void *words) {
    size_t done = 0;
    for (; BLOCKS_A_WORD > 1 && done + (size_t)2 * BLOCKS_A_WORD < count;
         done += (size_t)3 * BLOCKS_A_WORD)
        philox_with(3, s, first + done, (uint8_t *)words + 32 * done);
    for (; done < count; done += (size_t)2 * BLOCKS_A_WORD)
        philox_with(2, s, first + done, (uint8_t *)words + 32 * done);
    return done;
}

static bool draw_subset(stream *s, uint32_t range, uint32_t size, uint32_t *words, uint64_t *taken,
                        uint32_t *restrict subset) {
    const uint64_t at = 8 * s->counter[0] - (STREAM_BUFFER_WORDS - s->used);
    const size_t end = at % 8 + size, blocks = (end + 7) / 8;
    const uint32_t first_bound = range - size + 1;
    random_blocks(s, at / 8, blocks, words);
    uint32_t may_be_unfair = 0;
    for (uint32_t i = 0, bound = first_bound; i < size; i++, bound++) {
        const uint32_t word = words[at % 8 + i];
        subset[i] = (uint64_t)word * bound >> 32;
        may_be_unfair |= word * bound < bound;
    }
    if (may_be_unfair) return false;
    for (uint32_t i = 0; i < size; i++) subset[i] = take_member(taken, subset[i], first_bound + i);
    memcpy(s->words + STREAM_BUFFER_WORDS - 8, words + 8 * (blocks - 1), 8 * sizeof *words);
    s->counter[0] = at / 8 + blocks;
    s->used = STREAM_BUFFER_WORDS - (uint32_t)(8 * blocks - end);
    return true;
}
