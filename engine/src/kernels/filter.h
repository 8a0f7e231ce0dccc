/* The key filter's kernels, on plain strings of bits. The filter needs hundreds of candidates for
 * each key. They come in batches, so that the steps of one need not wait for each other. */
#pragma once

#include "draws.h"

/* Makes sure that the pool holds the draws of one more candidate. */
INLINE void refill_pool(qcdfr_candidates *batch, stream *draws) {
    const size_t left = batch->pool_filled - batch->pool_used;
    if (left >= batch->stride) return;
    memmove(batch->pool, batch->pool + batch->pool_used, left * sizeof *batch->pool);
    const size_t blocks = random_blocks(draws, draws->counter[0], POOL_BLOCKS, batch->pool + left);
    draws->counter[0] += blocks;
    batch->pool_used = 0;
    batch->pool_filled = left + 16 * blocks;
}

/* All the draws at once; false if any has to be repeated. */
INLINE bool scale_all(const uint16_t *restrict halves, const uint16_t *restrict bounds,
                      const uint16_t *restrict unfair_below, uint32_t *restrict draws,
                      size_t count) {
    uint16_t unfair = 0;
    for (size_t first = 0; first < count; first += CANDIDATE_STEP)
#pragma GCC unroll 1
        for (size_t i = first; i < first + CANDIDATE_STEP; i++) {
            draws[i] = (uint16_t)((uint32_t)halves[i] * bounds[i] >> 16);
            unfair |= (uint16_t)((uint32_t)halves[i] * bounds[i]) < unfair_below[i];
        }
    return !unfair;
}

INLINE void draw_candidate(qcdfr_candidates *batch, stream *draws, uint32_t *support) {
    refill_pool(batch, draws);
    if (scale_all(batch->pool + batch->pool_used, batch->bounds, batch->unfair_below, support,
                  batch->stride)) {
        batch->pool_used += batch->d;
        return;
    }
    for (uint32_t i = 0; i < batch->d; i++) {
        uint32_t product = 0;
        do {
            if (batch->pool_used == batch->pool_filled) refill_pool(batch, draws);
            product = (uint32_t)batch->pool[batch->pool_used++] * batch->bounds[i];
        } while ((uint16_t)product < batch->unfair_below[i]);
        support[i] = product >> 16;
    }
}

/* Where the entries lie in the strings, for CANDIDATE_STEP entries of each candidate. */
INLINE void locate(const qcdfr_candidates *batch, size_t first, entry_places *restrict places) {
    for (size_t c = 0; c < CANDIDATES; c++) {
        const uint32_t *restrict entries = batch->supports + c * batch->stride + first;
#pragma GCC unroll 1
        for (size_t i = 0; i < CANDIDATE_STEP; i++) {
            places->bytes[c][i] = entries[i] / 8;
            places->bits[c][i] = entries[i] % 8;
            /* 1 << entries[i] % 8, in a form that vectorises without shifts by lane. */
            const uint32_t low = (entries[i] & 1) + 1, middle = entries[i] & 2 ? low << 2 : low;
            places->masks[c][i] = entries[i] & 4 ? middle << 4 : middle;
        }
    }
}

/* Floyd's algorithm, as in take_member. Consecutive stores go to different strings. */
INLINE void set_bits(const qcdfr_candidates *batch) {
    uint8_t *strings = memset(batch->strings, 0, CANDIDATES * batch->string_bytes);
    for (size_t entry = 0; entry < batch->d; entry++) {
        entry_places *places = batch->places + entry / CANDIDATE_STEP;
        const size_t i = entry % CANDIDATE_STEP;
        if (i == 0) locate(batch, entry, places);
        uint8_t *string = strings;
#pragma GCC unroll 16
        for (size_t c = 0; c < CANDIDATES; c++, string += batch->string_bytes) {
            uint8_t *byte = string + places->bytes[c][i], mask = places->masks[c][i];
            if (__builtin_expect(*byte & mask, 0)) {
                const uint32_t last = batch->supports[c * batch->stride + entry] =
                    (uint32_t)(batch->r - batch->d + entry);
                byte = string + (places->bytes[c][i] = last / 8);
                mask = 1 << (places->bits[c][i] = last % 8);
            }
            *byte |= mask;
        }
    }
}

/* Repeats one vector of the chosen candidates' strings, r bits further on. */
INLINE void repeat_vector(const qcdfr_candidates *batch, uint32_t chosen, size_t byte) {
    const size_t whole = batch->r / 8, rest = batch->r % 8;
    for (; chosen; chosen &= chosen - 1) {
        uint8_t *string = batch->strings + __builtin_ctz(chosen) * batch->string_bytes;
        const vec repeated =
            vec_shift_down(vec_load(string + byte), vec_load(string + byte + 1), 8 - rest);
        if (byte == 0) string[whole] |= string[0] << rest;
        vec_store(string + whole + 1 + byte, repeated);
    }
}

/* Takes a vector of the string from each entry of candidate c on, and marks the bits that are set
 * in `threshold` of them. To need one load for each, it may overlook the top 7 bits of each word.
 */
INLINE vec often_set(uint32_t threshold, const qcdfr_candidates *batch, size_t c,
                     const uint8_t *string) {
    const entry_places *places = batch->places;
    /* more_than[k] marks the bits that more than k of the vectors have. */
    vec more_than[MOST_ROTATIONS] = {0};
    KEEP_SCALAR(string);
    for (ptrdiff_t left = batch->d; left > 0; left -= CANDIDATE_STEP, places++)
#pragma GCC unroll 16
        for (ptrdiff_t i = 0; i < CANDIDATE_STEP; i++) {
            if (i == left) break;
            const vec rotation =
                vec_shift_words(vec_load(string + places->bytes[c][i]), &places->bits[c][i]);
#pragma GCC unroll 4
            for (uint32_t k = threshold - 1; k > 0; k--)
                more_than[k] |= more_than[k - 1] & rotation;
            more_than[0] |= rotation;
        }
    return more_than[threshold - 1];
}

/* A second pass, this many bytes further on, sees the bits that the first may have overlooked. */
enum { SECOND_PASS = 4 };

#define WITH_CONSTANT_THRESHOLD(threshold, call)                                                   \
    ((threshold) == 1   ? call(1)                                                                  \
     : (threshold) == 2 ? call(2)                                                                  \
     : (threshold) == 3 ? call(3)                                                                  \
                        : call(MOST_ROTATIONS))

/* Sets bit c if no distance occurs `threshold` times in candidate c. Most fail at the first vector,
 * so a string's second copy is written only as it is needed. */
INLINE uint32_t test_distances_with(uint32_t threshold, const qcdfr_candidates *batch) {
    uint32_t passed = (1U << CANDIDATES) - 1;
    size_t repeated = 0;
    for (size_t first = 0; first <= SECOND_PASS; first += SECOND_PASS)
        for (size_t byte = first; 8 * byte <= batch->r / 2; byte += VEC_BYTES) {
            for (; repeated <= (first ? batch->r / 8 : byte); repeated += VEC_BYTES)
                repeat_vector(batch, passed, repeated);
            const vec distances = vec_load(batch->distances + byte);
            for (uint32_t left = passed; left; left &= left - 1) {
                const size_t c = __builtin_ctz(left);
                const uint8_t *string = batch->strings + c * batch->string_bytes + byte;
                passed ^= (uint32_t)vec_any(often_set(threshold, batch, c, string) & distances)
                          << c;
            }
        }
    return passed;
}

/* Inlined after the draws, its loop runs out of registers: a quarter slower with AVX2 on Zen 5. */
static NOINLINE uint32_t test_distances(const qcdfr_candidates *kept) {
    const qcdfr_candidates batch = *kept;
#define TEST(threshold) test_distances_with(threshold, &batch)
    return WITH_CONSTANT_THRESHOLD(batch.threshold, TEST);
}

static uint32_t draw_candidates(qcdfr_candidates *kept, stream *draws) {
    qcdfr_candidates batch = *kept;
    for (size_t c = 0; c < CANDIDATES; c++)
        draw_candidate(&batch, draws, batch.supports + c * batch.stride);
    *kept = batch;
    set_bits(&batch);
    return test_distances(kept);
}

static bool shifts_reach(const qcdfr_candidates *batch, size_t candidate, const uint8_t *string) {
#define REACH(threshold) vec_any(often_set(threshold, batch, candidate, string + byte))
    for (size_t first = 0; first <= SECOND_PASS; first += SECOND_PASS)
        for (size_t byte = first; 8 * byte < batch->r; byte += VEC_BYTES)
            if (WITH_CONSTANT_THRESHOLD(batch->threshold, REACH)) return true;
    return false;
}
