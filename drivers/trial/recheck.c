#include "trial/recheck.h"

#include <inttypes.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "plugins/plugins.h"

static const double SHARE_OF_TIME = 0.01;
/* A guess; what a recheck really took is charged afterwards. */
static const double SECONDS_PER_COUNTER_INPUT = 2e-10;
/* A user's decoder is untested, so even the shortest run rechecks some of its trials. */
static const double FIRST_CREDIT_FOR_PLUGINS = 0.05;

rechecker new_rechecker(qcdfr_backend backend, bool has_plugins) {
    uint16_t random = 0;
    if (getentropy(&random, sizeof random)) random = UINT16_MAX;
    return (rechecker){.backend = backend,
                       .credit_seconds = has_plugins ? FIRST_CREDIT_FOR_PLUGINS : 0,
                       .advance_share = (random + 1) / 65536.0};
}

void queue_for_recheck(rechecker *rechecker, const simulator *fast, uint64_t trial, json_t *given) {
    if (rechecker->backend == QCDFR_REFERENCE && !plugin_of(fast->task)) return;
    if (rechecker->waiting_count == RECHECK_QUEUE) return;
    rechecker->waiting[rechecker->waiting_count++] =
        (fast_outcome){fast->task, trial, given, residual_digest(fast), *fast->status};
}

static double expected_seconds(const fast_outcome *fast) {
    const qcdfr_code *code = &fast->task->population.code;
    return SECONDS_PER_COUNTER_INPUT * code->n0 * code->r * code->d * fast->status.iterations;
}

static const simulator *decode_again(rechecker *rechecker, const task *task, uint64_t trial,
                                     json_t *given) {
    prepare_simulator(&rechecker->reference, task, QCDFR_REFERENCE);
    start_decoding(&rechecker->reference, trial, given);
    qcdfr_decoder_finish(rechecker->reference.decoder);
    rechecker->done++;
    return &rechecker->reference;
}

static void report_mismatch(const rechecker *rechecker, const task *task, uint64_t trial) {
    if (plugin_of(task))
        fail(EXIT_BROKEN,
             "decoder '%s' (task %s) decoded trial %" PRIu64
             " in two different ways, so its results "
             "cannot be trusted. It must keep nothing between trials, and take random choices from "
             "qcdfr alone",
             plugin_of(task)->label, task->id, trial);
    fail(EXIT_BROKEN,
         "back end %s and the reference disagree on trial %" PRIu64 " of task %s: a fault in "
         "qcdfr or in this machine. Do not trust this run's results, and please report it",
         backend_choice_name(rechecker->backend), trial, task->id);
}

static void confirm(rechecker *rechecker, const fast_outcome *fast) {
    const simulator *reference = decode_again(rechecker, fast->task, fast->trial, fast->given);
    if (reference->status->iterations != fast->status.iterations ||
        reference->status->syndrome_weight != fast->status.syndrome_weight ||
        reference->status->residual_weight != fast->status.residual_weight ||
        reference->status->path_digest != fast->status.path_digest ||
        residual_digest(reference) != fast->residual_digest)
        report_mismatch(rechecker, fast->task, fast->trial);
}

void confirm_failure(rechecker *rechecker, const task *task, json_t *instance) {
    const uint64_t trial = (uint64_t)json_integer_value(json_object_get(instance, "trial"));
    if (decode_again(rechecker, task, trial, instance)->status->residual_weight == 0)
        report_mismatch(rechecker, task, trial);
}

void confirm_behaviour(const simulator *simulator) {
    enum { TRIALS = 16, DIGITS = 4 };
    const task *task = simulator->task;
    plugin *own = (plugin *)plugin_of(task);
    const char *expected = json_string_value(json_object_get(task->request, "behaviour"));
    if (!own || !expected || own->is_confirmed) return;
    char seen[TRIALS * DIGITS + 1];
    for (size_t trial = 0; trial < TRIALS; trial++) {
        start_decoding(simulator, trial, NULL);
        qcdfr_decoder_finish(simulator->decoder);
        snprintf(seen + trial * DIGITS, DIGITS + 1, "%04x", simulator->status->path_digest >> 16);
    }
    if (strncmp(seen, expected, sizeof seen - 1) != 0)
        fail(EXIT_BROKEN,
             "decoder '%s' (task %s) decoded its first trials in two different ways, here and "
             "where the job was written. Either something besides its code differs, such as a data "
             "file or a package, or it is not deterministic. It must keep nothing between trials, "
             "and take random choices from qcdfr alone",
             own->label, task->id);
    own->is_confirmed = true;
}

uint64_t recheck(rechecker *rechecker, double seconds_worked) {
    rechecker->credit_seconds += SHARE_OF_TIME * seconds_worked;
    for (; rechecker->waiting_count && !halting; rechecker->waiting_count--) {
        const fast_outcome *next = &rechecker->waiting[rechecker->waiting_count - 1];
        if (rechecker->advance_share * expected_seconds(next) > rechecker->credit_seconds) break;
        const double start = seconds_now();
        confirm(rechecker, next);
        rechecker->credit_seconds -= seconds_now() - start;
    }
    const uint64_t done = rechecker->done;
    rechecker->done = 0;
    return done;
}
