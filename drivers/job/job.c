#include "job/job.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void unpack(json_t *value, const char *format, ...) {
    json_error_t error;
    va_list arguments;
    va_start(arguments, format);
    const int status = json_vunpack_ex(value, &error, 0, format, arguments);
    va_end(arguments);
    if (status) fail(EXIT_BAD_INPUT, "the job file is malformed: %s", error.text);
}

static size_t checked_index(json_int_t index, size_t count) {
    if (index < 0 || (size_t)index >= count)
        fail(EXIT_BAD_INPUT, "the job file is malformed: an index is out of range");
    return (size_t)index;
}

static size_t index_into(json_t *value, size_t count) {
    return checked_index(json_is_integer(value) ? json_integer_value(value) : -1, count);
}

static number_list parse_numbers(json_t *array) {
    number_list numbers = {0};
    for (size_t i = 0; i < json_array_size(array); i++)
        APPEND(numbers, (int32_t)json_integer_value(json_array_get(array, i)));
    return numbers;
}

const task *task_at(const job *job, json_int_t number) {
    return job->tasks + checked_index(number, job->task_count);
}

span_list parse_spans(json_t *array) {
    span_list spans = {0};
    for (size_t i = 0; i < json_array_size(array); i++) {
        json_int_t first = 0, end = 0;
        unpack(json_array_get(array, i), "[II]", &first, &end);
        APPEND(spans, (span){first, end});
    }
    return spans;
}

static checkpoint_list parse_stop(json_t *array) {
    checkpoint_list checkpoints = {0};
    for (size_t i = 0; i < json_array_size(array); i++) {
        json_int_t trials = 0, below = 0, from = 0;
        unpack(json_array_get(array, i), "[III]", &trials, &below, &from);
        APPEND(checkpoints, (checkpoint){trials, below, from});
    }
    return checkpoints;
}

static qcdfr_spec parse_spec(const job *job, json_t *value) {
    qcdfr_spec spec = {0};
    json_t *named = NULL, *index = NULL;
    unpack(value, "{ss so}", "name", &spec.name, "settings", &named);
    qcdfr_setting *settings = zeroed(json_object_size(named), sizeof *settings);
    const char *name = NULL;
    json_object_foreach(named, name, index) {
        const number_list *array = &job->arrays[index_into(index, job->array_count)];
        settings[spec.count++] = (qcdfr_setting){name, array->at, array->count};
    }
    spec.settings = settings;
    return spec;
}

static task parse_task(const job *job, json_t *value) {
    task task = {0};
    qcdfr_population *population = &task.population;
    qcdfr_code *code = &population->code;
    json_t *keys = NULL, *errors = NULL, *decoder = NULL, *windows = NULL, *stop = NULL;
    json_int_t seed[2] = {0}, trials_per_key = 0;
    unpack(value, "{ss ss so so so si}", "id", &task.id, "tables_digest", &task.tables_digest,
           "settings", &task.settings, "request", &task.request, "tables", &task.tables,
           "max_iterations", &task.max_iterations);
    unpack(value, "{s[iiiii] s[II] sI}", "code", &code->n0, &code->r, &code->d, &code->t,
           &code->noise, "seed", &seed[0], &seed[1], "trials_per_key", &trials_per_key);
    unpack(value, "{so so so so s?o}", "keys", &keys, "errors", &errors, "decoder", &decoder,
           "windows", &windows, "stop", &stop);
    if (trials_per_key < 1) fail(EXIT_BAD_INPUT, "the job file is malformed: trials_per_key");
    population->seed = (qcdfr_seed){{seed[0], seed[1]}};
    population->trials_per_key = trials_per_key;
    population->keys = parse_spec(job, keys);
    population->errors = parse_spec(job, errors);
    task.decoder = parse_spec(job, decoder);
    task.windows = parse_spans(windows);
    if (stop) task.stop = &job->stops[index_into(stop, job->stop_count)];
    return task;
}

char *read_job_text(const char *path) {
    FILE *file = fopen(path, "r");
    char *text = NULL;
    size_t capacity = 0;
    errno = 0;
    if (!file || getdelim(&text, &capacity, '\0', file) < 0)
        fail(EXIT_BAD_INPUT, "cannot read %s: %s", path, errno ? strerror(errno) : "it is empty");
    fclose(file);
    return text;
}

job *parse_job(const char *text, const char *path) {
    json_error_t error;
    job *job = zeroed(1, sizeof *job);
    job->root = json_loads(text, 0, &error);
    if (!job->root)
        fail(EXIT_BAD_INPUT, "%s is no job file (line %d: %s); `qcdfr plan STUDY` writes one", path,
             error.line, error.text);
    if (json_integer_value(json_object_get(job->root, "job_version")) != JOB_VERSION)
        fail(EXIT_BAD_INPUT, "%s was not written by this version of qcdfr; run `qcdfr plan` again",
             path);
    json_t *arrays = NULL, *stops = NULL, *tasks = NULL;
    unpack(job->root, "{so so so}", "arrays", &arrays, "stops", &stops, "tasks", &tasks);

    job->arrays = zeroed(job->array_count = json_array_size(arrays), sizeof *job->arrays);
    for (size_t i = 0; i < job->array_count; i++)
        job->arrays[i] = parse_numbers(json_array_get(arrays, i));
    json_array_clear(arrays);
    job->stops = zeroed(job->stop_count = json_array_size(stops), sizeof *job->stops);
    for (size_t i = 0; i < job->stop_count; i++)
        job->stops[i] = parse_stop(json_array_get(stops, i));
    job->tasks = zeroed(job->task_count = json_array_size(tasks), sizeof *job->tasks);
    for (size_t i = 0; i < job->task_count; i++)
        job->tasks[i] = parse_task(job, json_array_get(tasks, i));
    return job;
}

void free_job(job *job) {
    for (size_t i = 0; i < job->task_count; i++) {
        free((void *)job->tasks[i].population.keys.settings);
        free((void *)job->tasks[i].population.errors.settings);
        free((void *)job->tasks[i].decoder.settings);
        free(job->tasks[i].windows.at);
    }
    for (size_t i = 0; i < job->array_count; i++) free(job->arrays[i].at);
    for (size_t i = 0; i < job->stop_count; i++) free(job->stops[i].at);
    free(job->tasks);
    free(job->arrays);
    free(job->stops);
    json_decref(job->root);
    free(job);
}
