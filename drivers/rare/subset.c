/* Subset simulation (Au and Beck, 2001). Level k holds the instances that reach one of its scores,
 * and the DFR is the sum over k of P(level k) * P(fails, and is not in level k + 1 | level k).
 * With the levels and the chains' lengths fixed beforehand, a replica is unbiased. */
#include <math.h>
#include <stdlib.h>

#include "sampler.h"
#include "saving.h"
#include "scores.h"

/* Each chain leaves its share of a pool, from which the chains of the next level start. */
enum { POOL_SHARE = 64, POOL_SIZE = CHAINS * POOL_SHARE };
/* Each level holds a quarter of the one before. The last is one that fails about as often. */
enum { KEPT_IN_POOL = POOL_SIZE / 4 };
enum { MOST_LEVELS = 250, MOST_STEPS = 1 << 15 };

typedef struct {
    uint64_t steps;                    /* of each chain; at level 0 they are independent draws */
    uint64_t next_scores[SCORE_COUNT]; /* the next level holds the particles that reach any */
} level_plan;

/* What the chains of the level under way have found. */
typedef struct {
    uint32_t chains_run, pool_count;
    uint64_t accepted;
    double failing[FAILURE_CLASSES]; /* as shares of the level's set */
} level_tally;

typedef struct {
    instance_space *space;
    generator random;
    bool is_pilot, is_finished;
    uint32_t level, level_count;
    uint64_t decodings; /* before this level */
    double reached;     /* the estimated probability of this level's set */
    double dfr[FAILURE_CLASSES];
    double terms[MOST_LEVELS];      /* what each level found */
    double move_rates[MOST_LEVELS]; /* a pilot's: how often a step of each level moved */
    level_plan plan[MOST_LEVELS + 1];
    level_tally tally;
    /* Where this level's chains start, the failures kept as examples of the estimate and of this
     * level, two particles for a chain's own use, and what the chains leave. */
    particle *starts, *kept, *kept_of_level, *current, *proposal, *pool;
} subset;

static bool reaches(const particle *p, const uint64_t *scores) {
    bool any = false;
    for (size_t i = 0; i < SCORE_COUNT; i++) any |= p->scores[i] >= scores[i];
    return any;
}

static particle *pooled(const subset *self, size_t index) {
    return particle_at(self->space, self->pool, index);
}

/* ---- The chains ---- */

/* One Metropolis step, which keeps the family's law within the level. */
static void step_chain(subset *self, generator *random) {
    copy_particle(self->space, self->proposal, self->current);
    if (!propose_move(self->space, random, self->proposal)) return;
    decode_and_score(self->space, self->proposal);
    if (!reaches(self->proposal, self->plan[self->level - 1].next_scores)) return;
    copy_particle(self->space, self->current, self->proposal);
    self->tally.accepted++;
}

/* A failure that the next level lacks stands for `share` of this one, and may become an example. */
static void count_if_failing(subset *self, generator *random, const particle *p, double share) {
    if (p->ending == DECODED || reaches(p, self->plan[self->level].next_scores)) return;
    self->tally.failing[p->ending] += share;
    for (size_t i = 0; i < KEPT_FAILURES; i++)
        if (random_fraction(random) * total_of(self->tally.failing) < share)
            copy_particle(self->space, particle_at(self->space, self->kept_of_level, i), p);
}

static bool is_step_for_pool(uint64_t step, uint64_t steps) {
    return step * POOL_SHARE % steps < POOL_SHARE;
}

static void run_chain(subset *self, generator *random) {
    instance_space *space = self->space;
    const uint64_t steps = self->plan[self->level].steps;
    copy_particle(space, self->current, particle_at(space, self->starts, self->tally.chains_run));
    for (uint64_t step = 1; step <= steps && !halting; step++) {
        if (self->level) {
            step_chain(self, random);
        } else {
            draw_particle(space, random, self->current);
            decode_and_score(space, self->current);
        }
        /* A pilot does not know the next level yet, and counts its failures in the pool. */
        if (!self->is_pilot)
            count_if_failing(self, random, self->current, 1 / (double)(CHAINS * steps));
        if (is_step_for_pool(step, steps))
            copy_particle(space, pooled(self, self->tally.pool_count++), self->current);
    }
}

/* ---- The pilot ---- */

/* A level's variance goes as 1 / (steps * rate), and for a given total of steps the sum of these
 * is least with steps in proportion to 1 / sqrt(rate). The errors of the levels add up, and each
 * chain should also move once. */
static uint64_t steps_for(double move_rate, uint32_t level_count) {
    const double steps = MAX(8.0 * MAX(level_count, 8) / sqrt(move_rate), 1 / move_rate);
    return (uint64_t)MIN(MAX(steps, POOL_SHARE), MOST_STEPS);
}

static uint32_t count_reaching(const subset *self, const uint64_t *scores) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < POOL_SIZE; i++) count += reaches(pooled(self, i), scores);
    return count;
}

/* Every score gets a tail of the same size, so that each keeps its own cause of failure alive. */
static void choose_next_scores(subset *self) {
    level_plan *plan = self->plan + self->level;
    uint64_t sorted[SCORE_COUNT][POOL_SIZE];
    for (size_t score = 0; score < SCORE_COUNT; score++) {
        for (uint32_t i = 0; i < POOL_SIZE; i++) sorted[score][i] = pooled(self, i)->scores[score];
        sort_numbers(sorted[score], POOL_SIZE);
    }
    uint32_t reaching = 0;
    for (uint32_t tail = KEPT_IN_POOL / SCORE_COUNT; tail < POOL_SIZE && reaching < KEPT_IN_POOL;
         tail += 8) {
        uint64_t limits[SCORE_COUNT];
        for (size_t score = 0; score < SCORE_COUNT; score++) {
            limits[score] = sorted[score][POOL_SIZE - 1 - tail] + 1;
            if (self->level) limits[score] = MAX(limits[score], plan[-1].next_scores[score]);
        }
        /* Chains that did not move leave many copies of a particle, which all enter at once. */
        const uint32_t count = count_reaching(self, limits);
        if (reaching && count > POOL_SIZE - KEPT_IN_POOL) return;
        reaching = count;
        memcpy(plan->next_scores, limits, sizeof limits);
    }
}

static void plan_next_level(subset *self, generator *random) {
    level_plan *plan = self->plan + self->level;
    choose_next_scores(self);
    uint32_t failing = 0;
    for (uint32_t i = 0; i < POOL_SIZE; i++) failing += pooled(self, i)->ending != DECODED;
    const double found = total_of(self->dfr) / self->reached * POOL_SIZE + failing;
    self->is_finished = found >= KEPT_IN_POOL || self->level + 1 == MOST_LEVELS ||
                        !count_reaching(self, plan->next_scores);
    for (size_t i = 0; self->is_finished && i < SCORE_COUNT; i++) plan->next_scores[i] = INT64_MAX;
    for (uint32_t i = 0; i < POOL_SIZE; i++)
        count_if_failing(self, random, pooled(self, i), 1.0 / POOL_SIZE);
    const uint64_t moved = self->level ? self->tally.accepted : POOL_SIZE;
    self->move_rates[self->level] = (double)(moved + 1) / (double)(CHAINS * plan->steps + 1);
    /* The pilot is about half as thorough as a replica. */
    plan[1].steps = steps_for(self->move_rates[self->level], self->level / 2);
}

/* ---- From level to level ---- */

static void end_level(subset *self, generator *random) {
    const instance_space *space = self->space;
    if (self->is_pilot) plan_next_level(self, random);
    for (size_t i = 0; i < FAILURE_CLASSES; i++)
        self->dfr[i] += self->reached * self->tally.failing[i];
    const double term = self->terms[self->level] = self->reached * total_of(self->tally.failing);
    for (size_t i = 0; i < KEPT_FAILURES; i++)
        if (random_fraction(random) * total_of(self->dfr) < term)
            copy_particle(space, particle_at(space, self->kept, i),
                          particle_at(space, self->kept_of_level, i));
    for (uint32_t i = 0; i < POOL_SIZE; i++)
        pooled(self, i)->weight =
            reaches(pooled(self, i), self->plan[self->level].next_scores) / (double)POOL_SIZE;
    self->reached *= resample(space, random, self->pool, POOL_SIZE, self->starts, CHAINS);
    self->level++;
    self->is_finished |= self->reached == 0 || self->level == self->level_count;
    self->decodings = space->decodings;
    self->tally = (level_tally){0};
}

static bool advance(void *state) {
    subset *self = state;
    if (self->is_finished) return true;
    const generator of_level = substream(substream(self->random, 0), self->level);
    generator random = substream(of_level, self->tally.chains_run);
    run_chain(self, &random);
    if (!halting && ++self->tally.chains_run == CHAINS) end_level(self, &random);
    return self->is_finished;
}

static replica_progress progress(const void *state) {
    const subset *self = state;
    return (replica_progress){self->level, self->level_count, self->space->decodings,
                              log2(self->reached)};
}

/* ---- Plans, checkpoints and results ---- */

static json_t *level_as_json(const level_plan *level, uint64_t steps) {
    const uint64_t *scores = level->next_scores;
    return json_pack("[IIII]", (json_int_t)steps, (json_int_t)scores[0], (json_int_t)scores[1],
                     (json_int_t)scores[2]);
}

static uint32_t read_levels(subset *self, json_t *levels) {
    const size_t count = json_array_size(levels);
    if (!count || count > MOST_LEVELS) fail(EXIT_BAD_INPUT, "a stored plan is malformed");
    for (size_t i = 0; i < count; i++) {
        level_plan *level = self->plan + i;
        unpack(json_array_get(levels, i), "[IIII]", &level->steps, level->next_scores,
               level->next_scores + 1, level->next_scores + 2);
        level->steps = MAX(level->steps, POOL_SHARE);
    }
    return (uint32_t)count;
}

/* `top_rung` means nothing, but stored replicas are found by their plans, which all have it. */
static json_t *plan_as_json(const subset *pilot) {
    json_t *levels = present(json_array());
    uint64_t cost = 0;
    for (size_t i = 0; i < pilot->level; i++) {
        const uint64_t steps = steps_for(pilot->move_rates[i], pilot->level);
        json_array_append_new(levels, level_as_json(pilot->plan + i, steps));
        cost += CHAINS * steps;
    }
    return json_pack("{si sI so}", "top_rung", 0, "cost", (json_int_t)cost, "levels", levels);
}

static json_t *result(const void *state) {
    const subset *self = state;
    json_t *found = findings_as_json(self->space, self->dfr, self->kept, KEPT_FAILURES);
    json_object_set_new(found, "terms", reals_as_json(self->terms, self->level));
    if (self->is_pilot) json_object_set_new(found, "plan", plan_as_json(self));
    return found;
}

static json_t *save(const void *state) {
    const subset *self = state;
    json_t *levels = present(json_array());
    for (size_t i = 0; i <= self->level; i++)
        json_array_append_new(levels, level_as_json(self->plan + i, self->plan[i].steps));
    return json_pack("{sI sf so so so so so}", "decodings", (json_int_t)self->decodings, "reached",
                     self->reached, "levels", levels, "dfr",
                     reals_as_json(self->dfr, FAILURE_CLASSES), "terms",
                     reals_as_json(self->terms, self->level), "move_rates",
                     reals_as_json(self->move_rates, self->level), "particles",
                     particles_as_json(self->space, self->starts, CHAINS + KEPT_FAILURES));
}

static void restore(subset *self, json_t *saved) {
    unpack(saved, "{sI sF}", "decodings", &self->decodings, "reached", &self->reached);
    self->space->decodings = self->decodings;
    self->level = read_levels(self, json_object_get(saved, "levels")) - 1;
    read_reals(self->dfr, FAILURE_CLASSES, json_object_get(saved, "dfr"));
    read_reals(self->terms, self->level, json_object_get(saved, "terms"));
    read_reals(self->move_rates, self->level, json_object_get(saved, "move_rates"));
    read_particles(self->space, self->starts, CHAINS + KEPT_FAILURES,
                   json_object_get(saved, "particles"));
}

static void *open_subset(instance_space *space, size_t method, generator random, json_t *plan,
                         json_t *saved) {
    subset *self = zeroed(1, sizeof *self);
    self->space = space;
    self->random = random;
    self->is_pilot = !plan;
    self->reached = 1;
    self->plan[0].steps = POOL_SHARE;
    self->starts = zeroed(CHAINS + 2 * KEPT_FAILURES + 2 + POOL_SIZE, space->particle_bytes);
    self->kept = particle_at(space, self->starts, CHAINS);
    self->kept_of_level = particle_at(space, self->kept, KEPT_FAILURES);
    self->current = particle_at(space, self->kept_of_level, KEPT_FAILURES);
    self->proposal = particle_at(space, self->current, 1);
    self->pool = particle_at(space, self->proposal, 1);
    if (plan) self->level_count = read_levels(self, json_object_get(plan, "levels"));
    if (saved) restore(self, saved);
    return self;
}

static void close_subset(void *state) {
    free(((subset *)state)->starts);
    free(state);
}

static const char *method_name(size_t number) { return number ? NULL : "subset"; }

const sampler SUBSET_SIMULATION = {.revision = 1,
                                   .method_name = method_name,
                                   .open = open_subset,
                                   .close = close_subset,
                                   .advance = advance,
                                   .progress = progress,
                                   .save = save,
                                   .result = result};
