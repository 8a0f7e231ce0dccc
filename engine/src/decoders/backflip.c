#include "fast.h"
#include "sort.h"

enum { MAX_LEVELS = MAX_THRESHOLDS - 1 };

typedef struct {
    qcdfr_table threshold, levels;
    uint32_t level_count, levels_are_relative;
    /* Set i % (level_count + 1) holds the flips that outlast iteration i. */
    qcdfr_set *lasting;
    qcdfr_set *reaching; /* the flips, then those of them that reach each level */
} backflip;

static void create(qcdfr_decoder *decoder) {
    backflip *self = decoder->kind_data;
    self->threshold = decoder_table(decoder, "threshold");
    self->levels = decoder_table(decoder, "levels");
    self->level_count = decoder_number(decoder, "level_count", 0, MAX_LEVELS);
    self->levels_are_relative = decoder_number(decoder, "levels_are_relative", 0, 1);
    self->lasting = qcdfr_new_sets(decoder, qcdfr_state, 1 + self->level_count);
    self->reaching = qcdfr_new_sets(decoder, qcdfr_scratch, 1 + self->level_count);
}

static qcdfr_set *lasting_for(const qcdfr_decoder *decoder, uint32_t more_iterations) {
    const backflip *self = decoder->kind_data;
    return qcdfr_set_at(decoder, self->lasting,
                        (decoder->status.iterations + more_iterations) % (1 + self->level_count));
}

/* Fills `reaching`, each set within the one before. */
static void select_by_levels(qcdfr_decoder *decoder) {
    const backflip *self = decoder->kind_data;
    const uint32_t threshold = decoder->status.threshold;
    table_inputs inputs = inputs_from(&decoder->status);
    uint32_t levels[MAX_THRESHOLDS] = {threshold};
    for (uint32_t i = 0; i < self->level_count; i++) {
        inputs.of[INPUT_STAGE] = i;
        const uint32_t level =
            qcdfr_look_up(&self->levels, &inputs) + (self->levels_are_relative ? threshold : 0);
        levels[1 + i] = level > threshold ? level : threshold;
    }
    sort_indices(levels + 1, self->level_count);
    qcdfr_select_levels(decoder, levels, 1 + self->level_count, self->reaching);
}

static void step(qcdfr_decoder *decoder) {
    const backflip *self = decoder->kind_data;
    qcdfr_status *status = &decoder->status;
    status->threshold = qcdfr_threshold(decoder, &self->threshold, inputs_from(status));
    select_by_levels(decoder);
    /* What `lasting` says of a position outside the guess is never used, and each flip
     * overwrites it. So these sets need no reset for a new instance. */
    for (uint32_t level = 0; level <= self->level_count; level++)
        qcdfr_copy_within(decoder, lasting_for(decoder, level),
                          qcdfr_set_at(decoder, self->reaching, level), self->reaching);
    qcdfr_flip(decoder, self->reaching);
    if (syndrome_is_explained(decoder)) return;
    qcdfr_get_guess(decoder, decoder->flips);
    qcdfr_subtract(decoder, decoder->flips, lasting_for(decoder, 0));
    qcdfr_flip(decoder, decoder->flips);
    qcdfr_clear(decoder, lasting_for(decoder, 0));
}

const qcdfr_kind qcdfr_fast_backflip = {sizeof(backflip), create, NULL, step};
