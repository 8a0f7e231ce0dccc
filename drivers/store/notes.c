#include "store/notes.h"

#include <inttypes.h>
#include <unistd.h>

void write_note(const folder *folder, const char *name, json_t *note) {
    char temporary[PATH_MAX], path[PATH_MAX];
    snprintf(temporary, sizeof temporary, "%s/.%s.tmp", folder->directory, folder->stem);
    snprintf(path, sizeof path, "%s/.%s.json", folder->directory, name);
    if (json_dump_file(note, temporary, JSON_COMPACT) || rename(temporary, path)) unlink(temporary);
    json_decref(note);
}

/* A later run of the same study, seed and first trial has the same name. An estimate keeps a note
 * of its own for all its stages, and gets none here. */
static bool name_note(char name[NAME_MAX], const char *kind, const job *job, shard shard) {
    const task *task = job->tasks;
    const json_int_t first = task->windows.count ? (json_int_t)task->windows.at->first : 0;
    const uint64_t run = digest_of(json_pack("[O?O?I]", json_object_get(task->request, "study"),
                                             json_object_get(task->settings, "seed"), first));
    snprintf(name, NAME_MAX, "%s-%016" PRIx64 "-%" PRIu64 "-of-%" PRIu64, kind, run, shard.index,
             shard.count);
    return !json_is_true(json_object_get(task->request, "for_estimate"));
}

void write_status(const folder *folder, json_t *note) {
    char name[NAME_MAX], host[256] = "";
    if (!name_note(name, "status", folder->job, folder->shard)) {
        json_decref(note);
        return;
    }
    gethostname(host, sizeof host - 1);
    json_object_set_new(note, "host", json_string(host));
    write_note(folder, name, note);
}

static char failure_path[PATH_MAX];

static void write_failure(const char *reason) {
    json_t *note = json_pack("{ss}", "reason", reason);
    if (note) json_dump_file(note, failure_path, JSON_COMPACT);
    json_decref(note);
}

void note_any_failure(const job *job, const options *options, bool is_first_rank) {
    char name[NAME_MAX];
    if (!name_note(name, "failure", job, options->shard)) return;
    if (snprintf(failure_path, PATH_MAX, "%s/.%s.json", options->directory, name) >= PATH_MAX)
        return;
    if (is_first_rank) unlink(failure_path);
    on_failure = write_failure;
}

json_t *read_note(const folder *folder, const char *name) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/.%s.json", folder->directory, name);
    return json_load_file(path, 0, NULL);
}
