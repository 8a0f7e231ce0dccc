/* Subset simulation (Au and Beck, 2001). Level k holds the instances that reach one of its scores,
 * and the DFR is the sum over k of P(level k) * P(fails, and is not in level k + 1 | level k).
 * With the levels and the chains' lengths fixed beforehand, a replica is unbiased. */
#include "method.h"

/* Each level holds a quarter of the one before. The last is one that fails about as often. */
enum { KEPT_IN_POOL = POOL_SIZE / 4 };

static bool reaches(const particle *p, const uint64_t *scores) {
    bool any = false;
    for (size_t i = 0; i < SCORE_COUNT; i++) any |= p->scores[i] >= scores[i];
    return any;
}

static bool is_in_level(const replica *replica, const particle *p) {
    return reaches(p, replica->state.plan[replica->state.level - 1].next_scores);
}

static void run_chain(replica *replica, generator *random, particle *p) {
    particle_sampler *sampler = &replica->sampler;
    const level_plan *plan = current_plan(replica);
    const double share = 1 / (double)(CHAINS * plan->steps);
    for (uint64_t step = 1; step <= plan->steps && !halting; step++) {
        if (replica->state.level) {
            step_chain(replica, random, p, is_in_level);
        } else {
            draw_particle(sampler, random, sampler->code.t, sampler->family_overlap, p);
            decode_and_score_particle(sampler, p);
        }
        /* A pilot does not know the next level yet, and counts its failures in the pool. */
        if (!replica->is_pilot && p->ending != DECODED && !reaches(p, plan->next_scores))
            count_failure(replica, random, p, share);
        if (step * POOL_SHARE % plan->steps < POOL_SHARE)
            copy_particle(sampler, particle_at(replica, replica->pool, replica->tally.pool_count++),
                          p);
    }
}

static uint32_t count_reaching(const replica *replica, const uint64_t *scores) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < POOL_SIZE; i++)
        count += reaches(particle_at(replica, replica->pool, i), scores);
    return count;
}

/* Every score gets a tail of the same size, so that each keeps its own cause of failure alive. */
static void choose_next_scores(replica *replica) {
    uint64_t sorted[SCORE_COUNT][POOL_SIZE], *next = current_plan(replica)->next_scores;
    for (size_t score = 0; score < SCORE_COUNT; score++) {
        for (uint32_t i = 0; i < POOL_SIZE; i++)
            sorted[score][i] = particle_at(replica, replica->pool, i)->scores[score];
        sort_numbers(sorted[score], POOL_SIZE);
    }
    uint32_t reaching = 0;
    for (uint32_t tail = KEPT_IN_POOL / SCORE_COUNT; tail < POOL_SIZE && reaching < KEPT_IN_POOL;
         tail += 8) {
        uint64_t limits[SCORE_COUNT];
        for (size_t score = 0; score < SCORE_COUNT; score++) {
            limits[score] = sorted[score][POOL_SIZE - 1 - tail] + 1;
            if (replica->state.level)
                limits[score] = MAX(limits[score], current_plan(replica)[-1].next_scores[score]);
        }
        /* Chains that did not move leave many copies of a particle, which all enter at once. */
        const uint32_t count = count_reaching(replica, limits);
        if (reaching && count > POOL_SIZE - KEPT_IN_POOL) return;
        reaching = count;
        memcpy(next, limits, sizeof limits);
    }
}

static void plan_next_level(replica *replica, generator *random) {
    replica_state *state = &replica->state;
    level_plan *plan = current_plan(replica);
    choose_next_scores(replica);
    uint32_t failing = 0;
    for (uint32_t i = 0; i < POOL_SIZE; i++)
        failing += particle_at(replica, replica->pool, i)->ending != DECODED;
    const double found = total_of(state->dfr) / state->reached * POOL_SIZE + failing;
    state->is_finished = found >= KEPT_IN_POOL || state->level + 1 == MOST_LEVELS ||
                         !count_reaching(replica, plan->next_scores);
    for (size_t i = 0; state->is_finished && i < SCORE_COUNT; i++) plan->next_scores[i] = INT64_MAX;
    for (uint32_t i = 0; i < POOL_SIZE; i++) {
        particle *p = particle_at(replica, replica->pool, i);
        if (p->ending != DECODED && !reaches(p, plan->next_scores))
            count_failure(replica, random, p, 1.0 / POOL_SIZE);
    }
    note_useful_steps(replica, state->level ? replica->tally.accepted : POOL_SIZE);
}

static bool end_level(replica *replica, generator *random) {
    if (replica->is_pilot) plan_next_level(replica, random);
    add_level_to_estimate(replica, random, 1);
    for (uint32_t i = 0; i < POOL_SIZE; i++) {
        particle *p = particle_at(replica, replica->pool, i);
        p->weight = reaches(p, current_plan(replica)->next_scores) / (double)POOL_SIZE;
    }
    return true;
}

const method SUBSET_METHOD = {.name = "subset",
                              .run_chain = run_chain,
                              .end_level = end_level,
                              .decode = decode_and_score_particle,
                              .decodings_per_step = 1,
                              .steps_per_level = 8};
