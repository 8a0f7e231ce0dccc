#include "probes.h"

typedef struct {
    qcdfr_table threshold;
    uint8_t *checks;
} step_by_step;

static void create(qcdfr_decoder *decoder) {
    step_by_step *self = decoder->kind_data;
    self->threshold = decoder_table(decoder, "threshold");
    self->checks = qcdfr_new_checks(decoder);
}

static void start(qcdfr_decoder *decoder) {
    const step_by_step *self = decoder->kind_data;
    qcdfr_load_checks(decoder, self->checks);
}

static void step(qcdfr_decoder *decoder) {
    const step_by_step *self = decoder->kind_data;
    decoder->status.threshold = qcdfr_threshold_between_probes(decoder, &self->threshold);
    qcdfr_probe_until_flip(decoder, self->checks, false);
}

const qcdfr_kind qcdfr_fast_step_by_step = {sizeof(step_by_step), create, start, step};
