#include "candidates.h"

#include <string.h>

#include "kernels/kernels.h"

/* Up to this r a draw takes 16 bits of the stream, not 32. */
enum { LARGEST_SHORT_BOUND = 4096 };
enum { LANES = 16, HALVES_A_REFILL = 2 * STREAM_BUFFER_WORDS, POOL_SLACK = 6 * HALVES_A_REFILL };

candidates qcdfr_new_candidates(qcdfr_arena *arena, const qcdfr_code *code, uint32_t count) {
    candidates batch = {.r = code->r, .d = code->d, .count = count};
    batch.stride = (size_t)(code->d + LANES - 1) / LANES * LANES;
    batch.words = (size_t)code->r / 32 + MAX_VECTOR_BYTES / 8 + 2;
    batch.supports = qcdfr_scratch(arena, sizeof(uint32_t) * count * batch.stride);
    batch.bits = qcdfr_scratch(arena, sizeof(uint64_t) * count * batch.words);
    batch.pool =
        qcdfr_scratch(arena, sizeof(uint16_t) * (batch.stride + POOL_SLACK + HALVES_A_REFILL));
    batch.bounds = qcdfr_scratch(arena, sizeof(uint16_t) * batch.stride);
    batch.unfair_below = qcdfr_scratch(arena, sizeof(uint16_t) * batch.stride);
    for (uint32_t i = 0; batch.unfair_below && code->r <= LARGEST_SHORT_BOUND && i < code->d; i++) {
        batch.bounds[i] = (uint16_t)(code->r - code->d + 1 + i);
        batch.unfair_below[i] = (uint16_t)(0x10000 % batch.bounds[i]);
    }
    return batch;
}

static void refill_pool(candidates *batch, stream *draws) {
    uint32_t filled = batch->pool_filled - batch->pool_used;
    if (filled >= batch->stride) return;
    memmove(batch->pool, batch->pool + batch->pool_used, filled * sizeof *batch->pool);
    for (; filled < batch->stride + POOL_SLACK; filled += HALVES_A_REFILL)
        qcdfr_next_blocks(draws, batch->pool + filled);
    batch->pool_used = 0;
    batch->pool_filled = filled;
}

/* All the draws at once; false if any has to be rejected. */
static bool scale_all(const uint16_t *restrict halves, const uint16_t *restrict bounds,
                      const uint16_t *restrict unfair_below, uint32_t *restrict draws,
                      size_t count) {
    uint16_t unfair = 0;
    for (size_t first = 0; first < count; first += LANES)
#pragma GCC unroll 1
        for (size_t i = first; i < first + LANES; i++) {
            draws[i] = (uint16_t)((uint32_t)halves[i] * bounds[i] >> 16);
            unfair |= (uint16_t)((uint32_t)halves[i] * bounds[i]) < unfair_below[i];
        }
    return !unfair;
}

static void draw_short(candidates *batch, stream *draws, uint32_t *support) {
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

/* Floyd's algorithm, as in qcdfr_draw_subset; across the batch, so that consecutive stores
 * go to different bit strings and need not wait for each other. */
static void replace_repeats(const candidates batch) {
    memset(batch.bits, 0, sizeof *batch.bits * batch.count * batch.words);
    for (uint32_t i = 0; i < batch.d; i++) {
        uint32_t *member = batch.supports + i;
        const size_t apart = sizeof *batch.bits * batch.words;
        uint8_t *bytes = (uint8_t *)batch.bits, *end = bytes + batch.count * apart;
        for (; bytes < end; bytes += apart, member += batch.stride) {
            static const uint8_t bit[8] = {1, 2, 4, 8, 16, 32, 64, 128};
            size_t index = *member;
            if (__builtin_expect(bytes[index / 8] & bit[index % 8], 0))
                index = *member = batch.r - batch.d + i;
            bytes[index / 8] |= bit[index % 8];
        }
    }
}

/* Appends the second copy, 16 bytes at a time. From the top down, no load waits for a store. */
static void append_second_copy(const candidates batch) {
    typedef uint64_t lanes __attribute__((vector_size(16), may_alias, aligned(1)));
    const size_t whole = batch.r / 8, rest = batch.r % 8;
    for (size_t c = 0; c < batch.count; c++) {
        uint8_t *bytes = (uint8_t *)(batch.bits + c * batch.words);
        const uint8_t seam = bytes[whole] | bytes[0] << rest;
        for (size_t i = (whole / sizeof(lanes) + 1) * sizeof(lanes); i > 0;) {
            i -= sizeof(lanes);
            const lanes low = *(lanes *)(bytes + i), high = *(lanes *)(bytes + i + 1);
            *(lanes *)(bytes + whole + 1 + i) = low >> (8 - rest) | high << rest;
        }
        bytes[whole] = seam;
    }
}

void qcdfr_draw_candidates(candidates *batch, stream *draws) {
    for (size_t c = 0; c < batch->count; c++) {
        uint32_t *support = batch->supports + c * batch->stride;
        if (batch->r <= LARGEST_SHORT_BOUND)
            draw_short(batch, draws, support);
        else
            for (uint32_t i = 0; i < batch->d; i++)
                support[i] = stream_below(draws, batch->r - batch->d + 1 + i);
    }
    replace_repeats(*batch);
    append_second_copy(*batch);
}
