/* Times a trial of a job's first task, and the proposals of the estimator's chains that need no
 * decoding. benchmarks/costs.py runs it. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "rare/annealing/steps.h"

enum { TRIALS = 20000, PROPOSALS = 400000 };

static double cpu_seconds(void) { return (double)clock() / CLOCKS_PER_SEC; }

static double time_trial(const task *task) {
    qcdfr_error error;
    const qcdfr_backend backend = qcdfr_fastest_backend();
    qcdfr_sampler *sampler = qcdfr_sampler_new(&task->population, backend, &error);
    qcdfr_decoder *decoder =
        qcdfr_decoder_new(&task->population.code, &task->decoder, backend, &error);
    const double start = cpu_seconds();
    for (uint64_t trial = 0; trial < TRIALS; trial++) {
        qcdfr_decoder_start(decoder, qcdfr_sample(sampler, trial));
        qcdfr_decoder_finish(decoder);
    }
    const double seconds = cpu_seconds() - start;
    qcdfr_sampler_free(sampler);
    qcdfr_decoder_free(decoder);
    return seconds / TRIALS;
}

/* With its share of emptying and filling the slot. */
static double time_proposal(annealer *annealer, uint32_t tries_for_a_slot) {
    const chain_rules rules = {.strength = 1, .tries = {tries_for_a_slot, tries_for_a_slot}};
    generator random = {1};
    draw_particle(annealer->chain.space, &random, annealer->starts);
    load_particle(&annealer->chain, annealer->starts);
    const double start = cpu_seconds();
    for (uint32_t done = 0; done < PROPOSALS; done += tries_for_a_slot)
        make_move(&annealer->chain, &random, &rules);
    return (cpu_seconds() - start) / PROPOSALS;
}

int main(int argc, char **argv) {
    if (argc != 2) fail(EXIT_BAD_INPUT, "usage: moves JOB");
    char *text = read_job_text(argv[1]);
    job *job = parse_job(text, argv[1]);
    instance_space space;
    open_space(&space, job->tasks, qcdfr_fastest_backend());
    for (size_t tilt = 0; TILTS[tilt]; tilt++) {
        annealer annealer;
        open_annealer(&annealer, &space, tilt);
        annealer.feature.weights[CONTRAST] = -0.1;
        update_feature(&annealer.feature);
        if (annealer.placed->role != LEADS_NOWHERE)
            printf("%s %g %g %g\n", TILTS[tilt]->name, time_trial(job->tasks),
                   time_proposal(&annealer, 1), time_proposal(&annealer, 4));
        close_annealer(&annealer);
    }
    close_space(&space);
    free_job(job);
    free(text);
}
