/* The mode `tilt`, for `qcdfr tune`, draws hard instances. A unit is one climb of the list.
 * Nothing is stored; rank 0 prints a JSON line for each climb. */
#include "modes/printing.h"
#include "rare/annealing/hard_instances.h"

static json_t *climbs_of(const job *job) { return json_object_get(job->mode_settings, "climbs"); }

static void climb(const worker *worker, json_t *item, FILE *output) {
    const char *tilt_name = NULL;
    json_t *band = NULL;
    json_int_t task = 0, seed = 0;
    uint32_t rounds = 0;
    unpack(item, "{sI ss so sI si}", "task", &task, "tilt", &tilt_name, "band", &band, "seed",
           &seed, "rounds", &rounds);
    instance_space space;
    open_space(&space, task_at(worker->job, task), worker->options->backend);
    fputs("{\"instances\":\"", output);
    const double decodings =
        print_hard_instances(&space, tilt_name, band, (generator){(uint64_t)seed}, rounds, output);
    fprintf(output, "\",\"decodings\":%.0f}\n", decodings);
    close_space(&space);
}

static void tilt_chunk(worker *worker, chunk *chunk, FILE *output) {
    for (uint64_t unit = chunk->units.first; may_start_unit(chunk, unit); unit++)
        climb(worker, json_array_get(climbs_of(worker->job), unit), output);
}

static void open_tilt_mode(run *run) { open_printing(run, json_array_size(climbs_of(run->job))); }

const mode TILT_MODE = {.name = "tilt",
                        .has_long_units = true,
                        .run_chunk = tilt_chunk,
                        .open = open_tilt_mode,
                        .accept = print_in_order,
                        .close = close_printing};
