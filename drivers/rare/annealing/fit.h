/* Fits a tilt's weights so that tilted instances have the mean statistics of failures. That makes
 * the tilted law the nearest of its kind to the law of the failures. */
#pragma once

#include "steps.h"

enum { COVARIANCE_ENTRIES = STATISTIC_COUNT * STATISTIC_COUNT };

typedef struct {
    double target[STATISTIC_COUNT];
    double covariance[COVARIANCE_ENTRIES]; /* a running mean, as a lower triangle */
} weight_fit;

/* These take the visits of chains at strength 1 under the present weights. */
void update_covariance(weight_fit *fit, const step_tally *tally, bool is_first);
/* How far the means of the first `count` statistics are from the target, in standard deviations. */
double distance_to_target(const weight_fit *fit, const step_tally *tally, uint32_t count);
/* One damped Newton step for the weights of those statistics. */
void improve_weights(const weight_fit *fit, const step_tally *tally, uint32_t count,
                     double *weights);
