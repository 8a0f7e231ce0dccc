#include "hard_instances.h"

#include <math.h>

#include "bands.h"

/* Between two instances of a chain lie at least so many of the visits that look for failures. */
enum { VISITS_APART = 4 };
/* A plan may sift where too few instances fail to rank decoders. The strength then goes on rising,
 * in steps whose log weights have this spread, until so many of a survey's visits fail. */
static const double STEP_SPREAD = 0.5;
enum { VISITS_OF_A_SURVEY = 8, ENOUGH_FAILURES = 4, MOST_FURTHER_STEPS = 12 };

static size_t tilt_number(const char *name) {
    for (size_t i = 0; TILTS[i]; i++)
        if (strcmp(TILTS[i]->name, name) == 0) return i;
    fail(EXIT_BAD_INPUT, "there is no tilt %s", name);
}

static bool take_step(annealer *annealer, generator *random, const step *step, bool surveys) {
    annealer->tally = (step_tally){0};
    for (int i = 0; i < CHAINS; i++) run_chain(annealer, random, step, surveys);
    return !halting && end_step(annealer, random, step);
}

static void climb_further(annealer *annealer, generator *random, step *step) {
    const step_tally *tally = &annealer->tally;
    for (int i = 0; i < MOST_FURTHER_STEPS; i++) {
        step->visits = VISITS_OF_A_SURVEY;
        if (!take_step(annealer, random, step, true) || tally->failures >= ENOUGH_FAILURES) return;
        const double mean = tally->feature / tally->visits,
                     variance = tally->squared_feature / tally->visits - mean * mean;
        step->strength += MIN(STEP_SPREAD / sqrt(MAX(variance, 1e-9)), step->strength / 4);
        step->next_strength = step->strength;
    }
}

static void print_round(const annealer *annealer, FILE *output) {
    for (size_t i = 0; i < CHAINS; i++) {
        const particle *p = particle_at(annealer->space, annealer->starts, i);
        const qcdfr_instance instance = instance_of(annealer->space, p);
        print_instance(&annealer->space->code, &instance, output);
    }
}

double print_hard_instances(instance_space *space, const char *tilt_name, json_t *band,
                            generator random, uint32_t rounds, FILE *output) {
    annealer annealer;
    open_annealer(&annealer, space, tilt_number(tilt_name));
    enter_planned_band(&annealer, band);
    json_t *steps = json_object_get(band, "steps");
    step step = read_step(json_array_get(steps, 0));
    for (size_t i = 1; step.kind != SIFTING && take_step(&annealer, &random, &step, false); i++)
        step = read_step(json_array_get(steps, i));

    if (step.kind == SIFTING) {
        step.kind = RISING;
        step.moves *= VISITS_APART;
        climb_further(&annealer, &random, &step);
        step.visits = 1;
        for (uint32_t i = 0; i < rounds && take_step(&annealer, &random, &step, false); i++)
            print_round(&annealer, output);
    }
    const double decodings = (double)space->decodings + decodings_for(&annealer.chain.work);
    close_annealer(&annealer);
    return decodings;
}
