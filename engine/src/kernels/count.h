/* Kernels that take the counters of all positions at once. */
#pragma once

#include "tile.h"

INLINE void select_with(int top, const qcdfr_layout *layout, const qcdfr_counting *counting,
                        const uint32_t *thresholds, size_t levels, lanes *selected) {
    tile_plan plan;
    plan_tiles(&plan, top, layout, counting, thresholds[0]);
    group_planes group;
    /* The complement of each further threshold's excess, and whether that fits the planes. */
    vec short_by[MAX_THRESHOLDS][MAX_PLANES + 1];
    for (size_t level = 1; level < levels; level++) {
        const uint32_t excess = thresholds[level] - thresholds[0];
        EACH_PLANE(p, 0, top) short_by[level][p] = spread_bit(~excess, p);
        short_by[level][top] = spread_bit(excess < 1U << top, 0);
    }
    const size_t set_tiles = layout->set_words / (TILE_BYTES / 8);
    const lanes *among = (const lanes *)counting->among;
    const uint8_t *first = counting->syndrome, *end = first + layout->block_bytes;
    for (size_t block = 0; block < layout->n0; block++) {
        const uint32_t *offsets = counting->supports + block * layout->d;
        for (const uint8_t *base = first; base < end; base += TILE_BYTES, among++, selected++) {
            lanes planes[MAX_PLANES + 1];
            const lanes *start =
                planes_so_far(top, &plan, layout, first, base - first, offsets, group);
            const lanes reached = *selected =
                count_tile(planes, top, &plan, start, base, offsets, among);
            for (size_t level = 1; level < levels; level++) {
                lanes reach = LANES(planes[0].of[v] | short_by[level][0]);
                EACH_PLANE(p, 1, top)
                    reach = LANES(vec_majority(planes[p].of[v], reach.of[v], short_by[level][p]));
                selected[level * set_tiles] =
                    LANES(reach.of[v] & reached.of[v] & short_by[level][top]);
            }
        }
    }
}

static void select_positions(const qcdfr_layout *layout, const qcdfr_counting *counting,
                             const uint32_t *thresholds, size_t levels, set_word *selected) {
    if (thresholds[0] > counting->weight) {
        memset(selected, 0, levels * layout->set_words * sizeof *selected);
        return;
    }
#define SELECT(top) select_with(top, layout, counting, thresholds, levels, (lanes *)selected)
    WITH_CONSTANT_TOP(top_plane_for(counting->weight, thresholds[0]), SELECT)
}

static uint32_t largest_in_tile(const lanes *planes, int top, lanes among) {
    uint32_t largest = 0;
    for (int p = top - 1; p >= 0; p--)
        if (any_lane(LANES(among.of[v] & planes[p].of[v]))) {
            among = LANES(among.of[v] & planes[p].of[v]);
            largest |= 1U << p;
        }
    return largest;
}

INLINE uint32_t count_with(int top, const qcdfr_layout *layout, const qcdfr_counting *counting,
                           uint32_t floor, const uint16_t *floor_by_largest,
                           qcdfr_counters *counters) {
    tile_plan plan;
    plan_tiles(&plan, top, layout, counting, floor);
    group_planes group;
    uint32_t planned = floor, kept = 0, largest = 0, offset = 0;
    for (size_t block = 0; block < layout->n0; block++) {
        const uint32_t *offsets = counting->supports + block * layout->d;
        for (uint32_t byte = 0; byte < layout->block_bytes;
             byte += TILE_BYTES, offset += TILE_BYTES) {
            lanes planes[MAX_PLANES + 1];
            lanes *stored = (lanes *)counters->planes + (size_t)kept * (top + 1);
            const lanes *among = (const lanes *)counting->among + offset / TILE_BYTES;
            /* The floor cannot change within a group of tiles that count_ahead has begun. */
            if (planned != floor &&
                (!outgrows_cache(layout) || byte / TILE_BYTES % GROUP_TILES == 0)) {
                planned = floor;
                plan_tiles(&plan, top, layout, counting, floor);
            }
            const lanes *start =
                planes_so_far(top, &plan, layout, counting->syndrome, byte, offsets, group);
            const lanes reached =
                count_tile(planes, top, &plan, start, counting->syndrome + byte, offsets, among);
            if (!any_lane(reached)) continue;
            EACH_PLANE(p, 0, top) stored[p] = planes[p];
            stored[top] = reached;
            counters->tiles[kept++] = (qcdfr_tile){offset, planned};
            if (!floor_by_largest) continue;
            const uint32_t in_tile = planned + largest_in_tile(stored, top, reached);
            if (in_tile > largest) floor = floor_by_largest[largest = in_tile];
        }
    }
    counters->tile_count = kept;
    counters->plane_count = top;
    return largest;
}

static uint32_t count_positions(const qcdfr_layout *layout, const qcdfr_counting *counting,
                                uint32_t floor, const uint16_t *floor_by_largest,
                                qcdfr_counters *counters) {
    uint32_t largest = 0;
    counters->tile_count = 0;
    if (floor > counting->weight) return 0;
#define COUNT(top) largest = count_with(top, layout, counting, floor, floor_by_largest, counters)
    WITH_CONSTANT_TOP(top_plane_for(counting->weight, floor_by_largest ? 0 : floor), COUNT)
    return largest;
}

INLINE void at_least_with(int top, const qcdfr_counters *counters, uint32_t threshold,
                          uint8_t *selected) {
    const lanes *planes = (const lanes *)counters->planes;
    const qcdfr_tile *tile = counters->tiles, *end = tile + counters->tile_count;
    while (tile < end) {
        const uint32_t floor = tile->floor, excess = threshold - floor;
        const vec possible = spread_bit(excess < 1U << top, 0);
        for (; tile < end && tile->floor == floor; tile++, planes += top + 1) {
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
