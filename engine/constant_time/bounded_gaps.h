/* Sparse multiplication with bounded gaps (Guimarães, Algorithms 17 to 19).
 *
 * Each rotation starts from the one before, so the shifter need only span the gap between two
 * monomials. A gap too long for it is bridged by auxiliary monomials, which are rotated to but not
 * added. Their number is fixed, and may not suffice: equation 4.5 bounds how often. */
#pragma once

#include "rotation.h"

typedef struct qcdfr_ct_gaps qcdfr_ct_gaps;

/* For supports of `weight`. `longest` is M_max in Guimarães's thesis: a multiple of 512, at most r.
 * With r / longest auxiliary monomials, every support fits. NULL after a refusal. */
qcdfr_ct_gaps *qcdfr_ct_gaps_new(qcdfr_arena *arena, uint32_t r, qcdfr_backend backend,
                                 uint32_t weight, uint32_t longest, uint32_t auxiliary);

/* Sorts a secret support, and places the auxiliary monomials. Gives a mask: whether they suffice.
 * If not, the products are wrong. */
uint64_t qcdfr_ct_gaps_set_support(qcdfr_ct_gaps *gaps, const uint32_t *support);

/* sum += dense * (the sum of x^a for a in the support). */
void qcdfr_ct_gaps_add_product(qcdfr_ct_gaps *gaps, uint64_t *sum, const uint64_t *dense);
