/* A worker's half of counting: it decodes the trials of a chunk, key by key. */
#include <stdlib.h>

#include "modes/count.h"
#include "trial/scheme.h"

typedef struct {
    /* By iterations. A key's trials move to `of_chunk` only once the key is finished. */
    outcome *of_key, *of_chunk;
    LIST(uint64_t) failing;
    chunk_counts totals;
} counter;

/* All the key's trials that cleared the syndrome did so after `fewest` to `most` iterations. */
static void finish_key(counter *counter, uint64_t trials, uint32_t fewest, uint32_t most) {
    uint64_t failing = trials;
    for (uint32_t i = fewest; i <= most; i++) {
        const uint64_t successes = counter->of_key[i].successes, left = failing - successes;
        outcome *total = &counter->of_chunk[i];
        total->successes += successes;
        total->miscorrected += counter->of_key[i].miscorrected;
        total->squares_drop += failing * failing - left * left;
        total->keys_cleared += successes && !left;
        counter->of_key[i].successes = counter->of_key[i].miscorrected = 0;
        failing = left;
    }
    counter->totals.failures += failing;
    counter->totals.listed_failures = counter->failing.count;
}

/* False if the run was halted, in which case the key counts for nothing. */
static bool count_key(worker *worker, counter *counter, span trials, uint64_t record_below) {
    const simulator *own = worker->simulators;
    uint32_t fewest = UINT32_MAX, most = 0;
    for (uint64_t trial = trials.first; trial < trials.end; trial++) {
        if (atomic_load_explicit(&halting, memory_order_relaxed)) return false;
        qcdfr_decoder_start(own->decoder, draw_instance(own, trial));
        qcdfr_decoder_finish(own->decoder);
        const uint32_t iterations = own->status->iterations;
        const bool success = own->status->residual_weight == 0;
        if (own->scheme) confirm_decryption(own->scheme, own->task, trial, success);
        if (syndrome_cleared(own)) {
            counter->of_key[iterations].successes += success;
            counter->of_key[iterations].miscorrected += !success;
            fewest = MIN(fewest, iterations);
            most = MAX(most, iterations);
        }
        if (!success && counter->failing.count < RECORDED_FAILURES && trial < record_below)
            APPEND(counter->failing, trial);
        offer_for_recheck(&worker->rechecker, own, trial, NULL);
    }
    finish_key(counter, length_of(trials), fewest, most);
    return true;
}

void count_chunk(worker *worker, chunk *chunk, FILE *output) {
    const task *task = &worker->job->tasks[chunk->backlog];
    prepare_simulator(worker->simulators, task, worker->options->backend);
    confirm_behaviour(worker->simulators);
    counter counter = {.of_key = zeroed(task->max_iterations + 1, sizeof(outcome)),
                       .of_chunk = zeroed(task->max_iterations + 1, sizeof(outcome))};
    worker->started = seconds_now();
    for (span key = {0, chunk->units.first}; key.end < chunk->units.end;) {
        key = (span){key.end, MIN(key.end + task->population.trials_per_key, chunk->units.end)};
        if (!count_key(worker, &counter, key, chunk->note)) chunk->units.end = key.first;
    }

    outcome *outcomes = counter.of_chunk;
    for (uint32_t i = 0; i <= task->max_iterations; i++) {
        outcomes[i].iterations = i;
        if (outcomes[i].successes || outcomes[i].miscorrected)
            outcomes[counter.totals.outcome_count++] = outcomes[i];
    }
    fwrite(&counter.totals, sizeof counter.totals, 1, output);
    fwrite(outcomes, sizeof *outcomes, counter.totals.outcome_count, output);
    if (counter.failing.at)
        fwrite(counter.failing.at, sizeof(uint64_t), counter.totals.listed_failures, output);
    free(counter.of_key);
    free(counter.of_chunk);
    free(counter.failing.at);
}
