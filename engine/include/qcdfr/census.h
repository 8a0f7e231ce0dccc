/* Counts the positions without an error whose counters reach each of a row of levels. That takes
 * one pass over all positions, and is fastest for a series of instances that differ little. */
#pragma once

#include "qcdfr/engine.h"

enum { QCDFR_CENSUS_LEVELS = 8 };

typedef struct qcdfr_census qcdfr_census;

/* NULL for want of memory. */
qcdfr_census *qcdfr_census_new(const qcdfr_code *code);
void qcdfr_census_free(qcdfr_census *self);
/* Sets counts[i] to the number of those whose counter is at least lowest + i. */
void qcdfr_take_census(qcdfr_census *self, const qcdfr_instance *instance, uint32_t lowest,
                       uint32_t *counts);
