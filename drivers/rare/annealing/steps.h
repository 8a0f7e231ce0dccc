/* One step of sequential Monte Carlo. Chains run at one strength, each state that they *visit* gets
 * a weight that leads to the next step's law, and the next chains start from states drawn by those
 * weights. Using every visit is waste-free SMC (Dau and Chopin, 2022). */
#pragma once

#include "chain.h"
#include "rare/sampler.h"

typedef enum {
    DRAWING, /* independent draws from the family, in place of chains */
    RISING,  /* to a greater strength, without decoding */
    SIFTING, /* at the greatest strength, keeps the failures in the region */
    FALLING  /* to a lower strength, among those failures */
} step_kind;

typedef struct {
    uint32_t kind;
    double strength, next_strength, screen;
    int is_guided;
    uint32_t visits, moves, tries[SIDES]; /* of a chain, between two visits, and in a move */
} step;

/* Sums over the visits of a step. Only a pilot takes those of the statistics. */
typedef struct {
    uint32_t chains_run;
    double visits;
    /* A chain may stay on one failure for many visits, so only the first of those counts. */
    double failures;
    bool was_failing;
    double feature, squared_feature, squared_change; /* the change is from the visit before */
    double statistics[STATISTIC_COUNT], products[STATISTIC_COUNT][STATISTIC_COUNT];
} step_tally;

enum { PICKS_OF_A_CHAIN = 4, POOL_SIZE = CHAINS * PICKS_OF_A_CHAIN };

typedef struct {
    instance_space *space;
    partition partition;
    placed_tilt *placed;
    feature feature;
    chain chain;
    /* The logarithm of the normaliser of the law that `starts` follow, as estimated. */
    double log_mass;
    double feature_offset; /* taken from all features of a step, so that weights stay in range */
    step_tally tally;
    particle *starts, *kept, *last_visit, *pool;
    double dfr[FAILURE_CLASSES];
    json_t *terms; /* the rate at each whole value of a sign */
} annealer;

void open_annealer(annealer *self, instance_space *space, size_t tilt);
void close_annealer(annealer *self);

static inline double copies_of(const annealer *annealer) {
    return annealer->chain.has_region ? annealer->placed->tilt.copies : 1;
}

/* Runs the step's next chain. A chain that `surveys` decodes at each visit, and sums statistics. */
void run_chain(annealer *self, generator *random, const step *step, bool surveys);
/* After the last chain. False, with nothing changed, if no visit had any weight. */
bool end_step(annealer *self, generator *random, const step *step);
/* After the step to strength 0, adds the failures to what has been found. */
void add_failures(annealer *self, generator *random);
void forget_failures(annealer *self);
/* The members `dfr`, `failures` and `terms` of a result. */
json_t *failures_as_json(const annealer *self);

/* A visit looks at the signs of all regions. */
enum { TRIES_TO_A_VISIT = 48 };

json_t *step_as_json(const step *step);
step read_step(json_t *saved);
