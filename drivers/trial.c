#include "trial.h"

#include <inttypes.h>
#include <stdlib.h>

#include "decoding.h"
#include "isa.h"
#include "scheme.h"

void clear_rig(rig *rig) {
    qcdfr_sampler_free(rig->sampler);
    free_scheme(rig->scheme);
    qcdfr_decoder_free(rig->decoder);
    free(rig->residual);
    *rig = (__typeof__(*rig)){0};
}

void rig_for_task(rig *rig, const task *task, qcdfr_backend backend) {
    if (rig->task == task) return;
    clear_rig(rig);
    const qcdfr_code *code = &task->population.code;
    qcdfr_error error;
    rig->task = task;
    const bool is_constant_time = backend == CONSTANT_TIME_CHOICE;
    if (is_constant_time) backend = qcdfr_ct_fastest_backend();
    if (uses_scheme(task))
        rig->scheme = new_scheme(task, backend, &error);
    else
        rig->sampler = qcdfr_sampler_new(&task->population, backend, &error);
    if (rig->sampler || rig->scheme)
        rig->decoder = (is_constant_time ? qcdfr_ct_as_decoder : qcdfr_decoder_new)(
            code, &task->decoder, backend, &error);
    if (!rig->decoder) fail(EXIT_BROKEN, "task %s: %s: %s", task->id, error.subject, error.problem);
    rig->status = qcdfr_decoder_status(rig->decoder);
    rig->residual = resized(NULL, (size_t)code->n0 * code->r, sizeof *rig->residual);
}

const qcdfr_instance *draw_instance(const rig *rig, uint64_t trial) {
    const qcdfr_instance *instance =
        rig->scheme ? encrypt_trial(rig->scheme, trial) : qcdfr_sample(rig->sampler, trial);
    if (!instance)
        fail(EXIT_BAD_INPUT,
             "task %s, trial %" PRIu64 ": almost nothing meets the condition of the instance "
             "family, so sampling gave up; loosen it",
             rig->task->id, trial);
    return instance;
}

const uint32_t *current_residual(const rig *rig) {
    qcdfr_decoder_residual(rig->decoder, rig->residual);
    return rig->residual;
}

/* FNV-1a, over positions. */
uint64_t residual_digest(const rig *rig) {
    const uint32_t *positions = current_residual(rig);
    uint64_t digest = 0xcbf29ce484222325U;
    for (uint32_t i = 0; i < rig->status->residual_weight; i++)
        digest = (digest ^ positions[i]) * 0x100000001b3U;
    return digest;
}
