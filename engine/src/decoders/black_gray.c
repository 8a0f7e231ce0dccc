#include "packed.h"

typedef struct {
    qcdfr_table threshold;
    uint32_t gap, masked_threshold, black_rounds, gray_rounds;
    set_word *sets; /* gray, then black */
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
    self->sets = qcdfr_scratch(&decoder->arena, 2 * set_bytes(decoder));
    decoder->packed->memoryless_from =
        1 + steady_after(steady_after(self->threshold.steady_from, self->black_rounds),
                         self->gray_rounds);
}

static void masked_step(qcdfr_decoder *decoder, const set_word *among) {
    const black_gray *self = decoder->kind_data;
    if (syndrome_is_explained(decoder)) return;
    qcdfr_select(decoder, self->masked_threshold, among, decoder->packed->flips);
    qcdfr_flip(decoder, decoder->packed->flips);
}

static void step(qcdfr_decoder *decoder) {
    const black_gray *self = decoder->kind_data;
    qcdfr_status *status = &decoder->status;
    set_word *gray = self->sets, *black = gray + decoder->packed->layout.set_words;
    if (status->iterations <= self->gray_rounds) {
        const uint32_t threshold = status->threshold =
            qcdfr_threshold(decoder, &self->threshold, inputs_from(status));
        const uint32_t both[] = {threshold > self->gap ? threshold - self->gap : 0, threshold};
        qcdfr_select_levels(decoder, both, 2, gray);
        EACH_WORD(w, decoder) gray[w] ^= black[w];
    } else {
        status->threshold =
            qcdfr_select_by_table(decoder, &self->threshold, inputs_from(status), black);
    }
    qcdfr_flip(decoder, black);
    if (status->iterations <= self->black_rounds) masked_step(decoder, black);
    if (status->iterations <= self->gray_rounds) masked_step(decoder, gray);
}

const qcdfr_kind qcdfr_fast_black_gray = {sizeof(black_gray), create, NULL, step};
