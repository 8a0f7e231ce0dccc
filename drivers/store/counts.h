/* Counts: as a worker reports them for a chunk, and as they gather for a file. */
#pragma once

#include "job/job.h"

enum { RECORDED_FAILURES = 10000 };

/* The trials of a range that stopped after exactly `iterations`. */
typedef struct {
    uint64_t iterations, successes, miscorrected;
    uint64_t squares_drop; /* by how much they lower the sum of (failures of a key)^2 */
    uint64_t keys_cleared; /* keys whose last trial to succeed is among them */
} outcome;

typedef struct {
    uint64_t failures, outcome_count, listed_failures;
    outcome outcomes[]; /* by rising iterations; the listed failures follow */
} chunk_counts;

static inline const uint64_t *failing_trials(const chunk_counts *counts) {
    return (const uint64_t *)(counts->outcomes + counts->outcome_count);
}

typedef struct {
    span trials;
    outcome *outcomes;
    size_t outcome_count;
} range;

/* One task's part of a file. */
typedef struct {
    LIST(range) ranges; /* sorted */
    LIST(uint64_t) failing;
    uint64_t record_below; /* `failing` has no room for trials from here on */
} counts;

void add_counts(counts *counts, span trials, const chunk_counts *more, uint64_t trials_per_key);
/* Sorts the failing trials, and keeps the lowest RECORDED_FAILURES. */
void trim_failing(counts *counts);
/* Leaves the counts empty, and ready for use. */
void clear_counts(counts *counts);
