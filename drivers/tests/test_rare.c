/* The rare-event methods, on codes small enough to enumerate, and the laws of their moves. */
#include <math.h>
#include <stdlib.h>

#include "rare/method.h"
#include "unit.h"

#define NUMBERS(name, ...)                                                                         \
    {name, (const int32_t[]){__VA_ARGS__}, sizeof((int32_t[]){__VA_ARGS__}) / sizeof(int32_t)}
#define SPEC(name, ...)                                                                            \
    {name, (const qcdfr_setting[]){__VA_ARGS__},                                                   \
     sizeof((qcdfr_setting[]){__VA_ARGS__}) / sizeof(qcdfr_setting), NULL}

/* Flips the positions with the largest counter, for five iterations. */
static const qcdfr_spec DECODER =
    SPEC("bitflip", NUMBERS("max_iterations", 5),
         NUMBERS("threshold", 3, 8, 0, 1, 2, 3, 4, 5, 6, 7, 1, 1, 2, 3, 4, 5, 6, 7),
         NUMBERS("sequential", 0), NUMBERS("reduced_weight", 0), NUMBERS("attempt_iterations", 0),
         NUMBERS("attempts", 1));
static const qcdfr_population EVERY_KEY = {
    {2, 13, 3, 2, 0}, {.name = "uniform"}, {.name = "uniform"}, 1, {{1, 2}}};
static const qcdfr_population ONE_KEY = {
    {2, 89, 7, 3, 0},
    SPEC("fixed", NUMBERS("h", 0, 3, 11, 26, 40, 59, 72, 0, 5, 17, 24, 46, 64, 80)),
    {.name = "uniform"},
    1,
    {{1, 2}}};

/* The linker sends the methods' moves through here, so that a test can make them asymmetric. */
static bool favours_low_positions;
/* NOLINTBEGIN(bugprone-reserved-identifier) */
bool __real_propose_move(particle_sampler *sampler, generator *random, particle *p);
bool __wrap_propose_move(particle_sampler *sampler, generator *random, particle *p);

static uint32_t sum_of_errors(const particle_sampler *sampler, particle *p) {
    uint32_t sum = 0;
    for (uint32_t i = 0; i < p->t; i++) sum += error_of(sampler, p)[i];
    return sum;
}

bool __wrap_propose_move(particle_sampler *sampler, generator *random, particle *p) {
    const uint32_t before = sum_of_errors(sampler, p);
    if (!__real_propose_move(sampler, random, p)) return false;
    return !favours_low_positions || sum_of_errors(sampler, p) <= before ||
           random_below(random, 4) == 0;
}
/* NOLINTEND(bugprone-reserved-identifier) */

typedef struct {
    double count, sum, squares;
} sample;

static void observe(sample *sample, double value) {
    sample->count++;
    sample->sum += value;
    sample->squares += value * value;
}

static double mean_of(sample sample) { return sample.sum / sample.count; }

static double standard_error_of(sample sample) {
    return sqrt((sample.squares / sample.count - pow(mean_of(sample), 2)) / (sample.count - 1));
}

/* ---- Exact failure rates ---- */

typedef struct {
    double instances, endings[FAILURE_CLASSES + 1];
} census;

/* Steps through the increasing sequences of numbers below `bound`. */
static bool next_support(uint32_t *support, uint32_t size, uint32_t bound) {
    for (uint32_t i = size; i--;) {
        if (++support[i] + size - i > bound) continue;
        for (; i + 1 < size; i++) support[i + 1] = support[i] + 1;
        return true;
    }
    for (uint32_t i = 0; i < size; i++) support[i] = i + 1;
    return false;
}

/* Shifting the error changes nothing, so its first position may be the first of a block. */
static void decode_every_error(particle_sampler *sampler, particle *p, census *census) {
    const uint32_t r = sampler->code.r, rest = p->t - 1;
    if (rest > 2) abort();
    uint32_t others[] = {1, 2}, *error = error_of(sampler, p);
    for (error[0] = 0; error[0] < 2 * r; error[0] += r) do {
            for (uint32_t i = 0; i < rest; i++) error[1 + i] = (error[0] + others[i]) % (2 * r);
            decode_particle(sampler, p);
            census->instances++;
            census->endings[p->ending]++;
        } while (next_support(others, rest, 2 * r));
}

/* Nor does shifting a block of the key, so each block may hold position 0. */
static census enumerate(const qcdfr_population *population) {
    particle_sampler sampler;
    open_sampler(&sampler, population, &DECODER, qcdfr_fastest_backend());
    particle *p = zeroed(1, sampler.particle_bytes);
    draw_particle(&sampler, &(generator){0}, population->code.t, -1, p);
    census census = {0};
    uint32_t *key = key_of(p);
    if (!sampler.has_fixed_key) memcpy(key, (uint32_t[]){0, 1, 2, 0, 1, 2}, 6 * sizeof *key);
    do decode_every_error(&sampler, p, &census);
    while (!sampler.has_fixed_key && (next_support(key + 1, 2, population->code.r) ||
                                      next_support(key + 4, 2, population->code.r)));
    for (size_t i = 0; i < FAILURE_CLASSES; i++) census.endings[i] /= census.instances;
    free(p);
    close_sampler(&sampler);
    return census;
}

/* ---- Replicas ---- */

static replica_spec spec_for(const qcdfr_population *population, const char *method, json_t *plan) {
    return (replica_spec){"test", population, &DECODER, qcdfr_fastest_backend(), method, plan, 0};
}

static json_t *run_replica(const replica_spec *spec, json_t *saved) {
    replica *replica = new_replica(spec, saved);
    while (!advance_replica(replica)) continue;
    json_t *result = result_of_replica(replica);
    free_replica(replica);
    return result;
}

static json_t *plan_by_pilot(const qcdfr_population *population, const char *method) {
    const replica_spec spec = spec_for(population, method, NULL);
    json_t *result = run_replica(&spec, NULL), *plan = json_incref(json_object_get(result, "plan"));
    json_decref(result);
    return plan;
}

/* How many standard errors the mean of the replicas lies from the truth. Releases the plan. */
static double deviation(const qcdfr_population *population, const char *method, json_t *plan,
                        uint64_t replicas, double truth) {
    sample estimates = {0};
    for (replica_spec spec = spec_for(population, method, plan); spec.index < replicas;
         spec.index++) {
        json_t *result = run_replica(&spec, NULL);
        double dfr[FAILURE_CLASSES];
        assert_int_equal(json_unpack(result, "{s{sF sF sF}}", "dfr", "near_codeword", dfr,
                                     "diverged", dfr + 1, "other", dfr + 2),
                         0);
        observe(&estimates, total_of(dfr));
        json_decref(result);
    }
    json_decref(plan);
    print_message("%s: %.6f +- %.6f, for %.6f\n", method, mean_of(estimates),
                  standard_error_of(estimates), truth);
    /* A noisy estimator would agree with anything. */
    assert_true(standard_error_of(estimates) < 0.1 * truth);
    return fabs(mean_of(estimates) - truth) / standard_error_of(estimates);
}

static json_t *ladder_plan(int top_rung, int rungs, int steps) {
    json_t *levels = json_array();
    while (rungs--) json_array_append_new(levels, json_pack("[i]", steps));
    return json_pack("{si so}", "top_rung", top_rung, "levels", levels);
}

/* Failures are common on the smallest code, so a pilot would choose a single level. */
static json_t *plan_of_three_levels(void) {
    const json_int_t never = INT64_MAX, steps = POOL_SHARE;
    return json_pack("{s[[IIII][IIII][IIII]]}", "levels", steps, (json_int_t)2 << 20, never, never,
                     steps, (json_int_t)9 << 20, never, never, steps, never, never, never);
}

static void the_methods_are_unbiased_over_every_key(void **state) {
    const census exact = enumerate(&EVERY_KEY);
    const double dfr = total_of(exact.endings);
    assert_true(deviation(&EVERY_KEY, "plain", plan_by_pilot(&EVERY_KEY, "plain"), 50, dfr) < 3);
    assert_true(deviation(&EVERY_KEY, "subset", plan_of_three_levels(), 100, dfr) < 3);
    assert_true(deviation(&EVERY_KEY, "t-ladder", ladder_plan(4, 3, 64), 20, dfr) < 3);
}

static void subset_simulation_is_unbiased_only_with_symmetric_moves(void **state) {
    const double dfr = total_of(enumerate(&ONE_KEY).endings);
    json_t *plan = plan_by_pilot(&ONE_KEY, "subset");
    assert_true(json_array_size(json_object_get(plan, "levels")) >= 3);
    assert_true(deviation(&ONE_KEY, "subset", json_incref(plan), 120, dfr) < 3);
    favours_low_positions = true;
    const double when_asymmetric = deviation(&ONE_KEY, "subset", plan, 60, dfr);
    favours_low_positions = false;
    assert_true(when_asymmetric > 5);
}

/* This code is too large to enumerate, so the truth is sampled. The chains are long because at the
 * lowest overlaps few steps up fail, and short ones would miss some failures. */
static void the_ladder_in_overlap_sums_the_failures_on_near_codewords(void **state) {
    const qcdfr_population population = {
        {2, 61, 5, 4, 0}, {.name = "uniform"}, {.name = "uniform"}, 1, {{1, 2}}};
    particle_sampler sampler;
    open_sampler(&sampler, &population, &DECODER, qcdfr_fastest_backend());
    particle *p = zeroed(1, sampler.particle_bytes);
    sample on_words = {0};
    for (generator random = {0}; on_words.sum < 5000;) {
        draw_particle(&sampler, &random, population.code.t, -1, p);
        decode_particle(&sampler, p);
        observe(&on_words, p->ending == NEAR_CODEWORD);
    }
    free(p);
    close_sampler(&sampler);
    assert_true(deviation(&population, "overlap-ladder", ladder_plan(4, 5, 1024), 10,
                          mean_of(on_words)) < 3);
}

static void a_checkpoint_and_a_back_end_change_nothing(void **state) {
    for (const char *const *method = (const char *[]){"subset", "t-ladder", NULL}; *method;
         method++) {
        replica_spec spec = spec_for(&ONE_KEY, *method, NULL);
        json_t *whole = run_replica(&spec, NULL);
        replica *cut = new_replica(&spec, NULL);
        while (progress_of_replica(cut).level < 1) advance_replica(cut);
        assert_false(advance_replica(cut));
        json_t *saved = save_replica(cut);
        free_replica(cut);
        spec.backend = QCDFR_REFERENCE;
        json_t *resumed = run_replica(&spec, saved);
        assert_true(json_equal(whole, resumed));
        json_decref(whole);
        json_decref(saved);
        json_decref(resumed);
    }
}

/* ---- The moves ---- */

enum { STATISTICS = 2 };

static void measure(particle_sampler *sampler, particle *p, double *statistics) {
    decode_and_score_particle(sampler, p);
    statistics[0] = sampler->density.of(&sampler->density, key_of(p));
    statistics[1] = (double)p->scores[0];
}

/* A chain that starts from the engine's own draw must not drift. */
static void assert_moves_keep_the_law(qcdfr_spec keys, qcdfr_spec errors, uint32_t noise) {
    const qcdfr_population population = {{2, 31, 5, 4, noise}, keys, errors, 1, {{3, 4}}};
    particle_sampler sampler;
    open_sampler(&sampler, &population, &DECODER, qcdfr_fastest_backend());
    particle *p = zeroed(1, sampler.particle_bytes);
    generator random = {5};
    sample drifts[STATISTICS] = {0};
    uint32_t moved = 0;
    enum { CHAINS_TRIED = 3000, STEPS = 60 };
    for (int chain = 0; chain < CHAINS_TRIED; chain++) {
        double before[STATISTICS], after[STATISTICS];
        draw_particle(&sampler, &random, population.code.t, -1, p);
        measure(&sampler, p, before);
        draw_particle(&sampler, &random, population.code.t, sampler.family_overlap, p);
        for (int step = 0; step < STEPS; step++) {
            copy_particle(&sampler, sampler.proposal, p);
            if (!propose_move(&sampler, &random, sampler.proposal)) continue;
            copy_particle(&sampler, p, sampler.proposal);
            moved++;
        }
        measure(&sampler, p, after);
        for (size_t i = 0; i < STATISTICS; i++) observe(&drifts[i], after[i] - before[i]);
    }
    assert_true(moved > CHAINS_TRIED * STEPS / 4);
    for (size_t i = 0; i < STATISTICS; i++)
        assert_true(fabs(mean_of(drifts[i])) <= 3.5 * standard_error_of(drifts[i]));
    free(p);
    close_sampler(&sampler);
}

static void moves_keep_the_law_of_each_family(void **state) {
    const qcdfr_spec uniform = {.name = "uniform"};
    const qcdfr_spec keys[] = {
        SPEC("filtered", NUMBERS("threshold", 3)),
        SPEC("weak-1", NUMBERS("f", 3)),
        SPEC("weak-2", NUMBERS("m", 2)),
        SPEC("weak-3", NUMBERS("m", 2)),
        SPEC("gathering", NUMBERS("window", 10), NUMBERS("outside", 1)),
        SPEC("gathering", NUMBERS("window", 10), NUMBERS("outside", 1), NUMBERS("anchor", 1)),
        SPEC("ledacrypt", NUMBERS("correctable", 1))};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        assert_moves_keep_the_law(keys[i], uniform, 0);
    assert_moves_keep_the_law(uniform, (qcdfr_spec){.name = "split"}, 2);
    assert_moves_keep_the_law(
        (qcdfr_spec)SPEC("gathering", NUMBERS("window", 6), NUMBERS("outside", 0)),
        (qcdfr_spec)SPEC("gathered", NUMBERS("window", 4), NUMBERS("outside", 0)), 0);
    for (int32_t set = 0; set <= SET_HALF_CODEWORD; set++)
        assert_moves_keep_the_law(
            uniform, (qcdfr_spec)SPEC("near-codeword", NUMBERS("set", set), NUMBERS("overlap", 3)),
            0);
}

/* From one start, every place in the window and outside it is reached, and equally often. */
static void moves_spread_a_gathered_error_evenly(void **state) {
    enum { R = 13, WINDOW = 5, VISITS = 2000 };
    const qcdfr_population population = {
        {2, R, 3, 6, 0},
        {.name = "uniform"},
        SPEC("gathered", NUMBERS("window", WINDOW), NUMBERS("outside", 1)),
        1,
        {{3, 4}}};
    particle_sampler sampler;
    open_sampler(&sampler, &population, &DECODER, qcdfr_fastest_backend());
    particle *p = zeroed(1, sampler.particle_bytes);
    generator random = {5};
    draw_particle(&sampler, &random, population.code.t, -1, p);
    const uint32_t *error = error_of(&sampler, p), first = error[0];
    double shares[2 * R] = {0};
    for (int visit = 0; visit < VISITS; visit++) {
        for (int step = 0; step < 50; step++) propose_move(&sampler, &random, p);
        for (uint32_t i = 0; i < p->t; i++)
            shares[error[i] / R * R + difference_modulo(error[i] % R, first, R)] += 1.0 / VISITS;
    }
    for (int i = 0; i < 2 * R; i++) {
        const double expected = i == 0       ? 1
                                : i < WINDOW ? 1.0 / (WINDOW - 1)
                                : i < R      ? 1.0 / (R - WINDOW)
                                             : 3.0 / R;
        assert_float_equal(shares[i], expected, 0.04);
    }
    free(p);
    close_sampler(&sampler);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_methods_are_unbiased_over_every_key),
        cmocka_unit_test(subset_simulation_is_unbiased_only_with_symmetric_moves),
        cmocka_unit_test(the_ladder_in_overlap_sums_the_failures_on_near_codewords),
        cmocka_unit_test(a_checkpoint_and_a_back_end_change_nothing),
        cmocka_unit_test(moves_keep_the_law_of_each_family),
        cmocka_unit_test(moves_spread_a_gathered_error_evenly)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
