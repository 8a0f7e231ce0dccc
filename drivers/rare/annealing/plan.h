/* Sizes the chains of a replica from what a pilot measured on the same steps. */
#pragma once

#include "steps.h"

/* What a step gave. Nothing here is 0 where a rate was too small to measure. */
typedef struct {
    double mean_feature, spread; /* the feature's mean and standard deviation */
    double failure_rate;
    double try_rates[SIDES],
        move_rate;       /* the shares of the tries and of the moves that were taken */
    double memory;       /* the effective moves that give one independent feature */
    double cost_of_move; /* in decodings */
} step_measures;

typedef struct {
    step step;
    step_measures measures;
} measured_step;

/* The slots that moves can change. It takes about so many effective moves to forget a state. */
double moving_slots(const instance_space *space);
/* In effective moves. */
double visit_spacing(const annealer *annealer, step_kind kind, const step_measures *measures);
/* The `steps` of a replica, with their `cost`, and the `weights` that they use. */
json_t *plan_steps(const annealer *annealer, const measured_step *steps, size_t count);
