#include "store/counts.h"

#include <stdlib.h>
#include <string.h>

#include "store/coverage.h"

static void add_outcomes(range *to, const outcome *more, size_t more_count) {
    outcome *sum = zeroed(to->outcome_count + more_count, sizeof *sum);
    size_t count = 0;
    for (size_t i = 0, j = 0; i < to->outcome_count || j < more_count;) {
        const bool own_first =
            j == more_count ||
            (i < to->outcome_count && to->outcomes[i].iterations <= more[j].iterations);
        const outcome *next = own_first ? &to->outcomes[i++] : &more[j++];
        if (!count || sum[count - 1].iterations != next->iterations) count++;
        outcome *total = &sum[count - 1];
        total->iterations = next->iterations;
        total->successes += next->successes;
        total->miscorrected += next->miscorrected;
        total->squares_drop += next->squares_drop;
        total->keys_cleared += next->keys_cleared;
    }
    free(to->outcomes);
    to->outcomes = sum;
    to->outcome_count = count;
}

/* Part of a key stays apart, so that raising `trials` recomputes that key alone. */
static bool can_join(span left, span right, uint64_t trials_per_key) {
    return left.end == right.first && right.end % trials_per_key == 0 &&
           right.end <= cell_of(left.first, trials_per_key).end;
}

static size_t starting_before(const counts *counts, uint64_t trial) {
    size_t low = 0, high = counts->ranges.count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (counts->ranges.at[middle].trials.first < trial)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void add_range(counts *counts, span trials, const chunk_counts *more,
                      uint64_t trials_per_key) {
    size_t at = starting_before(counts, trials.first);
    if (at > 0 && can_join(counts->ranges.at[at - 1].trials, trials, trials_per_key)) {
        counts->ranges.at[--at].trials.end = trials.end;
    } else {
        APPEND(counts->ranges, (range){0});
        range *place = counts->ranges.at + at;
        memmove(place + 1, place, (counts->ranges.count - 1 - at) * sizeof *place);
        *place = (range){.trials = trials};
    }
    range *own = counts->ranges.at + at, *next = own + 1;
    add_outcomes(own, more->outcomes, more->outcome_count);
    if (at + 1 < counts->ranges.count && can_join(own->trials, next->trials, trials_per_key)) {
        own->trials.end = next->trials.end;
        add_outcomes(own, next->outcomes, next->outcome_count);
        free(next->outcomes);
        REMOVE(counts->ranges, at + 1);
    }
}

void trim_failing(counts *counts) {
    if (!counts->failing.count) return;
    sort_numbers(counts->failing.at, counts->failing.count);
    if (counts->failing.count < RECORDED_FAILURES) return;
    counts->failing.count = RECORDED_FAILURES;
    counts->record_below = counts->failing.at[RECORDED_FAILURES - 1];
}

void add_counts(counts *counts, span trials, const chunk_counts *more, uint64_t trials_per_key) {
    add_range(counts, trials, more, trials_per_key);
    for (size_t i = 0; i < more->listed_failures; i++)
        APPEND(counts->failing, failing_trials(more)[i]);
    if (counts->failing.count >= (size_t)2 * RECORDED_FAILURES) trim_failing(counts);
}

void clear_counts(counts *counts) {
    for (size_t i = 0; i < counts->ranges.count; i++) free(counts->ranges.at[i].outcomes);
    free(counts->ranges.at);
    free(counts->failing.at);
    memset(counts, 0, sizeof *counts);
    counts->record_below = UINT64_MAX;
}
