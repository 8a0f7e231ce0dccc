/* The decoder of LEDAcrypt-KEM: Baldi, Barenghi, Chiaraluce, Pelosi and Santini, "LEDAcrypt",
 * specification 3.0 (2020). */
#include <string.h>

#include "plain.h"

typedef struct {
    uint32_t first_threshold, correctable;
    uint16_t *overlaps; /* by position */
} ledacrypt;

static void create(qcdfr_decoder *decoder) {
    ledacrypt *self = decoder->kind_data;
    self->first_threshold = decoder_number(decoder, "first_threshold", 1, UINT16_MAX);
    self->correctable = decoder_number(decoder, "correctable", 1, QCDFR_MAX_COLUMN_WEIGHT);
    self->overlaps = qcdfr_scratch(&decoder->arena, decoder_length(decoder) * sizeof(uint16_t));
}

/* The sum of the `correctable` largest overlaps of a block's first column with other columns. */
static uint32_t largest_overlap_sum(qcdfr_decoder *decoder, uint32_t block) {
    const ledacrypt *self = decoder->kind_data;
    const uint32_t n = decoder_length(decoder), d = decoder->code.d;
    memset(self->overlaps, 0, n * sizeof *self->overlaps);
    for (uint32_t i = 0; i < d; i++)
        for (uint32_t number = 0; number < decoder->code.n0 * d; number++)
            self->overlaps[position_on_check(decoder, decoder->key[block * d + i], number)]++;
    self->overlaps[(size_t)block * decoder->code.r] = 0;
    uint32_t sum = 0;
    for (uint32_t taken = 0; taken < self->correctable; taken++) {
        uint32_t largest = 0;
        for (uint32_t j = 0; j < n; j++)
            if (self->overlaps[j] > self->overlaps[largest]) largest = j;
        sum += self->overlaps[largest];
        self->overlaps[largest] = 0;
    }
    return sum;
}

static void step(qcdfr_decoder *decoder) {
    const ledacrypt *self = decoder->kind_data;
    qcdfr_status *status = &decoder->status;
    /* 1. The first threshold is given. */
    if (status->iterations == 1) status->threshold = self->first_threshold;
    /* 2. The second exceeds any counter that `correctable` errors give to a right position. */
    if (status->iterations == 2) {
        status->threshold = 0;
        for (uint32_t block = 0; block < decoder->code.n0; block++) {
            const uint32_t needed = largest_overlap_sum(decoder, block) + 1;
            if (needed > status->threshold) status->threshold = needed;
        }
    }
    /* 3. Flip each position that reaches the threshold. */
    plain_count_all(decoder);
    for (uint32_t j = 0; j < decoder_length(decoder); j++)
        if (decoder->plain->counters[j] >= status->threshold) qcdfr_plain_flip(decoder, j);
}

const qcdfr_kind qcdfr_reference_ledacrypt = {sizeof(ledacrypt), create, NULL, step};
