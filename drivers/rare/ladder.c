/* The ladders. They start at a rung where failures are common, a higher error weight or a larger
 * overlap with a near-codeword, and step down. With p(k) for the failure rate at rung k,
 *
 *     p(k - 1) = p(k) * down / up,
 *
 * where `down` is the share of failures at k that still fail after a random step down, and `up` the
 * share of failures at k - 1 that still fail after a random step up.
 *
 * A quotient of two averages would be biased. So, as in linked importance sampling (Neal, 2005),
 * the failure that came down is put at a random place in its chain, counts as one of the chain's
 * steps up, and the chain is weighted by 1/up. That is unbiased, except that it misses the chains
 * from which no step up fails: a replica's mean is never too high. */
#include "method.h"

enum { MOVES_IN_A_STEP = 2, FEWEST_HITS = 4 };
static const double COMMON_FAILURE_RATE = 0.2;

static bool is_in_t(const replica *replica) { return replica->method == &T_LADDER_METHOD; }

/* With uniform errors, the ladder in overlap sums the floor over its rungs. */
static bool sums_floor(const replica *replica) {
    return !is_in_t(replica) && replica->sampler.family_set < 0;
}

static bool is_event(const replica *replica, const particle *p) {
    return sums_floor(replica) ? p->ends_on_pinned_word : p->ending != DECODED;
}

/* The errors that can lie in a pinned word, and the positions among which they are drawn. */
static uint32_t errors_near_word(const particle_sampler *sampler) {
    return sampler->code.t / (sampler->has_split_errors ? sampler->code.n0 : 1);
}

static uint32_t positions_outside_word(const particle_sampler *sampler) {
    return sampler->code.r * (sampler->has_split_errors ? 1 : sampler->code.n0) - sampler->code.d;
}

static uint32_t lowest_rung(const replica *replica) {
    const particle_sampler *sampler = &replica->sampler;
    if (is_in_t(replica)) return sampler->code.t;
    if (!sums_floor(replica)) return (uint32_t)sampler->family_overlap;
    return errors_near_word(sampler) -
           MIN(errors_near_word(sampler), positions_outside_word(sampler));
}

static uint32_t highest_rung(const replica *replica) {
    const particle_sampler *sampler = &replica->sampler;
    const uint32_t word_weight = sampler->code.d * word_part_count(sampler);
    const uint32_t highest =
        is_in_t(replica) ? sampler->largest_t : MIN(word_weight, errors_near_word(sampler));
    return MIN(highest, lowest_rung(replica) + MOST_LEVELS - 1);
}

static uint32_t current_rung(const replica *replica) {
    return replica->state.top_rung - replica->state.level;
}

static bool is_last_level(const replica *replica) {
    return current_rung(replica) == lowest_rung(replica) ||
           replica->state.level + 1 == replica->state.level_count;
}

/* The expected number of words of N that share exactly `overlap` positions with an error. */
static double expected_words(const particle_sampler *sampler, uint32_t overlap) {
    const uint32_t errors = errors_near_word(sampler), d = sampler->code.d;
    const uint32_t outside = positions_outside_word(sampler);
    double words = (double)sampler->code.n0 * sampler->code.r;
    for (uint32_t i = 0; i < errors; i++)
        words *=
            (i < overlap ? (double)(d - i) * (errors - i) / (i + 1) : outside - (i - overlap)) /
            (outside + d - i);
    return words;
}

static void start_pilot(replica *replica) {
    /* Less than a third of a near-codeword seldom draws the decoder to it. */
    const uint32_t first = sums_floor(replica) ? replica->sampler.code.d / 3 : 0;
    replica->state.top_rung = MAX(MIN(first, highest_rung(replica)), lowest_rung(replica));
}

/* Leaves the neighbour in the sampler's proposal. */
static bool neighbour_is_event(replica *replica, generator *random, particle *p, bool upwards) {
    particle_sampler *sampler = &replica->sampler;
    copy_particle(sampler, sampler->proposal, p);
    if (is_in_t(replica))
        (upwards ? add_error : remove_error)(sampler, random, sampler->proposal);
    else
        (upwards ? raise_overlap : lower_overlap)(sampler, random, sampler->proposal);
    decode_particle(sampler, sampler->proposal);
    return is_event(replica, sampler->proposal);
}

typedef struct {
    uint64_t hits_up, hits_down, events_seen;
} chain_tally;

/* Keeps a uniform sample of the chain's failures at the next rung in its share of the pool. */
static void look_down(replica *replica, generator *random, particle *p, chain_tally *chain) {
    if (!random_below(random, (uint32_t)++chain->events_seen))
        copy_particle(&replica->sampler, replica->kept_of_chain, p);
    if (is_last_level(replica) || !neighbour_is_event(replica, random, p, false)) return;
    const uint64_t place = chain->hits_down < POOL_SHARE
                               ? chain->hits_down
                               : random_below(random, (uint32_t)chain->hits_down + 1);
    chain->hits_down++;
    if (place < POOL_SHARE)
        copy_particle(&replica->sampler,
                      particle_at(replica, replica->pool, replica->tally.pool_count + place),
                      replica->sampler.proposal);
}

static void draw_at_top(replica *replica, generator *random, particle *p, chain_tally *chain) {
    particle_sampler *sampler = &replica->sampler;
    const uint32_t rung = current_rung(replica);
    for (uint64_t step = 0; step < current_plan(replica)->steps && !halting; step++) {
        draw_particle(sampler, random, is_in_t(replica) ? rung : sampler->code.t,
                      is_in_t(replica) ? -1 : (int32_t)rung, p);
        decode_particle(sampler, p);
        if (is_event(replica, p)) look_down(replica, random, p, chain);
    }
    chain->hits_up = current_plan(replica)->steps;
}

/* The moves are reversible, so the part of the chain before the link is run from the link too. */
static void run_linked_chain(replica *replica, generator *random, particle *p, chain_tally *chain) {
    const uint64_t steps = current_plan(replica)->steps;
    const uint64_t turn = random_below(random, (uint32_t)steps);
    particle *link = particle_at(replica, replica->starts, replica->tally.chains_run);
    chain->hits_up = 1;
    look_down(replica, random, p, chain);
    for (uint64_t step = 0; step + 1 < steps && !halting; step++) {
        if (step == turn) copy_particle(&replica->sampler, p, link);
        for (int move = 0; move < MOVES_IN_A_STEP; move++) step_chain(replica, random, p, is_event);
        chain->hits_up += neighbour_is_event(replica, random, p, true);
        look_down(replica, random, p, chain);
    }
}

static void run_chain(replica *replica, generator *random, particle *p) {
    level_tally *tally = &replica->tally;
    chain_tally chain = {0};
    (replica->state.level ? run_linked_chain : draw_at_top)(replica, random, p, &chain);
    const double share = 1 / (double)(CHAINS * chain.hits_up);
    if (chain.events_seen)
        count_failure(replica, random, replica->kept_of_chain, share * (double)chain.events_seen);
    const uint32_t pooled = (uint32_t)MIN(chain.hits_down, POOL_SHARE);
    for (uint32_t i = 0; i < pooled; i++)
        particle_at(replica, replica->pool, tally->pool_count++)->weight =
            share * (double)chain.hits_down / pooled;
    tally->hits_up += chain.hits_up - (replica->state.level > 0);
    tally->hits_down += chain.hits_down;
}

/* The terms are log-concave in the overlap, so the next is at most term^2 / (the term before). */
static bool floor_has_fallen(const replica_state *state) {
    if (!state->level) return false;
    const double term = state->terms[state->level], before = state->terms[state->level - 1];
    return term < before && term / before * term < total_of(state->dfr) / 32;
}

/* A pilot climbs until failures are common, and lengthens its chains until some come down. */
static bool pilot_repeats_level(replica *replica) {
    replica_state *state = &replica->state;
    level_plan *plan = current_plan(replica);
    const bool is_rare = total_of(replica->tally.failing) < COMMON_FAILURE_RATE;
    if (!state->level && is_rare && state->top_rung < highest_rung(replica)) {
        state->top_rung = MIN(state->top_rung + 1 + state->top_rung / 64, highest_rung(replica));
        return true;
    }
    if (is_last_level(replica) || replica->tally.hits_down >= FEWEST_HITS ||
        plan->steps == MOST_STEPS)
        return false;
    plan->steps = MIN(4 * plan->steps, MOST_STEPS);
    return true;
}

static uint64_t useful_steps(const replica *replica) {
    const level_tally *tally = &replica->tally;
    const uint64_t moving = replica->state.level
                                ? MIN(tally->hits_up, tally->accepted / MOVES_IN_A_STEP)
                                : tally->hits_up;
    return replica->state.is_finished ? moving : MIN(moving, tally->hits_down);
}

static bool end_level(replica *replica, generator *random) {
    replica_state *state = &replica->state;
    const uint32_t rung = current_rung(replica);
    const double rate = state->reached * total_of(replica->tally.failing);
    const double scale = sums_floor(replica) ? expected_words(&replica->sampler, rung)
                                             : rung == lowest_rung(replica);
    state->terms[state->level] = rate * scale;
    const bool has_fallen = replica->is_pilot && sums_floor(replica) && floor_has_fallen(state);
    if (replica->is_pilot && !has_fallen && pilot_repeats_level(replica)) return false;
    add_level_to_estimate(replica, random, scale);
    if (!sums_floor(replica)) state->terms[state->level] = rate;
    if (!replica->is_pilot) return true;
    state->is_finished = has_fallen || is_last_level(replica);
    note_useful_steps(replica, useful_steps(replica));
    return true;
}

#define LADDER(ladder_name)                                                                        \
    {.name = (ladder_name),                                                                        \
     .start_pilot = start_pilot,                                                                   \
     .run_chain = run_chain,                                                                       \
     .end_level = end_level,                                                                       \
     .decode = decode_particle,                                                                    \
     .decodings_per_step = MOVES_IN_A_STEP + 2,                                                    \
     .steps_per_level = 2}

const method T_LADDER_METHOD = LADDER("t-ladder");
const method OVERLAP_LADDER_METHOD = LADDER("overlap-ladder");
