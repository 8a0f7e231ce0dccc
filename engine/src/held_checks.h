/* While the residual only shrinks, a check can be unsatisfied only if the noise or a column of
 * today's residual *holds* it. So one count over the held checks bounds every later counter outside
 * the residual. A position that has been corrected since is bounded in the same way, by the checks
 * that were held twice. */
#pragma once

#include "packed.h"

typedef struct held_checks {
    /* The heaviest residual that it takes. It is 0 for a code so small that no proof pays. */
    uint32_t capacity;
    uint32_t *residual;    /* its positions, in order */
    uint8_t *once, *twice; /* wrapped: the checks that are held at least once, and at least twice */
    set_word *outside;     /* the positions that are not in the residual */
    set_word *selected;
} held_checks;

held_checks *qcdfr_new_held_checks(qcdfr_decoder *decoder);
/* Fills packed->held from the residual, which must be within the capacity. */
void qcdfr_find_held_checks(qcdfr_decoder *decoder);
/* The same while only these positions of the residual are corrected. The syndrome of the others
 * then takes the place of the noise. */
void qcdfr_find_checks_held_by(qcdfr_decoder *decoder, const uint32_t *positions, uint32_t count);

/* Unrolls `once` or `twice`. The result is valid until the syndrome is next used. */
const uint8_t *qcdfr_unroll_held(qcdfr_decoder *decoder, const uint8_t *held);
/* These count over the whole key, which also bounds the counters over any part of it. The first
 * selects the positions outside the residual that have at least `cutoff` held checks. */
void qcdfr_select_by_held(qcdfr_decoder *decoder, uint32_t cutoff, set_word *selected);
/* Keeps their numbers of held checks for qcdfr_at_least. */
void qcdfr_count_held(qcdfr_decoder *decoder, uint32_t cutoff);
/* The least value from `cutoff` up that none of those positions reaches. */
uint32_t qcdfr_bound_by_held(qcdfr_decoder *decoder, uint32_t cutoff);
/* Whether any of a few positions has at least `cutoff` checks that are held twice. */
bool qcdfr_any_shares(qcdfr_decoder *decoder, const set_word *positions, uint32_t cutoff);

/* These affect speed only. Of so many checks, a random position has fewer than the result, unless
 * it lies that many tenths of a standard deviation above the mean. */
uint32_t qcdfr_likely_count(const qcdfr_decoder *decoder, uint32_t checks, uint32_t tenths);
/* The same for the checks that the residual holds. */
uint32_t qcdfr_likely_held(const qcdfr_decoder *decoder, uint32_t tenths);

/* A proof is tried again only once the residual has lost a part of its weight. */
static inline bool may_try_proof(const qcdfr_decoder *decoder, uint32_t last_weight,
                                 uint32_t divisor) {
    const uint32_t weight = decoder->status.residual_weight;
    return weight <= decoder->packed->held->capacity &&
           (!last_weight || weight < last_weight - last_weight / divisor);
}
