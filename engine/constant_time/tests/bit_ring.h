/* A second implementation of the ring, with a byte for each coefficient and with nothing from the
 * library: what the tests compare with. */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "qcdfr/stream.h"

static inline size_t words_for(size_t r) { return (r + 63) / 64; }
static inline uint8_t bit_at(const uint64_t *a, size_t i) { return a[i / 64] >> i % 64 & 1; }
static inline void flip_at(uint64_t *a, size_t i) { a[i / 64] ^= (uint64_t)1 << i % 64; }

static inline stream seeded(uint64_t seed) {
    return stream_open((qcdfr_seed){{seed, 9}}, STREAM_KEY, 0, 0);
}

/* Of the exact size, so that the sanitizers see a word too many. */
static inline uint64_t *new_zero(size_t r) { return calloc(words_for(r), sizeof(uint64_t)); }

static inline uint64_t *new_random(stream *draws, size_t r) {
    uint64_t *a = new_zero(r);
    for (size_t i = 0; i < r; i++)
        if (stream_word(draws) & 1) flip_at(a, i);
    return a;
}

static inline uint64_t *new_product(const uint64_t *a, const uint64_t *b, size_t r) {
    uint8_t *restrict sum = calloc(2, r), *restrict b_bits = malloc(r);
    for (size_t j = 0; j < r; j++) b_bits[j] = bit_at(b, j);
    for (size_t i = 0; i < r; i++) {
        if (!bit_at(a, i)) continue;
        for (size_t j = 0; j < r; j++) sum[i + j] ^= b_bits[j];
    }
    uint64_t *product = new_zero(r);
    for (size_t i = 0; i < r; i++)
        if (sum[i] != sum[r + i]) flip_at(product, i);
    free(sum);
    free(b_bits);
    return product;
}

/* Euclid's algorithm, with remainders, against x^r + 1. */
static inline bool is_unit(const uint64_t *a, size_t r) {
    uint8_t *memory = calloc(2, r + 1), *f = memory, *g = memory + r + 1;
    for (size_t i = 0; i < r; i++) g[i] = bit_at(a, i);
    f[0] = f[r] = 1;
    size_t f_length = r + 1, g_length = r;
    for (;;) {
        while (g_length && !g[g_length - 1]) g_length--;
        if (!g_length) break;
        for (; f_length >= g_length; f_length--) {
            if (!f[f_length - 1]) continue;
            for (size_t i = 0; i < g_length; i++) f[f_length - g_length + i] ^= g[i];
        }
        uint8_t *const remainder = f;
        const size_t remainder_length = f_length;
        f = g, f_length = g_length;
        g = remainder, g_length = remainder_length;
    }
    free(memory);
    return f_length == 1;
}
