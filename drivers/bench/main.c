/* qcdfr-bench JOB.json BACKEND GROUP...: times the groups for each task, and prints JSON lines for
 * analysis/qcdfr/_costs/measure.py. Without arguments, it says what it can time. */
#include <string.h>

#include "bench.h"
#include "decoding.h"
#include "isa.h"
#include "job/job.h"

static const struct {
    const char *name;
    void (*rows)(bench *bench);
} PARTS[] = {
    {"counters", bench_counters},
    {"multiplication", bench_sparse_multiplication},
    {"multiplication", bench_ring_multiplication},
    {"inversion", bench_inversion},
#ifdef QCDFR_HAVE_CRYPTO
    {"symmetric", bench_symmetric},
    {"qcbits", bench_qcbits},
    {"batches", bench_batches},
#endif
    {"decoder", bench_decoder},
};
enum { PART_COUNT = sizeof PARTS / sizeof *PARTS };

void bench_check(const bench *bench) {
    const qcdfr_error *error = &bench->arena.error;
    if (error->problem) fail(EXIT_BROKEN, "%s: %s", error->subject, error->problem);
}

uint64_t *bench_syndrome(bench *bench) {
    uint64_t *syndrome = qcdfr_scratch(&bench->arena, ct_words(bench->code.r) * sizeof *syndrome);
    bench_check(bench);
    qcdfr_ct_syndrome_of(syndrome, &bench->code, &bench->instance);
    return syndrome;
}

static void print_offer(void) {
    json_t *backends = json_array(), *groups = json_array();
    for (qcdfr_backend backend = 0; backend < QCDFR_BACKEND_COUNT; backend++)
        if (qcdfr_ct_is_usable(backend))
            json_array_append_new(backends, json_string(qcdfr_backend_name(backend)));
    for (size_t i = 0; i < PART_COUNT; i++)
        if (i == 0 || strcmp(PARTS[i].name, PARTS[i - 1].name) != 0)
            json_array_append_new(groups, json_string(PARTS[i].name));
    emit(json_pack("{so so ss}", "backends", backends, "groups", groups, "clock", BENCH_CLOCK));
}

static qcdfr_backend find_backend(const char *name) {
    for (qcdfr_backend backend = 0; backend < QCDFR_BACKEND_COUNT; backend++)
        if (qcdfr_ct_is_usable(backend) && strcmp(name, qcdfr_backend_name(backend)) == 0)
            return backend;
    fail(EXIT_BAD_INPUT, "this CPU cannot run the constant-time code on %s", name);
}

static void time_task(const job *job, size_t number, qcdfr_backend backend, char **groups) {
    const task *task = &job->tasks[number];
    const char *obstacle = qcdfr_ct_obstacle(&task->decoder);
    if (obstacle) {
        emit(json_pack("{sI ss}", "task", (json_int_t)number, "obstacle", obstacle));
        return;
    }
    bench bench = {number, task->population.code, &task->decoder, task->request, backend, {0}, {0}};
    const qcdfr_population population = {
        bench.code, {.name = "uniform"}, {.name = "uniform"}, 1, task->population.seed};
    qcdfr_sampler *sampler = qcdfr_sampler_new(&population, backend, &bench.arena.error);
    bench_check(&bench);
    bench.instance = *qcdfr_sample(sampler, 0);
    for (; *groups; groups++)
        for (size_t i = 0; i < PART_COUNT; i++) {
            if (strcmp(*groups, PARTS[i].name) == 0) PARTS[i].rows(&bench);
            bench_check(&bench);
            qcdfr_release(&bench.arena);
        }
    qcdfr_sampler_free(sampler);
}

int main(int argc, char **argv) {
    if (argc < 3) {
        print_offer();
        return EXIT_DONE;
    }
    char *text = read_job_text(argv[1]);
    job *job = parse_job(text, argv[1]);
    free(text);
    for (size_t i = 0; i < job->task_count; i++) time_task(job, i, find_backend(argv[2]), argv + 3);
    free_job(job);
    return EXIT_DONE;
}
