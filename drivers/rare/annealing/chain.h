/* A Markov chain that keeps a tilted law. A *move* empties one slot of the instance, and makes
 * several *tries* to give it another position, each a Metropolis step. A try needs no decoding
 * unless the chain must stay among failures, and then only one that passes everything else does. */
#pragma once

#include "feature.h"
#include "regions.h"

/* Either may be far harder to move than the other. The noise counts as the error. */
enum { OF_KEY, OF_ERROR, SIDES };

typedef struct {
    double strength;
    uint32_t tries[SIDES]; /* in a move that is not guided */
    bool among_failures;
    /* Among failures, a try that changes the feature by x is dropped undecoded, except with
     * probability exp(-screen * |x|), since it would seldom fail. That keeps the law too. */
    double screen;
    /* Guided moves pay where plain tries are seldom taken. They need a strength or a screen. */
    bool is_guided;
} chain_rules;

typedef struct {
    uint64_t tries[SIDES], accepted_tries[SIDES];
    uint64_t guided_moves, guided_tries, censuses;
    uint64_t moves, effective_moves; /* the second are those that changed the instance */
} chain_work;

/* Tries are counted as this many to a decoding, whatever the code and the decoder. */
enum {
    TRIES_TO_A_DECODING = 64,
    TRIES_TO_EMPTY_A_SLOT = 4,
    TRIES_TO_GUIDE = 56,
    TRIES_TO_A_CENSUS = 16
};

static inline uint64_t tries_for(const chain_work *work) {
    return work->tries[OF_KEY] + work->tries[OF_ERROR] + work->guided_tries +
           TRIES_TO_EMPTY_A_SLOT * work->moves + TRIES_TO_GUIDE * work->guided_moves +
           TRIES_TO_A_CENSUS * work->censuses;
}

static inline double decodings_for(const chain_work *work) {
    return (double)tries_for(work) / TRIES_TO_A_DECODING;
}

typedef struct {
    instance_space *space;
    const tilt *tilt;
    bool has_region;
    feature *feature;
    double lowest_syndrome, highest_syndrome; /* a failure counts only between these weights */

    particle *p;                     /* the state */
    double quick_value, decoy_value; /* the two parts of its feature */
    chain_work work;

    bool is_loaded;
    uint32_t key_density;
    int32_t sums[MOST_SUMS];
    pair_link ends[2 * MOST_LINKS]; /* each link, as seen from either of its supports */
    uint32_t end_count;
    uint8_t *is_taken; /* by position: of the key, the error and the noise, in turn */
    qcdfr_error_counters *counters;
    uint32_t *candidates; /* room for the positions that a guided move may try */
    qcdfr_arena arena;
} chain;

/* The feature may change whenever a particle is loaded next. */
void open_chain(chain *self, const placed_tilt *placed, feature *feature);
void close_chain(chain *chain);
void load_particle(chain *chain, const particle *p);
static inline double feature_value(const chain *chain) {
    return chain->quick_value + chain->decoy_value;
}
void measure_state(const chain *chain, double *statistics);
void make_move(chain *chain, generator *random, const chain_rules *rules);
/* Draws the decoder's random choices afresh. */
void move_trial(chain *chain, generator *random, const chain_rules *rules);
double sign_of(const chain *chain); /* that of its own copy */
/* Decodes only if the sign reaches its limit, and the syndrome lies in the band. */
bool fails_in_region(chain *chain);
