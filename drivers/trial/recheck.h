/* A rare fault in a fast back end would look like an error floor. So in every mode, each thread
 * spends about 1 % of its time on decoding trials again with the reference: failures first, then
 * one success for each chunk. That also shows a user's decoder that is not deterministic. */
#pragma once

#include "trial/simulator.h"

enum { RECHECK_QUEUE = 32 };

/* How the fast back end decoded a trial. */
typedef struct {
    const task *task;
    uint64_t trial;
    json_t *given; /* as for start_decoding */
    uint64_t residual_digest;
    qcdfr_status status;
} fast_outcome;

typedef struct {
    qcdfr_backend backend;
    double credit_seconds; /* earned by work, and spent on rechecks */
    /* The share of a recheck's cost that the credit must cover beforehand. It is random, so that
     * runs too short to pay for one recheck, as a tuner's are, still do their share on average. */
    double advance_share;
    fast_outcome waiting[RECHECK_QUEUE];
    size_t waiting_count;
    uint64_t done; /* since `recheck` last returned */
    simulator reference;
} rechecker;

rechecker new_rechecker(qcdfr_backend backend, bool has_plugins);
void queue_for_recheck(rechecker *rechecker, const simulator *fast, uint64_t trial, json_t *given);

/* A mode calls this after every decoding. */
static inline void offer_for_recheck(rechecker *rechecker, const simulator *fast, uint64_t trial,
                                     json_t *given) {
    const size_t most_successes = fast->task->decoder.plugin ? RECHECK_QUEUE / 2 : 1;
    if (fast->status->residual_weight || rechecker->waiting_count < most_successes)
        queue_for_recheck(rechecker, fast, trial, given);
}

/* Decodes an instance with `key`, `error`, `noise` and `trial` at once, whatever the credit, and
 * ends the process unless the reference fails on it. */
void confirm_failure(rechecker *rechecker, const task *task, json_t *instance);

/* Ends the process if a user's decoder does not decode the first trials as its request says that it
 * did where the job was written. This is done once for each task. */
void confirm_behaviour(const simulator *simulator);

/* Earns credit for work done, spends it, and returns the number of trials rechecked.
 * A mismatch ends the process. */
uint64_t recheck(rechecker *rechecker, double seconds_worked);
