/* Finds a replica's sampler, and gives it its random numbers. */
#include <stdlib.h>

#include "sampler.h"

static const sampler *const SAMPLERS[] = {&ANNEALING, &SUBSET_SIMULATION, NULL};

struct replica {
    const sampler *sampler;
    instance_space space;
    void *state;
    bool is_pilot, is_finished;
};

json_t *describe_samplers(void) {
    json_t *revisions = present(json_object());
    for (const sampler *const *each = SAMPLERS; *each; each++)
        for (size_t i = 0; (*each)->method_name(i); i++)
            json_object_set_new(revisions, (*each)->method_name(i),
                                json_integer((*each)->revision));
    return revisions;
}

static const sampler *find_method(const char *name, size_t *number) {
    for (const sampler *const *each = SAMPLERS; *each; each++)
        for (*number = 0; (*each)->method_name(*number); ++*number)
            if (strcmp((*each)->method_name(*number), name) == 0) return *each;
    fail(EXIT_BAD_INPUT, "there is no method %s", name);
}

static generator generator_for(const replica_spec *spec) {
    generator random = {0};
    for (const char *c = spec->task->id; *c; c++) random = substream(random, *c);
    for (const char *c = spec->method; *c; c++) random = substream(random, *c);
    return substream(substream(random, !spec->plan), spec->index);
}

replica *new_replica(const replica_spec *spec, json_t *saved) {
    replica *replica = zeroed(1, sizeof *replica);
    size_t method = 0;
    replica->sampler = find_method(spec->method, &method);
    replica->is_pilot = !spec->plan;
    open_space(&replica->space, spec->task, spec->backend);
    /* A checkpoint only saves time, so a replica starts afresh if it cannot read one. */
    replica->state = replica->sampler->open(&replica->space, method, generator_for(spec),
                                            spec->plan, json_object_get(saved, "sampler"));
    return replica;
}

void free_replica(replica *replica) {
    replica->sampler->close(replica->state);
    close_space(&replica->space);
    free(replica);
}

bool advance_replica(replica *replica) {
    return replica->is_finished = replica->sampler->advance(replica->state);
}

replica_progress progress_of_replica(const replica *replica) {
    return replica->sampler->progress(replica->state);
}

json_t *save_replica(const replica *replica) {
    return json_pack("{so}", "sampler", replica->sampler->save(replica->state));
}

json_t *result_of_replica(const replica *replica) {
    const replica_progress progress = progress_of_replica(replica);
    json_t *result = replica->is_finished
                         ? replica->sampler->result(replica->state)
                         : json_pack("{sb si sf}", "gave_up", true, "level", progress.level,
                                     "log2_reached", progress.log2_reached);
    json_object_set_new(result, "decodings", json_integer((json_int_t)progress.decodings));
    if (replica->is_pilot && replica->sampler->describe)
        json_object_update_new(result, replica->sampler->describe(replica->state));
    return result;
}
