/* The Black-Gray decoders: Drucker, Gueron and Kostic, "QC-MDPC decoders with several shades of
 * gray" (PQCrypto 2020). */
#include "plain.h"

typedef enum { WHITE, GRAY, BLACK } shade;

typedef struct {
    qcdfr_table threshold;
    uint32_t gap, masked_threshold, black_rounds, gray_rounds;
    uint8_t *shades;
} black_gray;

static void create(qcdfr_decoder *decoder) {
    black_gray *self = decoder->kind_data;
    self->threshold = decoder_table(decoder, "threshold");
    self->gap = decoder_number(decoder, "gray_gap", 0, UINT16_MAX);
    self->masked_threshold = decoder_number(decoder, "masked_threshold", 1, UINT16_MAX);
    self->black_rounds = decoder_number(decoder, "black_rounds", 1, QCDFR_MAX_ITERATIONS);
    self->gray_rounds = decoder_number(decoder, "gray_rounds", 0, self->black_rounds);
    self->shades = qcdfr_scratch(&decoder->arena, decoder_length(decoder));
}

static void masked_step(qcdfr_decoder *decoder, shade wanted) {
    const black_gray *self = decoder->kind_data;
    if (syndrome_is_explained(decoder)) return;
    plain_count_all(decoder);
    for (uint32_t j = 0; j < decoder_length(decoder); j++)
        if (self->shades[j] == wanted && decoder->plain->counters[j] >= self->masked_threshold)
            qcdfr_plain_flip(decoder, j);
}

static void step(qcdfr_decoder *decoder) {
    const black_gray *self = decoder->kind_data;
    /* 1. Flip the positions that reach the threshold (black), and mark the near misses (gray). */
    const uint32_t threshold = plain_count_and_look_up(decoder, &self->threshold);
    for (uint32_t j = 0; j < decoder_length(decoder); j++) {
        const uint32_t counter = decoder->plain->counters[j];
        self->shades[j] = counter >= threshold               ? BLACK
                          : counter + self->gap >= threshold ? GRAY
                                                             : WHITE;
        if (self->shades[j] == BLACK) qcdfr_plain_flip(decoder, j);
    }
    /* 2. Count again, and flip the black positions that reach the masked threshold. */
    if (decoder->status.iterations <= self->black_rounds) masked_step(decoder, BLACK);
    /* 3. Do the same with the gray positions. */
    if (decoder->status.iterations <= self->gray_rounds) masked_step(decoder, GRAY);
}

const qcdfr_kind qcdfr_reference_black_gray = {sizeof(black_gray), create, NULL, step};
