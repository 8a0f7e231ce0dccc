#include "plain.h"

#include <string.h>

uint32_t qcdfr_plain_counter_over(const qcdfr_decoder *decoder, uint32_t position,
                                  const uint32_t *supports, uint32_t weight) {
    const uint32_t r = decoder->code.r, *support = supports + (size_t)(position / r) * weight;
    uint32_t counter = 0;
    for (uint32_t i = 0; i < weight; i++)
        counter += decoder->plain->syndrome[check_of(position % r, support[i], r)];
    return counter;
}

uint32_t qcdfr_plain_count_all_over(qcdfr_decoder *decoder, const uint32_t *supports,
                                    uint32_t weight) {
    const size_t r = decoder->code.r;
    const uint8_t *syndrome = decoder->plain->syndrome;
    uint32_t largest = 0;
    for (size_t block = 0; block < decoder->code.n0; block++) {
        uint16_t *counters = decoder->plain->counters + block * r;
        memset(counters, 0, r * sizeof *counters);
        /* Loops in this order vectorise, which lets a run afford many more rechecks. */
        for (size_t i = 0; i < weight; i++) {
            const size_t offset = supports[block * weight + i];
            for (size_t j = 0; j < r - offset; j++) counters[j] += syndrome[j + offset];
            for (size_t j = r - offset; j < r; j++) counters[j] += syndrome[j + offset - r];
        }
        for (size_t j = 0; j < r; j++)
            if (counters[j] > largest) largest = counters[j];
    }
    return largest;
}

static void toggle_check(qcdfr_decoder *decoder, uint32_t check) {
    decoder->plain->syndrome[check] ^= 1;
    decoder->status.syndrome_weight += decoder->plain->syndrome[check] ? 1 : -1;
}

static void add_column(qcdfr_decoder *decoder, uint32_t position) {
    const uint32_t r = decoder->code.r, d = decoder->code.d;
    for (uint32_t i = 0; i < d; i++)
        toggle_check(decoder, check_of(position % r, decoder->key[position / r * d + i], r));
}

void qcdfr_plain_flip(qcdfr_decoder *decoder, uint32_t position) {
    qcdfr_plain *plain = decoder->plain;
    plain->guess[position] ^= 1;
    decoder->status.guess_weight += plain->guess[position] ? 1 : -1;
    decoder->status.residual_weight += plain->guess[position] != plain->error[position] ? 1 : -1;
    add_column(decoder, position);
}

static void create(qcdfr_decoder *decoder) {
    qcdfr_arena *arena = &decoder->arena;
    qcdfr_plain *plain = decoder->plain = qcdfr_scratch(arena, sizeof *plain);
    if (!plain) return;
    plain->error = qcdfr_state(arena, decoder_length(decoder));
    plain->guess = qcdfr_state(arena, decoder_length(decoder));
    plain->syndrome = qcdfr_state(arena, decoder->code.r);
    plain->counters = qcdfr_scratch(arena, decoder_length(decoder) * sizeof *plain->counters);
}

static void start(qcdfr_decoder *decoder, const qcdfr_instance *instance) {
    qcdfr_plain *plain = decoder->plain;
    memset(plain->error, 0, decoder_length(decoder));
    memset(plain->guess, 0, decoder_length(decoder));
    memset(plain->syndrome, 0, decoder->code.r);
    for (uint32_t i = 0; i < decoder->code.t; i++) {
        plain->error[instance->error[i]] = 1;
        add_column(decoder, instance->error[i]);
    }
    for (uint32_t i = 0; i < decoder->code.noise; i++) toggle_check(decoder, instance->noise[i]);
}

static void residual(const qcdfr_decoder *decoder, uint32_t *positions) {
    for (uint32_t j = 0; j < decoder_length(decoder); j++)
        if (decoder->plain->error[j] != decoder->plain->guess[j]) *positions++ = j;
}

const qcdfr_representation qcdfr_plain_representation = {
    .create = create, .start = start, .residual = residual};
