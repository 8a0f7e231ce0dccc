/* Takes the counters of a sparse set, a few positions at a time. */
#pragma once

#include "tile.h"

enum { TOGETHER = 3 /* more would not fit the registers */, BATCH = 256 };
#define EACH_LANE _Pragma("GCC unroll 4") for (int lane = 0; lane < TOGETHER; lane++)

INLINE uint32_t add_masked(uint32_t sum, const uint8_t *byte, uint32_t mask) {
    typedef uint32_t __attribute__((may_alias, aligned(1))) four_bytes;
#ifdef __BMI__
    /* AND-NOT both loads and leaves the mask as it is, but compilers do not choose it. */
    uint32_t masked = 0;
    __asm__("andn %3, %2, %1; add %1, %0"
            : "+r"(sum), "=r"(masked)
            : "r"(~mask), "m"(*(const four_bytes *)byte)
            : "cc");
#else
    sum += *(const four_bytes *)byte & mask;
    KEEP_SCALAR(sum);
#endif
    return sum;
}

/* `bits` index one block of a set, and have room for TOGETHER more. */
static NOINLINE void select_listed(const qcdfr_counting *counting, const uint32_t *support,
                                   uint32_t *bits, uint32_t count, uint32_t threshold,
                                   uint8_t *selected) {
    if (!count) return;
    EACH_LANE
        bits[count + lane] = bits[0];
    for (const uint32_t *end = bits + count; bits < end; bits += TOGETHER) {
        const uint8_t *bases[TOGETHER];
        uint32_t masks[TOGETHER], sums[TOGETHER] = {0};
        EACH_LANE {
            bases[lane] = counting->syndrome + bits[lane] / 8;
            masks[lane] = 1U << bits[lane] % 8;
            KEEP_SCALAR(bases[lane]);
        }
#pragma GCC unroll 4
        for (const uint32_t *offset = support; offset < support + counting->weight; offset++) {
            EACH_LANE
                sums[lane] = add_masked(sums[lane], bases[lane] + *offset, masks[lane]);
        }
        EACH_LANE
            selected[bits[lane] / 8] |= sums[lane] >= threshold * masks[lane] ? masks[lane] : 0;
    }
}

static void select_few(const qcdfr_layout *layout, const qcdfr_counting *counting,
                       const uint32_t *words, uint32_t word_count, uint32_t threshold,
                       set_word *selected) {
    const uint32_t block_words = layout->block_bytes / 8, *end = words + word_count;
    clear_set(layout, selected);
    if (threshold > counting->weight) return;
    while (words < end) {
        uint32_t bits[BATCH + 64 + TOGETHER], count = 0;
        const size_t block = *words / block_words;
        for (; words < end && *words < (block + 1) * block_words && count < BATCH; words++) {
            const uint32_t first = 64 * (*words - (uint32_t)block * block_words);
            uint64_t members = counting->among[*words];
            /* Most words have one or two members; always taking two avoids a mispredicted branch.
             */
            for (int i = 0; i < 2 || members; i++, members &= members - 1) {
                bits[count] = first + __builtin_ctzll(members | (uint64_t)1 << 63);
                count += members != 0;
            }
        }
        select_listed(counting, counting->supports + block * layout->d, bits, count, threshold,
                      (uint8_t *)(selected + block * block_words));
    }
}
