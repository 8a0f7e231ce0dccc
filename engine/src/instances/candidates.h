/* Uniform supports for the key filter, which needs hundreds for each key. They come in batches, so
 * that the steps of one need not wait for each other. */
#pragma once

#include "qcdfr/arena.h"
#include "qcdfr/stream.h"

typedef struct {
    uint32_t r, d, count;
    size_t stride, words; /* from one support, and from one bit string, to the next */
    uint32_t *supports;
    uint64_t *bits; /* each support twice in a row, then zeros */

    uint16_t *bounds, *unfair_below;
    uint16_t *pool; /* 16-bit halves of the stream's words */
    uint32_t pool_used, pool_filled;
} candidates;

candidates qcdfr_new_candidates(qcdfr_arena *arena, const qcdfr_code *code, uint32_t count);
void qcdfr_draw_candidates(candidates *batch, stream *draws);

/* Call before drawing from another stream. */
static inline void empty_pool(candidates *batch) { batch->pool_used = batch->pool_filled = 0; }
