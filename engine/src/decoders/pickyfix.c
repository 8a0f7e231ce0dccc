#include "fast.h"

typedef struct {
    qcdfr_table threshold;
    uint32_t fix_flips;
    uint32_t lowest_fixed; /* a counter, from the last instance; it affects speed only */
    qcdfr_set *sets, *guess;
    uint32_t *ties;
} pickyfix;

static void create(qcdfr_decoder *decoder) {
    pickyfix *self = decoder->kind_data;
    self->threshold = decoder_table(decoder, "threshold");
    self->fix_flips = decoder_number(decoder, "fix_flips", 0, decoder_length(decoder));
    self->sets = qcdfr_new_sets(decoder, qcdfr_scratch, 2);
    self->guess = qcdfr_new_sets(decoder, qcdfr_scratch, 1);
    self->ties = qcdfr_scratch(&decoder->arena, decoder_length(decoder) * sizeof *self->ties);
    decoder->memoryless_from = self->threshold.steady_from + 2; /* the first step is special */
}

static uint32_t select_at_least(qcdfr_decoder *decoder, uint32_t threshold, qcdfr_set *selected) {
    qcdfr_at_least(decoder, threshold, selected);
    return qcdfr_size(decoder, selected);
}

static void fix(qcdfr_decoder *decoder) {
    pickyfix *self = decoder->kind_data;
    if (!self->fix_flips) return;
    qcdfr_count(decoder, 0);
    /* Walks to the highest threshold that at least fix_flips positions reach. Each step selects one
     * set anew, so that two neighbouring thresholds are at hand in the end. */
    qcdfr_set *sets[2] = {self->sets, qcdfr_set_at(decoder, self->sets, 1)};
    uint32_t sizes[2], lowest = self->lowest_fixed;
    for (uint32_t each = lowest; each <= lowest + 1; each++)
        sizes[each % 2] = select_at_least(decoder, each, sets[each % 2]);
    for (;;) {
        const bool is_too_high = sizes[lowest % 2] < self->fix_flips;
        if (!is_too_high && sizes[(lowest + 1) % 2] < self->fix_flips) break;
        const uint32_t next = is_too_high ? --lowest : ++lowest + 1;
        sizes[next % 2] = select_at_least(decoder, next, sets[next % 2]);
    }
    self->lowest_fixed = lowest;
    qcdfr_set *tied = sets[lowest % 2], *flips = sets[(lowest + 1) % 2];
    qcdfr_subtract(decoder, tied, flips);
    qcdfr_list(decoder, tied, self->ties);
    for (uint32_t i = 0; i < self->fix_flips - sizes[(lowest + 1) % 2]; i++)
        qcdfr_toggle(decoder, flips, self->ties[i]);
    qcdfr_flip(decoder, flips);
}

static void picky(qcdfr_decoder *decoder) {
    const pickyfix *self = decoder->kind_data;
    qcdfr_status *status = &decoder->status;
    if (syndrome_is_explained(decoder)) return;
    const uint32_t majority = decoder_majority(decoder);
    status->threshold = qcdfr_threshold(decoder, &self->threshold, inputs_from(status));
    /* The lower of the two thresholds goes first. */
    const size_t in = status->threshold > majority, out = !in;
    uint32_t both[2];
    both[in] = status->threshold;
    both[out] = majority;
    qcdfr_select_levels(decoder, both, 2, self->sets);
    qcdfr_set *flips = qcdfr_set_at(decoder, self->sets, in);
    qcdfr_get_guess(decoder, self->guess);
    qcdfr_copy_within(decoder, flips, qcdfr_set_at(decoder, self->sets, out), self->guess);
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
