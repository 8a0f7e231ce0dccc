/* The fast decoders' questions about counters. */
#include <string.h>

#include "residual_bound.h"
#include "syndrome.h"

static qcdfr_counting prepare(qcdfr_decoder *decoder, const qcdfr_set *among) {
    const qcdfr_packed *packed = decoder->packed;
    const bool sort = outgrows_cache(&packed->layout) && packed->supports == decoder->key;
    return (qcdfr_counting){.syndrome = qcdfr_unrolled_syndrome(decoder),
                            .supports = sort ? qcdfr_sorted_key(decoder) : packed->supports,
                            .weight = packed->weight,
                            .syndrome_weight = decoder->status.syndrome_weight,
                            .residual_weight = decoder->status.residual_weight,
                            .among = among ? (const set_word *)among : packed->layout.everything,
                            .shortcuts = &decoder->shortcuts};
}

void qcdfr_count_over(qcdfr_decoder *decoder, const uint32_t *supports, uint32_t weight) {
    decoder->packed->supports = supports;
    decoder->packed->weight = weight;
}

void qcdfr_select(qcdfr_decoder *decoder, uint32_t threshold, const qcdfr_set *among,
                  qcdfr_set *selected) {
    const qcdfr_counting counting = prepare(decoder, among);
    const qcdfr_packed *packed = decoder->packed;
    const qcdfr_layout *layout = &packed->layout;
    const uint32_t tiles = (uint32_t)set_bytes(decoder) / packed->kernels->vector_bytes;
    if (among && tiles >= 16) {
        /* Two positions on their own cost about as much as one tile. */
        const uint32_t words =
            packed->kernels->sets.find_words(layout, counting.among, packed->words);
        if (2 * words <= 3 * tiles && take_shortcut(&decoder->shortcuts, SHORTCUT_PROBE_FEW)) {
            packed->kernels->sets.select_few(layout, &counting, packed->words, words, threshold,
                                             (set_word *)selected);
            return;
        }
    }
    packed->kernels->tiles->select(layout, &counting, &threshold, 1, (set_word *)selected);
}

void qcdfr_select_levels(qcdfr_decoder *decoder, const uint32_t *thresholds, size_t levels,
                         qcdfr_set *sets) {
    const qcdfr_counting counting = prepare(decoder, NULL);
    decoder->packed->kernels->tiles->select(&decoder->packed->layout, &counting, thresholds, levels,
                                            (set_word *)sets);
}

static bool only_residual_can_reach(qcdfr_decoder *decoder, uint32_t threshold) {
    return qcdfr_bound_outside_residual(decoder, threshold) <= threshold &&
           take_shortcut(&decoder->shortcuts, SHORTCUT_ONLY_RESIDUAL);
}

void qcdfr_sweep(qcdfr_decoder *decoder, uint32_t threshold, qcdfr_set *flipped) {
    if (only_residual_can_reach(decoder, threshold)) {
        qcdfr_sweep_residual(decoder, threshold, flipped);
        return;
    }
    qcdfr_packed *packed = decoder->packed;
    const qcdfr_layout *layout = &packed->layout;
    for (size_t block = 0; !packed->of_key.has_swept_blocks && block < layout->n0; block++)
        packed->kernels->tiles->prepare_sweep(layout, decoder->key + block * layout->d,
                                              packed->sweep_scratch, packed->swept_blocks + block);
    packed->of_key.has_swept_blocks = true;
    const qcdfr_counting counting = prepare(decoder, NULL);
    packed->kernels->tiles->sweep(layout, &counting, packed->swept_blocks, threshold,
                                  packed->sweep_scratch, (set_word *)flipped);
}

void qcdfr_count(qcdfr_decoder *decoder, uint32_t cutoff) {
    qcdfr_packed *packed = decoder->packed;
    const qcdfr_counting counting = prepare(decoder, NULL);
    packed->kernels->tiles->count(&packed->layout, &counting, cutoff, NULL, &packed->counters);
}

static uint32_t count_above_cutoffs(qcdfr_decoder *decoder, const uint16_t *cutoffs) {
    qcdfr_packed *packed = decoder->packed;
    const qcdfr_counting counting = prepare(decoder, NULL);
    /* The largest counter is at least the mean. */
    const uint32_t mean = packed->weight * counting.syndrome_weight / decoder->code.r;
    return packed->kernels->tiles->count(&packed->layout, &counting, cutoffs[mean], cutoffs,
                                         &packed->counters);
}

uint32_t qcdfr_count_largest(qcdfr_decoder *decoder) {
    return count_above_cutoffs(decoder, decoder->packed->ascending);
}

/* Once a counter c is seen, only counters that reach c, or the least threshold of any largest
 * counter from c up, can still matter. */
static const uint16_t *cutoffs_for(qcdfr_packed *packed, const qcdfr_table *table,
                                   table_inputs inputs, uint32_t below) {
    for (table_input input = 0; input < INPUT_COUNT; input++)
        if (!table->reads[input] || input == INPUT_LARGEST_COUNTER) inputs.of[input] = 0;
    const cutoffs_source source = {table->nodes, inputs, below, packed->weight};
    if (source.nodes == packed->cutoffs_source.nodes &&
        source.below == packed->cutoffs_source.below &&
        source.weight == packed->cutoffs_source.weight &&
        memcmp(&inputs, &packed->cutoffs_source.inputs, sizeof inputs) == 0)
        return packed->cutoffs;
    packed->cutoffs_source = source;
    qcdfr_look_up_row(table, inputs, INPUT_LARGEST_COUNTER, packed->weight, packed->cutoffs);
    uint32_t cutoff = packed->weight;
    for (uint32_t seen = packed->weight + 1; seen-- > 0;) {
        const uint32_t needed = packed->cutoffs[seen] > below ? packed->cutoffs[seen] - below : 0;
        if (needed < cutoff) cutoff = needed;
        if (seen < cutoff) cutoff = seen;
        packed->cutoffs[seen] = (uint16_t)cutoff;
    }
    return packed->cutoffs;
}

uint32_t qcdfr_count_and_look_up(qcdfr_decoder *decoder, const qcdfr_table *table,
                                 table_inputs inputs, uint32_t below) {
    if (!table->reads[INPUT_LARGEST_COUNTER]) {
        const uint32_t threshold = qcdfr_look_up(table, &inputs);
        qcdfr_count(decoder, threshold > below ? threshold - below : 0);
        return threshold;
    }
    inputs.of[INPUT_LARGEST_COUNTER] =
        count_above_cutoffs(decoder, cutoffs_for(decoder->packed, table, inputs, below));
    return qcdfr_look_up(table, &inputs);
}

void qcdfr_at_least(qcdfr_decoder *decoder, uint32_t threshold, qcdfr_set *selected) {
    const qcdfr_packed *packed = decoder->packed;
    packed->kernels->tiles->at_least(&packed->layout, &packed->counters, threshold,
                                     (set_word *)selected);
}

/* Finds the largest counter from the residual's counters alone, where that is proved to be right.
 * Returns 0 otherwise. */
static uint32_t largest_in_residual(qcdfr_decoder *decoder, const qcdfr_table *table,
                                    table_inputs inputs) {
    /* A check of a wrong position is unsatisfied about as often as another check is satisfied. */
    const uint32_t r = decoder->code.r,
                   usual = inputs.of[INPUT_LARGEST_COUNTER] =
                       decoder->packed->weight * (r - decoder->status.syndrome_weight) / r;
    const uint32_t threshold = qcdfr_look_up(table, &inputs);
    const uint32_t bound =
        qcdfr_bound_outside_residual(decoder, threshold < usual ? threshold : usual);
    if (bound == UINT32_MAX) return 0;
    const uint32_t largest = qcdfr_largest_in_residual(decoder);
    return largest + 1 >= bound && take_shortcut(&decoder->shortcuts, SHORTCUT_ONLY_RESIDUAL)
               ? largest
               : 0;
}

uint32_t qcdfr_threshold(qcdfr_decoder *decoder, const qcdfr_table *table, table_inputs inputs) {
    if (table->reads[INPUT_LARGEST_COUNTER]) {
        const uint32_t largest = largest_in_residual(decoder, table, inputs);
        inputs.of[INPUT_LARGEST_COUNTER] = largest ? largest : qcdfr_count_largest(decoder);
    }
    return qcdfr_look_up(table, &inputs);
}

uint32_t qcdfr_select_by_table(qcdfr_decoder *decoder, const qcdfr_table *table,
                               table_inputs inputs, qcdfr_set *selected) {
    const bool needs_largest = table->reads[INPUT_LARGEST_COUNTER];
    if (needs_largest)
        inputs.of[INPUT_LARGEST_COUNTER] = largest_in_residual(decoder, table, inputs);
    if (needs_largest && !inputs.of[INPUT_LARGEST_COUNTER]) {
        const uint32_t threshold = qcdfr_count_and_look_up(decoder, table, inputs, 0);
        qcdfr_at_least(decoder, threshold, selected);
        return threshold;
    }
    const uint32_t threshold = qcdfr_look_up(table, &inputs);
    if (needs_largest && only_residual_can_reach(decoder, threshold))
        qcdfr_select_in_residual(decoder, threshold, selected);
    else
        qcdfr_select(decoder, threshold, NULL, selected);
    return threshold;
}
