/* The mode `trace` decodes listed trials, or given instances. A unit is one item of the list.
 * Nothing is stored; rank 0 prints a JSON line for each item. */
#include <inttypes.h>

#include "modes/printing.h"

/* What to print beside each outcome. */
typedef struct {
    int instance, steps, step_residuals;
} detail;

/* The lines are mostly lists of positions, which are much faster to print than to build as JSON. */
static void print_list(const char *name, const uint32_t *values, size_t count, FILE *output) {
    fprintf(output, ",\"%s\":[", name);
    for (size_t i = 0; i < count; i++) fprintf(output, i ? ",%" PRIu32 : "%" PRIu32, values[i]);
    fputc(']', output);
}

static void print_state(const simulator *simulator, bool with_residual, FILE *output) {
    const qcdfr_status *status = simulator->status;
    fprintf(output,
            "\"iterations\":%u,\"threshold\":%u,\"syndrome_weight\":%u,\"residual_weight\":%u,"
            "\"digest\":%" PRId64,
            status->iterations, status->threshold, status->syndrome_weight, status->residual_weight,
            (int64_t)residual_digest(simulator));
    if (with_residual) print_list("residual", simulator->residual, status->residual_weight, output);
}

static void trace_item(worker *worker, json_t *item, detail detail, FILE *output) {
    json_int_t index = 0, trial = 0;
    unpack(item, "{sI sI}", "task", &index, "trial", &trial);
    simulator *simulator = worker->simulators;
    prepare_simulator(simulator, task_at(worker->job, index), worker->options->backend);
    const qcdfr_code *code = &simulator->task->population.code;
    json_t *given = json_object_get(item, "key") ? item : NULL;
    const qcdfr_instance instance = start_decoding(simulator, (uint64_t)trial, given);
    fputs("{\"trace\":{\"steps\":[", output);
    for (bool has_step = detail.steps; has_step;) {
        fputc('{', output);
        print_state(simulator, detail.step_residuals, output);
        has_step = qcdfr_decoder_step(simulator->decoder);
        fputs(has_step ? "}," : "}", output);
    }
    fputs("],", output);
    qcdfr_decoder_finish(simulator->decoder);
    offer_for_recheck(&worker->rechecker, simulator, (uint64_t)trial, given);
    print_state(simulator, true, output);
    fprintf(output, ",\"path\":%u", simulator->status->path_digest);
    if (detail.instance) {
        print_list("key", instance.key, (size_t)code->n0 * code->d, output);
        print_list("error", instance.error, code->t, output);
        print_list("noise", instance.noise, code->noise, output);
    }
    fputs("}}\n", output);
}

static void trace_chunk(worker *worker, chunk *chunk, FILE *output) {
    detail detail = {0};
    json_t *items = NULL;
    unpack(worker->job->mode_settings, "{so sb sb sb}", "items", &items, "instance",
           &detail.instance, "steps", &detail.steps, "step_residuals", &detail.step_residuals);
    for (uint64_t unit = chunk->units.first; may_start_unit(chunk, unit); unit++)
        trace_item(worker, json_array_get(items, unit), detail, output);
}

static void open_trace(run *run) {
    open_printing(run, json_array_size(json_object_get(run->job->mode_settings, "items")));
}

const mode TRACE_MODE = {.name = "trace",
                         .allows_copies = true,
                         .run_chunk = trace_chunk,
                         .open = open_trace,
                         .accept = print_in_order,
                         .close = close_printing};
