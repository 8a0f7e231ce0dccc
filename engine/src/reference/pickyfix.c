/* PickyFix: Paiva and Terada, "Faster constant-time decoder for MDPC codes and applications to BIKE
 * KEM" (TCHES 2022). */
#include "plain.h"

typedef struct {
    qcdfr_table threshold;
    uint32_t fix_flips;
} pickyfix;

static void create(qcdfr_decoder *decoder) {
    pickyfix *self = decoder->kind_data;
    self->threshold = decoder_table(decoder, "threshold");
    self->fix_flips = decoder_number(decoder, "fix_flips", 0, decoder_length(decoder));
}

/* Flips the positions with the largest counters. Ties go to the lower index. */
static void fix(qcdfr_decoder *decoder) {
    const pickyfix *self = decoder->kind_data;
    uint32_t left = self->fix_flips;
    for (uint32_t counter = plain_count_all(decoder); left; counter--)
        for (uint32_t j = 0; j < decoder_length(decoder) && left; j++)
            if (decoder->plain->counters[j] == counter) {
                qcdfr_plain_flip(decoder, j);
                left--;
            }
}

/* A position needs the threshold to enter the guess, but only a majority to leave it. */
static void picky(qcdfr_decoder *decoder) {
    const pickyfix *self = decoder->kind_data;
    const qcdfr_plain *plain = decoder->plain;
    if (syndrome_is_explained(decoder)) return;
    const uint32_t threshold = plain_count_and_look_up(decoder, &self->threshold);
    for (uint32_t j = 0; j < decoder_length(decoder); j++)
        if (plain->counters[j] >= (plain->guess[j] ? decoder_majority(decoder) : threshold))
            qcdfr_plain_flip(decoder, j);
}

static void step(qcdfr_decoder *decoder) {
    /* 1. The first iteration begins with a Fix step and an extra Picky step. */
    if (decoder->status.iterations == 1) {
        fix(decoder);
        picky(decoder);
    }
    /* 2. Every iteration ends with a Picky step. */
    picky(decoder);
}

const qcdfr_kind qcdfr_reference_pickyfix = {sizeof(pickyfix), create, NULL, step};
