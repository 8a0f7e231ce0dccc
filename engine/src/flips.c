/* Flips positions, and brings the status up to date. */
#include "residual_bound.h"
#include "syndrome.h"

void qcdfr_flip(qcdfr_decoder *decoder, const qcdfr_set *set) {
    const set_word *flips = (const set_word *)set;
    qcdfr_packed *packed = decoder->packed;
    qcdfr_status *status = &decoder->status;
    const uint32_t word_count =
        packed->kernels->sets.find_words(&packed->layout, flips, packed->words);
    if (!word_count) return;
    forget_syndrome(packed);
    packed->of_instance.prospect_cutoff = 0;
    packed->of_instance.has_plan = false;
    packed->has_flipped = true;
    qcdfr_weights weights = {0, status->residual_weight, status->guess_weight};
    packed->kernels->sets.apply(flips, packed->words, word_count, packed->error, packed->residual,
                                &weights);
    status->residual_weight = weights.residual;
    status->guess_weight = weights.guess;
    if (packed->of_instance.bound_members && qcdfr_follow_residual(decoder)) {
        *packed->syndrome_is_stale = true;
        return;
    }
    /* A simulation knows the residual, and that may have fewer columns than the flips. */
    if (!*packed->syndrome_is_stale && weights.flips <= sparse_limit(&decoder->code) &&
        (weights.flips <= weights.residual ||
         !take_shortcut(&decoder->shortcuts, SHORTCUT_FROM_RESIDUAL)))
        qcdfr_add_columns(packed, packed->syndrome, flips, word_count);
    else
        qcdfr_rebuild_syndrome(decoder);
    status->syndrome_weight = weight_of_syndrome(decoder);
}

void qcdfr_flip_counted(qcdfr_decoder *decoder, uint32_t position, uint32_t counter) {
    qcdfr_packed *packed = decoder->packed;
    qcdfr_status *status = &decoder->status;
    forget_syndrome(packed);
    packed->has_flipped = true;
    if (!*packed->syndrome_is_stale) {
        packed->offsets[0] = column_offset(packed, position);
        packed->kernels->polynomials.add_rotations(&packed->layout, packed->syndrome,
                                                   packed->syndrome, packed->columns,
                                                   packed->offsets, 1);
    }
    toggle_position(packed, packed->residual, position);
    const bool is_wrong = has_position(packed, packed->residual, position);
    if (is_wrong) packed->of_instance.prospect_cutoff = 0;
    status->syndrome_weight += decoder->code.d - 2 * counter;
    status->residual_weight += is_wrong ? 1 : -1;
    status->guess_weight += is_wrong != has_position(packed, packed->error, position) ? 1 : -1;
}
