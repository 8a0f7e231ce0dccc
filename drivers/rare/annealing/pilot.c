#include "pilot.h"

#include <stdlib.h>

#include "rare/portable_math.h"
#include "rare/saving.h"

/* The standard deviation of a step's log weights. */
static const double STEP_SPREAD = 0.5;
/* The screen and the strength add up to at least this share of the greatest strength. */
static const double SCREEN_SHARE = 0.8;
/* A climb ends without failures where fewer tries than this are taken, or at this depth. */
static const double FROZEN_RATE = 0.003, LOG2_DEEPEST = -900;
enum { VISITS = 16, MOST_TRIES = 96, MOST_STEPS_UP = 400 };
enum { FAILURES_TO_TURN = 8, FAILURES_TO_SIFT = 24 };
enum { MOST_PROBING = 4 };
enum { MOST_ROUNDS = 8, FEWEST_FITS = 4, MOST_FITS = 24 };

static const double GUIDED_BELOW = 0.02, GUIDED_RANGE = 3;

static const step FIRST_STEP = {.kind = DRAWING, .visits = VISITS};

step start_pilot(pilot *self) {
    *self = (pilot){.bands.count = 1, .probing = 1};
    return FIRST_STEP;
}

void close_pilot(pilot *self) {
    free(self->steps.at);
    for (uint32_t i = 0; i < self->bands.count; i++) json_decref(self->bands.at[i].plan);
}

static double rate_of(uint64_t taken, uint64_t all) { return (double)(taken + 1) / (double)(all + 1); }

static step_measures measure_step(const annealer *annealer, const step *step, double decodings) {
    const step_tally *tally = &annealer->tally;
    const chain_work *work = &annealer->chain.work;
    const double mean = tally->feature / tally->visits;
    const double variance = tally->squared_feature / tally->visits - mean * mean;
    const double decodings_in_moves = step->kind == FALLING ? decodings - tally->visits : 0;
    return (step_measures){
        .mean_feature = mean,
        .spread = variance > 1e-9 * (1 + mean * mean) ? sqrt(variance) : 0,
        .failure_rate = MAX(tally->failures, 1) / tally->visits,
        .try_rates = {rate_of(work->accepted_tries[OF_KEY], work->tries[OF_KEY]), rate_of(work->accepted_tries[OF_ERROR], work->tries[OF_ERROR])},
        .move_rate = rate_of(work->effective_moves, work->moves),
        .memory = (double)work->effective_moves / tally->visits *
                  (4 * variance * tally->visits / MAX(tally->squared_change, variance / 4 + 1e-9) - 1),
        .cost_of_move = (decodings_for(work) + decodings_in_moves + 1) / (double)(work->moves + 1)};
}

/* Sizes a step by the last. As in a replica, cheap moves are made in greater number. */
static step sized(step step, const annealer *annealer, const measured_step *last, double effort) {
    const step_measures *measures = &last->measures;
    const double sweeps = effort * 0.6 / sqrt(measures->cost_of_move / measures->move_rate);
    /* Once guided moves pay, they do so for the rest of the way. Few errors can reach a watched
     * position, and plain tries would not find those that reach it best. */
    const double mean_rate = (measures->try_rates[OF_KEY] + measures->try_rates[OF_ERROR]) / 2;
    const bool is_guided = step.strength + step.screen && (last->step.guided_range || mean_rate < GUIDED_BELOW || annealer->placed->tilt.kind->watches_position);
    step.guided_range = is_guided ? GUIDED_RANGE / (step.strength + step.screen) : 0;
    /* Where tries aim, most of the others are taken and change nothing. */
    const int fewest_tries = annealer->placed->tilt.kind->list_links ? 4 : 1;
    double growth = 1;
    for (int side = 0; side < SIDES; side++) {
        step.tries[side] = (uint32_t)MIN(MAX(0.5 / measures->try_rates[side], fewest_tries), MOST_TRIES);
        growth = MAX(growth, (double)step.tries[side] / MAX(last->step.tries[side], 1));
    }
    const double move_rate = MAX(MIN(measures->move_rate * sqrt(growth), 0.9), FROZEN_RATE);
    const double spacing = visit_spacing(annealer, step.kind, measures->memory);
    const double of_chain = MAX(sweeps * moving_slots(annealer->space), step.visits * spacing);
    step.visits = (uint32_t)MAX(ceil(of_chain / spacing), VISITS);
    step.moves = (uint32_t)ceil(of_chain / step.visits / move_rate);
    return step;
}

static measured_step *last_step(const pilot *self) { return self->steps.at + self->steps.count - 1; }

/* ---- Up ---- */

static void note_depth(pilot *self, const annealer *annealer, const measured_step *done) {
    const double log_density =
        done->step.next_strength * done->measures.mean_feature - annealer->log_mass;
    self->log2_reached = MIN((portable_log(copies_of(annealer)) - log_density) * M_LOG2E, self->log2_reached);
}

static bool is_small(const instance_space *space) { return space->slot_count <= 96; }

/* A strong tilt finds the failures that it favours, which need not be the commonest. So the climb
 * should end at the weakest tilt at which any appear, and on a small code it can afford to look hard. */
static uint32_t probing_visits(const pilot *self, const annealer *annealer, const step_measures *last) {
    const double decodings = 10000 * MIN(48.0 / annealer->space->slot_count, 1) / (annealer->chain.has_region ? 4 : 1);
    const double of_visit = 2 + visit_spacing(annealer, RISING, last->memory) * last->cost_of_move / last->move_rate;
    return (uint32_t)(self->probing * decodings / of_visit / CHAINS);
}

static bool climb(pilot *self, const annealer *annealer, step *next) {
    const measured_step *last = last_step(self);
    const step_measures *measures = &last->measures;
    const double strength = last->step.next_strength;
    note_depth(self, annealer, last);
    if (self->failures_seen >= (is_small(annealer->space) ? FAILURES_TO_TURN / 4 : FAILURES_TO_TURN) && annealer->tally.failures) {
        const uint32_t visits = (uint32_t)((is_small(annealer->space) ? FAILURES_TO_SIFT / 2 : FAILURES_TO_SIFT) / measures->failure_rate / CHAINS);
        *next = sized((step){SIFTING, strength, strength, .visits = visits}, annealer, last, 0.25);
        return true;
    }
    /* Where failures are known, those that are far rarer do not matter. */
    const double deepest = self->bands.at[0].plan ? 1.5 * M_LOG2E * best_log_rate(&self->bands) - 20 : LOG2_DEEPEST;
    /* No sign exceeds d, and a stronger tilt would then only raise the other statistics. */
    const bool is_saturated = annealer->chain.has_region && annealer->tally.statistics[OWN] / annealer->tally.visits > annealer->space->code.d - 0.1;
    if (is_saturated || !measures->spread || measures->move_rate < FROZEN_RATE ||
        self->log2_reached < deepest || self->steps.count == MOST_STEPS_UP)
        return false;
    const double rise = STEP_SPREAD / measures->spread;
    *next = sized((step){RISING, .strength = strength, .next_strength = strength + (strength ? MIN(rise, strength) : rise), .visits = probing_visits(self, annealer, measures)},
                  annealer, last, 0.7);
    return true;
}

/* ---- Down ---- */

static const measured_step *top_step(const pilot *self) {
    const measured_step *top = self->steps.at;
    while (top->step.kind != SIFTING) top++;
    return top;
}

static step descend(pilot *self, const annealer *annealer) {
    measured_step last = *last_step(self);
    const double top = top_step(self)->step.strength, strength = last.step.next_strength;
    if (last.step.kind == SIFTING) last.measures.cost_of_move += last.measures.move_rate;
    const double fall = MIN(STEP_SPREAD / MAX(last.measures.spread, 1e-9), top / 3);
    self->phase = strength ? DESCENDING : SETTLING;
    const step step = {FALLING, strength, strength > 1.25 * fall ? strength - fall : 0,
                       .screen = MAX(SCREEN_SHARE * top - strength, 0)};
    return sized(step, annealer, &last, strength ? 1 : 3);
}

/* ---- From round to round ---- */

/* In standard deviations of the feature. The cost of a replica grows with its square. */
static double length_of_steps(const pilot *self, step_kind kind) {
    double length = 0;
    for (const measured_step *each = self->steps.at; each <= last_step(self); each++)
        if (each->step.kind == kind)
            length += fabs(each->step.next_strength - each->step.strength) * each->measures.spread;
    return length;
}

static double syndrome_variance_of(const annealer *annealer) {
    const step_tally *tally = &annealer->tally;
    const size_t at = SYNDROME_WEIGHT;
    const double mean = tally->statistics[at] / tally->visits;
    return tally->products[at][at] / tally->visits - mean * mean;
}

/* Returns whether another round may improve on this one. A round's figure is rough and errs low, so
 * a later round, whose fit is better, gives way only to a far higher one. */
static bool end_round(pilot *self, annealer *annealer, generator *random) {
    const double clear_gain = 2, clear_loss = -1.5, short_way_down = 1.5, long_way_up = 4.5;
    band *band = latest_band(&self->bands);
    forget_failures(annealer);
    add_failures(annealer, random);
    /* Even if every last failure belongs elsewhere, there may be some that do not. */
    const double log_rate = total_of(annealer->dfr) ? portable_log(total_of(annealer->dfr)) : annealer->log_mass + portable_log(copies_of(annealer) / (2 * CHAINS));
    const double gain = band->plan ? log_rate - band->log_rate : INFINITY;
    for (size_t i = 0; i < STATISTIC_COUNT; i++)
        self->fit.target[i] = annealer->tally.statistics[i] / annealer->tally.visits;
    /* A way down nearly as long as the way up shows that the tilt favours the wrong failures. */
    const bool probes_harder = self->round && self->probing < MOST_PROBING && is_small(annealer->space) && length_of_steps(self, FALLING) > 0.6 * length_of_steps(self, RISING) && length_of_steps(self, FALLING) > short_way_down;
    if (probes_harder) self->probing *= 4;
    if (gain > clear_loss) {
        json_decref(band->plan);
        band->plan = plan_steps(annealer, self->steps.at, self->steps.count - 1);
        band->log_rate = log_rate;
        memcpy(band->failure_means, self->fit.target, sizeof band->failure_means);
        if (!band->number)
            self->has_narrow_failures = !is_small(annealer->space) && length_of_steps(self, RISING) > long_way_up &&
                                        (!annealer->chain.has_region || syndrome_variance_of(annealer) < self->syndrome_variance / 3);
    }
    /* A fit of the decoys improves slowly, so it gets a second chance. */
    self->idle_rounds = gain > clear_gain || probes_harder ? 0 : self->idle_rounds + 1;
    return ++self->round < MOST_ROUNDS && self->idle_rounds <= (uint32_t)self->fits_decoys &&
           length_of_steps(self, FALLING) > short_way_down && band_matters(&self->bands, band);
}

static step fitting_step(const annealer *annealer, const measured_step *like) {
    return sized((step){RISING, .strength = 1, .next_strength = 1}, annealer, like, 0.5);
}

static step start_fitting(pilot *self, const annealer *annealer, const measured_step *like) {
    self->phase = FITTING;
    self->fits = 0;
    return fitting_step(annealer, like);
}

/* The fit starts from the strength on the way up that came nearest to the failures. */
static step refit(pilot *self, annealer *annealer) {
    const double wanted = last_step(self)->measures.mean_feature;
    const measured_step *nearest = self->steps.at + 1;
    while (nearest->step.kind == RISING && nearest->measures.mean_feature < wanted) nearest++;
    for (size_t i = 0; i < STATISTIC_COUNT; i++) annealer->feature.weights[i] *= nearest->step.strength;
    return start_fitting(self, annealer, nearest);
}

/* The first guess for a band is that its failures are its neighbour's, at another syndrome weight. */
static bool go_to_next_band(pilot *self, annealer *annealer, step *next) {
    const band *neighbour = self->has_narrow_failures ? add_band(&self->bands, annealer) : NULL;
    if (!neighbour) return false;
    read_reals(annealer->feature.weights, STATISTIC_COUNT,
               json_object_get(neighbour->plan, "weights"));
    memcpy(self->fit.target, neighbour->failure_means, sizeof self->fit.target);
    self->fit.target[SYNDROME_WEIGHT] = annealer->feature.band_centre - annealer->feature.typical_syndrome_weight;
    self->round = 0;
    *next = start_fitting(self, annealer, self->steps.at + self->steps.count / 3);
    return true;
}

static step fit_further(pilot *self, annealer *annealer, const measured_step *done) {
    const double far_decoys = 2.5;
    const step_tally *tally = &annealer->tally;
    update_covariance(&self->fit, tally, !self->fits++);
    const double with_decoys = distance_to_target(&self->fit, tally, STATISTIC_COUNT),
                 without = distance_to_target(&self->fit, tally, FIRST_DECOYS);
    self->fits_decoys |= !annealer->chain.has_region && without < far_decoys && with_decoys * with_decoys - without * without > far_decoys * far_decoys;
    const uint32_t count = self->fits_decoys ? STATISTIC_COUNT : FIRST_DECOYS;
    improve_weights(&self->fit, tally, count, annealer->feature.weights);
    if (self->fits < FEWEST_FITS || (self->fits < MOST_FITS && (self->fits_decoys ? with_decoys : without) > 0.25 * sqrt(count)))
        return fitting_step(annealer, done);
    self->phase = CLIMBING;
    self->steps.count = 0;
    self->failures_seen = self->log2_reached = annealer->log_mass = 0;
    return FIRST_STEP;
}

bool choose_next_step(pilot *self, annealer *annealer, generator *random, step *step,
                      double decodings, bool had_weight) {
    const measured_step done = {*step, measure_step(annealer, step, decodings)};
    if (self->phase == FITTING) {
        *step = fit_further(self, annealer, &done);
        return true;
    }
    if (had_weight) APPEND(self->steps, done);
    if (step->kind == DRAWING) self->syndrome_variance = syndrome_variance_of(annealer);
    if (self->phase == SETTLING) {
        if (!end_round(self, annealer, random)) return go_to_next_band(self, annealer, step);
        *step = refit(self, annealer);
        return true;
    }
    if (step->kind == FALLING || (step->kind == SIFTING && had_weight)) {
        *step = descend(self, annealer);
        return true;
    }
    self->failures_seen = had_weight ? self->failures_seen + annealer->tally.failures : 0;
    return self->steps.count && (climb(self, annealer, step) || go_to_next_band(self, annealer, step));
}

json_t *result_of_pilot(const pilot *self, const annealer *annealer) {
    if (!self->bands.at[0].plan) return json_pack("{sf}", "log2_reached", self->log2_reached);
    double rate = 0;
    for (const band *each = self->bands.at; each < self->bands.at + self->bands.count; each++)
        rate += each->plan ? portable_exp(each->log_rate) : 0;
    return json_pack("{s{sf} so}", "dfr", "unclassified", rate, "plan", plan_replica(&self->bands, annealer));
}

/* ---- Checkpoints ---- */

json_t *save_pilot(const pilot *self) {
    json_t *steps = present(json_array());
    for (const measured_step *each = self->steps.at; each < self->steps.at + self->steps.count; each++) {
        const step_measures *m = &each->measures;
        json_array_append_new(steps, json_pack("[offffffff]", step_as_json(&each->step), m->mean_feature,
                                               m->spread, m->failure_rate, m->try_rates[OF_KEY], m->try_rates[OF_ERROR], m->move_rate,
                                               m->memory, m->cost_of_move));
    }
    return json_pack("{si si si si si sf sf so so so so sf sb sb}", "probing", self->probing, "phase", self->phase, "round", self->round,
                     "idle_rounds", self->idle_rounds, "fits", self->fits, "failures_seen", self->failures_seen, "log2_reached",
                     self->log2_reached, "steps", steps, "target",
                     reals_as_json(self->fit.target, STATISTIC_COUNT), "covariance",
                     reals_as_json(self->fit.covariance, COVARIANCE_ENTRIES), "bands", save_bands(&self->bands), "syndrome_variance", self->syndrome_variance, "has_narrow_failures", self->has_narrow_failures, "fits_decoys", self->fits_decoys);
}

void restore_pilot(pilot *self, json_t *saved) {
    json_t *steps = NULL;
    unpack(saved, "{si si si si si sF sF so sF sb sb}", "probing", &self->probing, "phase", &self->phase, "round", &self->round, "idle_rounds", &self->idle_rounds, "fits",
           &self->fits, "failures_seen", &self->failures_seen, "log2_reached", &self->log2_reached,
           "steps", &steps, "syndrome_variance", &self->syndrome_variance, "has_narrow_failures", &self->has_narrow_failures, "fits_decoys", &self->fits_decoys);
    for (size_t i = 0; i < json_array_size(steps); i++) {
        step_measures m = {0};
        json_t *step = NULL;
        unpack(json_array_get(steps, i), "[oFFFFFFFF]", &step, &m.mean_feature, &m.spread,
               &m.failure_rate, m.try_rates + OF_KEY, m.try_rates + OF_ERROR, &m.move_rate, &m.memory, &m.cost_of_move);
        APPEND(self->steps, (measured_step){read_step(step), m});
    }
    read_reals(self->fit.target, STATISTIC_COUNT, json_object_get(saved, "target"));
    read_reals(self->fit.covariance, COVARIANCE_ENTRIES, json_object_get(saved, "covariance"));
    restore_bands(&self->bands, json_object_get(saved, "bands"));
}
