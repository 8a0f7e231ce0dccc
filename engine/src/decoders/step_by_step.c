#include "any_order.h"
#include "probes.h"

typedef struct {
    qcdfr_table threshold;
    prober *prober;
    order_test *order;
} step_by_step;

static void create(qcdfr_decoder *decoder) {
    step_by_step *self = decoder->kind_data;
    self->threshold = decoder_table(decoder, "threshold");
    self->prober = qcdfr_new_prober(decoder);
    self->order = qcdfr_new_order_test(decoder, &self->threshold);
}

static void start(qcdfr_decoder *decoder) {
    const step_by_step *self = decoder->kind_data;
    qcdfr_start_probing(decoder, self->prober);
}

static void step(qcdfr_decoder *decoder) {
    const step_by_step *self = decoder->kind_data;
    qcdfr_status *status = &decoder->status;
    status->threshold = qcdfr_threshold(decoder, &self->threshold, inputs_from(status));
    if (!qcdfr_finish_in_any_order(decoder, self->order))
        qcdfr_probe_until_flip(decoder, self->prober, false);
}

const qcdfr_kind qcdfr_fast_step_by_step = {sizeof(step_by_step), create, start, step};
