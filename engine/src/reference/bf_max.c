/* BF-Max: Baldelli, Baldi, Chiaraluce and Santini, "BF-Max: an efficient bit flipping decoder with
 * predictable decoding failure rate" (arXiv 2506.09689). */
#include "plain.h"

static void step(qcdfr_decoder *decoder) {
    const uint16_t *counters = decoder->plain->counters;
    /* 1. Find the largest counter, and how many positions have it. */
    const uint32_t largest = decoder->status.threshold = plain_count_all(decoder);
    uint32_t ties = 0;
    for (uint32_t j = 0; j < decoder_length(decoder); j++) ties += counters[j] == largest;
    /* 2. Flip one of them, chosen uniformly. */
    stream choices = decoder_stream(decoder);
    const uint32_t chosen = stream_below(&choices, ties);
    for (uint32_t j = 0, tie = 0; j < decoder_length(decoder); j++)
        if (counters[j] == largest && tie++ == chosen) qcdfr_plain_flip(decoder, j);
}

const qcdfr_kind qcdfr_reference_bf_max = {0, NULL, NULL, step};
