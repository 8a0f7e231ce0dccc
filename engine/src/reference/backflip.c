/* Backflip: Sendrier and Vasseur, "About low DFR for QC-MDPC decoding" (PQCrypto 2020). */
#include <string.h>

#include "plain.h"

enum { MAX_LEVELS = 15 };

/* A flip lives for one iteration, and one more for each level that its counter reaches. */
typedef struct {
    qcdfr_table threshold, levels;
    uint32_t level_count, levels_are_relative;
    uint16_t *expiry; /* by position; 0 for none */
} backflip;

static void create(qcdfr_decoder *decoder) {
    backflip *self = decoder->kind_data;
    self->threshold = decoder_table(decoder, "threshold");
    self->levels = decoder_table(decoder, "levels");
    self->level_count = decoder_number(decoder, "level_count", 0, MAX_LEVELS);
    self->levels_are_relative = decoder_number(decoder, "levels_are_relative", 0, 1);
    self->expiry = qcdfr_state(&decoder->arena, decoder_length(decoder) * sizeof *self->expiry);
}

static void start(qcdfr_decoder *decoder) {
    const backflip *self = decoder->kind_data;
    memset(self->expiry, 0, decoder_length(decoder) * sizeof *self->expiry);
}

static void step(qcdfr_decoder *decoder) {
    const backflip *self = decoder->kind_data;
    const qcdfr_plain *plain = decoder->plain;
    const uint32_t now = decoder->status.iterations;
    table_inputs inputs = inputs_from(&decoder->status);
    /* 1. Take all counters, and look up the threshold. */
    const uint32_t threshold = plain_count_and_look_up(decoder, &self->threshold);

    /* 2. Flip the positions that reach it, and give each new flip its time to live. */
    for (uint32_t j = 0; j < decoder_length(decoder); j++) {
        if (plain->counters[j] < threshold) continue;
        const uint32_t height = plain->counters[j] - (self->levels_are_relative ? threshold : 0);
        uint32_t ttl = 1;
        for (uint32_t level = 0; level < self->level_count; level++) {
            inputs.of[INPUT_STAGE] = level;
            ttl += height >= qcdfr_look_up(&self->levels, &inputs);
        }
        qcdfr_plain_flip(decoder, j);
        self->expiry[j] = plain->guess[j] ? (uint16_t)(now + ttl) : 0;
    }

    /* 3. Unless decoding is over, undo the flips that expire now. */
    if (syndrome_is_explained(decoder)) return;
    for (uint32_t j = 0; j < decoder_length(decoder); j++)
        if (self->expiry[j] == now) qcdfr_plain_flip(decoder, j);
}

const qcdfr_kind qcdfr_reference_backflip = {sizeof(backflip), create, start, step};
