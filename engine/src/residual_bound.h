/* Near the end of a decoding, only the residual's own counters can be high. This proves that once,
 * as held_checks.h describes, and from then on follows only the checks that the residual's
 * positions share. */
#pragma once

#include "fast.h"

typedef struct residual_bound residual_bound;

residual_bound *qcdfr_new_bound(qcdfr_decoder *decoder);
/* Gives the status its syndrome's weight, unless the flips have ended the proof. */
bool qcdfr_follow_residual(qcdfr_decoder *decoder);

/* A value that no counter outside the residual reaches, or UINT32_MAX if none is known. It tries to
 * prove one only if that is likely to be at most `wanted`. */
uint32_t qcdfr_bound_outside_residual(qcdfr_decoder *decoder, uint32_t wanted);

/* The rest need a bound that is known for the residual as it is now. */
uint32_t qcdfr_largest_in_residual(qcdfr_decoder *decoder);
/* Selects by the counters that qcdfr_largest_in_residual has just taken. */
void qcdfr_select_in_residual(qcdfr_decoder *decoder, uint32_t threshold, qcdfr_set *selected);
/* Selects the residual's positions that the sequential update would flip. */
void qcdfr_sweep_residual(qcdfr_decoder *decoder, uint32_t threshold, qcdfr_set *flipped);
