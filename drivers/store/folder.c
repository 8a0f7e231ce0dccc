#include "store/folder.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* Every commit rewrites the file, so this bounds a commit's cost, and the memory in use. */
enum { ROWS_IN_A_FULL_FILE = 200000 };
/* On NFS, reading fails if the process that writes the file replaces it meanwhile. */
enum { READ_ATTEMPTS = 3 };
enum { MANY_COMMON_FILES = 200 };

static const char REQUEST_PREFIX[] = "request-";
static const char DAMAGED[] = "is damaged";
static const char OTHER_TABLES[] =
    "holds a task with other threshold tables than this installation computes, so their counts "
    "cannot be added; use another folder";

typedef struct {
    json_t **by_task;
    json_int_t time_ns; /* of the latest request for any task, in the job or not */
} latest_requests;

static json_int_t time_of(const json_t *request) {
    return json_integer_value(json_object_get(request, "time_ns"));
}

static void note_requests(latest_requests *latest, json_int_t task, json_t *requests) {
    for (size_t i = 0; i < json_array_size(requests); i++) {
        json_t *request = json_array_get(requests, i);
        latest->time_ns = MAX(latest->time_ns, time_of(request));
        if (task < 0 || time_of(request) < time_of(latest->by_task[task])) continue;
        json_decref(latest->by_task[task]);
        latest->by_task[task] = json_incref(request);
    }
}

/* Sets the job's index for each of a file's tasks, or -1. */
static const char *match_tasks(const folder *folder, json_t *entries, json_int_t *index,
                               latest_requests *latest) {
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const char *id = NULL, *digest = NULL;
        json_t *requests = NULL;
        if (json_unpack(json_array_get(entries, i), "{ss ss so}", "id", &id, "tables_digest",
                        &digest, "requests", &requests))
            return DAMAGED;
        const json_t *found = json_object_get(folder->index_by_id, id);
        index[i] = found ? json_integer_value(found) : -1;
        if (found && strcmp(digest, folder->job->tasks[index[i]].tables_digest) != 0)
            return OTHER_TABLES;
        if (latest) note_requests(latest, index[i], requests);
    }
    return NULL;
}

static const char *scan_file(const folder *folder, const char *path, stored_list *stored,
                             latest_requests *latest) {
    countfile file;
    const char *problem = NULL;
    for (int attempt = 1; (problem = read_countfile(&file, path)); attempt++) {
        if (attempt == READ_ATTEMPTS) return problem;
        pause_for(0.02);
    }
    json_t *entries = json_object_get(file.about, "tasks");
    json_int_t *index = zeroed(json_array_size(entries), sizeof *index);
    problem = match_tasks(folder, entries, index, latest);

    size_t next = 0;
    for (size_t i = 0; !problem && i < file.ranges.count; i++) {
        const range_row *row = &file.ranges.at[i];
        const uint64_t trials = length_of(row->trials);
        uint64_t successes = 0;
        for (; next < file.outcomes.count && file.outcomes.at[next].range == i; next++)
            successes += file.outcomes.at[next].outcome.successes;
        if (row->task >= json_array_size(entries) || row->trials.first >= row->trials.end ||
            successes > trials)
            problem = DAMAGED;
        else if (index[row->task] >= 0)
            APPEND(stored[index[row->task]], (stored_range){row->trials, trials - successes});
    }
    free(index);
    clear_countfile(&file);
    return problem;
}

const char *read_ranges(const folder *folder, const char *name, stored_list *stored) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder->directory, name);
    return scan_file(folder, path, stored, NULL);
}

static void scan_files(folder *folder, latest_requests *latest) {
    DIR *listing = opendir(folder->directory);
    if (!listing)
        fail(EXIT_BAD_INPUT, "cannot use %s for results: %s", folder->directory, strerror(errno));
    size_t common_files = 0;
    for (const struct dirent *entry = NULL; (entry = readdir(listing));) {
        const char *name = entry->d_name, *suffix = strrchr(name, '.');
        /* Hidden files are those of systems and editors, such as the ._NAME of macOS. */
        if (name[0] == '.' || !suffix || strcmp(suffix, ".h5") != 0) continue;
        const shard writer = shard_in_name(name);
        const bool is_common = writer.count == 1 || writer.count != folder->shard.count;
        if (!is_common && writer.index != folder->shard.index) continue;
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", folder->directory, name);
        struct stat status = {0};
        if (stat(path, &status) == 0 && S_ISDIR(status.st_mode)) continue;
        const char *problem =
            scan_file(folder, path, is_common ? folder->common : folder->own, latest);
        if (problem)
            fail(EXIT_BAD_INPUT, "%s %s%s", path, problem,
                 problem == OTHER_TABLES ? "" : "; move it out of the folder");
        folder->own_files += !is_common;
        if (!is_common || strncmp(name, REQUEST_PREFIX, strlen(REQUEST_PREFIX)) == 0) continue;
        folder->common_bytes += (uint64_t)status.st_size;
        common_files++;
    }
    closedir(listing);
    if (folder->shard.count > 1 && common_files > MANY_COMMON_FILES)
        warn("every shard must read the %zu files in %s that are not those of %" PRIu64
             " shards; `qcdfr merge` them into a new folder, and go on there",
             common_files, folder->directory, folder->shard.count);
}

static void compare_requests(folder *folder, latest_requests *latest) {
    for (size_t i = 0; i < folder->job->task_count; i++) {
        json_t *request = latest->by_task[i];
        /* A later request for another task may have withdrawn this one. A shard's own files cannot
         * show that, since their requests have the time 0. */
        if (folder->shard.count > 1)
            folder->request_changed |= time_of(request) < MAX(latest->time_ns, 1);
        json_object_del(request, "time_ns");
        folder->request_changed |= !json_equal(request, folder->job->tasks[i].request);
        json_decref(request);
    }
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    /* This request must be the latest, even if another machine's clock ran ahead. */
    folder->started_ns =
        MAX((json_int_t)now.tv_sec * 1000000000 + now.tv_nsec, latest->time_ns + 1);
}

static void path_of_request(const folder *folder, char path[PATH_MAX]) {
    snprintf(path, PATH_MAX, "%s/%s%016" PRIx64 ".h5", folder->directory, REQUEST_PREFIX,
             folder->request_digest);
}

static bool has_request_file(const folder *folder) {
    char path[PATH_MAX];
    path_of_request(folder, path);
    return access(path, F_OK) == 0;
}

void open_folder(folder *folder, const job *job, const options *options, json_t *run) {
    *folder = (__typeof__(*folder)){job, options->directory, options->shard, run,
                                    .index_by_id = json_object()};
    folder->own = zeroed(job->task_count, sizeof *folder->own);
    folder->common = zeroed(job->task_count, sizeof *folder->common);
    choose_stem_for(folder->stem, folder->shard, run);
    json_t *requests = json_object();
    for (size_t i = 0; i < job->task_count; i++) {
        json_object_set_new(folder->index_by_id, job->tasks[i].id, json_integer((json_int_t)i));
        json_object_set(requests, job->tasks[i].id, job->tasks[i].request);
    }
    folder->request_digest = digest_of(requests);
    folder->had_request_file = has_request_file(folder);

    latest_requests latest = {.by_task = (json_t **)zeroed(job->task_count, sizeof(json_t *))};
    scan_files(folder, &latest);
    compare_requests(folder, &latest);
    free((void *)latest.by_task);
}

void close_folder(folder *folder) {
    for (size_t i = 0; i < folder->job->task_count; i++) {
        free(folder->own[i].at);
        free(folder->common[i].at);
    }
    free(folder->own);
    free(folder->common);
    json_decref(folder->index_by_id);
}

/* `placed` remembers where each of the job's arrays went, so that tasks share it. */
static json_t *describe_task(const folder *folder, const task *task, json_int_t time_ns,
                             countfile *file, json_t **placed) {
    json_t *request = json_copy(task->request), *tables = json_object(), *index = NULL;
    json_object_set_new(request, "time_ns", json_integer(time_ns));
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

/* `counts` is NULL for a file that holds only the request. */
static countfile make_file(const folder *folder, counts *counts, json_int_t time_ns) {
    const job *job = folder->job;
    json_t *entries = json_array(),
           **placed = (json_t **)zeroed(job->array_count, sizeof(json_t *));
    json_t *runs = counts ? json_pack("[O]", folder->run) : json_array();
    countfile file = {.about = json_pack("{so so}", "runs", runs, "tasks", entries)};
    for (size_t i = 0; i < job->task_count; i++) {
        /* The first file names every task, so that a report can show those not yet begun. */
        if (counts && folder->sequence > 0 && !counts[i].ranges.count) continue;
        if (counts) copy_counts(&file, json_array_size(entries), &counts[i]);
        json_array_append_new(entries,
                              describe_task(folder, &job->tasks[i], time_ns, &file, placed));
    }
    for (size_t i = 0; i < job->array_count; i++) json_decref(placed[i]);
    free((void *)placed);
    return file;
}

/* Shards that start together write the same name, so there is one such file for each request. */
int share_request(folder *folder) {
    if (folder->shard.count == 1 || !folder->request_changed) return 0;
    folder->request_changed = false;
    char temporary[PATH_MAX], path[PATH_MAX];
    snprintf(temporary, sizeof temporary, "%s/%s-request.tmp", folder->directory, folder->stem);
    path_of_request(folder, path);
    countfile file = make_file(folder, NULL, folder->started_ns);
    int cause = write_countfile(&file, temporary);
    clear_countfile(&file);
    /* Replacing what another shard has just written would only disturb those who read it. */
    const bool is_shared = !folder->had_request_file && has_request_file(folder);
    if (!cause && !is_shared && rename(temporary, path) != 0) cause = errno;
    unlink(temporary);
    return cause;
}

countfile snapshot_counts(folder *folder, counts *counts, char path[PATH_MAX]) {
    snprintf(path, PATH_MAX, "%s/%s-%d.h5", folder->directory, folder->stem, folder->sequence);
    /* The other shards skip this file, so it must have no say in which request is the latest. */
    return make_file(folder, counts, folder->shard.count > 1 ? 0 : folder->started_ns);
}

bool is_full(const countfile *file) {
    return file->ranges.count + file->outcomes.count + file->failures.count >= ROWS_IN_A_FULL_FILE;
}
