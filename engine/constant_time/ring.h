/* Dense arithmetic in GF(2)[x] / (x^r + 1), for any r from 3 to 2^20.
 *
 * Polynomials are laid out as in rotation.h. They and the supports are secret; sizes and counts are
 * not. A result may take the place of an operand, unless a function says otherwise. */
#pragma once

#include "rotation.h"

typedef struct qcdfr_ct_ring qcdfr_ct_ring;

/* NULL after a refusal. */
qcdfr_ct_ring *qcdfr_ct_ring_new(qcdfr_arena *arena, uint32_t r, qcdfr_backend backend);

void qcdfr_ct_multiply(qcdfr_ct_ring *ring, uint64_t *product, const uint64_t *a,
                       const uint64_t *b);
/* a^(2^times) */
void qcdfr_ct_square(qcdfr_ct_ring *ring, uint64_t *power, const uint64_t *a, uint32_t times);

/* ApplyWlist (Drucker and Gueron, Algorithm 4): sets bit i of `dense` where offset + i is among
 * the positions. Positions outside [offset, offset + r) are ignored. */
void qcdfr_ct_set_bits(qcdfr_ct_ring *ring, uint64_t *dense, const uint32_t *positions,
                       uint32_t count, uint32_t offset);

/* Each inversion returns a mask: whether it found the inverse. If not, `inverse` is of no use. */

/* Itoh and Tsujii's exponentiation: the fastest of the three. */
uint64_t qcdfr_ct_invert(qcdfr_ct_ring *ring, uint64_t *inverse, const uint64_t *a);
/* Wu et al. (Guimarães, Algorithm 12): 2r steps, each dividing by x. */
uint64_t qcdfr_ct_invert_wu(qcdfr_ct_ring *ring, uint64_t *inverse, const uint64_t *a);
/* The shortened form (Algorithms 13 and 14): factor * (2r + 2r/63) steps, each dividing by up to
 * x^63. It may miss an inverse; equation 4.1 predicts how often. The factor is in (0, 1]. */
uint64_t qcdfr_ct_invert_shortened(qcdfr_ct_ring *ring, uint64_t *inverse, const uint64_t *a,
                                   double factor);
/* Montgomery's trick (Algorithm 9), for polynomials that lie end to end. The arrays must not
 * overlap. One polynomial without an inverse spoils the whole batch. */
uint64_t qcdfr_ct_invert_batch(qcdfr_ct_ring *ring, uint64_t *inverses, const uint64_t *all,
                               size_t count);
