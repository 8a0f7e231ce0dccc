/* A sampler is one way to compute replicas. It owns its state, and the formats of its plans,
 * checkpoints and results. A replica goes through levels, and runs Markov chains at each. */
#pragma once

#include "particle.h"
#include "replica.h"

enum { CHAINS = 16, KEPT_FAILURES = 2 };

typedef struct {
    /* It rises with any change to what the sampler computes, so that stored replicas are not
     * mistaken for those of today. */
    int revision;
    /* The names of the sampler's methods, and NULL past the last. */
    const char *(*method_name)(size_t number);
    /* Starts the pilot if `plan` is NULL. `saved` is NULL, or what `save` gave. */
    void *(*open)(instance_space *space, size_t method, generator random, json_t *plan,
                  json_t *saved);
    void (*close)(void *state);
    /* These are the functions of replica.h. */
    bool (*advance)(void *state);
    replica_progress (*progress)(const void *state);
    json_t *(*save)(const void *state);
    json_t *(*result)(const void *state);
    /* Optional. Members that a pilot's result has even if the pilot gave up. */
    json_t *(*describe)(const void *state);
} sampler;

extern const sampler ANNEALING, SUBSET_SIMULATION;
