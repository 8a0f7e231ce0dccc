/* Inversion by Wu et al., plain and shortened (Guimarães, Algorithms 12 to 14).
 *
 * It keeps f = a*u and g = a*v modulo x^r + 1, and drives f to 0; then g = 1 and v is the inverse.
 * Word i of each lies in lane i / n of vector i % n, so that dividing by a power of x joins whole
 * neighbouring vectors. */
#pragma once

#include <string.h>

#include "lanes.h"
#include "ring_kernels.h"

INLINE size_t place_of_word(size_t i, size_t n) { return i % n * VEC_WORDS + i / n; }

INLINE vec lanes_down(vec v) {
    vec moved = {0};
    for (int lane = 1; lane < VEC_WORDS; lane++) moved[lane - 1] = v[lane];
    return moved;
}

/* Returns p + q under one mask, and moves p to q under the other. */
INLINE vec add_and_swap(const vec *p, vec *q, vec adds, vec swaps) {
    const vec sum = *p ^ (*q & adds);
    *q ^= sum & swaps; /* there is no swap without an addition */
    return sum;
}

/* As add_and_swap, on whole polynomials; p becomes the sum divided by x^bits, with bits < 64. */
INLINE void reduce_pair(vec *p, vec *q, size_t n, uint64_t adds, uint64_t swaps, vec bits) {
    const vec adding = vec_words(adds), swapping = vec_words(swaps);
    const vec first = add_and_swap(p, q, adding, swapping);
    vec low = first;
    for (size_t i = 1; i < n; i++) {
        const vec high = add_and_swap(p + i, q + i, adding, swapping);
        p[i - 1] = vec_shift_pairs(low, high, bits);
        low = high;
    }
    p[n - 1] = vec_shift_pairs(low, lanes_down(first), bits);
}

INLINE void run_euclid(const qcdfr_ct_ring *ring, uint64_t *inverse, uint32_t steps,
                       bool shortened) {
    const uint32_t r = ring->r;
    const size_t n = r / VEC_BITS + 1, words = n * VEC_WORDS;
    uint64_t *f = ring->work, *g = f + words, *u = g + words, *v = u + words;
    memset(f, 0, 4 * words * sizeof *f);
    for (size_t i = 0; i < ring->words; i++) f[place_of_word(i, n)] = ring->a[i];
    g[0] = u[0] = 1;
    g[place_of_word(r / 64, n)] |= (uint64_t)1 << r % 64;

    /* Dividing u by x is a rotation: its lowest bits move to its top `window` bits. */
    const uint32_t window = r < LONGEST_DIVISION ? r : LONGEST_DIVISION, wrap = r - window;
    uint64_t *wrap_low = u + place_of_word(wrap / 64, n);
    uint64_t *wrap_high = u + place_of_word((r - 1) / 64, n);

    uint64_t delta = UINT64_MAX; /* -1 */
    for (uint32_t step = 0; step < steps; step++) {
        const uint64_t adds = ct_mask_of_bit(f[0]), swaps = adds & ct_mask_of_bit(delta >> 63);
        const uint64_t f_low = f[0] ^ (g[0] & adds), u_low = u[0] ^ (v[0] & adds);
        const uint64_t bits =
            shortened ? 1 + (uint64_t)__builtin_ctzll(f_low >> 1 | (uint64_t)1 << (window - 1)) : 1;
        delta = (delta ^ swaps) - swaps - bits;
        const vec shift = shortened ? vec_secret(bits) : vec_words(1);
        reduce_pair((vec *)f, (vec *)g, n, adds, swaps, shift);
        reduce_pair((vec *)u, (vec *)v, n, adds, swaps, shift);
        const uint64_t fallen = u_low << (64 - bits) >> (64 - window);
        *wrap_low ^= fallen << wrap % 64;
        *wrap_high ^= fallen >> 1 >> (63 - wrap % 64);
    }
    for (size_t i = 0; i < ring->words; i++) inverse[i] = v[place_of_word(i, n)];
}

static void euclid(const qcdfr_ct_ring *ring, uint64_t *inverse, uint32_t steps, bool shortened) {
    if (shortened)
        run_euclid(ring, inverse, steps, true);
    else
        run_euclid(ring, inverse, steps, false);
}
