/* BF-Max followed by parallel steps: the hybrid decoder of the program secomms/ride-my-bike. BF-Max
 * is from Baldelli, Baldi, Chiaraluce and Santini (arXiv 2506.09689). */
#include "plain.h"

typedef struct {
    qcdfr_table threshold;
    uint32_t single_flips;
} bf_max_hybrid;

static void create(qcdfr_decoder *decoder) {
    bf_max_hybrid *self = decoder->kind_data;
    self->threshold = decoder_table(decoder, "threshold");
    self->single_flips = decoder_number(decoder, "single_flips", 0, QCDFR_MAX_ITERATIONS);
}

static void flip_first_largest(qcdfr_decoder *decoder) {
    const uint32_t largest = plain_count_all(decoder);
    uint32_t j = 0;
    while (decoder->plain->counters[j] != largest) j++;
    qcdfr_plain_flip(decoder, j);
}

static void step(qcdfr_decoder *decoder) {
    const bf_max_hybrid *self = decoder->kind_data;
    /* 1. The first iteration begins with single flips, each at the first largest counter. */
    for (uint32_t i = 0; decoder->status.iterations == 1 && i < self->single_flips; i++) {
        flip_first_largest(decoder);
        if (syndrome_is_explained(decoder)) return;
    }
    /* 2. Every iteration ends with a parallel step. */
    const uint32_t threshold = plain_count_and_look_up(decoder, &self->threshold);
    for (uint32_t j = 0; j < decoder_length(decoder); j++)
        if (decoder->plain->counters[j] >= threshold) qcdfr_plain_flip(decoder, j);
}

const qcdfr_kind qcdfr_reference_bf_max_hybrid = {sizeof(bf_max_hybrid), create, NULL, step};
