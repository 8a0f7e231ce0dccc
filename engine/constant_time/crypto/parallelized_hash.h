/* ParallelizedHash (Drucker and Gueron, Algorithm 5): hashes equal slices of a message side by
 * side, then their digests and the rest of the message. */
#pragma once

#include "qcdfr/engine.h"

typedef enum {
    QCDFR_CT_SHA256, /* s = 16, srem = 55; a digest of 32 bytes */
    QCDFR_CT_SHA384, /* s = 8, srem = 111; a digest of 48 bytes */
} qcdfr_ct_hash;

/* False if the back end cannot run, or if the message is shorter than s * srem bytes: the paper's
 * slice length is then negative. */
bool qcdfr_ct_parallelized_hash(qcdfr_ct_hash hash, qcdfr_backend backend, uint8_t *digest,
                                const uint8_t *message, size_t bytes);
