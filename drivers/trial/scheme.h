/* The key family `qcbits`, whose trials go through key generation, encryption and decryption. */
#pragma once

#include "crypto/qcbits_trials.h"
#include "job/job.h"

bool uses_scheme(const task *task);
/* Ends the run if the task uses the scheme, and this build or the task's decoder cannot. */
void refuse_unfit_scheme(const task *task);

qcdfr_ct_trials *new_scheme(const task *task, qcdfr_backend backend, qcdfr_error *error);
void free_scheme(qcdfr_ct_trials *scheme);
const qcdfr_instance *encrypt_trial(qcdfr_ct_trials *scheme, uint64_t trial);
/* Decrypts the latest trial, and ends the run unless the message comes back exactly if `decoded`.
 */
void confirm_decryption(qcdfr_ct_trials *scheme, const task *task, uint64_t trial, bool decoded);
