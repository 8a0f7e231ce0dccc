/* Flooding sum-product in fixed point, shared by all back ends. The tables come from
 * analysis/qcdfr/_study/beliefs.py, which gives their units. */
#pragma once

#include "decoder.h"

typedef struct {
    const int32_t *to_phi, *from_phi;
    int32_t prior;
    uint8_t *syndrome;  /* the first one, by check; the kind fills it in */
    int32_t *posterior; /* log-likelihood ratios by position: below 0 is an error */
    int16_t *messages;  /* from checks: by block, support entry and check */
    int32_t *next_posterior;
    uint32_t *phi_sums;
    uint8_t *parities;
} beliefs;

/* Each of these takes decoder->kind_data for a `beliefs`. */
void qcdfr_create_beliefs(qcdfr_decoder *decoder);
void qcdfr_reset_beliefs(qcdfr_decoder *decoder);
void qcdfr_propagate_beliefs(qcdfr_decoder *decoder);
