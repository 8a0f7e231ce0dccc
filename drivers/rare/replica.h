/* One independent estimate of a task's DFR, or of a part of it, by one method. It is a pure
 * function of the task's id, the method, the plan and its index, on every back end.
 * docs/estimates.md explains the methods.
 *
 * A pilot is a replica without a plan. It chooses levels and chain lengths as it goes, which biases
 * its estimate, and its result holds them as the plan that the replicas follow. */
#pragma once

#include "job/job.h"

/* A new object from each method's name to the revision of its sampler. */
json_t *describe_samplers(void);

typedef struct {
    const task *task;
    qcdfr_backend backend;
    const char *method;
    json_t *plan; /* NULL for the pilot */
    uint64_t index;
} replica_spec;

typedef struct {
    uint32_t level, level_count; /* a pilot's level_count is 0 */
    uint64_t decodings;          /* with other work counted as so many decodings */
    double log2_reached;         /* of the probability of the level */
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
/* docs/format.md lists the members. A pilot that is not finished gives up. */
json_t *result_of_replica(const replica *replica);
