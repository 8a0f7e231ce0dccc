/* The key family `qcbits`: trials whose keys come from key generation and whose errors come from
 * encryption. Its draws are part of the stored format: see docs/format.md. */
#pragma once

#include "qcdfr/engine.h"

typedef struct qcdfr_ct_trials qcdfr_ct_trials;

qcdfr_ct_trials *qcdfr_ct_trials_new(const qcdfr_population *population, const qcdfr_spec *decoder,
                                     qcdfr_backend backend, qcdfr_error *error);
void qcdfr_ct_trials_free(qcdfr_ct_trials *trials);

/* As qcdfr_sample: generates the trial's key pair, and encrypts its message. */
const qcdfr_instance *qcdfr_ct_trials_encrypt(qcdfr_ct_trials *trials, uint64_t trial);

/* Whether the latest trial's message comes back, from the ciphertext and the secret key alone. */
bool qcdfr_ct_trials_decrypt(qcdfr_ct_trials *trials);
