/* All that a fast decoder in decoders/ may use: sets of positions, and questions about counters.
 * How a set is stored is known to packed.h and the kernels alone. */
#pragma once

#include "decoder.h"

typedef struct qcdfr_set qcdfr_set;

enum { MAX_THRESHOLDS = 16 };

/* Allocates `count` empty sets, with qcdfr_scratch or qcdfr_state. */
qcdfr_set *qcdfr_new_sets(qcdfr_decoder *decoder, void *allocate(qcdfr_arena *, size_t),
                          size_t count);
qcdfr_set *qcdfr_set_at(const qcdfr_decoder *decoder, qcdfr_set *sets, size_t index);

void qcdfr_clear(const qcdfr_decoder *decoder, qcdfr_set *set);
void qcdfr_toggle(const qcdfr_decoder *decoder, qcdfr_set *set, uint32_t position);
/* Removes the members of `removed` from `set`. */
void qcdfr_subtract(const qcdfr_decoder *decoder, qcdfr_set *set, const qcdfr_set *removed);
/* Makes `to` agree with `from` at the positions of `within`. */
void qcdfr_copy_within(const qcdfr_decoder *decoder, qcdfr_set *to, const qcdfr_set *from,
                       const qcdfr_set *within);
bool qcdfr_is_empty(const qcdfr_decoder *decoder, const qcdfr_set *set);
uint32_t qcdfr_size(const qcdfr_decoder *decoder, const qcdfr_set *set);
/* Writes a set's positions in index order, and returns how many. */
uint32_t qcdfr_list(const qcdfr_decoder *decoder, const qcdfr_set *set, uint32_t *positions);

/* Writes the decoder's guess of the error: the positions flipped an odd number of times. */
void qcdfr_get_guess(const qcdfr_decoder *decoder, qcdfr_set *guess);
/* Writes the syndrome, one byte for each check. */
void qcdfr_unpack_syndrome(qcdfr_decoder *decoder, uint8_t *checks);
/* Flips a set of positions, and brings the syndrome and the status up to date. */
void qcdfr_flip(qcdfr_decoder *decoder, const qcdfr_set *set);
/* The same for one position whose counter is known. */
void qcdfr_flip_counted(qcdfr_decoder *decoder, uint32_t position, uint32_t counter);

/* From now on, counters use only some checks. At the time of a count, `supports` must hold each
 * block's d entries in an order that has the `weight` counted ones first. */
void qcdfr_count_over(qcdfr_decoder *decoder, const uint32_t *supports, uint32_t weight);

/* Selects the positions of `among` (all, if NULL) whose counter reaches the threshold. */
void qcdfr_select(qcdfr_decoder *decoder, uint32_t threshold, const qcdfr_set *among,
                  qcdfr_set *selected);
/* Selects a set for each of up to MAX_THRESHOLDS thresholds, of which the first is the lowest. */
void qcdfr_select_levels(qcdfr_decoder *decoder, const uint32_t *thresholds, size_t levels,
                         qcdfr_set *sets);
/* Looks up a threshold, counting only if the table reads the largest counter. */
uint32_t qcdfr_threshold(qcdfr_decoder *decoder, const qcdfr_table *table, table_inputs inputs);
/* Looks up a threshold, selects by it, and returns it. */
uint32_t qcdfr_select_by_table(qcdfr_decoder *decoder, const qcdfr_table *table,
                               table_inputs inputs, qcdfr_set *selected);
/* Selects the positions that the sequential update would flip. */
void qcdfr_sweep(qcdfr_decoder *decoder, uint32_t threshold, qcdfr_set *flipped);

/* The next three functions count once and keep the counters, so that qcdfr_at_least can select by
 * several thresholds. This one keeps them for the thresholds from `cutoff` up. */
void qcdfr_count(qcdfr_decoder *decoder, uint32_t cutoff);
/* Returns the largest counter, and keeps the counters for that threshold. */
uint32_t qcdfr_count_largest(qcdfr_decoder *decoder);
/* Looks up a threshold T, and keeps the counters for the thresholds from T - `below` up. */
uint32_t qcdfr_count_and_look_up(qcdfr_decoder *decoder, const qcdfr_table *table,
                                 table_inputs inputs, uint32_t below);
void qcdfr_at_least(qcdfr_decoder *decoder, uint32_t threshold, qcdfr_set *selected);
