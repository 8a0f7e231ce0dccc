#include "schedule/workers.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "plugins/faults.h"

/* How long after a halt a thread may take to finish its trial. One trial can take hours. */
static const double GRACE_SECONDS = 1;

bool workers_abandoned;

static struct {
    const mode *mode;
    const job *job;
    const options *options;
    exchange_function *exchange;
    pthread_t thread;
    pthread_mutex_t lock; /* over `has_ended` */
    pthread_cond_t ended;
    bool has_ended, is_joined;
    double abandon_at;
} team = {.lock = PTHREAD_MUTEX_INITIALIZER, .ended = PTHREAD_COND_INITIALIZER};

FILE *open_result(result_buffer *buffer) {
    buffer->output = open_buffer(&buffer->memory, &buffer->bytes);
    fwrite(&(result){0}, sizeof(result), 1, buffer->output);
    return buffer->output;
}

static result *close_result(result_buffer *buffer, result head) {
    close_buffer(buffer->output);
    head.output_bytes = buffer->bytes - sizeof head;
    return memcpy(buffer->memory, &head, sizeof head);
}

void send_interim_result(result_buffer *buffer) {
    team.exchange(close_result(buffer, (result){.is_interim = true}));
}

static result *run_chunk(worker *worker, chunk chunk) {
    result_buffer buffer;
    worker->started = seconds_now();
    team.mode->run_chunk(worker, &chunk, open_result(&buffer));
    const double seconds = seconds_now() - worker->started;
    return close_result(&buffer, (result){.chunk = chunk,
                                          .nanoseconds = (uint64_t)(1e9 * seconds),
                                          .rechecks = recheck(&worker->rechecker, seconds)});
}

static void *run_team(void *unused) {
#pragma omp parallel num_threads(team.options->threads)
    {
        worker worker = {.job = team.job,
                         .options = team.options,
                         .simulators = zeroed(team.job->task_count, sizeof(simulator)),
                         .rechecker = new_rechecker(team.options->backend, has_plugins(team.job))};
        for (chunk next = team.exchange(NULL); length_of(next.units);)
            next = team.exchange(run_chunk(&worker, next));
        for (size_t i = 0; i < team.job->task_count; i++) clear_simulator(&worker.simulators[i]);
        clear_simulator(&worker.rechecker.reference);
        free(worker.simulators);
        unload_libraries();
        end_python_process();
    }
    pthread_mutex_lock(&team.lock);
    team.has_ended = true;
    pthread_cond_signal(&team.ended);
    pthread_mutex_unlock(&team.lock);
    return NULL;
}

void start_workers(const mode *mode, const job *job, const options *options,
                   exchange_function *exchange) {
    team.mode = mode;
    team.job = job;
    team.options = options;
    team.exchange = exchange;
    team.has_ended = team.is_joined = false;
    team.abandon_at = INFINITY;
    if (pthread_create(&team.thread, NULL, run_team, NULL))
        fail(EXIT_BROKEN, "cannot start a thread");
}

bool wait_for_workers(double seconds) {
    const double now = seconds_now();
    if (now >= team.options->deadline) halting = true;
    if (halting) team.abandon_at = MIN(team.abandon_at, now + GRACE_SECONDS);
    if (team.is_joined || workers_abandoned) return true;

    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    const long nanoseconds = until.tv_nsec + (long)(1e9 * seconds);
    until = (struct timespec){until.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
    pthread_mutex_lock(&team.lock);
    if (seconds > 0 && !team.has_ended) pthread_cond_timedwait(&team.ended, &team.lock, &until);
    team.is_joined = team.has_ended;
    pthread_mutex_unlock(&team.lock);
    end_on_fault(team.options->decoder_seconds);
    if (team.is_joined) pthread_join(team.thread, NULL);
    workers_abandoned = !team.is_joined && now >= team.abandon_at;
    return team.is_joined || workers_abandoned;
}
