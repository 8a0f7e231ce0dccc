/* The runner's command line. */
#pragma once

#include <limits.h>

#include "job/job.h"

/* Part `index` of `count` independent parts of a run. */
typedef struct {
    uint64_t index, count;
} shard;

typedef struct {
    const char *job_path;
    char directory[PATH_MAX]; /* the job's, which is where results go */
    bool wants_info, has_shard;
    qcdfr_backend backend;
    int threads; /* 0 until chosen */
    int ranks;   /* how many the launcher was asked for; 0 if unknown */
    shard shard;
    double deadline; /* on the clock of seconds_now */
    double commit_seconds, silence_seconds;
    double decoder_seconds; /* the most for one iteration of a user's decoder */
} options;

options parse_options(int argc, char **argv);
