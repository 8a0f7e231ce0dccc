#include "plain.h"

typedef struct {
    qcdfr_table threshold;
    uint32_t sequential, left_out, attempt_iterations, attempts;
    uint32_t *supports;
} bitflip;

static void create(qcdfr_decoder *decoder) {
    bitflip *self = decoder->kind_data;
    self->threshold = decoder_table(decoder, "threshold");
    self->sequential = decoder_number(decoder, "sequential", 0, 1);
    self->left_out = decoder_number(decoder, "reduced_weight", 0, decoder->code.d - 1);
    self->attempt_iterations = decoder_number(decoder, "attempt_iterations", 0, INT32_MAX);
    self->attempts = decoder_number(decoder, "attempts", 1, INT32_MAX);
    self->supports =
        qcdfr_scratch(&decoder->arena, sizeof(uint32_t) * decoder->code.n0 * decoder->code.d);
}

static void draw_supports(qcdfr_decoder *decoder) {
    const bitflip *self = decoder->kind_data;
    const uint32_t d = decoder->code.d, *key = qcdfr_sorted_key(decoder);
    uint32_t *kept = self->supports;
    stream choices = decoder_stream(decoder);
    for (uint32_t block = 0; block < decoder->code.n0; block++) {
        const uint32_t first_left_out = stream_below(&choices, d);
        for (uint32_t i = self->left_out; i < d; i++)
            *kept++ = key[block * d + (first_left_out + i) % d];
    }
}

static void step(qcdfr_decoder *decoder) {
    const bitflip *self = decoder->kind_data;
    qcdfr_status *status = &decoder->status;
    const uint32_t n = decoder_length(decoder), weight = decoder->code.d - self->left_out;
    const uint32_t period = self->attempt_iterations;

    if (period && (status->iterations - 1) % period == 0)
        for (uint32_t j = 0; j < n; j++)
            if (decoder->plain->estimate[j]) qcdfr_plain_flip(decoder, j);

    draw_supports(decoder);
    table_inputs inputs = inputs_from(status);
    inputs.of[INPUT_STAGE] = period ? (status->iterations - 1) / period : 0;
    inputs.of[INPUT_LARGEST_COUNTER] = qcdfr_plain_count_all_over(decoder, self->supports, weight);
    status->threshold = qcdfr_look_up(&self->threshold, &inputs);

    for (uint32_t j = 0; j < n; j++) {
        const uint32_t counter = self->sequential
                                     ? qcdfr_plain_counter_over(decoder, j, self->supports, weight)
                                     : decoder->plain->counters[j];
        if (counter >= status->threshold) qcdfr_plain_flip(decoder, j);
    }
    status->gave_up = status->iterations == (uint64_t)period * self->attempts;
}

const qcdfr_kind qcdfr_reference_bitflip = {sizeof(bitflip), create, NULL, step};
