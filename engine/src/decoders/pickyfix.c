#include "fast.h"

typedef struct {
    qcdfr_table threshold;
    uint32_t fix_flips;
    qcdfr_set *lower, *estimate;
    uint32_t *ties;
} pickyfix;

static void create(qcdfr_decoder *decoder) {
    pickyfix *self = decoder->kind_data;
    self->threshold = decoder_table(decoder, "threshold");
    self->fix_flips = decoder_number(decoder, "fix_flips", 0, decoder_length(decoder));
    self->lower = qcdfr_new_sets(decoder, qcdfr_scratch, 1);
    self->estimate = qcdfr_new_sets(decoder, qcdfr_scratch, 1);
    self->ties = qcdfr_scratch(&decoder->arena, decoder_length(decoder) * sizeof *self->ties);
    decoder->memoryless_from = self->threshold.steady_from + 1;
}

static void fix(qcdfr_decoder *decoder) {
    const pickyfix *self = decoder->kind_data;
    qcdfr_set *flips = decoder->flips, *lower = self->lower;
    if (!self->fix_flips) return;
    qcdfr_count(decoder, 0);
    /* Bisects for the highest threshold that at least fix_flips positions reach. */
    uint32_t enough = 0, too_few = decoder->code.d + 1, above = 0;
    while (too_few - enough > 1) {
        const uint32_t middle = (enough + too_few) / 2;
        qcdfr_at_least(decoder, middle, flips);
        const uint32_t size = qcdfr_size(decoder, flips);
        *(size >= self->fix_flips ? &enough : &too_few) = middle;
        if (size < self->fix_flips) above = size;
    }
    qcdfr_at_least(decoder, too_few, flips);
    qcdfr_at_least(decoder, enough, lower);
    qcdfr_subtract(decoder, lower, flips);
    qcdfr_list(decoder, lower, self->ties);
    for (uint32_t i = 0; i < self->fix_flips - above; i++)
        qcdfr_toggle(decoder, flips, self->ties[i]);
    qcdfr_flip(decoder, flips);
}

static void picky(qcdfr_decoder *decoder) {
    const pickyfix *self = decoder->kind_data;
    qcdfr_status *status = &decoder->status;
    if (syndrome_is_explained(decoder)) return;
    const uint32_t majority = decoder_majority(decoder);
    status->threshold = qcdfr_threshold(decoder, &self->threshold, inputs_from(status));
    qcdfr_count(decoder, status->threshold < majority ? status->threshold : majority);
    qcdfr_set *flips = decoder->flips, *lower = self->lower;
    qcdfr_at_least(decoder, status->threshold, flips);
    qcdfr_at_least(decoder, majority, lower);
    qcdfr_get_estimate(decoder, self->estimate);
    qcdfr_copy_within(decoder, flips, lower, self->estimate);
    qcdfr_flip(decoder, flips);
}

static void step(qcdfr_decoder *decoder) {
    if (decoder->status.iterations == 1) {
        fix(decoder);
        picky(decoder);
    }
    picky(decoder);
}

const qcdfr_kind qcdfr_fast_pickyfix = {sizeof(pickyfix), create, NULL, step};
