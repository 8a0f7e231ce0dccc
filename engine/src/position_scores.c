/* Scores all positions of a slot at once. A check's *gain* is what toggling it would score, and the
 * checks of neighbouring positions are neighbours too. */
#include <string.h>

#include "edges.h"

/* Each check gets the rises of its members in its low byte, and their falls in its high one. */
static void sum_slopes(qcdfr_error_counters *self, const position_list *members,
                       const position_list *entries, const qcdfr_slope *slopes) {
    for (uint32_t i = 0; i < members->count; i++) {
        const qcdfr_slope slope = slopes[self->counters[members->numbers[i]]];
        const uint16_t both = (uint16_t)(256 * slope.fall + slope.rise);
        if (!both) continue;
        uint16_t *sums = self->summed_slopes + members->indices[i];
#pragma GCC unroll 8
        for (const uint32_t *entry = entries->indices, *end = entry + entries->count; entry < end;
             entry++)
            sums[*entry] += both;
    }
}

static void find_gains(qcdfr_error_counters *self, const qcdfr_slopes *slopes) {
    const uint32_t r = self->code.r;
    for (size_t block = 0; block < self->code.n0; block++) {
        sum_slopes(self, self->errors + block, self->entries + block, slopes->of_errors);
        sum_slopes(self, self->watched + block, self->entries + block, slopes->of_watched);
    }
    self->kernels->numbers.choose_gains(self->summed_slopes, self->even_masks,
                                        (uint8_t)slopes->of_new_check, r, self->gains);
    memcpy(self->gains + r, self->gains, r);
}

/* An entry of the key gives each member of its block one more check. If that was satisfied, an
 * error's counter rises, and a watched position's does not. Returns the new count. */
static uint32_t list_own_gains(qcdfr_error_counters *self, const position_list *members,
                               const qcdfr_slope *slopes, int sign, uint32_t count) {
    for (uint32_t i = 0; i < members->count; i++) {
        self->own_offsets[count] = members->indices[i];
        self->own_gains[count] = (uint8_t)(sign * slopes[self->counters[members->numbers[i]]].rise);
        count += self->own_gains[count] != 0;
    }
    return count;
}

void qcdfr_score_positions(qcdfr_error_counters *self, uint32_t slot, uint32_t first_block,
                           uint32_t blocks, const qcdfr_slopes *slopes) {
    const uint32_t r = self->code.r;
    const bool is_error = slot >= self->first_error;
    find_gains(self, slopes);
    qcdfr_scoring scoring = {.gains = self->gains,
                             .masks = self->even_masks,
                             .masked_offsets = self->own_offsets,
                             .masked_gains = self->own_gains};
    if (!is_error) {
        memcpy(self->even_masks + r, self->even_masks, r);
        const uint32_t count =
            list_own_gains(self, self->errors + first_block, slopes->of_errors, 1, 0);
        scoring.masked_count =
            list_own_gains(self, self->watched + first_block, slopes->of_watched, -1, count);
    }
    for (size_t i = 0; i < blocks; i++) {
        const position_list *partners = (is_error ? self->entries : self->errors) + first_block + i;
        scoring.offsets = partners->indices;
        scoring.count = partners->count;
        self->kernels->numbers.score(&scoring, r, self->scores + i * r);
    }
    self->scored_count = blocks * r;
}

uint8_t qcdfr_score_at(const qcdfr_error_counters *self, uint32_t place) {
    return self->scores[place];
}

uint32_t qcdfr_list_scored(const qcdfr_error_counters *self, uint8_t lowest, uint8_t span,
                           uint32_t *places) {
    return self->kernels->numbers.list_within(self->scores, self->scored_count, lowest, span,
                                              places);
}
