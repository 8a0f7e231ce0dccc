/* The key filter's kernel, on plain bit strings. */
#pragma once

#include "kernels.h"
#include "qcdfr/vec.h"

INLINE bool rotations_reach_with(uint32_t threshold, const uint64_t *bits, uint32_t first,
                                 const uint32_t *offsets, uint32_t count) {
    /* more_than[k] marks the bits that more than k rotations have. */
    vec more_than[MOST_ROTATIONS] = {0};
    const uint8_t *base = (const uint8_t *)bits + first / 8;
#pragma GCC unroll 2
    for (const uint32_t *end = offsets + count; offsets < end; offsets++) {
        const size_t at = *offsets;
        const vec rotation =
            vec_shift_down(vec_load(base + at / 8), vec_load(base + at / 8 + 1), at % 8);
#pragma GCC unroll 4
        for (uint32_t k = threshold - 1; k > 0; k--) more_than[k] |= more_than[k - 1] & rotation;
        more_than[0] |= rotation;
    }
    return vec_any(more_than[threshold - 1] & ~(vec){first & 1});
}

static bool rotations_reach(const uint64_t *bits, uint32_t first, const uint32_t *offsets,
                            uint32_t count, uint32_t threshold) {
    switch (threshold) {
    case 1: return rotations_reach_with(1, bits, first, offsets, count);
    case 2: return rotations_reach_with(2, bits, first, offsets, count);
    case 3: return rotations_reach_with(3, bits, first, offsets, count);
    default: return rotations_reach_with(MOST_ROTATIONS, bits, first, offsets, count);
    }
}
