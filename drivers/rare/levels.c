/* Going through a replica's levels: its chains, what they count, and the resampling between. */
#include <math.h>

#include "method.h"

enum { FEWEST_LEVELS_COUNTED = 8 };

void step_chain(replica *replica, generator *random, particle *p, membership_test *is_in_set) {
    particle_sampler *sampler = &replica->sampler;
    copy_particle(sampler, sampler->proposal, p);
    if (!propose_move(sampler, random, sampler->proposal)) return;
    replica->method->decode(sampler, sampler->proposal);
    if (!is_in_set(replica, sampler->proposal)) return;
    copy_particle(sampler, p, sampler->proposal);
    replica->tally.accepted++;
}

void count_failure(replica *replica, generator *random, particle *p, double share) {
    replica->tally.failing[p->ending] += share;
    for (size_t i = 0; i < KEPT_FAILURES; i++)
        if (random_fraction(random) * total_of(replica->tally.failing) < share)
            copy_particle(&replica->sampler, particle_at(replica, replica->kept_of_level, i), p);
}

void add_level_to_estimate(replica *replica, generator *random, double scale) {
    replica_state *state = &replica->state;
    scale *= state->reached;
    for (size_t i = 0; i < FAILURE_CLASSES; i++) state->dfr[i] += scale * replica->tally.failing[i];
    const double term = state->terms[state->level] = scale * total_of(replica->tally.failing);
    for (size_t i = 0; i < KEPT_FAILURES; i++)
        if (random_fraction(random) * total_of(state->dfr) < term)
            copy_particle(&replica->sampler, particle_at(replica, replica->kept, i),
                          particle_at(replica, replica->kept_of_level, i));
}

/* A level's variance goes as 1 / (steps * rate), and for a given total of steps the sum of these
 * is least with steps in proportion to 1 / sqrt(rate). Each chain should also see one useful step.
 */
uint64_t steps_for(const method *method, double useful_rate, uint32_t level_count) {
    const double base = method->steps_per_level * MAX(level_count, FEWEST_LEVELS_COUNTED);
    const double steps = MAX(base / sqrt(useful_rate), 1 / useful_rate);
    return (uint64_t)MIN(MAX(steps, POOL_SHARE), MOST_STEPS);
}

void note_useful_steps(replica *replica, uint64_t useful) {
    replica_state *state = &replica->state;
    level_plan *plan = current_plan(replica);
    const double rate = (double)(useful + 1) / (double)(CHAINS * plan->steps + 1);
    state->useful_rates[state->level] = rate;
    /* The pilot is about half as thorough as a replica. */
    if (!state->is_finished) plan[1].steps = steps_for(replica->method, rate, state->level / 2);
}

/* Systematic resampling: each particle starts as many chains as its weight says, on average.
 * Returns the sum of the weights. */
static double resample(replica *replica, generator *random) {
    const uint32_t count = replica->tally.pool_count;
    double total = 0, passed = 0;
    for (uint32_t i = 0; i < count; i++) total += particle_at(replica, replica->pool, i)->weight;
    const double offset = random_fraction(random);
    for (uint32_t i = 0, chain = 0; i < count; i++) {
        particle *p = particle_at(replica, replica->pool, i);
        passed += p->weight;
        while (p->weight > 0 && chain < CHAINS && (chain + offset) / CHAINS * total <= passed)
            copy_particle(&replica->sampler, particle_at(replica, replica->starts, chain++), p);
    }
    return total;
}

static void end_level(replica *replica, generator *random) {
    replica_state *state = &replica->state;
    if (replica->method->end_level(replica, random)) {
        state->reached *= resample(replica, random);
        state->level++;
        state->is_finished |= state->reached == 0 || state->level == state->level_count;
    } else {
        state->repeats++;
    }
    state->decodings = replica->sampler.decodings;
    replica->tally = (level_tally){0};
}

bool advance_replica(replica *replica) {
    const replica_state *state = &replica->state;
    level_tally *tally = &replica->tally;
    if (state->is_finished) return true;
    const generator of_level = substream(substream(replica->random, state->repeats), state->level);
    generator random = substream(of_level, tally->chains_run);
    copy_particle(&replica->sampler, replica->current,
                  particle_at(replica, replica->starts, tally->chains_run));
    replica->method->run_chain(replica, &random, replica->current);
    if (!halting && ++tally->chains_run == CHAINS) end_level(replica, &random);
    return state->is_finished;
}
