#include "probes.h"

#include <string.h>

#include "packed.h"

uint8_t *qcdfr_new_checks(qcdfr_decoder *decoder) {
    return qcdfr_state(&decoder->arena, (size_t)2 * decoder->code.r);
}

void qcdfr_load_checks(qcdfr_decoder *decoder, uint8_t *checks) {
    qcdfr_unpack_syndrome(decoder, checks);
    memcpy(checks + decoder->code.r, checks, decoder->code.r);
}

bool qcdfr_probe(qcdfr_decoder *decoder, uint8_t *checks, uint32_t position, uint32_t threshold) {
    const qcdfr_packed *packed = decoder->packed;
    const uint32_t r = decoder->code.r, d = decoder->code.d;
    const uint32_t block = divide(position, packed->inverse_r), index = position - block * r;
    const uint32_t *support = decoder->key + (size_t)block * d;
    uint32_t counter = 0;
    for (uint32_t i = 0; i < d; i++) counter += checks[index + support[i]];
    if (counter < threshold) return false;

    for (uint32_t i = 0; i < d; i++) {
        const uint32_t check = index + support[i];
        checks[check] ^= 1;
        checks[check < r ? check + r : check - r] ^= 1;
    }
    toggle_position(packed, packed->residual, position);
    decoder->packed->has_flipped = true;
    const bool is_wrong = has_position(packed, packed->residual, position);
    qcdfr_status *status = &decoder->status;
    status->syndrome_weight += d - 2 * counter;
    status->residual_weight += is_wrong ? 1 : -1;
    status->estimate_weight += is_wrong != has_position(packed, packed->error, position) ? 1 : -1;
    return true;
}

uint32_t qcdfr_threshold_between_probes(qcdfr_decoder *decoder, const qcdfr_table *table) {
    if (table->reads[INPUT_LARGEST_COUNTER]) qcdfr_rebuild_syndrome(decoder);
    return qcdfr_threshold(decoder, table, inputs_from(&decoder->status));
}

static bool any_counter_reaches(qcdfr_decoder *decoder, uint32_t threshold) {
    qcdfr_rebuild_syndrome(decoder);
    qcdfr_select(decoder, threshold, NULL, decoder->flips);
    return qcdfr_size(decoder, decoder->flips) > 0;
}

void qcdfr_probe_until_flip(qcdfr_decoder *decoder, uint8_t *checks, bool whole_checks) {
    const uint32_t threshold = decoder->status.threshold;
    const uint32_t row_weight = decoder->code.n0 * decoder->code.d;
    /* It is rare that no position can flip, so all counters are taken to test that only after
     * the probes that missed have cost as much. */
    const uint32_t misses_before_full_count = 4 * decoder->packed->layout.set_words;
    stream choices = decoder_stream(decoder);
    for (uint64_t misses = 0;;) {
        const uint32_t check = draw_unsatisfied(&choices, checks, decoder->code.r);
        const uint32_t first = whole_checks ? 0 : stream_below(&choices, row_weight);
        for (uint32_t number = first; number < (whole_checks ? row_weight : first + 1); number++) {
            if (qcdfr_probe(decoder, checks, position_on_check(decoder, check, number), threshold))
                return;
            if (++misses == misses_before_full_count && !any_counter_reaches(decoder, threshold)) {
                decoder->status.gave_up = true;
                return;
            }
        }
    }
}
