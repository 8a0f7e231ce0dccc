/* Bit flipping: Gallager, "Low-density parity-check codes" (1962). The restarts, the reduced weight
 * and the sequential update follow Drucker and Gueron, "A toolbox for software optimization of
 * QC-MDPC code-based cryptosystems" (2019). */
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

    /* 1. Each attempt starts from an empty guess. */
    if (period && (status->iterations - 1) % period == 0)
        for (uint32_t j = 0; j < n; j++)
            if (decoder->plain->guess[j]) qcdfr_plain_flip(decoder, j);

    /* 2. Draw the checks that the counters leave out. */
    draw_supports(decoder);

    /* 3. Take all counters, and look up the threshold. */
    table_inputs inputs = inputs_from(status);
    inputs.of[INPUT_STAGE] = period ? (status->iterations - 1) / period : 0;
    inputs.of[INPUT_LARGEST_COUNTER] = qcdfr_plain_count_all_over(decoder, self->supports, weight);
    status->threshold = qcdfr_look_up(&self->threshold, &inputs);

    /* 4. Flip each position that reaches it. The sequential update takes each counter afresh. */
    for (uint32_t j = 0; j < n; j++) {
        const uint32_t counter = self->sequential
                                     ? qcdfr_plain_counter_over(decoder, j, self->supports, weight)
                                     : decoder->plain->counters[j];
        if (counter >= status->threshold) qcdfr_plain_flip(decoder, j);
    }

    /* 5. Give up at the end of the last attempt. */
    status->gave_up = status->iterations == (uint64_t)period * self->attempts;
}

const qcdfr_kind qcdfr_reference_bitflip = {sizeof(bitflip), create, NULL, step};
