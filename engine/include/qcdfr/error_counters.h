/* The syndrome's weight and the counters of the errors and of a few *watched* positions, kept up to
 * date without decoding. Each change of one position takes O(d) steps, or O(t) for an entry of the
 * key.
 *
 * The positions of an instance are numbered as *slots*: the n0*d entries of the key, then the
 * noise, then the t errors. A slot holds one position, or is empty; at first all are. */
#pragma once

#include "qcdfr/arena.h"

typedef struct qcdfr_error_counters qcdfr_error_counters;

enum { QCDFR_MOST_WATCHED = 256 };

/* Its arrays are valid until the next call. */
typedef struct {
    uint32_t syndrome_weight;
    const int16_t *of_errors; /* t of them */
    /* In no order, and with zeros among them. A lone watched position comes first. */
    const int16_t *of_watched;
    uint32_t watched_count;
} qcdfr_counter_reading;

/* Needs t < 2^15 - QCDFR_MOST_WATCHED. */
qcdfr_error_counters *qcdfr_new_error_counters(qcdfr_arena *arena, const qcdfr_code *code,
                                               qcdfr_backend backend);
void qcdfr_fill_slot(qcdfr_error_counters *self, uint32_t slot, uint32_t position);
void qcdfr_empty_slot(qcdfr_error_counters *self, uint32_t slot);
/* Empties all slots, and fills those of the key and of the first errors. No position may be
 * watched. This is faster than filling them one by one. */
void qcdfr_load_errors(qcdfr_error_counters *self, const uint32_t *key, const uint32_t *errors,
                       uint32_t count);
/* Replaces the watched positions by these distinct ones. Those that stay cost nothing. */
void qcdfr_watch(qcdfr_error_counters *self, const uint32_t *positions, uint32_t count);
qcdfr_counter_reading qcdfr_read_counters(const qcdfr_error_counters *self);
/* What the reading would be if the empty slot were filled. This is faster than filling it. With an
 * entry of the key, a watched position that holds an error reads 1 too high or too low. */
qcdfr_counter_reading qcdfr_read_counters_with(qcdfr_error_counters *self, uint32_t slot,
                                               uint32_t position);

/* What a function gains if a counter of that value rises by 1, and if it falls by 1. */
typedef struct {
    int8_t rise, fall;
} qcdfr_slope;

/* A function of a reading, to first order. */
typedef struct {
    const qcdfr_slope *of_errors, *of_watched; /* by counter, from 0 to d */
    int8_t of_new_check; /* for each satisfied check of the slot, since those turn unsatisfied */
} qcdfr_slopes;

/* Scores each position of that many blocks by what the function would gain, up to a constant and
 * modulo 256, if the empty slot of the key or the error were filled there. An entry of the key has
 * only its own block. This takes far less time for each position than a reading. */
void qcdfr_score_positions(qcdfr_error_counters *self, uint32_t slot, uint32_t first_block,
                           uint32_t blocks, const qcdfr_slopes *slopes);
/* Both count places from the start of the first block that was scored. */
uint8_t qcdfr_score_at(const qcdfr_error_counters *self, uint32_t place);
/* Lists the places whose scores lie from `lowest` to `lowest + span`, and returns how many. */
uint32_t qcdfr_list_scored(const qcdfr_error_counters *self, uint8_t lowest, uint8_t span,
                           uint32_t *places);
