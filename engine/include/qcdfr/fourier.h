/* The Fourier coefficients of a key's blocks, for a prime r. A large one shows that a block crowds
 * into an arc. Their sizes are exact up to a rounding of about d^1.5 / 100,000. */
#pragma once

#include "qcdfr/arena.h"

typedef struct qcdfr_fourier_filter qcdfr_fourier_filter;

/* By the setting `fourier` of a key family, which is in thousandths. NULL if it has none. */
qcdfr_fourier_filter *qcdfr_new_fourier_filter(qcdfr_arena *arena, const qcdfr_code *code,
                                               const qcdfr_spec *family);
/* Whether every coefficient at a frequency other than 0 is below the limit. It is quick for a key
 * that differs from the last in few places. */
bool qcdfr_passes_fourier_filter(qcdfr_fourier_filter *filter, const uint32_t *key);
