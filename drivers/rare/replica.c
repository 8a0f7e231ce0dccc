/* Making a replica, and its plan, checkpoint and result as JSON. */
#include <math.h>
#include <stdlib.h>

#include "method.h"

static const char *const CLASS_NAMES[FAILURE_CLASSES] = {
    [NEAR_CODEWORD] = "near_codeword", [DIVERGED] = "diverged", [OTHER_FAILURE] = "other"};

static const struct {
    const method *method;
    int revision;
} SAMPLERS[] = {
    {&SUBSET_METHOD, 1}, {&T_LADDER_METHOD, 1}, {&OVERLAP_LADDER_METHOD, 1}, {&PLAIN_METHOD, 1}};
enum { SAMPLER_COUNT = sizeof SAMPLERS / sizeof *SAMPLERS };

json_t *describe_samplers(void) {
    json_t *revisions = present(json_object());
    for (size_t i = 0; i < SAMPLER_COUNT; i++)
        json_object_set_new(revisions, SAMPLERS[i].method->name,
                            json_integer(SAMPLERS[i].revision));
    return revisions;
}

static const method *method_named(const char *name) {
    for (size_t i = 0; i < SAMPLER_COUNT; i++)
        if (strcmp(SAMPLERS[i].method->name, name) == 0) return SAMPLERS[i].method;
    fail(EXIT_BAD_INPUT, "there is no method %s", name);
}

static json_t *numbers_as_json(const uint32_t *numbers, size_t count) {
    json_t *array = present(json_array());
    for (size_t i = 0; i < count; i++) json_array_append_new(array, json_integer(numbers[i]));
    return array;
}

/* A plan gives each level as [steps, scores of the next level...]. */
static json_t *plan_as_json(const replica *pilot) {
    const replica_state *state = &pilot->state;
    json_t *levels = present(json_array());
    uint64_t cost = 0;
    for (size_t i = 0; i < state->level; i++) {
        const uint64_t steps = steps_for(pilot->method, state->useful_rates[i], state->level);
        json_t *level = json_pack("[I]", (json_int_t)steps);
        for (size_t j = 0; j < SCORE_COUNT; j++)
            json_array_append_new(level, json_integer((json_int_t)state->plan[i].next_scores[j]));
        json_array_append_new(levels, level);
        cost += CHAINS * steps * pilot->method->decodings_per_step;
    }
    return json_pack("{si sI so}", "top_rung", state->top_rung, "cost", (json_int_t)cost, "levels",
                     levels);
}

static void read_plan(replica_state *state, json_t *plan) {
    json_t *levels = json_object_get(plan, "levels");
    state->top_rung = json_integer_value(json_object_get(plan, "top_rung"));
    state->level_count = json_array_size(levels);
    if (!state->level_count || state->level_count > MOST_LEVELS)
        fail(EXIT_BAD_INPUT, "a stored plan is malformed");
    for (size_t i = 0; i < state->level_count; i++) {
        json_t *level = json_array_get(levels, i);
        state->plan[i].steps = MAX(json_integer_value(json_array_get(level, 0)), POOL_SHARE);
        for (size_t j = 0; j < SCORE_COUNT; j++)
            state->plan[i].next_scores[j] = json_integer_value(json_array_get(level, 1 + j));
    }
}

/* A checkpoint is the memory of the state and of these particles, as 32-bit words. */
static size_t saved_particle_bytes(const replica *replica) {
    return (CHAINS + KEPT_FAILURES) * replica->sampler.particle_bytes;
}

static json_t *memory_as_json(const void *memory, size_t bytes) {
    uint32_t *words = memcpy(zeroed(bytes, 1), memory, bytes);
    json_t *array = numbers_as_json(words, bytes / sizeof *words);
    free(words);
    return array;
}

static void read_memory(void *memory, size_t bytes, json_t *array) {
    if (json_array_size(array) * sizeof(uint32_t) != bytes)
        fail(EXIT_BAD_INPUT, "a stored checkpoint is malformed");
    for (size_t i = 0; i < json_array_size(array); i++) {
        const uint32_t word = json_integer_value(json_array_get(array, i));
        memcpy((char *)memory + i * sizeof word, &word, sizeof word);
    }
}

json_t *save_replica(const replica *replica) {
    return json_pack("{so so}", "state", memory_as_json(&replica->state, sizeof replica->state),
                     "particles", memory_as_json(replica->starts, saved_particle_bytes(replica)));
}

static void restore_replica(replica *replica, json_t *saved) {
    read_memory(&replica->state, sizeof replica->state, json_object_get(saved, "state"));
    read_memory(replica->starts, saved_particle_bytes(replica),
                json_object_get(saved, "particles"));
    replica->sampler.decodings = replica->state.decodings;
}

static generator generator_for(const replica_spec *spec) {
    generator random = {0};
    for (const char *c = spec->task_id; *c; c++) random = substream(random, *c);
    for (const char *c = spec->method; *c; c++) random = substream(random, *c);
    return substream(substream(random, !spec->plan), spec->index);
}

replica *new_replica(const replica_spec *spec, json_t *saved) {
    replica *replica = zeroed(1, sizeof *replica);
    replica->method = method_named(spec->method);
    replica->is_pilot = !spec->plan;
    replica->random = generator_for(spec);
    open_sampler(&replica->sampler, spec->population, spec->decoder, spec->backend);
    replica->starts =
        zeroed(CHAINS + 2 * KEPT_FAILURES + 2 + POOL_SIZE, replica->sampler.particle_bytes);
    replica->kept = particle_at(replica, replica->starts, CHAINS);
    replica->kept_of_level = particle_at(replica, replica->kept, KEPT_FAILURES);
    replica->current = particle_at(replica, replica->kept_of_level, KEPT_FAILURES);
    replica->kept_of_chain = particle_at(replica, replica->current, 1);
    replica->pool = particle_at(replica, replica->kept_of_chain, 1);
    replica->state.reached = 1;
    replica->state.plan[0].steps = POOL_SHARE;
    if (saved)
        restore_replica(replica, saved);
    else if (spec->plan)
        read_plan(&replica->state, spec->plan);
    else if (replica->method->start_pilot)
        replica->method->start_pilot(replica);
    return replica;
}

void free_replica(replica *replica) {
    close_sampler(&replica->sampler);
    free(replica->starts);
    free(replica);
}

replica_progress progress_of_replica(const replica *replica) {
    const replica_state *state = &replica->state;
    return (replica_progress){state->level, state->level_count, replica->sampler.decodings,
                              log2(state->reached)};
}

static json_t *failure_as_json(const particle_sampler *sampler, particle *p) {
    const qcdfr_code *code = &sampler->code;
    return json_pack("{ss sI so so so}", "class", CLASS_NAMES[p->ending], "trial",
                     (json_int_t)p->trial, "key",
                     numbers_as_json(key_of(p), (size_t)code->n0 * code->d), "error",
                     numbers_as_json(error_of(sampler, p), p->t), "noise",
                     numbers_as_json(noise_of(sampler, p), code->noise));
}

json_t *result_of_replica(const replica *replica) {
    const replica_state *state = &replica->state;
    json_t *dfr = present(json_object()), *terms = present(json_array()),
           *failures = present(json_array());
    for (size_t i = 0; i < FAILURE_CLASSES; i++)
        json_object_set_new(dfr, CLASS_NAMES[i], json_real(state->dfr[i]));
    for (size_t i = 0; i < state->level; i++)
        json_array_append_new(terms, json_real(state->terms[i]));
    for (size_t i = 0; i < KEPT_FAILURES && total_of(state->dfr) > 0; i++)
        json_array_append_new(
            failures, failure_as_json(&replica->sampler, particle_at(replica, replica->kept, i)));
    return json_pack("{sI so so so so*}", "decodings", (json_int_t)state->decodings, "dfr", dfr,
                     "terms", terms, "failures", failures, "plan",
                     replica->is_pilot ? plan_as_json(replica) : NULL);
}
