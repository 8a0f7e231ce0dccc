#include "store/folder.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

/* Every commit rewrites the file, so this bounds a commit's cost, and the memory in use. */
enum { ROWS_IN_A_FULL_FILE = 200000 };
/* On NFS, reading fails if the process that writes the file replaces it meanwhile. */
enum { READ_ATTEMPTS = 3 };

typedef struct {
    json_t *index_by_id;
    stored_list *stored;
    json_t **latest_request;
} folder_scan;

static json_int_t time_of(const json_t *request) {
    return json_integer_value(json_object_get(request, "time_ns"));
}

/* Returns the job's index for one of a file's tasks, or -1. */
static json_int_t match_task(const folder *folder, folder_scan *scan, json_t *entry,
                             const char *path) {
    const char *id = NULL, *digest = NULL;
    json_t *requests = NULL;
    if (json_unpack(entry, "{ss ss so}", "id", &id, "tables_digest", &digest, "requests",
                    &requests))
        fail(EXIT_BAD_INPUT, "%s is damaged; move it out of the folder", path);
    const json_t *found = json_object_get(scan->index_by_id, id);
    if (!found) return -1;
    const json_int_t index = json_integer_value(found);
    if (strcmp(digest, folder->job->tasks[index].tables_digest) != 0)
        fail(EXIT_BAD_INPUT,
             "%s holds task %s with other threshold tables than this installation computes, so "
             "their counts cannot be added; use another folder",
             path, id);
    json_t **latest = &scan->latest_request[index];
    for (size_t i = 0; i < json_array_size(requests); i++) {
        json_t *request = json_array_get(requests, i);
        if (time_of(request) < time_of(*latest)) continue;
        json_decref(*latest);
        *latest = json_incref(request);
    }
    return index;
}

static void scan_file(const folder *folder, folder_scan *scan, const char *path) {
    countfile file;
    const char *problem = NULL;
    for (int attempt = 1; (problem = read_countfile(&file, path)); attempt++) {
        if (attempt == READ_ATTEMPTS)
            fail(EXIT_BAD_INPUT, "%s %s; move it out of the folder", path, problem);
        pause_for(0.02);
    }
    json_t *entries = json_object_get(file.about, "tasks");
    const size_t entry_count = json_array_size(entries);
    json_int_t *index = zeroed(entry_count, sizeof *index);
    for (size_t i = 0; i < entry_count; i++)
        index[i] = match_task(folder, scan, json_array_get(entries, i), path);

    size_t next = 0;
    for (size_t i = 0; i < file.ranges.count; i++) {
        const range_row *row = &file.ranges.at[i];
        const uint64_t trials = length_of(row->trials);
        uint64_t successes = 0;
        for (; next < file.outcomes.count && file.outcomes.at[next].range == i; next++)
            successes += file.outcomes.at[next].outcome.successes;
        if (row->task >= entry_count || row->trials.first >= row->trials.end || successes > trials)
            fail(EXIT_BAD_INPUT, "%s is damaged; move it out of the folder", path);
        if (index[row->task] >= 0)
            APPEND(scan->stored[index[row->task]], (stored_range){row->trials, trials - successes});
    }
    free(index);
    clear_countfile(&file);
}

static stored_list *scan_folder(folder *folder, DIR *listing) {
    const job *job = folder->job;
    folder_scan scan = {json_object(), zeroed(job->task_count, sizeof(stored_list)),
                        (json_t **)zeroed(job->task_count, sizeof(json_t *))};
    for (size_t i = 0; i < job->task_count; i++)
        json_object_set_new(scan.index_by_id, job->tasks[i].id, json_integer((json_int_t)i));
    for (const struct dirent *entry = NULL; (entry = readdir(listing));) {
        const char *suffix = strrchr(entry->d_name, '.');
        if (!suffix || strcmp(suffix, ".h5") != 0) continue;
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", folder->directory, entry->d_name);
        struct stat status;
        if (stat(path, &status) == 0 && S_ISDIR(status.st_mode)) continue;
        scan_file(folder, &scan, path);
    }
    for (size_t i = 0; i < job->task_count; i++) {
        /* This request must be the latest, even if another machine's clock ran ahead. */
        folder->started_ns = MAX(folder->started_ns, time_of(scan.latest_request[i]) + 1);
        json_object_del(scan.latest_request[i], "time_ns");
        folder->request_changed |= !json_equal(scan.latest_request[i], job->tasks[i].request);
        json_decref(scan.latest_request[i]);
    }
    json_decref(scan.index_by_id);
    free((void *)scan.latest_request);
    return scan.stored;
}

stored_list *open_folder(folder *folder, const job *job, const char *directory, json_t *run) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    *folder = (__typeof__(*folder)){.job = job, .directory = directory, .run = run};
    folder->started_ns = (json_int_t)now.tv_sec * 1000000000 + now.tv_nsec;
    choose_stem(folder->stem, run);

    DIR *listing = opendir(directory);
    if (!listing) fail(EXIT_BAD_INPUT, "cannot use %s for results: %s", directory, strerror(errno));
    stored_list *stored = scan_folder(folder, listing);
    closedir(listing);
    return stored;
}

/* `placed` remembers where each of the job's arrays went, so that tasks share it. */
static json_t *describe_task(const folder *folder, const task *task, countfile *file,
                             json_t **placed) {
    json_t *request = json_copy(task->request), *tables = json_object(), *index = NULL;
    json_object_set_new(request, "time_ns", json_integer(folder->started_ns));
    const char *name = NULL;
    json_object_foreach(task->tables, name, index) {
        const number_list *array = &folder->job->arrays[json_integer_value(index)];
        json_t **place = &placed[json_integer_value(index)];
        if (!*place) {
            *place = json_pack("[II]", (json_int_t)file->tables.count, (json_int_t)array->count);
            for (size_t i = 0; i < array->count; i++) APPEND(file->tables, array->at[i]);
        }
        json_object_set(tables, name, *place);
    }
    return json_pack("{ss sO ss so s[o]}", "id", task->id, "settings", task->settings,
                     "tables_digest", task->tables_digest, "tables", tables, "requests", request);
}

static void copy_counts(countfile *file, uint64_t entry, counts *counts) {
    for (size_t i = 0; i < counts->ranges.count; i++) {
        const range *range = &counts->ranges.at[i];
        for (size_t j = 0; j < range->outcome_count; j++)
            APPEND(file->outcomes, (outcome_row){file->ranges.count, range->outcomes[j]});
        APPEND(file->ranges, (range_row){entry, range->trials});
    }
    trim_failing(counts);
    for (size_t i = 0; i < counts->failing.count; i++)
        APPEND(file->failures, (failure_row){entry, counts->failing.at[i]});
}

countfile snapshot_counts(folder *folder, counts *counts, char path[PATH_MAX]) {
    const job *job = folder->job;
    json_t *entries = json_array(),
           **placed = (json_t **)zeroed(job->array_count, sizeof(json_t *));
    countfile file = {.about = json_pack("{s[O] so}", "runs", folder->run, "tasks", entries)};
    for (size_t i = 0; i < job->task_count; i++) {
        /* The first file names every task, so that a report can show those not yet begun. */
        if (folder->sequence > 0 && !counts[i].ranges.count) continue;
        copy_counts(&file, json_array_size(entries), &counts[i]);
        json_array_append_new(entries, describe_task(folder, &job->tasks[i], &file, placed));
    }
    for (size_t i = 0; i < job->array_count; i++) json_decref(placed[i]);
    free((void *)placed);

    snprintf(path, PATH_MAX, "%s/%s-%d.h5", folder->directory, folder->stem, folder->sequence);
    return file;
}

bool is_full(const countfile *file) {
    return file->ranges.count + file->outcomes.count + file->failures.count >= ROWS_IN_A_FULL_FILE;
}
