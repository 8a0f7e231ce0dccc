/* A results folder: what it holds for a job, and this process's own file in it. */
#pragma once

#include <limits.h>

#include "store/countfile.h"
#include "store/coverage.h"
#include "store/hdf5_file.h"

typedef struct {
    const job *job;
    const char *directory;
    json_t *run; /* provenance */
    json_int_t started_ns;
    char stem[STEM_BYTES];
    int sequence;
    /* The folder's latest request for some task is not this job's: a new label, say. */
    bool request_changed;
} folder;

/* Returns each task's stored ranges. */
stored_list *open_folder(folder *folder, const job *job, const char *directory, json_t *run);

/* Copies the counts, so that they can be written while more arrive. */
countfile snapshot_counts(folder *folder, counts *counts, char path[PATH_MAX]);
/* Whether it is time to go on in a new file. */
bool is_full(const countfile *file);
