/* Kernels on sparse sets. Where the members lie is random, so they avoid branching on it. */
#pragma once

#include "numbers.h"
#include "planes.h"

static void copy_within(const qcdfr_layout *layout, set_word *to, const set_word *from,
                        const set_word *within) {
    for (size_t w = 0, end = layout->set_words; w < end; w += VEC_WORDS) {
        const vec mask = vec_load(within + w), source = from ? vec_load(from + w) : (vec){0};
        vec_store(to + w, (vec_load(to + w) & ~mask) | (source & mask));
    }
}

#ifdef QCDFR_ISA_avx512
typedef numbers word_indices;
#else
typedef int32_t word_indices __attribute__((vector_size(16), may_alias, aligned(4)));
static const word_indices SET_BITS_OF_FOUR[16] = {
    {0}, {0},    {1},    {0, 1},    {2},    {0, 2},    {1, 2},    {0, 1, 2},
    {3}, {0, 3}, {1, 3}, {0, 1, 3}, {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3}};
#endif

/* Appends first + i for each bit i of a tile's word_mask. May write 16 entries. */
INLINE uint32_t *append_set_bits(uint32_t *next, uint32_t mask, word_indices first) {
#ifdef QCDFR_ISA_avx512
    const numbers indices = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const __m512i all = (__m512i)(indices + first);
    _mm512_storeu_si512(next, _mm512_mask_compress_epi32(all, mask, all));
    return next + __builtin_popcount(mask);
#else
    static const uint8_t sizes[16] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
    *(word_indices *)next = SET_BITS_OF_FOUR[mask] + first;
    return next + sizes[mask];
#endif
}

static uint32_t find_words(const qcdfr_layout *layout, const set_word *set, uint32_t *words) {
    uint32_t *next = words;
    word_indices first = {0};
#pragma GCC unroll 4
    for (const lanes *tile = (const lanes *)set, *end = (const lanes *)(set + layout->set_words);
         tile < end; tile++, first += TILE_BYTES / 8)
        next = append_set_bits(next, word_mask(*tile), first);
    return (uint32_t)(next - words);
}

static void toggle_positions(const qcdfr_layout *shape, const uint32_t *positions, size_t count,
                             uint8_t *set, uint32_t *offsets) {
    enum { BATCH = 256 };
    const int32_t r = (int32_t)shape->r, strip = (int32_t)shape->strip;
    const int32_t block_bytes = (int32_t)shape->block_bytes,
                  unrolled_bytes = (int32_t)shape->unrolled_bytes;
    const int32_t highest_part = shape->n0 > 4 ? 4 : shape->n0 > 2 ? 2 : 1;
    for (size_t done = 0; done < count; done += BATCH) {
        const size_t size = count - done < BATCH ? count - done : BATCH;
        _Alignas(VEC_BYTES) int32_t bytes[BATCH], masks[BATCH];
        for (size_t i = 0; i < size; i += NUMBERS) {
            /* Two long divisions, one bit at a time: by r, and then by the strip. */
            numbers index = load_numbers(positions + done + i, size - i);
            numbers first_byte = {0}, column = {0}, mask = (numbers){0} + 1;
            for (int32_t part = highest_part; part; part /= 2) {
                const numbers fits = index >= part * r;
                index -= fits & part * r;
                first_byte += fits & part * block_bytes;
                column += fits & part * unrolled_bytes;
            }
            if (offsets) vec_store(offsets + done + i, (vec)(column + r - index));
            for (int32_t part = 4; part; part /= 2) {
                const numbers fits = index >= part * strip;
                index -= fits & part * strip;
                mask = (fits & mask << part) | (~fits & mask);
            }
            *(numbers *)(bytes + i) = first_byte + index;
            *(numbers *)(masks + i) = mask;
        }
#pragma GCC unroll 4
        for (size_t i = 0; i < size; i++) set[bytes[i]] ^= masks[i];
    }
}

static void apply(const set_word *flips, const uint32_t *words, uint32_t word_count,
                  const set_word *error, set_word *residual, qcdfr_weights *weights) {
    uint32_t all = 0, right = 0, undone = 0;
    for (uint32_t i = 0; i < word_count; i++) {
        const uint32_t word = words[i];
        const uint64_t flipped = flips[word], before = residual[word];
        all += __builtin_popcountll(flipped);
        right += __builtin_popcountll(flipped & before);
        undone += __builtin_popcountll(flipped & (before ^ error[word]));
        residual[word] = before ^ flipped;
    }
    weights->flips = all;
    weights->residual += all - 2 * right;
    weights->guess += all - 2 * undone;
}

static uint32_t list_offsets(const qcdfr_layout *layout, const set_word *set, uint32_t *words,
                             uint32_t word_count, const uint32_t *origins, uint64_t *pending,
                             uint32_t *offsets) {
    const uint32_t strip = layout->strip, *first = offsets;
    for (uint32_t i = 0; i < word_count; i++) pending[i] = set[words[i]];
    /* Each round takes one member from every word, and keeps the words that have more. */
    while (word_count) {
        uint32_t kept = 0;
        for (uint32_t i = 0; i < word_count; i++) {
            const uint32_t word = words[i], bit = __builtin_ctzll(pending[i]);
            const uint64_t rest = pending[i] & (pending[i] - 1);
            *offsets++ = origins[word] - bit / 8 - bit % 8 * strip;
            words[kept] = word;
            pending[kept] = rest;
            kept += rest != 0;
        }
        word_count = kept;
    }
    return (uint32_t)(offsets - first);
}
