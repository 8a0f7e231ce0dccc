/* The one-round decoder: Aragon et al., "BIKE: Bit Flipping Key Encapsulation", the specification
 * for NIST's first round (2017). Each call of `step` does one pass, or one flip of step 4. */
#include "plain.h"

typedef enum { SWEEPING, FINISHING } phase;

typedef struct {
    qcdfr_table threshold;
    uint32_t delta, syndrome_stop;
    uint32_t *list_of; /* by position; delta or more for none */
    phase *phase;
} one_round;

static void create(qcdfr_decoder *decoder) {
    one_round *self = decoder->kind_data;
    self->threshold = decoder_table(decoder, "threshold");
    self->delta = decoder_number(decoder, "delta", 1, UINT16_MAX);
    self->syndrome_stop = decoder_number(decoder, "syndrome_stop", 0, INT32_MAX);
    self->list_of = qcdfr_state(&decoder->arena, decoder_length(decoder) * sizeof *self->list_of);
    self->phase = qcdfr_state(&decoder->arena, sizeof *self->phase);
}

static void make_lists(qcdfr_decoder *decoder) {
    const one_round *self = decoder->kind_data;
    const uint32_t threshold = plain_count_and_look_up(decoder, &self->threshold);
    for (uint32_t j = 0; j < decoder_length(decoder); j++) {
        const uint32_t counter = decoder->plain->counters[j];
        self->list_of[j] = counter >= threshold ? 0 : threshold - counter;
        if (self->list_of[j] == 0) qcdfr_plain_flip(decoder, j);
    }
}

static bool probe(qcdfr_decoder *decoder, uint32_t position) {
    return !syndrome_is_explained(decoder) &&
           plain_probe(decoder, position, decoder->status.threshold);
}

static bool sweep_lists(qcdfr_decoder *decoder) {
    const one_round *self = decoder->kind_data;
    bool flipped = false;
    for (uint32_t list = 0; list < self->delta; list++)
        for (uint32_t j = 0; j < decoder_length(decoder); j++)
            if (self->list_of[j] == list) flipped |= probe(decoder, j);
    return flipped;
}

static bool flip_one(qcdfr_decoder *decoder) {
    if (plain_count_all(decoder) < decoder->status.threshold) return false;
    stream choices = decoder_stream(decoder);
    for (;;) {
        const uint32_t check =
            draw_unsatisfied(&choices, decoder->plain->syndrome, decoder->code.r);
        for (uint32_t number = 0; number < decoder->code.n0 * decoder->code.d; number++)
            if (probe(decoder, position_on_check(decoder, check, number))) return true;
    }
}

static void step(qcdfr_decoder *decoder) {
    const one_round *self = decoder->kind_data;
    qcdfr_status *status = &decoder->status;
    if (status->iterations == 1) {
        /* 1. Flip the positions that reach the threshold, and list those that come near it. */
        make_lists(decoder);
        *self->phase = SWEEPING;
        return;
    }
    status->threshold = decoder->code.d / 2 + 1;
    if (*self->phase == SWEEPING && status->syndrome_weight > self->syndrome_stop) {
        /* 2. While the syndrome is heavy, probe the listed positions. */
        status->gave_up = !sweep_lists(decoder);
    } else if (*self->phase == SWEEPING) {
        /* 3. Probe the positions of the guess, once. */
        for (uint32_t j = 0; j < decoder_length(decoder); j++)
            if (decoder->plain->guess[j]) probe(decoder, j);
        *self->phase = FINISHING;
    } else {
        /* 4. Probe the positions of random unsatisfied checks, up to the first flip. */
        status->gave_up = !flip_one(decoder);
    }
}

const qcdfr_kind qcdfr_reference_one_round = {sizeof(one_round), create, NULL, step};
