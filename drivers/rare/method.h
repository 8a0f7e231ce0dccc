/* What the methods share. A replica goes through levels. At each it runs Markov chains from the
 * particles that the level before left, and the chains fill a pool from which the next are drawn.
 */
#pragma once

#include "base/process.h"
#include "particle.h"
#include "replica.h"

enum { CHAINS = 16, POOL_SHARE = 64, POOL_SIZE = CHAINS * POOL_SHARE };
enum { MOST_LEVELS = MOST_EXTRA_ERRORS + 1, MOST_STEPS = 1 << 15, KEPT_FAILURES = 2 };

typedef struct {
    uint64_t steps; /* of each chain; at level 0 they are independent draws */
    /* Subset simulation: the next level holds the particles that reach any of these. */
    uint64_t next_scores[SCORE_COUNT];
} level_plan;

/* All that lasts from one level to the next, but for the particles. It holds no pointers. */
typedef struct {
    uint32_t level, level_count;
    uint32_t top_rung; /* of a ladder */
    uint32_t repeats;  /* how often a pilot has run a level again */
    uint64_t is_finished, decodings;
    double reached; /* the estimated probability of this level's set */
    double dfr[FAILURE_CLASSES];
    double terms[MOST_LEVELS]; /* what each level found */
    /* A pilot's: how often a step of each level did what the level most needs, such as moving. */
    double useful_rates[MOST_LEVELS];
    level_plan plan[MOST_LEVELS];
} replica_state;

/* What the chains of the level under way have found. */
typedef struct {
    uint32_t chains_run, pool_count;
    uint64_t accepted, hits_up, hits_down;
    double failing[FAILURE_CLASSES]; /* as shares of the level's set */
} level_tally;

typedef struct {
    const char *name;
    void (*start_pilot)(replica *replica);
    void (*run_chain)(replica *replica, generator *random, particle *p);
    /* Adds to the estimate, and leaves the next level's particles in the pool, with weights that
     * sum to its share of this level. Returns false if a pilot must run the level again. */
    bool (*end_level)(replica *replica, generator *random);
    void (*decode)(particle_sampler *sampler, particle *p);
    uint64_t decodings_per_step;
    /* The steps of a replica's chain at a level where every step is useful, for each level that
     * the replica has: the errors of the levels add up. */
    double steps_per_level;
} method;

extern const method PLAIN_METHOD, SUBSET_METHOD, T_LADDER_METHOD, OVERLAP_LADDER_METHOD;

struct replica {
    const method *method;
    bool is_pilot;
    generator random;
    particle_sampler sampler;
    replica_state state;
    level_tally tally;
    /* Arrays of particles: where this level's chains start, what they leave, the failures kept as
     * examples of the estimate and of this level, and single particles for a chain's own use. */
    particle *starts, *pool, *kept, *kept_of_level, *current, *kept_of_chain;
};

static inline particle *particle_at(const replica *replica, particle *array, size_t index) {
    return (particle *)((char *)array + index * replica->sampler.particle_bytes);
}

static inline level_plan *current_plan(replica *replica) {
    return &replica->state.plan[replica->state.level];
}

static inline double total_of(const double *classes) {
    return classes[NEAR_CODEWORD] + classes[DIVERGED] + classes[OTHER_FAILURE];
}

/* levels.c */

typedef bool membership_test(const replica *replica, const particle *p);

/* One Metropolis step, which keeps the family's law within the set. */
void step_chain(replica *replica, generator *random, particle *p, membership_test *is_in_set);
/* Counts a failure that stands for `share` of the level's set, and may keep it as an example. */
void count_failure(replica *replica, generator *random, particle *p, double share);
/* Adds `scale` times the failures of this level to the estimate. */
void add_level_to_estimate(replica *replica, generator *random, double scale);
/* A pilot notes that `useful` of this level's steps were useful, and sizes its next level. */
void note_useful_steps(replica *replica, uint64_t useful);
/* The length of a chain, in a replica of that many levels. */
uint64_t steps_for(const method *method, double useful_rate, uint32_t level_count);
