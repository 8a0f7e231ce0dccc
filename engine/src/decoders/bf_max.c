#include "fast.h"

typedef struct {
    uint32_t *ties;
} bf_max;

static void create(qcdfr_decoder *decoder) {
    bf_max *self = decoder->kind_data;
    self->ties = qcdfr_scratch(&decoder->arena, decoder_length(decoder) * sizeof *self->ties);
}

static void step(qcdfr_decoder *decoder) {
    const bf_max *self = decoder->kind_data;
    qcdfr_set *flips = decoder->flips;
    decoder->status.threshold = qcdfr_count_largest(decoder);
    qcdfr_at_least(decoder, decoder->status.threshold, flips);
    const uint32_t ties = qcdfr_list(decoder, flips, self->ties);
    if (ties > 1) {
        stream choices = decoder_stream(decoder);
        qcdfr_clear(decoder, flips);
        qcdfr_toggle(decoder, flips, self->ties[stream_below(&choices, ties)]);
    }
    qcdfr_flip(decoder, flips);
}

const qcdfr_kind qcdfr_fast_bf_max = {sizeof(bf_max), create, NULL, step};
