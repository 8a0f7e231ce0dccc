/* Kernels on polynomials modulo x^r - 1. */
#pragma once

#include "kernels.h"
#include "qcdfr/vec.h"
#include "sort.h"

/* Byte i + m*strip is bytes i and i + spare, joined and shifted by m. */
INLINE vec strip_part(const uint8_t *from, size_t spare, size_t m) {
    const vec kept = vec_bytes(0xff >> m);
    return (vec_load(from) >> m & kept) | (vec_load(from + spare) << (8 - m) & ~kept);
}

/* All stores but a strip's first are aligned. Its last runs into the next strip, which follows. */
static void unroll(const qcdfr_layout *layout, const uint8_t *wrapped, uint8_t *unrolled) {
    const size_t strip = layout->strip, spare = layout->spare;
#pragma GCC unroll 9
    for (size_t m = 0; m <= 8; m++) {
        uint8_t *to = unrolled + m * strip;
        vec_store(to, strip_part(wrapped, spare, m));
#pragma GCC unroll 3
        for (size_t i = VEC_BYTES - m * strip % VEC_BYTES; i < strip; i += VEC_BYTES)
            vec_store(to + i, strip_part(wrapped + i, spare, m));
    }
}

INLINE void add_rotations_to(size_t vectors, uint8_t *sum, const uint8_t *start,
                             const uint8_t *unrolled, const uint32_t *offsets, size_t count) {
#define EACH_VECTOR _Pragma("GCC unroll 12") for (size_t v = 0; v < vectors; v++)
    vec total[12];
    EACH_VECTOR
        total[v] = vec_load(start + v * VEC_BYTES);
    for (size_t i = 0; i < count; i++) {
        const uint8_t *rotation = unrolled + offsets[i];
        EACH_VECTOR
            total[v] ^= vec_load(rotation + v * VEC_BYTES);
    }
    EACH_VECTOR
        vec_store(sum + v * VEC_BYTES, total[v]);
}

static void add_rotations_between(size_t done, size_t end, uint8_t *sum, const uint8_t *start,
                                  const uint8_t *unrolled, const uint32_t *offsets, size_t count) {
#define ADD_WHILE_THEY_FIT(vectors)                                                                \
    for (; done + (size_t)(vectors) * VEC_BYTES <= end; done += (size_t)(vectors) * VEC_BYTES)     \
    add_rotations_to(vectors, sum + done, start + done, unrolled + done, offsets, count)
    ADD_WHILE_THEY_FIT(12);
    ADD_WHILE_THEY_FIT(7);
    ADD_WHILE_THEY_FIT(3);
    ADD_WHILE_THEY_FIT(2);
    ADD_WHILE_THEY_FIT(1);
}

static void add_rotations(const qcdfr_layout *layout, uint8_t *sum, const uint8_t *start,
                          const uint8_t *unrolled, uint32_t *offsets, size_t count) {
    enum { SEGMENT_BYTES = 6144, NEIGHBOURS = 16 };
    const size_t bytes = layout->wrapped_bytes;
    if (!outgrows_cache(layout) || count <= NEIGHBOURS) {
        add_rotations_between(0, bytes, sum, start, unrolled, offsets, count);
        return;
    }
    sort_indices(offsets, count);
    for (size_t first = 0; first < bytes; first += SEGMENT_BYTES)
        for (size_t i = 0; i < count; i += NEIGHBOURS)
            add_rotations_between(first,
                                  bytes - first < SEGMENT_BYTES ? bytes : first + SEGMENT_BYTES,
                                  sum, i ? sum : start, unrolled, offsets + i,
                                  count - i < NEIGHBOURS ? count - i : NEIGHBOURS);
}

static uint32_t polynomial_weight(const qcdfr_layout *layout, const uint8_t *wrapped) {
    const set_word *words = (const set_word *)wrapped;
    uint32_t weight = 0;
    for (size_t i = 0; i < layout->block_bytes / 8; i += VEC_WORDS)
#pragma GCC unroll 8
        for (size_t j = i; j < i + VEC_WORDS; j++)
            weight += __builtin_popcountll(words[j] & layout->everything[j]);
    return weight;
}
