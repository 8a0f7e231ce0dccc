/* usage: simulate_queue WORKERS MESSAGES
 *
 * A simulation: no decoding and no MPI. Workers hold two chunks each, as over MPI, and return them
 * in random order. Prints rank 0's CPU time per message, and that of writing one commit. */
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "modes/count.h"
#include "schedule/coordinator.h"

enum { OUTCOMES = 8, NANOSECONDS_PER_TRIAL = 2000 };

static double cpu_seconds(void) { return (double)clock() / CLOCKS_PER_SEC; }

/* One failure in each chunk. */
static void make_up_result(result *done, chunk chunk) {
    const uint64_t trials = length_of(chunk.units);
    *done = (result){.chunk = chunk, .nanoseconds = trials * NANOSECONDS_PER_TRIAL};
    chunk_counts *counts = (chunk_counts *)done->output;
    *counts = (chunk_counts){1, OUTCOMES, .listed_failures = chunk.units.first < chunk.note};
    for (uint64_t i = 0; i < OUTCOMES; i++)
        counts->outcomes[i] =
            (outcome){.iterations = i + 1, .successes = (trials - 1 + i) / OUTCOMES};
    *(uint64_t *)(counts->outcomes + OUTCOMES) = chunk.units.first;
}

static double seconds_to_commit(run *run) {
    const double start = cpu_seconds();
    if (!COUNT_MODE.snapshot(run) || COUNT_MODE.write_snapshot(run))
        fail(EXIT_BROKEN, "cannot write");
    const double seconds = cpu_seconds() - start;
    unlink(((count_state *)run->state)->snapshot_path);
    rmdir(run->options->directory);
    return seconds;
}

int main(int argc, char **argv) {
    const size_t workers = argc == 3 ? strtoul(argv[1], NULL, 10) : 0;
    const size_t messages = argc == 3 ? strtoul(argv[2], NULL, 10) : 0;
    if (!workers || !messages) fail(EXIT_BAD_INPUT, "usage: simulate_queue WORKERS MESSAGES");
    span window = {0, (uint64_t)1 << 60};
    json_t *nothing = json_object();
    task task = {.id = "",
                 .tables_digest = "",
                 .settings = nothing,
                 .request = nothing,
                 .population.trials_per_key = 1,
                 .windows = {&window, 1, 1}};
    const job job = {.tasks = &task, .task_count = 1};
    options options = {.directory = "simulated-XXXXXX", .shard = {0, 1}};
    if (!mkdtemp(options.directory)) fail(EXIT_BROKEN, "cannot make a folder here");
    run run = {&job, &options, nothing, .queue = {.ranks = workers, .workers = workers}};
    COUNT_MODE.open(&run);
    chunk *out = zeroed(2 * workers, sizeof *out);
    for (size_t i = 0; i < 2 * workers; i++) out[i] = assign_chunk(&COUNT_MODE, &run, i / 2);

    result *done = zeroed(1, sizeof *done + sizeof(chunk_counts) + OUTCOMES * sizeof(outcome) +
                                 sizeof(uint64_t));
    uint64_t random = 1, trials = 0;
    const double start = cpu_seconds();
    for (size_t message = 0; message < messages; message++) {
        random = random * 6364136223846793005U + 1442695040888963407U;
        const size_t i = (random >> 32) * 2 * workers >> 32;
        trials += length_of(out[i].units);
        make_up_result(done, out[i]);
        accept_result(&COUNT_MODE, &run, i / 2, done);
        out[i] = assign_chunk(&COUNT_MODE, &run, i / 2);
    }
    const double seconds = cpu_seconds() - start;

    const counts *counts = ((count_state *)run.state)->counts;
    for (size_t i = 0; i < counts->ranges.count; i++)
        trials -= length_of(counts->ranges.at[i].trials);
    if (trials) fail(EXIT_BROKEN, "the ranges are not the trials that came back");
    emit(json_pack("{sf sf sf}", "seconds_per_message", seconds / (double)messages,
                   "commit_seconds", seconds_to_commit(&run), "chunk_seconds",
                   full_chunk_seconds(&run.queue)));
    free(done);
    free(out);
    COUNT_MODE.close(&run);
    clear_queue(&run.queue);
    json_decref(nothing);
    return EXIT_DONE;
}
