/* The operations on sets for the reference back end, where a set has one byte for each position. */
#include <string.h>

#include "operations.h"
#include "plain.h"

static size_t set_bytes(const qcdfr_decoder *decoder) { return decoder_length(decoder); }

static void toggle(const qcdfr_decoder *decoder, qcdfr_set *set, uint32_t position) {
    ((uint8_t *)set)[position] ^= 1;
}

static void subtract(const qcdfr_decoder *decoder, qcdfr_set *set, const qcdfr_set *removed) {
    for (uint32_t j = 0; j < decoder_length(decoder); j++)
        if (((const uint8_t *)removed)[j]) ((uint8_t *)set)[j] = 0;
}

static void copy_within(const qcdfr_decoder *decoder, qcdfr_set *to, const qcdfr_set *from,
                        const qcdfr_set *within) {
    for (uint32_t j = 0; j < decoder_length(decoder); j++)
        if (((const uint8_t *)within)[j]) ((uint8_t *)to)[j] = ((const uint8_t *)from)[j];
}

static uint32_t list(const qcdfr_decoder *decoder, const qcdfr_set *set, uint32_t *positions) {
    uint32_t count = 0;
    for (uint32_t j = 0; j < decoder_length(decoder); j++)
        if (((const uint8_t *)set)[j]) positions[count++] = j;
    return count;
}

static void get_guess(const qcdfr_decoder *decoder, qcdfr_set *guess) {
    memcpy(guess, decoder->plain->guess, decoder_length(decoder));
}

static void unpack_syndrome(qcdfr_decoder *decoder, uint8_t *checks) {
    memcpy(checks, decoder->plain->syndrome, decoder->code.r);
}

static void flip(qcdfr_decoder *decoder, const qcdfr_set *set) {
    for (uint32_t j = 0; j < decoder_length(decoder); j++)
        if (((const uint8_t *)set)[j]) qcdfr_plain_flip(decoder, j);
}

static void at_least(qcdfr_decoder *decoder, uint32_t threshold, qcdfr_set *selected) {
    for (uint32_t j = 0; j < decoder_length(decoder); j++)
        ((uint8_t *)selected)[j] = decoder->plain->counters[j] >= threshold;
}

static void select_among(qcdfr_decoder *decoder, uint32_t threshold, const qcdfr_set *among,
                         qcdfr_set *selected) {
    plain_count_all(decoder);
    at_least(decoder, threshold, selected);
    for (uint32_t j = 0; among && j < decoder_length(decoder); j++)
        ((uint8_t *)selected)[j] &= ((const uint8_t *)among)[j];
}

static void select_levels(qcdfr_decoder *decoder, const uint32_t *thresholds, size_t levels,
                          qcdfr_set *sets) {
    plain_count_all(decoder);
    for (size_t i = 0; i < levels; i++)
        at_least(decoder, thresholds[i], (qcdfr_set *)((uint8_t *)sets + i * set_bytes(decoder)));
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the packed version writes to `checks`. */
static void count_all(qcdfr_decoder *decoder, uint8_t *checks, int16_t *counters) {
    plain_count_all(decoder);
    memcpy(counters, decoder->plain->counters, decoder_length(decoder) * sizeof *counters);
}

const set_operations qcdfr_plain_operations = {.set_bytes = set_bytes,
                                               .toggle = toggle,
                                               .subtract = subtract,
                                               .copy_within = copy_within,
                                               .list = list,
                                               .get_guess = get_guess,
                                               .unpack_syndrome = unpack_syndrome,
                                               .flip = flip,
                                               .select = select_among,
                                               .select_levels = select_levels,
                                               .count_largest = plain_count_all,
                                               .at_least = at_least,
                                               .count_all = count_all};
