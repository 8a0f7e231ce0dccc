/* What all of the runner's HDF5 files share: names, checksums, and writing that is atomic. */
#pragma once

#include <hdf5.h>

#include "base/process.h"

enum { STEM_BYTES = 64 };

/* A one-dimensional dataset to be written. */
typedef struct {
    const char *name;
    hid_t type; /* writing closes it */
    const void *rows;
    size_t count;
} dataset;

/* Call it before any function of HDF5. */
void start_hdf5(void);
void describe_hdf5(char *text, size_t size);
/* The start of the names of this process's files. It also notes the time in `provenance`. */
void choose_stem(char stem[STEM_BYTES], json_t *provenance);

/* Writes the attribute `format` = `version`, the dataset `about`, and the other datasets, up to one
 * without a name. Replaces `path` at once or not at all. Returns 0, or an errno. */
int write_hdf5_file(const char *path, const char *format, int version, json_t *about,
                    const dataset *datasets);
