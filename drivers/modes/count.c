/* Rank 0's half of counting: what is missing, stop rules, and the file of counts. */
#include "modes/count.h"

#include <inttypes.h>
#include <stdlib.h>

/* A stop rule sees only whole prefixes of the trials, so scheduling cannot change its outcome. */
static void add_to_totals(run *run, size_t task, span trials, uint64_t failures) {
    count_state *state = run->state;
    state->failures += failures;
    const checkpoint_list *rule = run->job->tasks[task].stop;
    if (!rule) return;
    stop_progress *stop = &state->stops[task];
    backlog *backlog = &run->queue.backlogs.at[task];
    size_t at = stop->next_checkpoint;
    while (at < rule->count && rule->at[at].trials < trials.end) at++;
    if (at == rule->count) return;
    stop->by_checkpoint[at].trials += length_of(trials);
    stop->by_checkpoint[at].failures += failures;
    for (; !backlog->is_cancelled && stop->next_checkpoint < rule->count; stop->next_checkpoint++) {
        const checkpoint *point = &rule->at[stop->next_checkpoint];
        const tally *since = &stop->by_checkpoint[stop->next_checkpoint];
        if (since->trials != point->trials - (point == rule->at ? 0 : point[-1].trials)) break;
        stop->prefix_failures += since->failures;
        if (stop->prefix_failures < point->stop_below || stop->prefix_failures >= point->stop_from)
            cancel_backlog(backlog);
    }
}

void queue_missing_trials(run *run, stored_list *stored) {
    count_state *state = run->state;
    state->counts = zeroed(run->job->task_count, sizeof *state->counts);
    state->stops = zeroed(run->job->task_count, sizeof *state->stops);
    for (size_t i = 0; i < run->job->task_count; i++) {
        const task *task = &run->job->tasks[i];
        if (task->stop && run->options->shard.count > 1)
            fail(EXIT_BAD_INPUT, "[stop] needs all trials in order, so it cannot go with --shard");
        if (task->stop) state->stops[i].by_checkpoint = zeroed(task->stop->count, sizeof(tally));
        clear_counts(&state->counts[i]);
        choose_ranges(&stored[i], task);
        add_backlog(&run->queue, find_gaps(&stored[i], task, run->options->shard));
        for (size_t j = 0; j < stored[i].count; j++) {
            state->stored_trials += length_of(stored[i].at[j].trials);
            add_to_totals(run, i, stored[i].at[j].trials, stored[i].at[j].failures);
        }
        free(stored[i].at);
    }
    free(stored);
}

static void open_counts(run *run) {
    count_state *state = run->state = zeroed(1, sizeof *state);
    queue_missing_trials(
        run, open_folder(&state->folder, run->job, run->options->directory, run->provenance));
    state->has_uncommitted = state->folder.request_changed || units_left(&run->queue);
}

static void close_counts(run *run) {
    count_state *state = run->state;
    for (size_t i = 0; i < run->job->task_count; i++) {
        free(state->stops[i].by_checkpoint);
        clear_counts(&state->counts[i]);
    }
    free(state->stops);
    free(state->counts);
    free(state);
}

static void fit_chunk_to_keys(run *run, chunk *chunk, span gap) {
    count_state *state = run->state;
    const uint64_t per_key = run->job->tasks[chunk->backlog].population.trials_per_key;
    const uint64_t end = gap.first + MAX(length_of(chunk->units) / per_key, 1) * per_key;
    const uint64_t whole_keys_end = gap.end - gap.end % per_key;
    const uint64_t cell_end = cell_of(gap.first, per_key).end;
    chunk->units.end =
        MIN(MIN(end, cell_end), gap.first < whole_keys_end ? whole_keys_end : gap.end);
    chunk->note = state->wants_full_lists ? UINT64_MAX : state->counts[chunk->backlog].record_below;
    state->abridged_chunks += chunk->note != UINT64_MAX;
}

static void accept_counts(run *run, const result *result) {
    count_state *state = run->state;
    const chunk *chunk = &result->chunk;
    const chunk_counts *more = (const chunk_counts *)result->output;
    state->abridged_chunks -= chunk->note != UINT64_MAX;
    if (!length_of(chunk->units)) return;
    add_counts(&state->counts[chunk->backlog], chunk->units, more,
               run->job->tasks[chunk->backlog].population.trials_per_key);
    add_to_totals(run, chunk->backlog, chunk->units, more->failures);
    state->has_uncommitted = true;
}

/* Every file lists its own lowest failures, so a chunk that leaves out those which this file has no
 * room for must not end up in the next. */
bool restart_counts(run *run) {
    count_state *state = run->state;
    state->wants_full_lists = state->abridged_chunks > 0;
    if (state->wants_full_lists) return false;
    for (size_t i = 0; i < run->job->task_count; i++) clear_counts(&state->counts[i]);
    return true;
}

static bool take_snapshot(run *run) {
    count_state *state = run->state;
    if (!state->has_uncommitted) return false;
    state->has_uncommitted = false;
    state->snapshot = snapshot_counts(&state->folder, state->counts, state->snapshot_path);
    if (is_full(&state->snapshot) && restart_counts(run)) state->folder.sequence++;
    return true;
}

static int write_snapshot(run *run) {
    count_state *state = run->state;
    const int cause = write_countfile(&state->snapshot, state->snapshot_path);
    clear_countfile(&state->snapshot);
    return cause;
}

static void add_progress(const run *run, json_t *progress) {
    const count_state *state = run->state;
    json_object_set_new(progress, "stored", json_integer((json_int_t)state->stored_trials));
    json_object_set_new(progress, "failures", json_integer((json_int_t)state->failures));
    if (!prints_events)
        fprintf(stderr,
                "qcdfr: %" PRIu64 " trials done, %" PRIu64 " left, %" PRIu64
                " failures, %.0f s so far\n",
                state->stored_trials + run->queue.units_done, units_left(&run->queue),
                state->failures, json_real_value(json_object_get(progress, "seconds")));
}

const mode COUNT_MODE = {.name = "count",
                         .run_chunk = count_chunk,
                         .open = open_counts,
                         .accept = accept_counts,
                         .close = close_counts,
                         .shape_chunk = fit_chunk_to_keys,
                         .add_progress = add_progress,
                         .snapshot = take_snapshot,
                         .write_snapshot = write_snapshot};
