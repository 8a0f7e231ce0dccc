/* qcdfr-runner and qcdfr-runner-mpi: run a job.json in its mode (see schedule/mode.h). */
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "base/machine.h"
#include "decoding.h"
#include "plugins/faults.h"
#include "rare/replica.h"
#include "schedule/cluster.h"
#include "schedule/coordinator.h"
#include "schedule/workers.h"
#include "store/hdf5_file.h"
#include "store/notes.h"
#include "trial/scheme.h"

static json_t *describe_software(void) {
    char hdf5[32];
    describe_hdf5(hdf5, sizeof hdf5);
    return json_pack("{ss ss ss}", "version", QCDFR_VERSION, "compiler", QCDFR_COMPILER, "hdf5",
                     hdf5);
}

static void print_info(void) {
    char cpu[96];
    describe_cpu(cpu, sizeof cpu);
    json_t *info = describe_software(), *backends = json_array();
    for (qcdfr_backend backend = 0; backend < QCDFR_BACKEND_COUNT; backend++)
        if (qcdfr_backend_is_usable(backend))
            json_array_append_new(backends, json_string(qcdfr_backend_name(backend)));
    json_object_update_new(info, json_pack("{ss si so so}", "cpu", cpu, "cpus", omp_get_num_procs(),
                                           "backends", backends, "mpi", describe_mpi()));
    json_object_set_new(info, "samplers", describe_samplers());
    emit(info);
}

static void refuse_bad_launch(const mode *mode, const options *options) {
    if (options->ranks && (size_t)options->ranks != cluster_size())
        fail(EXIT_BAD_INPUT,
             "%d ranks were asked for, but this process is one of %zu: the launcher is not of the "
             "MPI that qcdfr was built with. Name the right one in QCDFR_MPIEXEC (srun needs "
             "--mpi=pmix)",
             options->ranks, cluster_size());
    const char *variable = NULL;
    const long copies = launched_copies(&variable);
    if (copies > 1 && cluster_size() == 1 && !options->has_shard && !mode->allows_copies)
        fail(EXIT_BAD_INPUT,
             "%ld separate one-rank jobs were started (%s says so), and each would repeat the same "
             "trials. Use `qcdfr run --ranks %ld`, or start qcdfr-runner-mpi with the launcher of "
             "the MPI that it was built with (srun needs --mpi=pmix), or give each its own --shard",
             copies, variable, copies);
}

static void refuse_unless_constant_time(const task *task) {
    const char *obstacle = qcdfr_ct_obstacle(&task->decoder);
    const char *label = json_string_value(json_object_get(task->request, "label"));
    if (obstacle)
        fail(EXIT_BAD_INPUT, "--backend constant-time cannot run decoder '%s': %s",
             label && *label ? label : task->decoder.name, obstacle);
}

/* A statically linked program cannot offer the functions of qcdfr.h to a library that it loads. */
static void refuse_library_if_static(const task *task) {
#ifdef QCDFR_STATIC
    if (strcmp(task->decoder.name, "c") == 0 || strcmp(task->decoder.name, "black-box") == 0)
        fail(EXIT_BAD_INPUT, "the static runner cannot load a user's decoder in C; build the "
                             "usual runner on this machine");
#endif
}

static json_t *describe_run(const rank_profile *profiles, size_t *workers) {
    json_t *run = describe_software(), *machines = json_array();
    bool warned = false;
    for (size_t rank = 0; rank < cluster_size(); rank++) {
        const rank_profile *profile = &profiles[rank];
        *workers += (size_t)profile->threads;
        if (profile->threads > profile->cpus && !warned) {
            warn("rank %zu runs %d threads on %d CPU%s; lower --threads, or give it more "
                 "(mpirun --bind-to none, srun --cpus-per-task)",
                 rank, profile->threads, profile->cpus, profile->cpus == 1 ? "" : "s");
            warned = true;
        }
        json_t *machine = json_pack("{ss ss}", "cpu", profile->cpu, "backend",
                                    backend_choice_name((qcdfr_backend)profile->backend));
        bool known = false;
        for (size_t i = 0; i < json_array_size(machines); i++)
            known |= json_equal(machine, json_array_get(machines, i));
        if (!known) json_array_append(machines, machine);
        json_decref(machine);
    }
    json_object_update_new(run,
                           json_pack("{so sI sI}", "machines", machines, "ranks",
                                     (json_int_t)cluster_size(), "threads", (json_int_t)*workers));
    return run;
}

static int run_job(const mode *mode, const job *job, const options *options, int cpus) {
    rank_profile own = {.backend = options->backend, .threads = options->threads, .cpus = cpus};
    describe_cpu(own.cpu, sizeof own.cpu);
    rank_profile *profiles = gather_profiles(&own);
    if (cluster_rank() != 0) {
        work_for_coordinator(mode, job, options);
        return EXIT_DONE;
    }
    run run = {job, options, .queue.ranks = cluster_size()};
    run.provenance = describe_run(profiles, &run.queue.workers);
    free(profiles);
    const int status = coordinate(mode, run);
    json_decref(run.provenance);
    return status;
}

int main(int argc, char **argv) {
    start_hdf5();
    options options = parse_options(argc, argv);
    if (options.wants_info) {
        print_info();
        return EXIT_DONE;
    }
    halt_on_signals();
    join_cluster();
    const int cpus = MAX(omp_get_num_procs() / ranks_sharing_cpus(), 1);
    if (!options.threads)
        options.threads = getenv("OMP_NUM_THREADS") ? omp_get_max_threads() : cpus;
    char *text = share_text(cluster_rank() == 0 ? read_job_text(options.job_path) : NULL);
    job *job = parse_job(text, options.job_path);
    free(text);
    attach_plugins(job);
    for (size_t i = 0; options.backend == CONSTANT_TIME_CHOICE && i < job->task_count; i++)
        refuse_unless_constant_time(&job->tasks[i]);
    for (size_t i = 0; i < job->task_count; i++) {
        refuse_unfit_scheme(&job->tasks[i]);
        refuse_library_if_static(&job->tasks[i]);
    }
    if (has_plugins(job)) watch_user_code();

    const mode *mode = choose_mode(job);
    refuse_bad_launch(mode, &options);
    if (!job->mode_settings) note_any_failure(job, &options, cluster_rank() == 0);
    const int status = run_job(mode, job, &options, cpus);
    if (status == EXIT_STOPPED && !mode->snapshot)
        fail(EXIT_STOPPED, "the runner was stopped before it had decoded everything");
    /* Launchers take any status but 0 for a crash, so the Python package gets it as an event. */
    if (prints_events && cluster_rank() == 0) emit(json_pack("{si}", "finished", status));
    if (!prints_events && status == EXIT_STOPPED)
        fprintf(stderr, "qcdfr: stopped early, with its results committed; run again to resume\n");
    leave_cluster();
    if (workers_abandoned) _Exit(prints_events ? EXIT_DONE : status);
    free_plugins(job);
    free_job(job);
    return prints_events ? EXIT_DONE : status;
}
