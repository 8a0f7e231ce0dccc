/* How near a decoding came to failing. Subset simulation climbs these scores. */
#include "scores.h"

#include <math.h>

/* The lowest bits of a score break ties. */
enum { TIE_BITS = 20 };
/* In iterations. */
enum { PATIENCE = 6 };

/* Each score grows on the way to one kind of failure: a slow decoding, a small residual that
 * stays, and wrong flips that make the decoder diverge. How far it then diverges does not count,
 * as that would drown what happens after a restart. */
static void add_iteration_to_scores(const qcdfr_code *code, particle *p, const qcdfr_status *status,
                                    uint64_t iteration) {
    const uint32_t most = diverged_above(code), residual = MIN(status->residual_weight, most);
    p->scores[0] += residual;
    p->scores[1] += iteration * (uint64_t)(16 * sqrt((double)residual));
    p->scores[2] += MIN((status->residual_weight + status->guess_weight - code->t) / 2, most);
}

void decode_and_score(instance_space *space, particle *p) {
    start_particle(space, p);
    const qcdfr_status *status = space->simulator.status;
    memset(p->scores, 0, sizeof p->scores);
    /* Once a small residual has stopped falling, the engine finishes alone and can skip a cycle. */
    uint32_t least = UINT32_MAX, last_to_watch = 1;
    while (status->iterations < last_to_watch && qcdfr_decoder_step(space->simulator.decoder)) {
        add_iteration_to_scores(&space->code, p, status, status->iterations);
        const bool has_diverged = status->residual_weight > diverged_above(&space->code);
        if (status->residual_weight >= least && !has_diverged) continue;
        least = status->residual_weight;
        last_to_watch = status->iterations + status->iterations / 2 + PATIENCE;
    }
    const qcdfr_status last_seen = *status;
    /* A failure is scored up to the cap, also if the decoder gave up or found a wrong word. */
    const uint32_t end = finish_particle(space) ? space->task.max_iterations : status->iterations;
    p->ending = ending_of(space, p);
    for (uint32_t i = last_seen.iterations + 1; i <= end; i++)
        add_iteration_to_scores(&space->code, p, &last_seen, i);
    /* Errors that share checks are the harder to see, so ties go to the lighter syndrome. */
    const uint32_t tie =
        (1U << TIE_BITS) - MIN(status->initial_syndrome_weight + 1, 1U << TIE_BITS);
    for (size_t i = 0; i < SCORE_COUNT; i++) p->scores[i] = p->scores[i] << TIE_BITS | tie;
}
