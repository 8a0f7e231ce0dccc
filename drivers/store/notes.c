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

/* A later run of the same study, seed and first trial replaces the note. An estimate keeps a note
 * of its own for all its stages. */
void write_status(const folder *folder, json_t *note) {
    char name[96], host[256] = "";
    const task *task = folder->job->tasks;
    if (json_is_true(json_object_get(task->request, "for_estimate"))) {
        json_decref(note);
        return;
    }
    const json_int_t first = task->windows.count ? (json_int_t)task->windows.at->first : 0;
    const uint64_t run = digest_of(json_pack("[O?O?I]", json_object_get(task->request, "study"),
                                             json_object_get(task->settings, "seed"), first));
    snprintf(name, sizeof name, "status-%016" PRIx64 "-%" PRIu64 "-of-%" PRIu64, run,
             folder->shard.index, folder->shard.count);
    gethostname(host, sizeof host - 1);
    json_object_set_new(note, "host", json_string(host));
    write_note(folder, name, note);
}

json_t *read_note(const folder *folder, const char *name) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/.%s.json", folder->directory, name);
    return json_load_file(path, 0, NULL);
}
