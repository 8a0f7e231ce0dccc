/* A simulator is one task's sampler and decoder, for one thread. */
#pragma once

#include <stdio.h>

#include "job/job.h"

typedef struct {
    const task *task;
    qcdfr_sampler *sampler;
    struct qcdfr_ct_trials *scheme; /* in place of the sampler, for the key family `qcbits` */
    qcdfr_decoder *decoder;
    const qcdfr_status *status;
    uint32_t *residual, *given; /* room for positions */
} simulator;

/* Starts from a zeroed simulator, and does nothing if it serves that task already. */
void prepare_simulator(simulator *simulator, const task *task, qcdfr_backend backend);
void clear_simulator(simulator *simulator);

const qcdfr_instance *draw_instance(const simulator *simulator, uint64_t trial);
/* Starts on the task's own instance for that trial or, unless `given` is NULL, on the one in its
 * members `key`, `error` and `noise`. Returns the instance, which is valid until the next call. */
qcdfr_instance start_decoding(const simulator *simulator, uint64_t trial, json_t *given);
/* As 8 hex digits, faster than printf. */
void print_word(uint32_t word, FILE *output);
/* Prints the positions of the key, the error and the noise, as words. */
void print_instance(const qcdfr_code *code, const qcdfr_instance *instance, FILE *output);
/* Reads one of those that a JSON string holds. It is valid until the next call. */
qcdfr_instance read_printed_instance(const simulator *simulator, uint64_t trial, json_t *printed,
                                     size_t index);
/* Valid until the next call; it has status->residual_weight positions. */
const uint32_t *current_residual(const simulator *simulator);
uint64_t residual_digest(const simulator *simulator);

static inline bool syndrome_cleared(const simulator *simulator) {
    return simulator->status->syndrome_weight <= simulator->task->population.code.noise;
}
