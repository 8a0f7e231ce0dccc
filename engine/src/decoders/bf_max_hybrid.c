#include "largest.h"

typedef struct {
    qcdfr_table threshold;
    uint32_t single_flips;
    largest_finder *finder;
} bf_max_hybrid;

static void create(qcdfr_decoder *decoder) {
    bf_max_hybrid *self = decoder->kind_data;
    self->threshold = decoder_table(decoder, "threshold");
    self->single_flips = decoder_number(decoder, "single_flips", 0, QCDFR_MAX_ITERATIONS);
    self->finder = qcdfr_new_largest_finder(decoder, TIES_BY_INDEX);
    decoder->memoryless_from = self->threshold.steady_from + 2; /* the first step is special */
}

static void step(qcdfr_decoder *decoder) {
    const bf_max_hybrid *self = decoder->kind_data;
    qcdfr_status *status = &decoder->status;
    for (uint32_t i = 0; status->iterations == 1 && i < self->single_flips; i++) {
        qcdfr_flip_largest(decoder, self->finder, self->single_flips - i);
        if (syndrome_is_explained(decoder)) return;
    }
    status->threshold =
        qcdfr_select_by_table(decoder, &self->threshold, inputs_from(status), decoder->flips);
    qcdfr_flip(decoder, decoder->flips);
}

const qcdfr_kind qcdfr_fast_bf_max_hybrid = {sizeof(bf_max_hybrid), create, NULL, step};
