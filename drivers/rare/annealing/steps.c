#include "steps.h"

#include <stdlib.h>

#include "rare/portable_math.h"

void open_annealer(annealer *self, instance_space *space, size_t tilt) {
    *self = (annealer){
        .space = space, .partition = open_partition(space), .terms = present(json_object())};
    self->placed = self->partition.at + tilt;
    open_feature(&self->feature, &self->placed->tilt);
    open_chain(&self->chain, self->placed, &self->feature);
    self->starts = zeroed(CHAINS + KEPT_FAILURES + 1 + POOL_SIZE, space->particle_bytes);
    self->kept = particle_at(space, self->starts, CHAINS);
    self->last_visit = particle_at(space, self->kept, KEPT_FAILURES);
    self->pool = particle_at(space, self->last_visit, 1);
}

void close_annealer(annealer *self) {
    close_chain(&self->chain);
    close_partition(&self->partition);
    json_decref(self->terms);
    free(self->starts);
}

static bool has_strayed(const annealer *self) {
    return is_claimed_elsewhere(&self->partition, self->placed, sign_of(&self->chain),
                                self->chain.p, false);
}

/* A uniform copy, so that the decoder and the family need not be symmetric. */
static void draw_state(annealer *self, generator *random) {
    draw_particle(self->space, random, self->last_visit);
    self->last_visit->copy = self->chain.has_region
                                 ? random_below(random, self->placed->tilt.copies)
                                 : self->placed->bulk_copy;
    load_particle(&self->chain, self->last_visit);
}

/* The moves together are reversible. So undoing them all, if they end in another region, keeps
 * the law outside those regions. */
static void move_to_next_visit(annealer *self, generator *random, const step *step) {
    chain *chain = &self->chain;
    const chain_rules rules = {.strength = step->strength,
                               .tries = {step->tries[OF_KEY], step->tries[OF_ERROR]},
                               .among_failures = step->kind == FALLING,
                               .screen = step->screen,
                               .is_guided = step->is_guided};
    const uint64_t moved_before = chain->work.effective_moves;
    copy_particle(self->space, self->last_visit, chain->p);
    for (uint32_t i = 0; i < step->moves && !halting; i++) make_move(chain, random, &rules);
    if (chain->work.effective_moves > moved_before && has_strayed(self)) {
        load_particle(chain, self->last_visit);
        chain->work.effective_moves = moved_before;
    }
    move_trial(chain, random, &rules);
}

static void tally_statistics(step_tally *tally, const chain *chain) {
    double statistics[STATISTIC_COUNT];
    measure_state(chain, statistics);
    tally->feature += feature_value(chain);
    tally->squared_feature += feature_value(chain) * feature_value(chain);
    for (uint32_t i = 0; i < STATISTIC_COUNT; i++) {
        tally->statistics[i] += statistics[i];
        for (uint32_t j = 0; j <= i; j++) tally->products[i][j] += statistics[i] * statistics[j];
    }
}

static double weigh_visit(annealer *self, const step *step, bool surveys) {
    chain *chain = &self->chain;
    self->tally.visits++;
    if (surveys) tally_statistics(&self->tally, chain);
    if (step->kind == DRAWING && has_strayed(self)) return 0;
    if (step->kind == SIFTING || (surveys && step->kind != FALLING)) {
        const bool fails = fails_in_region(chain);
        self->tally.failures += fails && !self->tally.was_failing;
        self->tally.was_failing = fails;
        if (step->kind == SIFTING) return fails;
    }
    return portable_exp((step->next_strength - step->strength) *
                        (feature_value(chain) - self->feature_offset));
}

/* Each pick is one of the chain's visits, drawn by weight, and the picks share the chain's weight.
 */
void run_chain(annealer *self, generator *random, const step *step, bool surveys) {
    const instance_space *space = self->space;
    const size_t number = self->tally.chains_run++;
    particle *picks = particle_at(space, self->pool, number * PICKS_OF_A_CHAIN);
    if (!number) update_feature(&self->feature);
    if (step->kind != DRAWING)
        load_particle(&self->chain, particle_at(space, self->starts, number));
    if (!number) self->feature_offset = step->kind == DRAWING ? 0 : feature_value(&self->chain);
    self->tally.was_failing = false;
    double total = 0;
    for (uint32_t visit = 0; visit < step->visits && !halting; visit++) {
        const double before = feature_value(&self->chain);
        if (step->kind == DRAWING)
            draw_state(self, random);
        else
            move_to_next_visit(self, random, step);
        self->tally.squared_change +=
            (feature_value(&self->chain) - before) * (feature_value(&self->chain) - before);
        const double weight = weigh_visit(self, step, surveys);
        total += weight;
        for (size_t i = 0; i < PICKS_OF_A_CHAIN; i++)
            if (random_fraction(random) * total < weight)
                copy_particle(space, particle_at(space, picks, i), self->chain.p);
    }
    for (size_t i = 0; i < PICKS_OF_A_CHAIN; i++)
        particle_at(space, picks, i)->weight = total / step->visits / POOL_SIZE;
}

bool end_step(annealer *self, generator *random, const step *step) {
    const double mean_weight =
        resample(self->space, random, self->pool, POOL_SIZE, self->starts, CHAINS);
    if (!mean_weight) return false;
    self->log_mass +=
        portable_log(mean_weight) + (step->next_strength - step->strength) * self->feature_offset;
    return true;
}

/* The share of the chain's state that belongs to its own region and copy. */
static double own_share(const annealer *self, double sign) {
    const particle *p = self->chain.p;
    if (is_claimed_elsewhere(&self->partition, self->placed, sign, p, true)) return 0;
    return self->chain.has_region ? share_of_copy(&self->placed->tilt, sign, p) : 1;
}

static void add_term(json_t *terms, double sign, double rate) {
    char name[24];
    snprintf(name, sizeof name, "%d", (int)sign);
    const double before = json_number_value(json_object_get(terms, name));
    json_object_set_new(terms, name, json_real(before + rate));
}

void add_failures(annealer *self, generator *random) {
    instance_space *space = self->space;
    const double rate_of_each = portable_exp(self->log_mass) * copies_of(self) / CHAINS;
    for (size_t i = 0; i < CHAINS; i++) {
        particle *p = particle_at(space, self->starts, i);
        load_particle(&self->chain, p);
        const double sign = sign_of(&self->chain), rate = rate_of_each * own_share(self, sign);
        if (!rate) continue;
        /* Only a decoder that is not deterministic succeeds here, and the recheck then says so. */
        p->ending = fails_in_region(&self->chain) ? ending_of(space, p) : OTHER_FAILURE;
        self->dfr[p->ending] += rate;
        if (self->chain.has_region) add_term(self->terms, sign, rate);
        for (size_t j = 0; j < KEPT_FAILURES; j++)
            if (random_fraction(random) * total_of(self->dfr) < rate)
                copy_particle(space, particle_at(space, self->kept, j), p);
    }
}

void forget_failures(annealer *self) {
    memset(self->dfr, 0, sizeof self->dfr);
    json_object_clear(self->terms);
}

json_t *failures_as_json(const annealer *self) {
    json_t *found = findings_as_json(self->space, self->dfr, self->kept, KEPT_FAILURES);
    json_object_set_new(found, "terms", json_copy(self->terms));
    return found;
}

json_t *step_as_json(const step *step) {
    return json_pack("[ifffbiiii]", step->kind, step->strength, step->next_strength, step->screen,
                     step->is_guided, step->visits, step->moves, step->tries[OF_KEY],
                     step->tries[OF_ERROR]);
}

step read_step(json_t *saved) {
    step step = {0};
    unpack(saved, "[iFFFbiiii]", &step.kind, &step.strength, &step.next_strength, &step.screen,
           &step.is_guided, &step.visits, &step.moves, step.tries + OF_KEY, step.tries + OF_ERROR);
    return step;
}
