/* Many errors lie in one near-codeword of the set N, so that their checks cancel in pairs. This is
 * the error floor. Copy block * r + shift is that block of the key, shifted. */
#include "tilt.h"

static void open_tilt(tilt *tilt) {
    const qcdfr_code *code = &tilt->space->code;
    tilt->copies = code->n0 * code->r;
    tilt->largest_sign = MIN(code->t, code->d);
    tilt->mean_sign = (double)code->t * code->d / tilt->copies;
}

static uint32_t list_links(const tilt *tilt, uint32_t copy, pair_link *links) {
    const uint32_t r = tilt->space->code.r;
    links[0] = (pair_link){.from = {false, copy / r}, .to = {true, copy / r}, .shift = copy % r};
    return 1;
}

static void find_copies(const tilt *tilt, const particle *p, copy_search *search) {
    const qcdfr_code *code = &tilt->space->code;
    for (uint32_t block = 0; block < code->n0; block++)
        find_linked_copies(tilt, p, (support){false, block}, (support){true, block}, 0, code->r,
                           block * code->r, search);
}

const tilt_kind NEAR_CODEWORD_TILT = {.name = "near-codeword",
                                      .region = "%g or more errors lie in one near-codeword",
                                      .first_weights = {[OWN] = 1},
                                      .open = open_tilt,
                                      .log_chance = log_poisson_chance,
                                      .list_links = list_links,
                                      .find_copies = find_copies};
