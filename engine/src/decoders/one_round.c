#include "probes.h"

typedef struct {
    bool is_finishing;
    uint32_t count;
    uint32_t positions[]; /* the lists, one after the other */
} progress;

typedef struct {
    qcdfr_table threshold;
    uint32_t delta, syndrome_stop;
    prober *prober;
    qcdfr_set *listed;
    progress *progress;
} one_round;

static void create(qcdfr_decoder *decoder) {
    one_round *self = decoder->kind_data;
    self->threshold = decoder_table(decoder, "threshold");
    self->delta = decoder_number(decoder, "delta", 1, UINT16_MAX);
    self->syndrome_stop = decoder_number(decoder, "syndrome_stop", 0, INT32_MAX);
    self->prober = qcdfr_new_prober(decoder);
    self->listed = qcdfr_new_sets(decoder, qcdfr_scratch, 1);
    self->progress =
        qcdfr_state(&decoder->arena, sizeof(progress) + decoder_length(decoder) * sizeof(uint32_t));
}

static void make_lists(qcdfr_decoder *decoder) {
    const one_round *self = decoder->kind_data;
    qcdfr_set *list = decoder->flips, *listed = self->listed;
    progress *progress = self->progress;
    const uint32_t threshold = decoder->status.threshold = qcdfr_count_and_look_up(
        decoder, &self->threshold, inputs_from(&decoder->status), self->delta - 1);
    qcdfr_at_least(decoder, threshold, listed);
    progress->is_finishing = false;
    progress->count = qcdfr_list(decoder, listed, progress->positions);
    qcdfr_flip(decoder, listed);
    for (uint32_t below = 1; below < self->delta && below <= threshold; below++) {
        qcdfr_at_least(decoder, threshold - below, list);
        qcdfr_subtract(decoder, list, listed);
        qcdfr_copy_within(decoder, listed, list, list);
        progress->count += qcdfr_list(decoder, list, progress->positions + progress->count);
    }
    qcdfr_start_probing(decoder, self->prober);
}

static bool sweep_lists(qcdfr_decoder *decoder) {
    const one_round *self = decoder->kind_data;
    return qcdfr_probe_each(decoder, self->prober, self->progress->positions,
                            self->progress->count);
}

static void step(qcdfr_decoder *decoder) {
    const one_round *self = decoder->kind_data;
    qcdfr_status *status = &decoder->status;
    if (status->iterations == 1) {
        make_lists(decoder);
        return;
    }
    status->threshold = decoder->code.d / 2 + 1;
    if (self->progress->is_finishing) {
        qcdfr_probe_until_flip(decoder, self->prober, true);
    } else if (status->syndrome_weight > self->syndrome_stop) {
        status->gave_up = !sweep_lists(decoder);
    } else {
        qcdfr_get_guess(decoder, self->listed);
        self->progress->count = qcdfr_list(decoder, self->listed, self->progress->positions);
        sweep_lists(decoder);
        self->progress->is_finishing = true;
    }
}

const qcdfr_kind qcdfr_fast_one_round = {sizeof(one_round), create, NULL, step};
