/* Annealing a tilt estimates the probability of failing within the tilt's region. The strength
 * rises from 0 until failures are common, the failures are kept, and it falls to 0 among them. The
 * product of the steps' mean weights is the estimate. With the steps fixed beforehand, it is
 * unbiased however badly the chains mix. */
#include <stdlib.h>

#include "pilot.h"
#include "rare/portable_math.h"
#include "rare/saving.h"

typedef struct {
    annealer annealer;
    generator random;
    json_t *planned_bands;           /* NULL for the pilot */
    uint32_t length;                 /* a replica's chains are this many times as long as planned */
    uint32_t bands_done, steps_done; /* of the plan; the steps are those of the band under way */
    pilot pilot;
    uint32_t level; /* counts all steps */
    step step;
    double decodings; /* before this step, whose own are those of the space and of the chain */
    json_t *result;   /* once it is finished */
} annealing;

static double decodings_of_step(const annealing *self) {
    return (double)self->annealer.space->decodings + decodings_for(&self->annealer.chain.work) +
           self->annealer.tally.visits * TRIES_TO_A_VISIT / TRIES_TO_A_DECODING;
}

static json_t *steps_of_band(const annealing *self, size_t band) {
    return json_object_get(json_array_get(self->planned_bands, band), "steps");
}

static void take_planned_step(annealing *self) {
    json_t *band = json_array_get(self->planned_bands, self->bands_done);
    enter_planned_band(&self->annealer, band);
    self->step = read_step(json_array_get(steps_of_band(self, self->bands_done), self->steps_done));
    self->step.visits *= self->length * json_integer_value(json_object_get(band, "effort"));
}

static void follow_plan(annealing *self, generator *random, bool had_weight) {
    if (!had_weight ||
        ++self->steps_done == json_array_size(steps_of_band(self, self->bands_done))) {
        if (had_weight) add_failures(&self->annealer, random);
        self->annealer.log_mass = self->steps_done = 0;
        self->bands_done++;
    }
    if (self->bands_done == json_array_size(self->planned_bands))
        self->result = failures_as_json(&self->annealer);
    else
        take_planned_step(self);
}

static bool advance(void *state) {
    annealing *self = state;
    annealer *annealer = &self->annealer;
    if (self->result) return true;
    generator random = substream(substream(self->random, self->level), annealer->tally.chains_run);
    run_chain(annealer, &random, &self->step, !self->planned_bands);
    if (halting || annealer->tally.chains_run < CHAINS) return false;

    const bool had_weight = end_step(annealer, &random, &self->step);
    self->level++;
    if (self->planned_bands)
        follow_plan(self, &random, had_weight);
    else if (!choose_next_step(&self->pilot, annealer, &random, &self->step,
                               (double)annealer->space->decodings, had_weight))
        self->result = result_of_pilot(&self->pilot, annealer);
    self->decodings += decodings_of_step(self);
    annealer->space->decodings = 0;
    annealer->chain.work = (chain_work){0};
    annealer->tally = (step_tally){0};
    return self->result;
}

static replica_progress progress(const void *state) {
    const annealing *self = state;
    size_t level_count = 0;
    for (size_t i = 0; i < json_array_size(self->planned_bands); i++)
        level_count += json_array_size(steps_of_band(self, i));
    return (replica_progress){.level = self->level,
                              .level_count = (uint32_t)level_count,
                              .decodings = (uint64_t)(self->decodings + decodings_of_step(self)),
                              .log2_reached = self->pilot.log2_reached};
}

static json_t *result(const void *state) {
    return json_deep_copy(((const annealing *)state)->result);
}

static json_t *describe(const void *state) {
    const annealing *self = state;
    return json_pack("{ss? so}", "region", region_name(self->annealer.placed), "regions",
                     regions_as_json(&self->annealer.partition));
}

static json_t *save(const void *state) {
    const annealing *self = state;
    const annealer *annealer = &self->annealer;
    return json_pack(
        "{s[iii] sf sf s[ifff] so so so so so so}", "done", self->level, self->bands_done,
        self->steps_done, "decodings", self->decodings, "log_mass", annealer->log_mass, "band",
        annealer->feature.band, annealer->feature.band_centre, annealer->chain.lowest_syndrome,
        annealer->chain.highest_syndrome, "step", step_as_json(&self->step), "weights",
        reals_as_json(annealer->feature.weights, STATISTIC_COUNT), "dfr",
        reals_as_json(annealer->dfr, FAILURE_CLASSES), "terms", json_copy(annealer->terms),
        "particles", particles_as_json(annealer->space, annealer->starts, CHAINS + KEPT_FAILURES),
        "pilot", save_pilot(&self->pilot));
}

static void restore(annealing *self, json_t *saved) {
    annealer *annealer = &self->annealer;
    unpack(saved, "{s[iii] sF sF s[iFFF]}", "done", &self->level, &self->bands_done,
           &self->steps_done, "decodings", &self->decodings, "log_mass", &annealer->log_mass,
           "band", &annealer->feature.band, &annealer->feature.band_centre,
           &annealer->chain.lowest_syndrome, &annealer->chain.highest_syndrome);
    self->step = read_step(json_object_get(saved, "step"));
    read_reals(annealer->feature.weights, STATISTIC_COUNT, json_object_get(saved, "weights"));
    read_reals(annealer->dfr, FAILURE_CLASSES, json_object_get(saved, "dfr"));
    json_object_update(annealer->terms, json_object_get(saved, "terms"));
    read_particles(annealer->space, annealer->starts, CHAINS + KEPT_FAILURES,
                   json_object_get(saved, "particles"));
    restore_pilot(&self->pilot, json_object_get(saved, "pilot"));
}

static void *open_annealing(instance_space *space, size_t method, generator random, json_t *plan,
                            json_t *saved) {
    annealing *self = zeroed(1, sizeof *self);
    annealer *annealer = &self->annealer;
    open_annealer(annealer, space, method);
    self->step = start_pilot(&self->pilot);
    if (plan) {
        unpack(plan, "{si so}", "length", &self->length, "bands", &self->planned_bands);
        take_planned_step(self);
    }
    self->random = substream(random, self->length);
    if (saved) restore(self, saved);
    if (!region_name(annealer->placed)) self->result = result_of_pilot(&self->pilot, annealer);
    return self;
}

static void close_annealing(void *state) {
    annealing *self = state;
    close_pilot(&self->pilot);
    close_annealer(&self->annealer);
    json_decref(self->result);
    free(self);
}

static const char *method_name(size_t number) { return TILTS[number] ? TILTS[number]->name : NULL; }

const sampler ANNEALING = {.revision = 5,
                           .method_name = method_name,
                           .open = open_annealing,
                           .close = close_annealing,
                           .advance = advance,
                           .progress = progress,
                           .save = save,
                           .result = result,
                           .describe = describe};
