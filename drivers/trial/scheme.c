#include "trial/scheme.h"

#include <inttypes.h>
#include <string.h>

#include "decoding.h"
#include "isa.h"

bool uses_scheme(const task *task) { return strcmp(task->population.keys.name, "qcbits") == 0; }

#ifdef QCDFR_HAVE_CRYPTO

void refuse_unfit_scheme(const task *task) {
    const char *obstacle = uses_scheme(task) ? qcdfr_ct_obstacle(&task->decoder) : NULL;
    if (obstacle)
        fail(EXIT_BAD_INPUT, "keys: qcbits cannot decrypt with this %s decoder: %s",
             task->decoder.name, obstacle);
}

qcdfr_ct_trials *new_scheme(const task *task, qcdfr_backend backend, qcdfr_error *error) {
    /* The constant-time code has no reference, and needs more CPU features than the simulator. */
    const qcdfr_backend fastest = qcdfr_ct_fastest_backend();
    backend = backend == QCDFR_REFERENCE ? QCDFR_PORTABLE : MIN(backend, fastest);
    return qcdfr_ct_trials_new(&task->population, &task->decoder, backend, error);
}

void free_scheme(qcdfr_ct_trials *scheme) { qcdfr_ct_trials_free(scheme); }

const qcdfr_instance *encrypt_trial(qcdfr_ct_trials *scheme, uint64_t trial) {
    return qcdfr_ct_trials_encrypt(scheme, trial);
}

void confirm_decryption(qcdfr_ct_trials *scheme, const task *task, uint64_t trial, bool decoded) {
    if (qcdfr_ct_trials_decrypt(scheme) != decoded)
        fail(EXIT_BROKEN,
             "decryption and the decoder disagree on trial %" PRIu64 " of task %s: a fault in "
             "qcdfr or in this machine. Do not trust this run's counts, and please report it",
             trial, task->id);
}

#else

void refuse_unfit_scheme(const task *task) {
    if (uses_scheme(task))
        fail(EXIT_BAD_INPUT, "keys: qcbits needs OpenSSL 3 and libsodium, and qcdfr was built "
                             "without them; install both and build again, or use uniform keys");
}

qcdfr_ct_trials *new_scheme(const task *task, qcdfr_backend backend, qcdfr_error *error) {
    *error = (qcdfr_error){"built without OpenSSL 3 and libsodium", "qcbits"};
    return NULL;
}

/* No scheme ever exists to be passed to these. */
void free_scheme(qcdfr_ct_trials *scheme) {}
const qcdfr_instance *encrypt_trial(qcdfr_ct_trials *scheme, uint64_t trial) { return NULL; }
void confirm_decryption(qcdfr_ct_trials *scheme, const task *task, uint64_t trial, bool decoded) {}

#endif
