/* The mode `trace` decodes listed trials, or given instances. A unit is one item of the list.
 * Nothing is stored; rank 0 prints a JSON line for each item. */
#include "modes/printing.h"

/* What to print beside each outcome. */
typedef struct {
    int instance, steps, step_residuals;
} detail;

static json_t *to_array(const uint32_t *values, size_t count) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++) json_array_append_new(array, json_integer(values[i]));
    return array;
}

static json_t *describe_state(const simulator *simulator, bool with_residual) {
    const qcdfr_status *status = simulator->status;
    json_t *state =
        json_pack("{si si si si sI}", "iterations", status->iterations, "threshold",
                  status->threshold, "syndrome_weight", status->syndrome_weight, "residual_weight",
                  status->residual_weight, "digest", (json_int_t)residual_digest(simulator));
    if (with_residual)
        json_object_set_new(state, "residual",
                            to_array(simulator->residual, status->residual_weight));
    return state;
}

static json_t *trace_item(worker *worker, json_t *item, detail detail) {
    json_int_t index = 0, trial = 0;
    unpack(item, "{sI sI}", "task", &index, "trial", &trial);
    if (index < 0 || (size_t)index >= worker->job->task_count)
        fail(EXIT_BAD_INPUT, "the job file is malformed: no such task");
    simulator *simulator = worker->simulators;
    prepare_simulator(simulator, &worker->job->tasks[index], worker->options->backend);
    const qcdfr_code *code = &simulator->task->population.code;
    json_t *steps = json_array(), *given = json_object_get(item, "key") ? item : NULL;
    const qcdfr_instance instance = start_decoding(simulator, (uint64_t)trial, given);
    if (detail.steps) {
        do {
            json_array_append_new(steps, describe_state(simulator, detail.step_residuals));
        } while (qcdfr_decoder_step(simulator->decoder));
    }
    qcdfr_decoder_finish(simulator->decoder);
    offer_for_recheck(&worker->rechecker, simulator, (uint64_t)trial, given);
    json_t *line = describe_state(simulator, true);
    json_object_set_new(line, "steps", steps);
    if (detail.instance) {
        json_object_set_new(line, "key", to_array(instance.key, (size_t)code->n0 * code->d));
        json_object_set_new(line, "error", to_array(instance.error, code->t));
        json_object_set_new(line, "noise", to_array(instance.noise, code->noise));
    }
    return json_pack("{so}", "trace", line);
}

static void trace_chunk(worker *worker, chunk *chunk, FILE *output) {
    detail detail = {0};
    json_t *items = NULL;
    unpack(worker->job->mode_settings, "{so sb sb sb}", "items", &items, "instance",
           &detail.instance, "steps", &detail.steps, "step_residuals", &detail.step_residuals);
    for (uint64_t unit = chunk->units.first; may_start_unit(chunk, unit); unit++)
        write_line(trace_item(worker, json_array_get(items, unit), detail), output);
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
