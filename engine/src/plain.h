/* The reference's view of a decoding: one byte for each bit, and no shortcuts. */
#pragma once

#include "decoder.h"

typedef struct qcdfr_plain {
    uint8_t *error, *guess; /* by position */
    uint8_t *syndrome;      /* by check */
    uint16_t *counters;     /* by position, as of the last qcdfr_plain_count_all */
} qcdfr_plain;

/* Unsatisfied checks at a position, among `weight` for each block, listed in `supports`. */
uint32_t qcdfr_plain_counter_over(const qcdfr_decoder *decoder, uint32_t position,
                                  const uint32_t *supports, uint32_t weight);
/* Fills `counters` likewise, and returns the largest. */
uint32_t qcdfr_plain_count_all_over(qcdfr_decoder *decoder, const uint32_t *supports,
                                    uint32_t weight);
void qcdfr_plain_flip(qcdfr_decoder *decoder, uint32_t position);

static inline uint32_t plain_counter(const qcdfr_decoder *decoder, uint32_t position) {
    return qcdfr_plain_counter_over(decoder, position, decoder->key, decoder->code.d);
}

static inline uint32_t plain_count_all(qcdfr_decoder *decoder) {
    return qcdfr_plain_count_all_over(decoder, decoder->key, decoder->code.d);
}

/* Flips a position if its counter, taken now, reaches the threshold. */
static inline bool plain_probe(qcdfr_decoder *decoder, uint32_t position, uint32_t threshold) {
    const bool reaches = plain_counter(decoder, position) >= threshold;
    if (reaches) qcdfr_plain_flip(decoder, position);
    return reaches;
}

/* Takes all counters, and looks the threshold up. */
static inline uint32_t plain_count_and_look_up(qcdfr_decoder *decoder, const qcdfr_table *table) {
    table_inputs inputs = inputs_from(&decoder->status);
    inputs.of[INPUT_LARGEST_COUNTER] = plain_count_all(decoder);
    return decoder->status.threshold = qcdfr_look_up(table, &inputs);
}
