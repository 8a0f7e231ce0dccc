#include "fast.h"

typedef struct {
    qcdfr_table threshold;
    uint32_t gap, masked_threshold, black_rounds, gray_rounds;
    qcdfr_set *sets; /* gray, then black */
} black_gray;

static uint32_t steady_after(uint32_t steady_from, uint32_t rounds) {
    return rounds < QCDFR_MAX_ITERATIONS && rounds > steady_from ? rounds : steady_from;
}

static void create(qcdfr_decoder *decoder) {
    black_gray *self = decoder->kind_data;
    self->threshold = decoder_table(decoder, "threshold");
    self->gap = decoder_number(decoder, "gray_gap", 0, UINT16_MAX);
    self->masked_threshold = decoder_number(decoder, "masked_threshold", 1, UINT16_MAX);
    self->black_rounds = decoder_number(decoder, "black_rounds", 1, QCDFR_MAX_ITERATIONS);
    self->gray_rounds = decoder_number(decoder, "gray_rounds", 0, self->black_rounds);
    self->sets = qcdfr_new_sets(decoder, qcdfr_scratch, 2);
    decoder->memoryless_from =
        1 + steady_after(steady_after(self->threshold.steady_from, self->black_rounds),
                         self->gray_rounds);
}

static void masked_step(qcdfr_decoder *decoder, const qcdfr_set *among) {
    const black_gray *self = decoder->kind_data;
    if (syndrome_is_explained(decoder)) return;
    qcdfr_select(decoder, self->masked_threshold, among, decoder->flips);
    qcdfr_flip(decoder, decoder->flips);
}

static void step(qcdfr_decoder *decoder) {
    const black_gray *self = decoder->kind_data;
    qcdfr_status *status = &decoder->status;
    qcdfr_set *gray = self->sets, *black = qcdfr_set_at(decoder, gray, 1);
    if (status->iterations <= self->gray_rounds) {
        const uint32_t threshold = status->threshold =
            qcdfr_threshold(decoder, &self->threshold, inputs_from(status));
        const uint32_t both[] = {threshold > self->gap ? threshold - self->gap : 0, threshold};
        qcdfr_select_levels(decoder, both, 2, gray);
        qcdfr_subtract(decoder, gray, black);
    } else {
        status->threshold =
            qcdfr_select_by_table(decoder, &self->threshold, inputs_from(status), black);
    }
    qcdfr_flip(decoder, black);
    if (status->iterations <= self->black_rounds) masked_step(decoder, black);
    if (status->iterations <= self->gray_rounds) masked_step(decoder, gray);
}

const qcdfr_kind qcdfr_fast_black_gray = {sizeof(black_gray), create, NULL, step};
