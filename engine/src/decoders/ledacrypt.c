#include "fast.h"
#include "qcdfr/column_overlaps.h"

typedef struct {
    uint32_t first_threshold, correctable;
    qcdfr_column_overlaps *overlaps;
} ledacrypt;

static void create(qcdfr_decoder *decoder) {
    ledacrypt *self = decoder->kind_data;
    self->first_threshold = decoder_number(decoder, "first_threshold", 1, UINT16_MAX);
    self->correctable = decoder_number(decoder, "correctable", 1, QCDFR_MAX_COLUMN_WEIGHT);
    self->overlaps = qcdfr_new_column_overlaps(&decoder->arena, &decoder->code);
    decoder->memoryless_from = 2;
}

static void step(qcdfr_decoder *decoder) {
    const ledacrypt *self = decoder->kind_data;
    qcdfr_status *status = &decoder->status;
    status->threshold =
        status->iterations == 1
            ? self->first_threshold
            : qcdfr_largest_overlap_sum(self->overlaps, decoder->key, self->correctable) + 1;
    qcdfr_select(decoder, status->threshold, NULL, decoder->flips);
    qcdfr_flip(decoder, decoder->flips);
}

const qcdfr_kind qcdfr_fast_ledacrypt = {sizeof(ledacrypt), create, NULL, step};
