/* The mode `estimate`, whose units are replicas of a rare-event estimate (rare/replica.h). A series
 * is the replicas of one task, method and plan, or the one pilot of a task and method, and has one
 * backlog. The job lists only what the folder lacks, and the checkpoints to go on from.
 * docs/format.md describes the file. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "plugins/faults.h"
#include "rare/replica.h"
#include "schedule/workers.h"
#include "store/names.h"

/* Every commit rewrites the file, so its size bounds the cost of a commit. */
enum { ESTIMATES_FORMAT_VERSION = 1, BYTES_IN_A_FULL_FILE = 1 << 22 };
/* A replica that dies out early is no guide to the next, so chunks are also bounded by cost. */
static const double MOST_DECODINGS_IN_A_CHUNK = 20000;
static const double STATUS_SECONDS = 0.5, COMMITS_PER_CHECKPOINT = 5;

typedef struct {
    const task *task;
    const char *method;
    int revision;
    json_t *plan, *windows, *checkpoints;
    double cost;               /* a bound on the decodings of a replica; a pilot gives up past it */
    json_int_t offset, stride; /* unit u is the replica offset + u * stride */
} series;

/* A chunk's output is a sequence of these, each followed by the lines that it adds to the file. */
typedef struct {
    uint64_t series, index, is_finished;
    replica_progress progress;
    uint64_t new_decodings, text_bytes;
} replica_report;

static series read_series(const job *job, size_t number) {
    series series = {0};
    json_int_t task = 0;
    unpack(json_array_get(json_object_get(job->mode_settings, "series"), number),
           "{sI ss si s?o sF sI sI so so}", "task", &task, "method", &series.method, "revision",
           &series.revision, "plan", &series.plan, "cost", &series.cost, "offset", &series.offset,
           "stride", &series.stride, "windows", &series.windows, "checkpoints",
           &series.checkpoints);
    series.task = task_at(job, task);
    return series;
}

/* ---- A worker's half ---- */

typedef struct {
    replica *replica;
    replica_report report;
    uint64_t reported_decodings;
    double started; /* earlier by the time that went into the checkpoint it resumes */
} running_replica;

static void write_record(const running_replica *own, const char *kind, json_t *value, FILE *lines) {
    write_line(json_pack("{sI sI sI sf so}", "series", (json_int_t)own->report.series, "index",
                         (json_int_t)own->report.index, "decodings",
                         (json_int_t)own->report.progress.decodings, "seconds",
                         seconds_now() - own->started, kind, value),
               lines);
}

/* Takes over `estimate`, which is NULL unless the replica is finished. */
static void write_report(running_replica *own, json_t *estimate, bool saves, FILE *output) {
    replica_report *report = &own->report;
    report->new_decodings = report->progress.decodings - own->reported_decodings;
    own->reported_decodings = report->progress.decodings;
    report->is_finished = estimate != NULL;
    char *text = NULL;
    size_t bytes = 0;
    FILE *lines = open_buffer(&text, &bytes);
    if (estimate) write_record(own, "result", estimate, lines);
    if (saves) write_record(own, "checkpoint", save_replica(own->replica), lines);
    close_buffer(lines);
    report->text_bytes = bytes;
    fwrite(report, sizeof *report, 1, output);
    fwrite(text, 1, bytes, output);
    free(text);
}

static json_t *rechecked_result(worker *worker, const task *task, const replica *replica) {
    json_t *estimate = result_of_replica(replica),
           *failures = json_object_get(estimate, "failures");
    for (size_t i = 0; i < json_array_size(failures); i++)
        confirm_failure(&worker->rechecker, task, json_array_get(failures, i));
    return estimate;
}

static bool advance(running_replica *own) {
    const bool is_finished = advance_replica(own->replica);
    replica_progress progress = progress_of_replica(own->replica);
    /* Nothing lies past the last level, so a finished replica shows the last that it reached. */
    if (!isfinite(progress.log2_reached)) progress.log2_reached = own->report.progress.log2_reached;
    own->report.progress = progress;
    return is_finished;
}

/* Returns false if the run halted first. */
static bool finish_replica(worker *worker, const series *series, running_replica *own,
                           FILE *output) {
    double last_status = seconds_now(), last_save = last_status;
    while (!advance(own)) {
        if (halting) {
            write_report(own, NULL, true, output);
            return false;
        }
        if (!series->plan && (double)own->report.progress.decodings > series->cost) {
            write_report(own, result_of_replica(own->replica), true, output);
            return true;
        }
        const double now = seconds_now();
        const bool saves =
            now - last_save >= COMMITS_PER_CHECKPOINT * worker->options->commit_seconds;
        if (!saves && now - last_status < STATUS_SECONDS) continue;
        last_status = now;
        if (saves) last_save = now;
        result_buffer interim;
        write_report(own, NULL, saves, open_result(&interim));
        send_interim_result(&interim);
    }
    write_report(own, rechecked_result(worker, series->task, own->replica), false, output);
    return true;
}

/* A replica is rechecked only through the failures that it keeps, and these are too few to show
 * that a user's decoder is not deterministic. */
static void offer_trials_for_recheck(worker *worker, const task *task, uint64_t chunk_number) {
    enum { TRIALS = 4 };
    prepare_simulator(worker->simulators, task, worker->options->backend);
    for (uint64_t trial = TRIALS * chunk_number; trial < TRIALS * (chunk_number + 1); trial++) {
        start_decoding(worker->simulators, trial, NULL);
        qcdfr_decoder_finish(worker->simulators->decoder);
        offer_for_recheck(&worker->rechecker, worker->simulators, trial, NULL);
    }
    const uint64_t done = recheck(&worker->rechecker, 0);
    worker->rechecker.done = done;
}

static void run_replicas(worker *worker, chunk *chunk, FILE *output) {
    const series series = read_series(worker->job, chunk->backlog);
    const task *task = series.task;
    if (plugin_of(task)) offer_trials_for_recheck(worker, task, chunk->units.first);
    for (uint64_t unit = chunk->units.first; may_start_unit(chunk, unit); unit++) {
        const replica_spec spec = {.task = task,
                                   .backend = worker->options->backend,
                                   .method = series.method,
                                   .plan = series.plan,
                                   .index = series.offset + unit * series.stride};
        char name[24];
        snprintf(name, sizeof name, "%" PRIu64, spec.index);
        json_t *saved = json_object_get(series.checkpoints, name);
        running_replica own = {.started = seconds_now() -
                                          json_number_value(json_object_get(saved, "seconds"))};
        own.replica = new_replica(&spec, json_object_get(saved, "checkpoint"));
        own.report = (replica_report){chunk->backlog, spec.index,
                                      .progress = progress_of_replica(own.replica)};
        own.reported_decodings = own.report.progress.decodings;
        builds_own_instances(true);
        if (!finish_replica(worker, &series, &own, output)) chunk->units.end = unit;
        builds_own_instances(false);
        free_replica(own.replica);
    }
}

/* ---- Rank 0's half ---- */

typedef struct {
    replica_report report; /* the latest */
    char *checkpoint;      /* the latest, as a line of the file; or NULL */
} unfinished_replica;

typedef struct {
    double cost;
    uint64_t finished, decodings; /* the replicas finished in this run, and what they took */
    uint64_t new_decodings;       /* in this run, with those of unfinished replicas */
} series_totals;

typedef struct {
    series_totals *totals;
    LIST(unfinished_replica) unfinished;
    replica_report latest;
    uint64_t decodings;
    char *finished_text, *snapshot; /* lines of the current file */
    size_t finished_bytes, snapshot_bytes;
    FILE *finished_lines;
    bool has_uncommitted;
    json_t *about;
    char stem[STEM_BYTES], snapshot_path[PATH_MAX + 2 * STEM_BYTES];
    int sequence;
} estimate_state;

static void refuse_other_revision(const series *series) {
    json_t *samplers = describe_samplers(), *revision = json_object_get(samplers, series->method);
    if (!revision || json_integer_value(revision) != series->revision)
        fail(EXIT_BROKEN, "the runner and the Python package are of different versions; reinstall");
    json_decref(samplers);
}

static void open_estimates(run *run) {
    json_t *all = NULL, *about = NULL;
    unpack(run->job->mode_settings, "{so so}", "series", &all, "about", &about);
    if (run->options->backend == CONSTANT_TIME_CHOICE)
        fail(EXIT_BAD_INPUT, "--backend constant-time cannot run estimates; leave the flag out");
    estimate_state *state = run->state = zeroed(1, sizeof *state);
    state->totals = zeroed(json_array_size(all), sizeof *state->totals);
    for (size_t i = 0; i < json_array_size(all); i++) {
        const series series = read_series(run->job, i);
        refuse_other_revision(&series);
        state->totals[i].cost = MAX(series.cost, 1);
        add_backlog(&run->queue, parse_spans(series.windows));
    }
    choose_stem_for(state->stem, run->options->shard, run->provenance);
    json_object_set_new(about, "runs", json_pack("[O]", run->provenance));
    state->about = about;
    state->finished_lines = open_buffer(&state->finished_text, &state->finished_bytes);
    state->has_uncommitted = true;
}

static void close_estimates(run *run) {
    estimate_state *state = run->state;
    for (size_t i = 0; i < state->unfinished.count; i++) free(state->unfinished.at[i].checkpoint);
    close_buffer(state->finished_lines);
    free(state->finished_text);
    free(state->unfinished.at);
    free(state->totals);
    free(state);
}

/* The series that has had the fewest decodings, so that a run cut short has as many for each. */
static backlog *choose_series(run *run) {
    const estimate_state *state = run->state;
    backlog *chosen = NULL;
    double fewest = 0;
    for (size_t i = 0; i < run->queue.backlogs.count; i++) {
        backlog *each = &run->queue.backlogs.at[i];
        if (!each->unassigned) continue;
        const double had = (double)each->gaps.at[each->next_gap].first * state->totals[i].cost;
        if (chosen && had >= fewest) continue;
        chosen = each;
        fewest = had;
    }
    return chosen;
}

static void bound_chunk_by_cost(run *run, chunk *chunk, span gap) {
    const estimate_state *state = run->state;
    const uint64_t most =
        (uint64_t)(MOST_DECODINGS_IN_A_CHUNK / state->totals[chunk->backlog].cost);
    chunk->units.end = MIN(chunk->units.end, gap.first + MAX(most, 1));
}

static void accept_report(estimate_state *state, replica_report report, const char *text) {
    size_t at = 0;
    while (at < state->unfinished.count &&
           (state->unfinished.at[at].report.index != report.index ||
            state->unfinished.at[at].report.series != report.series))
        at++;
    if (at == state->unfinished.count) APPEND(state->unfinished, (unfinished_replica){0});
    unfinished_replica *entry = &state->unfinished.at[at];
    entry->report = state->latest = report;
    state->decodings += report.new_decodings;
    state->totals[report.series].new_decodings += report.new_decodings;
    if (!report.text_bytes) return;
    state->has_uncommitted = true;
    char *earlier = entry->checkpoint;
    entry->checkpoint = report.is_finished ? NULL : present(strndup(text, report.text_bytes));
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it loses track of the entries in REMOVE. */
    free(earlier);
    if (!report.is_finished) return;
    REMOVE(state->unfinished, at);
    fwrite(text, 1, report.text_bytes, state->finished_lines);
    state->totals[report.series].finished++;
    state->totals[report.series].decodings += report.progress.decodings;
}

static void accept_reports(run *run, const result *result) {
    const char *next = (const char *)result->output, *end = next + result->output_bytes;
    for (replica_report report; next < end; next += sizeof report + report.text_bytes) {
        memcpy(&report, next, sizeof report);
        accept_report(run->state, report, next + sizeof report);
    }
}

static bool take_snapshot(run *run) {
    estimate_state *state = run->state;
    if (!state->has_uncommitted) return false;
    state->has_uncommitted = false;
    if (fflush(state->finished_lines) || ferror(state->finished_lines)) present(NULL);
    FILE *lines = open_buffer(&state->snapshot, &state->snapshot_bytes);
    fwrite(state->finished_text, 1, state->finished_bytes, lines);
    for (size_t i = 0; i < state->unfinished.count; i++)
        if (state->unfinished.at[i].checkpoint) fputs(state->unfinished.at[i].checkpoint, lines);
    close_buffer(lines);
    snprintf(state->snapshot_path, sizeof state->snapshot_path, "%s/%s-%d.h5",
             run->options->directory, state->stem, state->sequence);
    if (state->finished_bytes >= BYTES_IN_A_FULL_FILE) {
        fseek(state->finished_lines, 0, SEEK_SET);
        state->sequence++;
    }
    return true;
}

static int write_snapshot(run *run) {
    estimate_state *state = run->state;
    start_hdf5();
    const dataset datasets[] = {
        {"records", H5Tcopy(H5T_NATIVE_UINT8), state->snapshot, state->snapshot_bytes}, {0}};
    const int cause = write_hdf5_file(state->snapshot_path, "qcdfr_estimates_format",
                                      ESTIMATES_FORMAT_VERSION, state->about, datasets);
    free(state->snapshot);
    return cause;
}

/* The level is that of the replica that has run longest, or else of the last to finish. */
static void add_progress(const run *run, json_t *progress) {
    const estimate_state *state = run->state;
    double left = 0;
    json_t *by_series = json_array();
    for (size_t i = 0; i < run->queue.backlogs.count; i++) {
        const backlog *backlog = &run->queue.backlogs.at[i];
        const series_totals *totals = &state->totals[i];
        left += (double)(backlog->unassigned + backlog->outstanding) *
                (totals->finished ? (double)totals->decodings / (double)totals->finished
                                  : totals->cost);
        json_array_append_new(by_series, json_pack("[II]", (json_int_t)totals->finished,
                                                   (json_int_t)totals->new_decodings));
    }
    json_object_set_new(progress, "by_series", by_series);
    for (size_t i = 0; i < state->unfinished.count; i++)
        left -= (double)state->unfinished.at[i].report.progress.decodings;
    const replica_report *shown =
        state->unfinished.count ? &state->unfinished.at->report : &state->latest;
    json_object_update_new(progress, json_pack("{sI sf sI si si sf}", "decodings",
                                               (json_int_t)state->decodings, "decodings_left",
                                               MAX(left, 0), "series", (json_int_t)shown->series,
                                               "level", shown->progress.level, "level_count",
                                               shown->progress.level_count, "log2_reached",
                                               shown->progress.log2_reached));
}

const mode ESTIMATE_MODE = {.name = "estimate",
                            .has_long_units = true,
                            .run_chunk = run_replicas,
                            .open = open_estimates,
                            .accept = accept_reports,
                            .close = close_estimates,
                            .choose_backlog = choose_series,
                            .shape_chunk = bound_chunk_by_cost,
                            .add_progress = add_progress,
                            .snapshot = take_snapshot,
                            .write_snapshot = write_snapshot};
