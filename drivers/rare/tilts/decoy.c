/* One position without an error has so high a counter that it is flipped. That alone defeats a
 * decoder with few iterations, or few errors to correct. The copies are the positions. */
#include "rare/portable_math.h"
#include "tilt.h"

enum { COUNTER, MIRRORED_PAIRS };

static void open_tilt(tilt *tilt) {
    const qcdfr_code *code = &tilt->space->code;
    tilt->copies = code->n0 * code->r;
    tilt->largest_sign = code->t || code->noise ? code->d : 0;
    tilt->mean_sign = code->d * (1 - typical_bias(code)) / 2;
}

/* The binomial law. */
static double log_chance(const tilt *tilt, double sign) {
    const double d = tilt->space->code.d, unsatisfied = MIN(tilt->mean_sign / d, 0.5);
    double log_chance = (d - sign) * portable_log(1 - unsatisfied);
    for (uint32_t i = 0; i < sign; i++) log_chance += portable_log(unsatisfied * (d - i) / (i + 1));
    return log_chance;
}

/* Two errors at the same distance on either side of a position share equally many checks with it.
 * With few errors, that is the likeliest way to a high counter. */
static uint32_t list_links(const tilt *tilt, uint32_t copy, pair_link *links) {
    const uint32_t r = tilt->space->code.r;
    const support errors = {true, copy / r};
    links[0] = (pair_link){errors, errors, 2 * copy % r, MIRRORED_PAIRS, .mirrors = true};
    return 1;
}

/* A census does not say which positions it has counted. No family makes one position a decoy, so
 * any number that varies from instance to instance can stand for the first. */
static void find_copies(const tilt *tilt, const particle *p, copy_search *search) {
    const qcdfr_instance instance = instance_of(tilt->space, p);
    uint32_t counts[QCDFR_CENSUS_LEVELS];
    for (uint32_t lowest = (uint32_t)tilt->limit;; lowest += QCDFR_CENSUS_LEVELS) {
        qcdfr_take_census(tilt->space->census, &instance, lowest, counts);
        for (uint32_t i = 0; i < QCDFR_CENSUS_LEVELS; i++) {
            if (!counts[i]) return;
            *search = (copy_search){.largest = lowest + i,
                                    .ties = counts[i],
                                    .first = (uint32_t)(p->trial % tilt->copies)};
        }
    }
}

const tilt_kind DECOY_TILT = {.name = "decoy",
                              .region = "a position without an error has a counter of %g or more",
                              .watches_position = true,
                              .first_weights = {[OWN + COUNTER] = 1, [OWN + MIRRORED_PAIRS] = 1},
                              .list_links = list_links,
                              .open = open_tilt,
                              .log_chance = log_chance,
                              .may_be_far_likelier =
                                  true, /* with few errors, whose checks are not independent */
                              .find_copies = find_copies};
