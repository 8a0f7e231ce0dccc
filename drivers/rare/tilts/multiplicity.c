/* One distance is frequent in the key, within a block (mu) or between two blocks (nu). Columns that
 * far apart share many checks, and errors on such pairs of columns hide each other. The statistics
 * are the key's pairs at that distance, and the error's. */
#include "tilt.h"

enum { KEY_PAIRS, ERROR_PAIRS };

static uint32_t link_blocks(uint32_t first, uint32_t second, uint32_t shift, pair_link *links) {
    links[0] = (pair_link){{false, first}, {false, second}, shift, .sum = KEY_PAIRS};
    links[1] = (pair_link){{true, second}, {true, first}, shift, .sum = ERROR_PAIRS};
    return 2;
}

/* ---- Within a block: the copies are its distances from 1 up ---- */

static void open_within(tilt *tilt) {
    const qcdfr_code *code = &tilt->space->code;
    tilt->copies = code->n0 * distances_in(tilt);
    tilt->largest_sign = code->d - 1;
    tilt->allowed_sign = tilt->space->keys.most_within;
    tilt->mean_sign = (double)code->d * (code->d - 1) / code->r;
}

static uint32_t list_links_within(const tilt *tilt, uint32_t copy, pair_link *links) {
    const uint32_t block = copy / distances_in(tilt);
    return link_blocks(block, block, 1 + copy % distances_in(tilt), links);
}

static void find_copies_within(const tilt *tilt, const particle *p, copy_search *search) {
    for (support block = {0}; block.block < tilt->space->code.n0; block.block++)
        find_linked_copies(tilt, p, block, block, 1, distances_in(tilt),
                           block.block * distances_in(tilt), search);
}

const tilt_kind MULTIPLICITY_TILT = {
    .name = "multiplicity",
    .region = "the key has mu >= %g",
    .needs_random_keys = true,
    .first_weights = {[OWN + KEY_PAIRS] = 1, [OWN + ERROR_PAIRS] = 0.6},
    .open = open_within,
    .log_chance = log_poisson_chance,
    .list_links = list_links_within,
    .find_copies = find_copies_within};

/* ---- Between blocks: the pairs of blocks are (0, 1), (0, 2), (1, 2), (0, 3) and so on ---- */

static void open_between(tilt *tilt) {
    const qcdfr_code *code = &tilt->space->code;
    tilt->copies = code->n0 * (code->n0 - 1) / 2 * code->r;
    tilt->largest_sign = code->d;
    tilt->allowed_sign = tilt->space->keys.most_between;
    tilt->mean_sign = (double)code->d * code->d / code->r;
}

static uint32_t list_links_between(const tilt *tilt, uint32_t copy, pair_link *links) {
    uint32_t first = copy / tilt->space->code.r, second = 1;
    while (first >= second) first -= second++;
    return link_blocks(first, second, copy % tilt->space->code.r, links);
}

static void find_copies_between(const tilt *tilt, const particle *p, copy_search *search) {
    const uint32_t r = tilt->space->code.r;
    for (uint32_t second = 1, pair = 0; second < tilt->space->code.n0; second++)
        for (uint32_t first = 0; first < second; first++)
            find_linked_copies(tilt, p, (support){false, first}, (support){false, second}, 0, r,
                               pair++ * r, search);
}

const tilt_kind CROSS_MULTIPLICITY_TILT = {
    .name = "cross-multiplicity",
    .region = "the key has nu >= %g",
    .needs_random_keys = true,
    .first_weights = {[OWN + KEY_PAIRS] = 1, [OWN + ERROR_PAIRS] = 0.6},
    .open = open_between,
    .log_chance = log_poisson_chance,
    .list_links = list_links_between,
    .find_copies = find_copies_between};
