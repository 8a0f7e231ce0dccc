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
    for (uint32_t i = 0; i < batch->d;) {
        if (batch->pool_used == batch->pool_filled) refill_pool(batch, draws);
        const uint32_t product = (uint32_t)batch->pool[batch->pool_used++] * batch->bounds[i];
        support[i] = product >> 16;
        i += (uint16_t)product >= batch->unfair_below[i];
    }
}

/* Floyd's algorithm, as in qcdfr_draw_subset. Consecutive stores go to different strings. */
INLINE void set_bits(const qcdfr_candidates *batch) {
    typedef uint32_t __attribute__((may_alias)) word;
    const size_t bytes = batch->string_bytes, stride = batch->stride, d = batch->d;
    uint8_t *strings = memset(batch->strings, 0, CANDIDATES * bytes);
    for (size_t i = 0; i < d; i++) {
        uint32_t *member = batch->supports + i;
        uint8_t *string = strings;
#pragma GCC unroll 4
        for (size_t c = 0; c < CANDIDATES; c++, member += stride, string += bytes) {
            word *words = (word *)string;
            uint32_t index = *member, bits = words[index / 32];
            if (__builtin_expect(bits >> index % 32 & 1, 0)) {
                index = *member = batch->r - d + i;
                bits = words[index / 32];
            }
            words[index / 32] = bits | 1U << index % 32;
        }
    }
}

/* From the top down, so that no load waits for a store. */
INLINE void append_second_copy(uint8_t *string, size_t r) {
    const size_t whole = r / 8, rest = r % 8;
    const uint8_t shared_byte = string[whole] | string[0] << rest;
    for (size_t i = (whole / VEC_BYTES + 1) * VEC_BYTES; i > 0;) {
        i -= VEC_BYTES;
        vec_store(string + whole + 1 + i,
                  vec_shift_down(vec_load(string + i), vec_load(string + i + 1), 8 - rest));
    }
    string[whole] = shared_byte;
}

/* Takes a vector of the string from bit first + each offset: is any bit set in `threshold` of them?
 * Unless `is_exact`, it saves half the loads and may overlook the top bits of each word. */
INLINE bool rotations_reach_with(uint32_t threshold, bool is_exact, const uint8_t *base,
                                 uint64_t ignored, const uint32_t *offsets, uint32_t count) {
    /* more_than[k] marks the bits that more than k rotations have. */
    vec more_than[MOST_ROTATIONS] = {0};
#pragma GCC unroll 3
    for (const uint32_t *end = offsets + count; offsets < end; offsets++) {
        const size_t at = *offsets;
        const vec rotation = vec_shift_down(
            vec_load(base + at / 8), is_exact ? vec_load(base + at / 8 + 1) : (vec){0}, at % 8);
#pragma GCC unroll 4
        for (uint32_t k = threshold - 1; k > 0; k--) more_than[k] |= more_than[k - 1] & rotation;
        more_than[0] |= rotation;
    }
    return vec_any(more_than[threshold - 1] & ~(vec){ignored});
}

#define WITH_CONSTANT_THRESHOLD(threshold, call)                                                   \
    ((threshold) == 1   ? call(1)                                                                  \
     : (threshold) == 2 ? call(2)                                                                  \
     : (threshold) == 3 ? call(3)                                                                  \
                        : call(MOST_ROTATIONS))

/* Removes the candidates in which some distance occurs `threshold` times from the mask. */
INLINE uint32_t test_distances(const qcdfr_candidates *batch, uint32_t threshold, bool is_exact,
                               uint32_t passed) {
    for (size_t byte = 0; 8 * byte <= batch->r / 2; byte += VEC_BYTES)
        for (uint32_t left = passed; left; left &= left - 1) {
            const size_t c = __builtin_ctz(left);
            passed ^= (uint32_t)rotations_reach_with(
                          threshold, is_exact, batch->strings + c * batch->string_bytes + byte,
                          byte == 0, batch->supports + c * batch->stride, batch->d)
                      << c;
        }
    return passed;
}

static uint32_t draw_candidates(qcdfr_candidates *kept, stream *draws) {
    qcdfr_candidates batch = *kept;
    for (size_t c = 0; c < CANDIDATES; c++)
        draw_candidate(&batch, draws, batch.supports + c * batch.stride);
    *kept = batch;
    set_bits(&batch);
    for (size_t c = 0; c < CANDIDATES; c++)
        append_second_copy(batch.strings + c * batch.string_bytes, batch.r);
#define TEST(threshold)                                                                            \
    test_distances(&batch, threshold, true,                                                        \
                   test_distances(&batch, threshold, false, (1U << CANDIDATES) - 1))
    return WITH_CONSTANT_THRESHOLD(batch.threshold, TEST);
}

static bool shifts_reach(const qcdfr_candidates *batch, size_t candidate, const uint32_t *other) {
    const uint8_t *string = batch->strings + candidate * batch->string_bytes;
#define REACH(threshold) rotations_reach_with(threshold, true, string + byte, 0, other, batch->d)
    for (size_t byte = 0; 8 * byte < batch->r; byte += VEC_BYTES)
        if (WITH_CONSTANT_THRESHOLD(batch->threshold, REACH)) return true;
    return false;
}
