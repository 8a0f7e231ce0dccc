#include <string.h>

#include "packed.h"

typedef struct {
    qcdfr_table threshold;
    uint32_t left_out, attempt_iterations, attempts;
    uint32_t *supports;
    uint8_t *sweep_scratch; /* NULL for the parallel update */
} bitflip;

static void create(qcdfr_decoder *decoder) {
    bitflip *self = decoder->kind_data;
    qcdfr_packed *packed = decoder->packed;
    self->threshold = decoder_table(decoder, "threshold");
    self->left_out = decoder_number(decoder, "reduced_weight", 0, decoder->code.d - 1);
    self->attempt_iterations = decoder_number(decoder, "attempt_iterations", 0, INT32_MAX);
    self->attempts = decoder_number(decoder, "attempts", 1, INT32_MAX);
    if (decoder_number(decoder, "sequential", 0, 1))
        self->sweep_scratch = qcdfr_scratch(&decoder->arena, sweep_scratch_bytes(&packed->layout));
    if (self->left_out) {
        packed->weight -= self->left_out;
        packed->supports = self->supports =
            qcdfr_scratch(&decoder->arena, sizeof(uint32_t) * decoder->code.n0 * packed->weight);
    }
    if (!self->left_out && !self->attempt_iterations)
        packed->memoryless_from = self->threshold.steady_from + 1;
}

static void draw_supports(qcdfr_decoder *decoder) {
    const bitflip *self = decoder->kind_data;
    const uint32_t d = decoder->code.d, weight = d - self->left_out;
    stream choices = decoder_stream(decoder);
    for (size_t block = 0; block < decoder->code.n0; block++) {
        const uint32_t *support = qcdfr_sorted_key(decoder) + block * d;
        uint32_t *kept = self->supports + block * weight;
        const uint32_t first = (stream_below(&choices, d) + self->left_out) % d;
        const uint32_t before_end = d - first < weight ? d - first : weight;
        memcpy(kept, support + first, before_end * sizeof *kept);
        memcpy(kept + before_end, support, (weight - before_end) * sizeof *kept);
    }
}

static void step(qcdfr_decoder *decoder) {
    const bitflip *self = decoder->kind_data;
    const qcdfr_packed *packed = decoder->packed;
    qcdfr_status *status = &decoder->status;
    const uint32_t period = self->attempt_iterations;

    if (period && (status->iterations - 1) % period == 0) {
        copy_estimate(decoder, packed->flips);
        qcdfr_flip(decoder, packed->flips);
    }
    if (self->left_out) draw_supports(decoder);
    table_inputs inputs = inputs_from(status);
    inputs.of[INPUT_STAGE] = period ? (status->iterations - 1) / period : 0;

    if (self->sweep_scratch) {
        status->threshold = qcdfr_threshold(decoder, &self->threshold, inputs);
        qcdfr_sweep(decoder, status->threshold, self->sweep_scratch, packed->flips);
    } else {
        status->threshold = qcdfr_select_by_table(decoder, &self->threshold, inputs, packed->flips);
    }
    qcdfr_flip(decoder, packed->flips);
    status->gave_up = status->iterations == (uint64_t)period * self->attempts;
}

const qcdfr_kind qcdfr_fast_bitflip = {sizeof(bitflip), create, NULL, step};
