/* Plain sampling: one level of independent instances. */
#include "method.h"

static void run_chain(replica *replica, generator *random, particle *p) {
    particle_sampler *sampler = &replica->sampler;
    const uint64_t steps = current_plan(replica)->steps;
    for (uint64_t step = 0; step < steps && !halting; step++) {
        draw_particle(sampler, random, sampler->code.t, sampler->family_overlap, p);
        decode_particle(sampler, p);
        if (p->ending != DECODED) count_failure(replica, random, p, 1 / (double)(CHAINS * steps));
    }
}

static bool end_level(replica *replica, generator *random) {
    add_level_to_estimate(replica, random, 1);
    replica->state.is_finished = true;
    if (replica->is_pilot)
        note_useful_steps(replica, (uint64_t)(total_of(replica->tally.failing) * POOL_SIZE));
    return true;
}

const method PLAIN_METHOD = {
    .name = "plain", .run_chain = run_chain, .end_level = end_level, .decodings_per_step = 1};
