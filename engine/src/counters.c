/* The fast decoders' questions about counters. */
#include "packed.h"
#include "residual_bound.h"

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
        const uint32_t words = packed->kernels->find_words(layout, counting.among, packed->words);
        if (2 * words <= 3 * tiles && take_shortcut(&decoder->shortcuts, SHORTCUT_PROBE_FEW)) {
            packed->kernels->select_few(layout, &counting, packed->words, words, threshold,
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
        qcdfr_select_in_residual(decoder, threshold, true, flipped);
        return;
    }
    qcdfr_packed *packed = decoder->packed;
    const qcdfr_layout *layout = &packed->layout;
    for (size_t block = 0; !packed->sweep_is_prepared && block < layout->n0; block++)
        packed->kernels->tiles->prepare_sweep(layout, decoder->key + block * layout->d,
                                              packed->sweep_scratch, packed->swept_blocks + block);
    packed->sweep_is_prepared = true;
    const qcdfr_counting counting = prepare(decoder, NULL);
    packed->kernels->tiles->sweep(layout, &counting, packed->swept_blocks, threshold,
                                  packed->sweep_scratch, (set_word *)flipped);
}

void qcdfr_count(qcdfr_decoder *decoder, uint32_t floor) {
    qcdfr_packed *packed = decoder->packed;
    const qcdfr_counting counting = prepare(decoder, NULL);
    packed->kernels->tiles->count(&packed->layout, &counting, floor, NULL, &packed->counters);
}

static uint32_t count_above_floors(qcdfr_decoder *decoder) {
    qcdfr_packed *packed = decoder->packed;
    const qcdfr_counting counting = prepare(decoder, NULL);
    return packed->kernels->tiles->count(&packed->layout, &counting, 0, packed->floors,
                                         &packed->counters);
}

uint32_t qcdfr_count_largest(qcdfr_decoder *decoder) {
    const qcdfr_packed *packed = decoder->packed;
    for (uint32_t seen = 0; seen <= packed->weight; seen++) packed->floors[seen] = (uint16_t)seen;
    return count_above_floors(decoder);
}

uint32_t qcdfr_count_and_look_up(qcdfr_decoder *decoder, const qcdfr_table *table,
                                 table_inputs inputs, uint32_t below) {
    qcdfr_packed *packed = decoder->packed;
    if (!table->reads[INPUT_LARGEST_COUNTER]) {
        const uint32_t threshold = qcdfr_look_up(table, &inputs);
        qcdfr_count(decoder, threshold > below ? threshold - below : 0);
        return threshold;
    }
    /* Once a counter c is seen, only counters that reach c, or the least threshold of any largest
     * counter from c up, can still matter. */
    qcdfr_look_up_row(table, inputs, INPUT_LARGEST_COUNTER, packed->weight, packed->floors);
    uint32_t floor = packed->weight;
    for (uint32_t seen = packed->weight + 1; seen-- > 0;) {
        const uint32_t needed = packed->floors[seen] > below ? packed->floors[seen] - below : 0;
        if (needed < floor) floor = needed;
        if (seen < floor) floor = seen;
        packed->floors[seen] = (uint16_t)floor;
    }
    inputs.of[INPUT_LARGEST_COUNTER] = count_above_floors(decoder);
    return qcdfr_look_up(table, &inputs);
}

void qcdfr_at_least(qcdfr_decoder *decoder, uint32_t threshold, qcdfr_set *selected) {
    const qcdfr_packed *packed = decoder->packed;
    packed->kernels->tiles->at_least(&packed->layout, &packed->counters, threshold,
                                     (set_word *)selected);
}

/* Finds the largest counter from the residual's counters alone, where that is proved to be right.
 * Returns 0 otherwise. */
static uint32_t largest_in_residual(qcdfr_decoder *decoder) {
    const qcdfr_packed *packed = decoder->packed;
    /* A check of a wrong position is unsatisfied about as often as another check is satisfied. */
    const uint32_t r = decoder->code.r,
                   usual = packed->weight * (r - decoder->status.syndrome_weight) / r;
    const uint32_t bound = qcdfr_bound_outside_residual(decoder, usual);
    if (bound == UINT32_MAX) return 0;
    const uint32_t largest = qcdfr_largest_in_residual(decoder);
    return largest + 1 >= bound && take_shortcut(&decoder->shortcuts, SHORTCUT_ONLY_RESIDUAL)
               ? largest
               : 0;
}

uint32_t qcdfr_threshold(qcdfr_decoder *decoder, const qcdfr_table *table, table_inputs inputs) {
    if (table->reads[INPUT_LARGEST_COUNTER]) {
        const uint32_t largest = largest_in_residual(decoder);
        inputs.of[INPUT_LARGEST_COUNTER] = largest ? largest : qcdfr_count_largest(decoder);
    }
    return qcdfr_look_up(table, &inputs);
}

uint32_t qcdfr_select_by_table(qcdfr_decoder *decoder, const qcdfr_table *table,
                               table_inputs inputs, qcdfr_set *selected) {
    const bool needs_largest = table->reads[INPUT_LARGEST_COUNTER];
    if (needs_largest) inputs.of[INPUT_LARGEST_COUNTER] = largest_in_residual(decoder);
    if (needs_largest && !inputs.of[INPUT_LARGEST_COUNTER]) {
        const uint32_t threshold = qcdfr_count_and_look_up(decoder, table, inputs, 0);
        qcdfr_at_least(decoder, threshold, selected);
        return threshold;
    }
    const uint32_t threshold = qcdfr_look_up(table, &inputs);
    if (needs_largest && only_residual_can_reach(decoder, threshold))
        qcdfr_select_in_residual(decoder, threshold, false, selected);
    else
        qcdfr_select(decoder, threshold, NULL, selected);
    return threshold;
}
