#include <string.h>

#include "fast.h"

typedef struct {
    qcdfr_table threshold;
    uint32_t sequential, left_out, attempt_iterations, attempts;
    uint32_t *supports;
} bitflip;

static void create(qcdfr_decoder *decoder) {
    bitflip *self = decoder->kind_data;
    self->threshold = decoder_table(decoder, "threshold");
    self->left_out = decoder_number(decoder, "reduced_weight", 0, decoder->code.d - 1);
    self->attempt_iterations = decoder_number(decoder, "attempt_iterations", 0, INT32_MAX);
    self->attempts = decoder_number(decoder, "attempts", 1, INT32_MAX);
    self->sequential = decoder_number(decoder, "sequential", 0, 1);
    if (self->left_out) {
        self->supports =
            qcdfr_scratch(&decoder->arena, sizeof(uint32_t) * decoder->code.n0 * decoder->code.d);
        qcdfr_count_over(decoder, self->supports, decoder->code.d - self->left_out);
    }
    if (!self->left_out && !self->attempt_iterations)
        decoder->memoryless_from = self->threshold.steady_from + 1;
}

static void draw_supports(qcdfr_decoder *decoder) {
    const bitflip *self = decoder->kind_data;
    const uint32_t d = decoder->code.d;
    stream choices = decoder_stream(decoder);
    for (size_t block = 0; block < decoder->code.n0; block++) {
        const uint32_t *support = qcdfr_sorted_key(decoder) + block * d;
        uint32_t *rotated = self->supports + block * d;
        const uint32_t first = (stream_below(&choices, d) + self->left_out) % d;
        memcpy(rotated, support + first, (d - first) * sizeof *rotated);
        memcpy(rotated + d - first, support, first * sizeof *rotated);
    }
}

static void step(qcdfr_decoder *decoder) {
    const bitflip *self = decoder->kind_data;
    qcdfr_status *status = &decoder->status;
    const uint32_t period = self->attempt_iterations;

    if (period && (status->iterations - 1) % period == 0) {
        qcdfr_get_guess(decoder, decoder->flips);
        qcdfr_flip(decoder, decoder->flips);
    }
    if (self->left_out) draw_supports(decoder);
    table_inputs inputs = inputs_from(status);
    inputs.of[INPUT_STAGE] = period ? (status->iterations - 1) / period : 0;

    if (self->sequential) {
        status->threshold = qcdfr_threshold(decoder, &self->threshold, inputs);
        qcdfr_sweep(decoder, status->threshold, decoder->flips);
    } else {
        status->threshold =
            qcdfr_select_by_table(decoder, &self->threshold, inputs, decoder->flips);
    }
    qcdfr_flip(decoder, decoder->flips);
    status->gave_up = status->iterations == (uint64_t)period * self->attempts;
}

const qcdfr_kind qcdfr_fast_bitflip = {sizeof(bitflip), create, NULL, step};
