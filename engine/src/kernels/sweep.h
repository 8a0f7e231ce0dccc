/* The sequential update. It needs tiles of consecutive positions, so it keeps a syndrome of its
 * own, in which bit k of byte i is check (i + k*VEC_BYTES) mod r. A tile is counted again after
 * each flip in it. */
#pragma once

#include "count.h"

static void respace(uint32_t r, const uint8_t *unrolled, uint8_t *spaced) {
    /* Bit 0 of an unrolled byte is the check of the same index. */
    memcpy(spaced, unrolled, r);
    for (uint32_t filled = r, end = r + 10 * VEC_BYTES; filled < end; filled += r)
        memcpy(spaced + filled, spaced, end - filled < r ? end - filled : r);
    vec window = {0};
    for (uint32_t i = 0; i < r + 8 * VEC_BYTES; i += VEC_BYTES) {
        window = (window >> 1 & vec_bytes(0x7f)) | (vec_load(spaced + i) & vec_bytes(1)) << 7;
        if (i >= 7 * VEC_BYTES) vec_store(spaced + i - (size_t)7 * VEC_BYTES, window);
    }
}

static void toggle_spaced_near_the_seam(uint32_t r, uint8_t *spaced, uint32_t check) {
    const uint32_t back = r - VEC_BYTES % r;
    for (int bit = 0; bit < 8; bit++) {
        for (uint32_t i = check; i < r + VEC_BYTES; i += r) spaced[i] ^= 1 << bit;
        check = check + back < r ? check + back : check + back - r;
    }
}

static void add_spaced_column(uint32_t r, uint8_t *spaced, const uint32_t *support, uint32_t d,
                              uint32_t index) {
    for (uint32_t i = 0; i < d; i++) {
        const uint32_t check = index + support[i] < r ? index + support[i] : index + support[i] - r;
        if (check < VEC_BITS) {
            toggle_spaced_near_the_seam(r, spaced, check);
            continue;
        }
        uint8_t *last = spaced + check;
#pragma GCC unroll 8
        for (ptrdiff_t bit = 0; bit < 8; bit++) last[-bit * VEC_BYTES] ^= 1 << bit;
    }
}

/* The first lane, in index order, that is set and not before `from`; VEC_BITS if there is none. */
static uint32_t first_lane(vec lanes, uint32_t from) {
    uint32_t first = VEC_BITS;
    for (int word = 0; word < VEC_WORDS; word++)
        for (uint64_t bits = lanes[word]; bits; bits &= bits - 1) {
            const uint32_t bit = __builtin_ctzll(bits);
            const uint32_t lane = bit % 8 * VEC_BYTES + word * 8 + bit / 8;
            if (lane >= from && lane < first) first = lane;
        }
    return first;
}

INLINE void sweep_block(int top, const qcdfr_layout *layout, const tile_plan *plan,
                        uint32_t *offsets, const uint32_t *support, uint32_t d, uint8_t *spaced,
                        uint8_t *flipped) {
    const uint32_t r = layout->r, weight = plan->early + plan->late;
    for (uint32_t start = 0; start < r; start += VEC_BITS) {
        for (uint32_t lane = 0;; lane++) {
            vec planes[MAX_PLANES + 1];
            const vec reached =
                count_tile(planes, top, plan, plan->start, spaced, offsets, ~(vec){0});
            if (!vec_any(reached)) break;
            lane = first_lane(reached, lane);
            const uint32_t index = start + lane;
            if (lane == VEC_BITS || index >= r) break;
            flipped[index % layout->strip] |= 1 << index / layout->strip;
            add_spaced_column(r, spaced, support, d, index);
        }
        for (uint32_t i = 0; i < weight; i++) {
            const uint32_t moved = offsets[i] + VEC_BITS;
            offsets[i] = moved - r < moved ? moved - r : moved;
        }
    }
}

INLINE void sweep_with(int top, const qcdfr_layout *layout, const qcdfr_counting *counting,
                       const uint32_t *key, uint32_t d, uint32_t threshold, uint8_t *spaced,
                       uint8_t *flipped) {
    tile_plan plan;
    plan_tiles(&plan, top, layout, counting, threshold, false);
    for (size_t block = 0; block < layout->n0; block++) {
        uint32_t offsets[QCDFR_MAX_COLUMN_WEIGHT];
        memcpy(offsets, counting->supports + block * counting->weight,
               counting->weight * sizeof *offsets);
        sweep_block(top, layout, &plan, offsets, key + block * d, d, spaced,
                    flipped + block * layout->block_bytes);
    }
}

static void sweep(const qcdfr_layout *layout, const qcdfr_counting *counting, const uint32_t *key,
                  uint32_t d, uint32_t threshold, uint8_t *scratch, set_word *flipped) {
    clear_set(layout, flipped);
    if (threshold > counting->weight) return;
    respace(layout->r, counting->syndrome, scratch);
#define SWEEP(top) sweep_with(top, layout, counting, key, d, threshold, scratch, (uint8_t *)flipped)
    WITH_CONSTANT_TOP(top_plane_for(counting->weight, threshold), SWEEP)
}
