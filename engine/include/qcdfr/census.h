/* Counts the positions without an error whose counters reach each of a row of levels. That takes
 * one pass over all positions, and is fastest for a series of instances that differ little. */
#pragma once

#include "qcdfr/error_counters.h"

enum { QCDFR_CENSUS_LEVELS = 8 };

typedef struct qcdfr_census qcdfr_census;

/* NULL for want of memory. */
qcdfr_census *qcdfr_census_new(const qcdfr_code *code);
void qcdfr_census_free(qcdfr_census *self);
/* Sets counts[i] to the number of those whose counter is at least lowest + i. */
void qcdfr_take_census(qcdfr_census *self, const qcdfr_instance *instance, uint32_t lowest,
                       uint32_t *counts);
/* Watches the positions without an error that reach some level, whichever slots are empty. It is
 * the first level from `lowest` that at most `most` of them reach, and is returned. If none of the
 * census's levels will do, nothing is watched. */
uint32_t qcdfr_watch_highest(qcdfr_census *self, qcdfr_error_counters *counters, uint32_t lowest,
                             uint32_t most);
