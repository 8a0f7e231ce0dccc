#include "recheck.h"

#include <inttypes.h>

static const double SHARE_OF_TIME = 0.01;
/* A guess; what a recheck really took is charged afterwards. */
static const double SECONDS_PER_COUNTER_INPUT = 2e-10;

void nominate(rechecker *rechecker, const rig *rig, uint64_t trial) {
    if (rechecker->backend == QCDFR_REFERENCE || rechecker->waiting_count == RECHECK_QUEUE) return;
    rechecker->waiting[rechecker->waiting_count++] =
        (verdict){rig->task, trial, residual_digest(rig), *rig->status};
}

static double expected_seconds(const verdict *verdict) {
    const qcdfr_code *code = &verdict->task->population.code;
    return SECONDS_PER_COUNTER_INPUT * code->n0 * code->r * code->d * verdict->status.iterations;
}

static void confirm(rechecker *rechecker, const verdict *fast) {
    rig *reference = &rechecker->reference;
    rig_for_task(reference, fast->task, QCDFR_REFERENCE);
    qcdfr_decoder_start(reference->decoder, draw_instance(reference, fast->trial));
    qcdfr_decoder_finish(reference->decoder);
    if (reference->status->iterations != fast->status.iterations ||
        reference->status->syndrome_weight != fast->status.syndrome_weight ||
        reference->status->residual_weight != fast->status.residual_weight ||
        residual_digest(reference) != fast->residual_digest)
        fail(EXIT_BROKEN,
             "back end %s and the reference disagree on trial %" PRIu64 " of task %s: a fault in "
             "qcdfr or in this machine. Do not trust this run's counts, and please report it",
             backend_choice_name(rechecker->backend), fast->trial, fast->task->id);
}

uint64_t recheck(rechecker *rechecker, double seconds_worked) {
    uint64_t done = 0;
    rechecker->credit_seconds += SHARE_OF_TIME * seconds_worked;
    for (; rechecker->waiting_count; rechecker->waiting_count--, done++) {
        const verdict *next = &rechecker->waiting[rechecker->waiting_count - 1];
        if (expected_seconds(next) > rechecker->credit_seconds) break;
        const double start = seconds_now();
        confirm(rechecker, next);
        rechecker->credit_seconds -= seconds_now() - start;
    }
    return done;
}
