/* Kernels on one byte for each position, for position_scores.c. All sums are modulo 256. */
#pragma once

#include <string.h>

#include "kernels.h"
#include "qcdfr/vec.h"

typedef uint8_t byte_lanes __attribute__((vector_size(VEC_BYTES)));

static void choose_gains(uint16_t *restrict sums, const uint8_t *restrict even_masks,
                         uint8_t of_even_check, size_t r, uint8_t *restrict gains) {
    for (size_t check = 0; check < r; check++) {
        const uint16_t both = sums[check] + sums[check + r];
        const uint8_t rise = (uint8_t)both + of_even_check, fall = (uint16_t)(both + 128) >> 8;
        gains[check] = fall ^ ((rise ^ fall) & even_masks[check]);
    }
    memset(sums, 0, 2 * r * sizeof *sums);
}

static void score(const qcdfr_scoring *scoring, size_t length, uint8_t *scores) {
    enum { VECTORS = 8 };
    _Static_assert(VECTORS * VEC_BYTES <= SCORING_OVERRUN, "the arrays have room for one turn");
    for (size_t done = 0; done < length; done += (size_t)VECTORS * VEC_BYTES) {
        byte_lanes sums[VECTORS] = {0};
        for (uint32_t i = 0; i < scoring->count; i++) {
            const uint8_t *gains = scoring->gains + scoring->offsets[i] + done;
            for (size_t v = 0; v < VECTORS; v++)
                sums[v] += (byte_lanes)vec_load(gains + v * VEC_BYTES);
        }
        for (uint32_t i = 0; i < scoring->masked_count; i++) {
            const uint8_t *masks = scoring->masks + scoring->masked_offsets[i] + done;
            const uint8_t gain = scoring->masked_gains[i];
            for (size_t v = 0; v < VECTORS; v++)
                sums[v] += (byte_lanes)vec_load(masks + v * VEC_BYTES) & gain;
        }
        for (size_t v = 0; v < VECTORS; v++) vec_store(scores + done + v * VEC_BYTES, (vec)sums[v]);
    }
}

static uint32_t list_within(const uint8_t *scores, uint32_t length, uint8_t lowest, uint8_t span,
                            uint32_t *places) {
    uint32_t count = 0;
    for (uint32_t first = 0; first < length; first += VEC_BYTES) {
        const byte_lanes above = (byte_lanes)vec_load(scores + first) - lowest;
        for (uint64_t bits = vec_low_bits((vec)(above <= span)); bits; bits &= bits - 1) {
            const uint32_t place = first + __builtin_ctzll(bits);
            if (place < length) places[count++] = place;
        }
    }
    return count;
}

/* Bit k of byte i becomes the complement of the mask at i + k * strip. */
static void pack_masks(const qcdfr_layout *layout, const uint8_t *masks, uint8_t *wrapped) {
    for (size_t i = 0; i < layout->wrapped_bytes; i += VEC_BYTES) {
        vec packed = {0};
        for (size_t bit = 0; bit < 8; bit++)
            packed |= ~vec_load(masks + i + bit * layout->strip) & vec_bytes(1 << bit);
        vec_store(wrapped + i, packed);
    }
}
