/* Kernels that take the counters of all positions at once. */
#pragma once

#include "tile.h"

/* What becomes of a pass over all tiles: sets, or kept counters. */
typedef struct {
    const uint32_t *thresholds; /* the first one is the cutoff */
    size_t levels;
    lanes *selected; /* NULL if the counters are kept */
    const uint16_t *cutoff_by_largest;
    qcdfr_counters *counters;
} tile_pass;

static uint32_t largest_in_tile(const lanes *planes, int top, lanes among) {
    uint32_t largest = 0;
    for (int p = top - 1; p >= 0; p--)
        if (any_lane(LANES(among.of[v] & planes[p].of[v]))) {
            among = LANES(among.of[v] & planes[p].of[v]);
            largest |= 1U << p;
        }
    return largest;
}

/* Takes the planes of a tile, and returns its largest counter if the pass looks for that. */
INLINE uint32_t keep_tile(int top, const lanes *planes, lanes reached, qcdfr_tile tile,
                          const tile_pass *pass) {
    qcdfr_counters *counters = pass->counters;
    lanes *stored = (lanes *)counters->planes + (size_t)counters->tile_count * (top + 1);
    counters->tiles[counters->tile_count++] = tile;
    EACH_PLANE(p, 0, top) stored[p] = planes[p];
    stored[top] = reached;
    return pass->cutoff_by_largest ? tile.cutoff + largest_in_tile(stored, top, reached) : 0;
}

/* `short_by` is the complement of a threshold's excess over the cutoff, and whether that fits. */
INLINE lanes select_level(int top, const lanes *planes, lanes reached, const vec *short_by) {
    lanes reach = LANES(planes[0].of[v] | short_by[0]);
    EACH_PLANE(p, 1, top) reach = LANES(vec_majority(planes[p].of[v], reach.of[v], short_by[p]));
    return LANES(reach.of[v] & reached.of[v] & short_by[top]);
}

INLINE uint32_t pass_with(int top, bool selects, const qcdfr_layout *layout,
                          const qcdfr_counting *counting, const tile_pass pass) {
    uint32_t cutoff = pass.thresholds[0], planned = cutoff, largest = 0;
    tile_plan plan;
    plan_tiles(&plan, top, layout, counting, cutoff);
    group_planes group;
    vec short_by[MAX_THRESHOLDS][MAX_PLANES + 1];
    for (size_t level = 1; level < pass.levels; level++) {
        const uint32_t excess = pass.thresholds[level] - cutoff;
        EACH_PLANE(p, 0, top) short_by[level][p] = spread_bit(~excess, p);
        short_by[level][top] = spread_bit(excess < 1U << top, 0);
    }
    const size_t set_tiles = layout->set_words / (TILE_BYTES / 8),
                 block_bytes = layout->block_bytes;
    const uint8_t *syndrome = counting->syndrome;
    const lanes *among = (const lanes *)counting->among;
    const uint32_t *offsets = counting->supports;
    for (size_t tile = 0; tile < set_tiles; offsets += layout->d)
        for (size_t byte = 0; byte < block_bytes; byte += TILE_BYTES, tile++) {
            /* The cutoff cannot change within a group of tiles that count_ahead has begun. */
            if (planned != cutoff &&
                (!outgrows_cache(layout) || byte / TILE_BYTES % GROUP_TILES == 0))
                plan_tiles(&plan, top, layout, counting, planned = cutoff);
            lanes planes[MAX_PLANES + 1];
            const lanes *start = planes_so_far(top, &plan, layout, syndrome, byte, offsets, group);
            const lanes reached =
                count_tile(planes, top, &plan, start, syndrome + byte, offsets, among + tile);
            if (selects) {
                pass.selected[tile] = reached;
                for (size_t level = 1; level < pass.levels; level++)
                    pass.selected[level * set_tiles + tile] =
                        select_level(top, planes, reached, short_by[level]);
            } else if (any_lane(reached)) {
                const uint32_t in_tile =
                    keep_tile(top, planes, reached,
                              (qcdfr_tile){(uint32_t)tile * TILE_BYTES, planned}, &pass);
                if (in_tile <= largest) continue;
                largest = in_tile;
                if (pass.cutoff_by_largest[largest] > cutoff)
                    cutoff = pass.cutoff_by_largest[largest];
                if (cutoff > 1U << top)
                    cutoff = 1U << top; /* the most that these planes can test */
            }
        }
    return largest;
}

/* The loop is compiled for each of its two uses, which saves 4 % where tiles are short. */
#define DEFINE_PASS(top)                                                                           \
    static NOINLINE uint32_t pass_##top(const qcdfr_layout *layout,                                \
                                        const qcdfr_counting *counting, const tile_pass *pass) {   \
        return pass->selected ? pass_with(top, true, layout, counting, *pass)                      \
                              : pass_with(top, false, layout, counting, *pass);                    \
    }
FOR_EACH_TOP(DEFINE_PASS)

static uint32_t pass_over_tiles(const qcdfr_layout *layout, const qcdfr_counting *counting,
                                const tile_pass *pass) {
    const int top = top_plane_for(counting->weight, pass->thresholds[0]);
    if (pass->counters) pass->counters->plane_count = top;
#define PASS(top) return pass_##top(layout, counting, pass)
    WITH_CONSTANT_TOP(top, PASS)
}

static void select_positions(const qcdfr_layout *layout, const qcdfr_counting *counting,
                             const uint32_t *thresholds, size_t levels, set_word *selected) {
    if (thresholds[0] > counting->weight)
        memset(selected, 0, levels * layout->set_words * sizeof *selected);
    else
        pass_over_tiles(layout, counting,
                        &(tile_pass){thresholds, levels, (lanes *)selected, NULL, NULL});
}

static uint32_t count_positions(const qcdfr_layout *layout, const qcdfr_counting *counting,
                                uint32_t cutoff, const uint16_t *cutoff_by_largest,
                                qcdfr_counters *counters) {
    counters->tile_count = 0;
    if (cutoff > counting->weight) return 0;
    return pass_over_tiles(layout, counting,
                           &(tile_pass){&cutoff, 1, NULL, cutoff_by_largest, counters});
}

INLINE void at_least_with(int top, const qcdfr_counters *counters, uint32_t threshold,
                          uint8_t *selected) {
    const lanes *planes = (const lanes *)counters->planes;
    const qcdfr_tile *tile = counters->tiles, *end = tile + counters->tile_count;
    while (tile < end) {
        const uint32_t cutoff = tile->cutoff, excess = threshold - cutoff;
        const vec possible = spread_bit(excess < 1U << top, 0);
        for (; tile < end && tile->cutoff == cutoff; tile++, planes += top + 1) {
            const lanes reach = planes_reach(planes, top, excess);
            *(lanes *)(selected + tile->offset) = LANES(possible & planes[top].of[v] & reach.of[v]);
        }
    }
}

static void at_least(const qcdfr_layout *layout, const qcdfr_counters *counters, uint32_t threshold,
                     set_word *selected) {
    clear_set(layout, selected);
#define AT_LEAST(top) at_least_with(top, counters, threshold, (uint8_t *)selected)
    WITH_CONSTANT_TOP(counters->plane_count, AT_LEAST)
}
