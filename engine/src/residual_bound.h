/* Near the end of a decoding, only the residual's own counters can be high. This proves that once,
 * and from then on takes only those counters.
 *
 * Take the residual R at some moment. While later residuals stay within R, a check can be
 * unsatisfied only if the noise or a column of R holds it. So one count over all those checks
 * bounds every later counter outside R. A position of R that has been corrected is bounded in the
 * same way, by the checks that it shares with the noise or with another column of R. */
#pragma once

#include "fast.h"

typedef struct residual_bound residual_bound;

residual_bound *qcdfr_new_bound(qcdfr_decoder *decoder);
void qcdfr_forget_bound(residual_bound *self);

/* A value that no counter outside the residual reaches, or UINT32_MAX if none is known. It tries to
 * prove one only if that is likely to be at most `wanted`. */
uint32_t qcdfr_bound_outside_residual(qcdfr_decoder *decoder, uint32_t wanted);

/* The rest need a bound that is known for the residual as it is now. */
uint32_t qcdfr_largest_in_residual(qcdfr_decoder *decoder);
/* Selects by the counters that qcdfr_largest_in_residual has just taken. */
void qcdfr_select_in_residual(qcdfr_decoder *decoder, uint32_t threshold, qcdfr_set *selected);
/* Selects the residual's positions that the sequential update would flip. */
void qcdfr_sweep_residual(qcdfr_decoder *decoder, uint32_t threshold, qcdfr_set *flipped);
