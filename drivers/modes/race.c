/* The mode `race`, for `qcdfr tune`: every task of the job decodes the same trials, or the same
 * given instances. A unit is one of those. Nothing is stored; rank 0 prints two 16-bit numbers for
 * each unit and task, in hex. */
#include <stdlib.h>

#include "modes/printing.h"

/* Effort is the sum of the residual's weight over the iterations. It saturates. */
typedef struct {
    uint16_t iterations, effort;
} race_outcome;

enum { FAILED = UINT16_MAX, MOST_OUTCOMES = 1 << 27 };

/* A task decodes as its parent does for the first `shared` iterations, and takes over from there.
 * Children are listed by rising `shared`. Task 0 is nobody's child, so 0 ends a list. */
typedef struct {
    uint32_t shared;
    size_t first_child, next_sibling;
} branch;

typedef struct {
    worker *worker;
    branch *branches;
    json_t *given; /* printed instances, or NULL */
    uint64_t trial;
    race_outcome *outcomes; /* of that trial, by task */
} race;

static branch *parse_branches(const job *job, json_t *array) {
    branch *branches = zeroed(job->task_count, sizeof *branches);
    for (size_t i = 0; i < job->task_count; i++) {
        json_int_t parent = 0, shared = 0;
        unpack(json_array_get(array, i), "[II]", &parent, &shared);
        if (!shared) continue;
        if (parent < 0 || (size_t)parent >= i || shared < branches[parent].shared ||
            shared > QCDFR_MAX_ITERATIONS)
            fail(EXIT_BAD_INPUT, "the job file is malformed: a task cannot branch off its parent");
        size_t *link = &branches[parent].first_child;
        while (*link && branches[*link].shared < shared) link = &branches[*link].next_sibling;
        branches[i] = (branch){.shared = (uint32_t)shared, .next_sibling = *link};
        *link = i;
    }
    return branches;
}

/* Gives the outcome to `child`, its later siblings and all their descendants. */
static void copy_outcome(const race *race, size_t child, race_outcome outcome) {
    for (; child; child = race->branches[child].next_sibling) {
        race->outcomes[child] = outcome;
        copy_outcome(race, race->branches[child].first_child, outcome);
    }
}

static void decode_branch(const race *race, size_t index, uint64_t effort) {
    const simulator *simulators = race->worker->simulators, *own = &simulators[index];
    const qcdfr_status *status = own->status;
    size_t child = race->branches[index].first_child;
    for (;;) {
        while (child && race->branches[child].shared == status->iterations &&
               !syndrome_cleared(own)) {
            qcdfr_decoder_copy_state(simulators[child].decoder, own->decoder);
            decode_branch(race, child, effort);
            child = race->branches[child].next_sibling;
        }
        if (!qcdfr_decoder_step(own->decoder)) break;
        effort += status->residual_weight;
    }
    if (!race->given) offer_for_recheck(&race->worker->rechecker, own, race->trial, NULL);
    race->outcomes[index] = (race_outcome){
        status->residual_weight ? FAILED : (uint16_t)status->iterations, MIN(effort, UINT16_MAX)};
    /* These children would have branched off only after decoding ended. */
    copy_outcome(race, child, race->outcomes[index]);
}

static void print_outcomes(const race_outcome *outcomes, size_t count, FILE *output) {
    for (size_t i = 0; i < count; i++)
        print_word((uint32_t)outcomes[i].iterations << 16 | outcomes[i].effort, output);
}

static void race_chunk(worker *worker, chunk *chunk, FILE *output) {
    const job *job = worker->job;
    json_t *branching = NULL, *listed = NULL, *given = NULL;
    json_int_t first = 0;
    unpack(job->mode_settings, "{so sI s?o s?o}", "branches", &branching, "first", &first, "listed",
           &listed, "given", &given);
    race race = {worker, parse_branches(job, branching), given,
                 .outcomes = zeroed(job->task_count, sizeof(race_outcome))};
    for (size_t i = 0; i < job->task_count; i++)
        prepare_simulator(&worker->simulators[i], &job->tasks[i], worker->options->backend);
    worker->started = seconds_now();

    fputs("{\"outcomes\":\"", output);
    for (uint64_t unit = chunk->units.first; may_start_unit(chunk, unit); unit++) {
        race.trial = listed ? (uint64_t)json_integer_value(json_array_get(listed, unit))
                            : (uint64_t)first + unit;
        const qcdfr_instance instance =
            given ? read_printed_instance(worker->simulators, race.trial, given, unit)
                  : *draw_instance(worker->simulators, race.trial);
        for (size_t i = 0; i < job->task_count; i++) {
            if (race.branches[i].shared) continue;
            qcdfr_decoder_start(worker->simulators[i].decoder, &instance);
            decode_branch(&race, i, 0);
        }
        print_outcomes(race.outcomes, job->task_count, output);
    }
    fputs("\"}\n", output);
    free(race.outcomes);
    free(race.branches);
}

static void open_race(run *run) {
    json_t *listed = NULL;
    json_int_t first = 0, count = 0;
    unpack(run->job->mode_settings, "{sI sI s?o}", "first", &first, "count", &count, "listed",
           &listed);
    const size_t tasks = run->job->task_count;
    if (!tasks || first < 0 || count < 0 || (size_t)count > MOST_OUTCOMES / tasks ||
        (listed && json_array_size(listed) != (size_t)count))
        fail(EXIT_BAD_INPUT, "the job file is malformed: the trials of the race");
    open_printing(run, (uint64_t)count);
}

const mode RACE_MODE = {.name = "race",
                        .run_chunk = race_chunk,
                        .open = open_race,
                        .accept = print_in_order,
                        .close = close_printing};
