/* One independent estimate of a task's DFR, by one method. It is a pure function of the task's id,
 * the method, the plan and its index, on every back end. docs/estimates.md explains the methods.
 *
 * A pilot is a replica without a plan. It chooses levels and chain lengths as it goes, which biases
 * its estimate, and its result holds them as the plan that the replicas follow. */
#pragma once

#include <jansson.h>

#include "qcdfr/engine.h"

/* A new object from each sampler's name to its revision. That rises with any change to what the
 * sampler's replicas compute, so that stored ones are not mistaken for those of today. */
json_t *describe_samplers(void);

typedef struct {
    const char *task_id;
    const qcdfr_population *population;
    const qcdfr_spec *decoder;
    qcdfr_backend backend;
    const char *method; /* "subset", "t-ladder", "overlap-ladder" or "plain" */
    json_t *plan;       /* NULL for the pilot */
    uint64_t index;
} replica_spec;

typedef struct {
    uint32_t level, level_count; /* a pilot's level_count is 0 */
    uint64_t decodings;
    double log2_reached; /* of the probability of the level; for display only */
} replica_progress;

typedef struct replica replica;

/* `saved` is NULL, or what save_replica gave for the same spec. What the spec points to must
 * outlive the replica. */
replica *new_replica(const replica_spec *spec, json_t *saved);
void free_replica(replica *replica);

/* Runs one Markov chain, and returns true if the replica is finished. A halt of the process cuts
 * the chain short; after that the replica can only be saved and freed. */
bool advance_replica(replica *replica);
replica_progress progress_of_replica(const replica *replica);

/* The state at the start of the level under way. */
json_t *save_replica(const replica *replica);
/* Of a finished replica. Its members are `decodings`; `failures`, a list of failing instances with
 * `key`, `error`, `noise` and `trial` (which fixes the decoder's random choices); a pilot's `plan`,
 * whose `cost` bounds the decodings of a replica; and the estimate. */
json_t *result_of_replica(const replica *replica);
