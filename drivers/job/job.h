/* job.json, the tasks and the mode of a run. The Python package writes it (qcdfr/_runs/job.py). */
#pragma once

#include "base/process.h"
#include "qcdfr/engine.h"

enum { JOB_VERSION = 1 };

/* The numbers first, first + 1, ..., end - 1. */
typedef struct {
    uint64_t first, end;
} span;

typedef LIST(span) span_list;

static inline uint64_t length_of(span span) { return span.end - span.first; }

/* A task stops here if the failures among trials [0, trials) are below one or reach the other. */
typedef struct {
    uint64_t trials, stop_below, stop_from;
} checkpoint;

typedef LIST(checkpoint) checkpoint_list;
typedef LIST(int32_t) number_list;

typedef struct {
    const char *id, *tables_digest;
    json_t *settings, *request; /* stored with the counts */
    json_t *tables;             /* name -> index into the job's arrays */
    qcdfr_population population;
    qcdfr_spec decoder;
    uint32_t max_iterations;
    span_list windows;           /* the trials wanted: sorted, and apart */
    const checkpoint_list *stop; /* or NULL */
} task;

typedef struct {
    json_t *root;
    json_t *mode_settings; /* set by choose_mode */
    task *tasks;
    size_t task_count;
    number_list *arrays;
    size_t array_count;
    checkpoint_list *stops;
    size_t stop_count;
} job;

char *read_job_text(const char *path);
job *parse_job(const char *text, const char *path);
void free_job(job *job);

/* Ends the process if the job has no task of that number. */
const task *task_at(const job *job, json_int_t number);
span_list parse_spans(json_t *array);
/* json_unpack that ends the process if the job is malformed. */
void unpack(json_t *value, const char *format, ...);
