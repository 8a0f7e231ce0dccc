/* The pilot of a tilt chooses each step from what the one before has measured. In each *round* it
 * raises the strength until failures appear, comes down among them, and fits the weights to the
 * failures at the bottom. It goes on to the next band once a round no longer improves on the one
 * before. */
#pragma once

#include "bands.h"
#include "plan.h"

typedef enum { CLIMBING, DESCENDING, SETTLING, FITTING } pilot_phase;

typedef struct {
    uint32_t phase, fits;
    uint32_t round, idle_rounds; /* in this band; the second are the latest that gained nothing */
    uint32_t probing;     /* a factor on the decodings with which a climb looks for failures */
    double failures_seen; /* on the way up */
    double log2_reached;  /* the probability of the instances that the greatest strength gave */
    LIST(measured_step) steps; /* of this round */
    weight_fit fit;
    band_list bands;
    double syndrome_variance; /* in the family */
    int fits_decoys; /* they are dear, and pay only in a bulk whose failures have far more than the
                        fit explains */
    int needs_bands;
} pilot;

/* Returns the first step. */
step start_pilot(pilot *self);
void close_pilot(pilot *self);
/* Takes in a step that has ended, and replaces it by the next. False if the pilot is finished. */
bool choose_next_step(pilot *self, annealer *annealer, generator *random, step *step,
                      double decodings, bool had_weight);
json_t *result_of_pilot(const pilot *self, const annealer *annealer);

json_t *save_pilot(const pilot *self);
void restore_pilot(pilot *self, json_t *saved);
