/* Kernels on sparse sets. Where the members lie is random, so they avoid branching on it. */
#pragma once

#include "kernels.h"
#include "qcdfr/vec.h"

static void copy_within(const qcdfr_layout *layout, set_word *to, const set_word *from,
                        const set_word *within) {
    for (size_t w = 0, end = layout->set_words; w < end; w += VEC_WORDS) {
        const vec mask = vec_load(within + w), source = from ? vec_load(from + w) : (vec){0};
        vec_store(to + w, (vec_load(to + w) & ~mask) | (source & mask));
    }
}

static uint32_t find_words(const qcdfr_layout *layout, const set_word *set, uint32_t *words) {
    typedef uint32_t quad __attribute__((vector_size(16), may_alias, aligned(4)));
    static const quad members[16] = {{0},    {0},       {1},       {0, 1},      {2},    {0, 2},
                                     {1, 2}, {0, 1, 2}, {3},       {0, 3},      {1, 3}, {0, 1, 3},
                                     {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3}};
    static const uint8_t sizes[16] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
    enum { STEP = VEC_WORDS < 4 ? VEC_WORDS : 4 };
    uint32_t *next = words;
    quad first = {0};
    for (const set_word *end = set + layout->set_words; set < end; set += VEC_WORDS) {
        uint32_t mask = vec_word_mask(vec_load(set));
        for (int i = 0; i < VEC_WORDS; i += STEP, mask >>= STEP, first += (uint32_t)STEP) {
            *(quad *)next = members[mask & 15] + first;
            next += sizes[mask & 15];
        }
    }
    return (uint32_t)(next - words);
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
    weights->estimate += all - 2 * undone;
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
