/* If r has a small factor p, entries of the key that are r/p apart can close a cycle, and so share
 * more checks than as many entries at any other distance. With p = 2, each pair shares two. The
 * copies are the blocks, and the statistics are the key's pairs at that distance and the error's.
 */
#include "tilt.h"

enum { KEY_PAIRS, ERROR_PAIRS };

static uint32_t distance_of(const tilt *tilt) {
    return tilt->space->code.r / small_factor(tilt->space->code.r);
}

/* Links count a pair that is r/2 apart from both of its ends. */
static uint32_t counts_of_a_pair(const tilt *tilt) { return tilt->space->code.r % 2 ? 1 : 2; }

static void open_tilt(tilt *tilt) {
    const qcdfr_code *code = &tilt->space->code;
    tilt->copies = small_factor(code->r) > 1 ? code->n0 : 0;
    tilt->largest_sign = code->d / counts_of_a_pair(tilt);
    tilt->allowed_sign = tilt->space->keys.most_within;
    tilt->mean_sign = (double)code->d * (code->d - 1) / code->r / counts_of_a_pair(tilt);
}

static uint32_t list_links(const tilt *tilt, uint32_t copy, pair_link *links) {
    links[0] = (pair_link){{false, copy}, {false, copy}, distance_of(tilt), .sum = KEY_PAIRS};
    links[1] = (pair_link){{true, copy}, {true, copy}, distance_of(tilt), .sum = ERROR_PAIRS};
    return 2;
}

static void measure(const tilt *tilt, const int32_t *sums, double *statistics) {
    statistics[KEY_PAIRS] = (double)sums[KEY_PAIRS] / counts_of_a_pair(tilt);
    statistics[ERROR_PAIRS] = (double)sums[ERROR_PAIRS] / counts_of_a_pair(tilt);
}

static void find_copies(const tilt *tilt, const particle *p, copy_search *search) {
    const qcdfr_code *code = &tilt->space->code;
    const uint32_t distance = distance_of(tilt);
    for (uint32_t block = 0; block < tilt->copies; block++) {
        const uint32_t *entries = p->positions + (size_t)block * code->d;
        uint32_t count = 0;
        for (uint32_t i = 0; i < code->d; i++)
            count += contains(entries, code->d, difference_modulo(entries[i], distance, code->r));
        const double pairs = (double)count / counts_of_a_pair(tilt);
        if (pairs >= tilt->limit) note_copy(search, block, pairs);
    }
}

const tilt_kind SUBGROUP_TILT = {
    .name = "subgroup",
    .region = "a block of the key has %g or more pairs at distance r/p, for r's least factor p",
    .needs_random_keys = true,
    .first_weights = {[OWN + KEY_PAIRS] = 1, [OWN + ERROR_PAIRS] = 0.6},
    .open = open_tilt,
    .log_chance = log_poisson_chance,
    .list_links = list_links,
    .measure = measure,
    .find_copies = find_copies};
