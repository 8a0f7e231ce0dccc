/* The syndrome's weight and the counters of the errors alone, kept up to date without decoding.
 * Each change of one position takes O(d) steps, or O(t) for an entry of the key.
 *
 * The positions of an instance are numbered as *slots*: the n0*d entries of the key, then the
 * noise, then the t errors. A slot holds one position, or is empty; at first all are. */
#pragma once

#include "qcdfr/arena.h"

typedef struct qcdfr_error_counters qcdfr_error_counters;

typedef struct {
    uint32_t syndrome_weight;
    const int16_t *of_errors; /* t of them; valid until the next call */
} qcdfr_counter_reading;

/* Needs t < 2^16. */
qcdfr_error_counters *qcdfr_new_error_counters(qcdfr_arena *arena, const qcdfr_code *code);
void qcdfr_fill_slot(qcdfr_error_counters *self, uint32_t slot, uint32_t position);
void qcdfr_empty_slot(qcdfr_error_counters *self, uint32_t slot);
qcdfr_counter_reading qcdfr_read_counters(const qcdfr_error_counters *self);
/* Of any position. */
uint32_t qcdfr_counter_at(qcdfr_error_counters *self, uint32_t position);
/* What the reading would be if the empty slot were filled. This is faster than filling it. */
qcdfr_counter_reading qcdfr_read_counters_with(qcdfr_error_counters *self, uint32_t slot,
                                               uint32_t position);

/* A function of a reading, to first order: what it gains if one counter rises or falls by 1, by the
 * counter's present value from 0 to d, and if the syndrome's weight rises by 1. */
typedef struct {
    const int16_t *of_rise, *of_fall;
    int16_t of_syndrome;
    int16_t of_new_error; /* for each unit of the counter of an error that is added */
    uint32_t watched;     /* any position */
    int16_t of_watched;   /* for each unit of its counter */
} qcdfr_slopes;

enum { QCDFR_MOST_SCORED = 2048 };

/* What that function would gain, up to a constant and modulo 2^16, if the empty slot of the key or
 * the error were filled at each of `count` positions. They begin at `first`, and go round its
 * block. This takes O(t * d) steps, and then far less for each position than a reading. The scores
 * are valid until the next call. */
const int16_t *qcdfr_score_positions(qcdfr_error_counters *self, uint32_t slot, uint32_t first,
                                     uint32_t count, const qcdfr_slopes *slopes);
