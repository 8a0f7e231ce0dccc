/* One HDF5 file of counts, whole in memory. docs/format.md describes the layout. */
#pragma once

#include "store/counts.h"

enum { FORMAT_VERSION = 1 };

typedef struct {
    uint64_t task;
    span trials;
} range_row;

typedef struct {
    uint64_t range;
    outcome outcome;
} outcome_row;

typedef struct {
    uint64_t task, trial;
} failure_row;

typedef struct {
    json_t *about;
    LIST(range_row) ranges;
    LIST(outcome_row) outcomes;
    LIST(failure_row) failures;
    number_list tables;
} countfile;

/* Replaces `path` at once or not at all. Returns 0, or an errno. */
int write_countfile(const countfile *file, const char *path);
/* Returns NULL, or what is wrong with the file. */
const char *read_countfile(countfile *file, const char *path);
void clear_countfile(countfile *file);
