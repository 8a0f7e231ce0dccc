/* Takes the counters of one tile against a threshold. */
#pragma once

#include <string.h>

#include "planes.h"

INLINE void clear_set(const qcdfr_layout *layout, set_word *set) {
    memset(set, 0, layout->set_words * sizeof *set);
}

/* The fewest planes with which a counter of `weight` inputs can test this threshold. */
INLINE int top_plane_for(uint32_t weight, uint32_t threshold) {
    int top = 4;
    while (1U << top < threshold || 1U << top <= weight - threshold) top++;
    return top > 8 ? MAX_PLANES : top;
}

/* A function for each `top` compiles faster than one that holds them all. */
#define FOR_EACH_TOP(define) define(4) define(5) define(6) define(7) define(8) define(MAX_PLANES)

/* Runs `call(top)` with `top` as a constant. */
#define WITH_CONSTANT_TOP(top, call)                                                               \
    switch (top) {                                                                                 \
    case 4: call(4); break;                                                                        \
    case 5: call(5); break;                                                                        \
    case 6: call(6); break;                                                                        \
    case 7: call(7); break;                                                                        \
    case 8: call(8); break;                                                                        \
    default: call(MAX_PLANES); break;                                                              \
    }

typedef struct {
    vec start[MAX_PLANES + 1];
    vec short_by[MAX_PLANES]; /* the bits of `late` - 1 */
    /* After `early` inputs a tile is dropped if the `late` ones cannot lift any lane to the
     * threshold. */
    uint32_t early, late;
    uint32_t ahead; /* inputs before the early ones, which count_ahead adds */
} tile_plan;

enum { LATE_STEP_BITS = 3, LATE_STEP = 1 << LATE_STEP_BITS, WORTHWHILE_INPUTS = 12 };

/* The most inputs that can be left for later while most tiles still drop out: the threshold must
 * stay 3 standard deviations above a random lane, or 3.5 in a tile of two vectors. This affects
 * speed only. */
INLINE uint32_t late_inputs(const qcdfr_layout *layout, const qcdfr_counting *counting,
                            uint32_t threshold) {
    const int64_t one = 1024, density = one * counting->syndrome_weight / layout->r;
    uint32_t late = 0;
    for (uint32_t next = LATE_STEP; next < threshold; late = next, next += LATE_STEP) {
        const int64_t early = counting->weight - next;
        const int64_t margin = one * (threshold - next - 1) - early * density;
        if (margin <= 0 ||
            margin * margin < (TILE_VECTORS > 1 ? 12 : 9) * early * density * (one - density))
            break;
    }
    /* A tile that holds an error is never dropped, and a share exp(-errors) of tiles holds none.
     * The test is made only if it saves enough inputs on average to pay for itself. */
    const int64_t errors = one * counting->residual_weight * (TILE_BYTES / 8) / layout->set_words;
    return errors < 4 * one &&
                   late * one >= WORTHWHILE_INPUTS * (one + errors + errors * errors / (2 * one))
               ? late
               : 0;
}

/* Needs threshold <= weight. */
INLINE void plan_tiles(tile_plan *plan, int top, const qcdfr_layout *layout,
                       const qcdfr_counting *counting, uint32_t threshold) {
    plan->late = late_inputs(layout, counting, threshold);
    if (plan->late && !take_shortcut(counting->shortcuts, SHORTCUT_DROP_TILES)) plan->late = 0;
    plan->early = counting->weight - plan->late;
    plan->ahead = outgrows_cache(layout) ? plan->early / 32 * 32 : 0;
    plan->early -= plan->ahead;
    EACH_PLANE(p, 0, top + 1) plan->start[p] = spread_bit((1U << top) - threshold, p);
    EACH_PLANE(p, LATE_STEP_BITS, top) plan->short_by[p] = spread_bit(plan->late - 1, p);
}

/* Goes on from the planes `so_far`, or starts afresh if that is NULL. */
INLINE void start_planes(lanes *planes, int top, const tile_plan *plan, const lanes *so_far) {
    if (so_far) {
        EACH_PLANE(p, 0, top + 1) planes[p] = so_far[p];
    } else {
        EACH_PLANE(p, 0, top + 1) planes[p] = LANES(plan->start[p]);
    }
}

enum { GROUP_TILES = 2048 / TILE_BYTES, GROUP_INPUTS = 96 };
typedef lanes group_planes[GROUP_TILES][MAX_PLANES + 1];

/* Taken tile by tile, a large syndrome would come from the second cache at every load. So most
 * inputs go first, a few neighbours at a time across a group of tiles. */
INLINE void count_ahead_with(int top, const tile_plan *plan, const uint8_t *base, size_t tiles,
                             const uint32_t *offsets, group_planes group) {
    for (size_t done = 0; done < plan->ahead; done += GROUP_INPUTS) {
        const uint32_t left = plan->ahead - (uint32_t)done;
        for (size_t tile = 0; tile < tiles; tile++) {
            lanes planes[MAX_PLANES + 1];
            start_planes(planes, top, plan, done ? group[tile] : NULL);
            add_inputs(planes, top, (tile_source){base + tile * TILE_BYTES, VEC_BYTES},
                       offsets + done, (left < GROUP_INPUTS ? left : GROUP_INPUTS) & -32);
            EACH_PLANE(p, 0, top + 1) group[tile][p] = planes[p];
        }
    }
}

static NOINLINE void count_ahead(int top, const tile_plan *plan, const uint8_t *base, size_t tiles,
                                 const uint32_t *offsets, group_planes group) {
#define AHEAD(top) count_ahead_with(top, plan, base, tiles, offsets, group)
    WITH_CONSTANT_TOP(top, AHEAD)
}

/* The planes from which count_tile goes on, for the tiles of a block in order. */
INLINE const lanes *planes_so_far(int top, const tile_plan *plan, const qcdfr_layout *layout,
                                  const uint8_t *syndrome, size_t byte, const uint32_t *offsets,
                                  group_planes group) {
    if (__builtin_expect(!plan->ahead, 1)) return NULL;
    const size_t tile = byte / TILE_BYTES % GROUP_TILES,
                 left = (layout->block_bytes - byte) / TILE_BYTES;
    if (!tile)
        count_ahead(top, plan, syndrome + byte, left < GROUP_TILES ? left : GROUP_TILES, offsets,
                    group);
    return group[tile];
}

/* Returns the lanes of `among` that reach the threshold. If there are any, the planes below `top`
 * hold by how much. */
INLINE lanes count_tile(lanes *planes, int top, const tile_plan *plan, const lanes *so_far,
                        const uint8_t *base, const uint32_t *offsets, const lanes *among) {
    const tile_source source = {base, VEC_BYTES};
    start_planes(planes, top, plan, so_far);
    offsets += plan->ahead;
    add_inputs(planes, top, source, offsets, plan->early);
    if (plan->late) {
        /* The carry out of adding `late`, as (late - 1) + 1. */
        lanes can_reach = LANES(vec_words(UINT64_MAX));
        EACH_PLANE(p, LATE_STEP_BITS, top)
            can_reach = LANES(vec_majority(planes[p].of[v], can_reach.of[v], plan->short_by[p]));
        if (!any_lane(LANES((can_reach.of[v] | planes[top].of[v]) & among->of[v])))
            return (lanes){0};
        /* The mask changes nothing, but lets the compiler drop the smallest parts. */
        add_inputs(planes, top, source, offsets + plan->early, plan->late & -LATE_STEP);
    }
    return LANES(planes[top].of[v] & among->of[v]);
}
