#include "pilot.h"

#include <stdlib.h>

#include "effort.h"
#include "rare/portable_math.h"
#include "rare/saving.h"

/* The standard deviation of a step's log weights. */
static const double STEP_SPREAD = 0.5;
/* The screen and the strength add up to at least this share of the greatest strength. */
static const double SCREEN_SHARE = 0.8;
/* A climb ends without failures at this depth, or after so many steps. */
static const double LOG2_DEEPEST = -900;
enum { MOST_STEPS_UP = 400 };
/* The failures that end a climb, and those that the sifting should find. A small code takes fewer,
 * so that it turns at a weaker tilt. */
enum { FAILURES_TO_TURN = 8, FAILURES_TO_SIFT = 24 };
enum { SMALL_FAILURES_TO_TURN = 2, SMALL_FAILURES_TO_SIFT = 12 };
/* Of a step, as `sized` takes them. The step at strength 0 gives the fit its target. */
static const double EFFORT_UP = 0.7, EFFORT_TO_SIFT = 0.25, EFFORT_TO_SETTLE = 3,
                    EFFORT_TO_FIT = 0.5;
enum { HARDER_PROBING = 4 };
enum { MOST_ROUNDS = 8, FEWEST_FITS = 4, MOST_FITS = 24 };

static const step FIRST_STEP = {.kind = DRAWING, .visits = FEWEST_VISITS};

step start_pilot(pilot *self) {
    *self = (pilot){.bands.count = 1, .probing = 1};
    return FIRST_STEP;
}

void close_pilot(pilot *self) {
    free(self->steps.at);
    for (uint32_t i = 0; i < self->bands.count; i++) json_decref(self->bands.at[i].plan);
}

static measured_step *last_step(const pilot *self) {
    return self->steps.at + self->steps.count - 1;
}

/* ---- Up ---- */

static void note_depth(pilot *self, const annealer *annealer, const measured_step *done) {
    const double log_density =
        done->step.next_strength * done->measures.mean_feature - annealer->log_mass;
    self->log2_reached =
        MIN((portable_log(copies_of(annealer)) - log_density) * M_LOG2E, self->log2_reached);
}

static bool is_climb_in_vain(const pilot *self, const annealer *annealer) {
    const step_measures *measures = &last_step(self)->measures;
    /* Where failures are known, those that are far rarer do not matter. */
    const double deepest =
        self->bands.at[0].plan ? 1.5 * M_LOG2E * best_log_rate(&self->bands) - 20 : LOG2_DEEPEST;
    /* Once the sign can rise no more, a stronger tilt would only raise the other statistics. */
    const uint32_t top_sign = MAX(annealer->space->code.d, annealer->chain.tilt->largest_sign);
    const double mean_sign = annealer->tally.statistics[OWN] / annealer->tally.visits;
    return (annealer->chain.has_region && mean_sign > top_sign - 0.1) || !measures->spread ||
           measures->move_rate < FROZEN_RATE || self->log2_reached < deepest ||
           self->steps.count == MOST_STEPS_UP;
}

static bool climb(pilot *self, const annealer *annealer, step *next) {
    const measured_step *last = last_step(self);
    const step_measures *measures = &last->measures;
    const double strength = last->step.next_strength;
    const bool small = is_small(annealer->space);
    note_depth(self, annealer, last);
    if (self->failures_seen >= (small ? SMALL_FAILURES_TO_TURN : FAILURES_TO_TURN) &&
        annealer->tally.failures) {
        const double wanted = small ? SMALL_FAILURES_TO_SIFT : FAILURES_TO_SIFT;
        const uint32_t visits = (uint32_t)(wanted / measures->failure_rate / CHAINS);
        *next = sized((step){SIFTING, strength, strength, .visits = visits}, annealer, last,
                      EFFORT_TO_SIFT);
        return true;
    }
    if (is_climb_in_vain(self, annealer)) return false;
    const double rise = STEP_SPREAD / measures->spread;
    const step step = {RISING, strength, strength + (strength ? MIN(rise, strength) : rise),
                       .visits = probing_visits(annealer, measures, self->probing)};
    *next = sized(step, annealer, last, EFFORT_UP);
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
    return sized(step, annealer, &last, strength ? 1 : EFFORT_TO_SETTLE);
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
    const double mean = tally->statistics[SYNDROME_WEIGHT] / tally->visits;
    return tally->products[SYNDROME_WEIGHT][SYNDROME_WEIGHT] / tally->visits - mean * mean;
}

static double log_rate_of_round(annealer *annealer, generator *random) {
    forget_failures(annealer);
    add_failures(annealer, random);
    if (total_of(annealer->dfr)) return portable_log(total_of(annealer->dfr));
    /* Even if every last failure belongs elsewhere, there may be some that do not. */
    return annealer->log_mass + portable_log(copies_of(annealer) / (2 * CHAINS));
}

/* Chains cross the steps of a threshold where failures are not rare. Far down, the bulk's failures
 * may look spread out and still lie in the wrong band. */
static bool failures_need_bands(const pilot *self, const annealer *annealer) {
    const double long_way_up = 4.5, very_long_way_up = 8;
    const double way_up = length_of_steps(self, RISING);
    const bool are_narrow = syndrome_variance_of(annealer) < self->syndrome_variance / 3;
    return !is_small(annealer->space) &&
           ((are_narrow && way_up > long_way_up) ||
            (!annealer->chain.has_region && way_up > very_long_way_up));
}

/* Returns whether another round may improve on this one. A round's figure is rough and errs low, so
 * a later round, whose fit is better, gives way only to a clearly higher one. */
static bool end_round(pilot *self, annealer *annealer, generator *random) {
    const double clear_gain = 2, clear_loss = -1.5, short_way_down = 1.5;
    band *band = latest_band(&self->bands);
    const double log_rate = log_rate_of_round(annealer, random),
                 way_down = length_of_steps(self, FALLING);
    const double gain = band->plan ? log_rate - band->log_rate : INFINITY;
    for (size_t i = 0; i < STATISTIC_COUNT; i++)
        self->fit.target[i] = annealer->tally.statistics[i] / annealer->tally.visits;
    if (gain > clear_loss) {
        json_decref(band->plan);
        band->plan = plan_steps(annealer, self->steps.at, self->steps.count - 1);
        band->log_rate = log_rate;
        band->way_down = way_down;
        memcpy(band->failure_means, self->fit.target, sizeof band->failure_means);
        if (!band->number) self->needs_bands = failures_need_bands(self, annealer);
    }
    /* A way down nearly as long as the way up shows that even the fit favours the wrong failures.
     */
    const bool probes_harder = self->round && self->probing == 1 && is_small(annealer->space) &&
                               way_down > 0.6 * length_of_steps(self, RISING) &&
                               way_down > short_way_down;
    if (probes_harder) self->probing = HARDER_PROBING;
    /* A fit of the decoys improves slowly, so it gets a second chance. */
    self->idle_rounds = gain > clear_gain || probes_harder ? 0 : self->idle_rounds + 1;
    return ++self->round < MOST_ROUNDS && self->idle_rounds <= (uint32_t)self->fits_decoys &&
           way_down > short_way_down && band_matters(&self->bands, band);
}

static step fitting_step(const annealer *annealer, const measured_step *like) {
    return sized((step){RISING, .strength = 1, .next_strength = 1}, annealer, like, EFFORT_TO_FIT);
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
    for (size_t i = 0; i < STATISTIC_COUNT; i++)
        annealer->feature.weights[i] *= nearest->step.strength;
    return start_fitting(self, annealer, nearest);
}

/* The first guess for a band is that its failures are its neighbour's, at another syndrome weight.
 */
static bool go_to_next_band(pilot *self, annealer *annealer, step *next) {
    const band *neighbour = self->needs_bands ? add_band(&self->bands, annealer) : NULL;
    if (!neighbour) return false;
    read_reals(annealer->feature.weights, STATISTIC_COUNT,
               json_object_get(neighbour->plan, "weights"));
    memcpy(self->fit.target, neighbour->failure_means, sizeof self->fit.target);
    self->fit.target[SYNDROME_WEIGHT] =
        annealer->feature.band_centre - annealer->feature.typical_syndrome_weight;
    self->round = 0;
    *next = start_fitting(self, annealer, self->steps.at + self->steps.count / 3);
    return true;
}

static step fit_further(pilot *self, annealer *annealer, const measured_step *done) {
    const double far = 2.5; /* in standard deviations */
    const step_tally *tally = &annealer->tally;
    update_covariance(&self->fit, tally, !self->fits++);
    const double with_decoys = distance_to_target(&self->fit, tally, STATISTIC_COUNT),
                 without = distance_to_target(&self->fit, tally, FIRST_DECOYS);
    const bool are_decoys_far =
        without < far && with_decoys * with_decoys - without * without > far * far;
    self->fits_decoys |= are_decoys_far && !annealer->placed->tilt.kind->region;
    const uint32_t count = self->fits_decoys ? STATISTIC_COUNT : FIRST_DECOYS;
    improve_weights(&self->fit, tally, count, annealer->feature.weights);
    if (self->fits < FEWEST_FITS ||
        (self->fits < MOST_FITS &&
         (self->fits_decoys ? with_decoys : without) > 0.25 * sqrt(count)))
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
    return self->steps.count &&
           (climb(self, annealer, step) || go_to_next_band(self, annealer, step));
}

json_t *result_of_pilot(const pilot *self, const annealer *annealer) {
    if (!self->bands.at[0].plan) return json_pack("{sf}", "log2_reached", self->log2_reached);
    double rate = 0;
    for (const band *each = self->bands.at; each < self->bands.at + self->bands.count; each++)
        rate += each->plan ? portable_exp(each->log_rate) : 0;
    return json_pack("{s{sf} so}", "dfr", "unclassified", rate, "plan",
                     plan_replica(&self->bands, annealer));
}
