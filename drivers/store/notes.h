/* Notes are small hidden JSON files in a results folder, through which shards tell each other and
 * `qcdfr status` how far they are. No result depends on one, so a note that cannot be written or
 * read is no error. */
#pragma once

#include "store/folder.h"

/* Replaces the note at once or not at all. Takes over `note`. */
void write_note(const folder *folder, const char *name, json_t *note);
/* The same for the note that `qcdfr status` reads on this shard of this job. */
void write_status(const folder *folder, json_t *note);
/* NULL if there is none. */
json_t *read_note(const folder *folder, const char *name);
/* From now on, `fail` leaves its message beside the status. An earlier run's message goes. */
void note_any_failure(const job *job, const options *options, bool is_first_rank);
