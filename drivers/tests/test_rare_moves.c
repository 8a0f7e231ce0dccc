/* The moves of both samplers keep the law of every family. */
#include "rare/portable_math.h"
#include "rare/scores.h"
#include "rare_cases.h"

enum { STARTS = 1000, MOVES = 40 };

static void assert_no_drift(const sample *drifts, size_t count) {
    for (size_t i = 0; i < count; i++)
        assert_true(fabs(mean_of(drifts[i])) <= 4.2 * standard_error_of(drifts[i]));
}

/* A chain that starts from the engine's own draw must not drift. */
static void assert_plain_moves_keep_the_law(instance_space *space) {
    particle *p = zeroed(2, space->particle_bytes), *proposal = particle_at(space, p, 1);
    generator random = {5};
    sample drifts[2] = {0};
    uint32_t moved = 0;
    for (int start = 0; start < 3 * STARTS; start++) {
        const qcdfr_instance *drawn = draw_instance(&space->simulator, start);
        memcpy(p->positions, drawn->key, space->first_noise * sizeof *p->positions);
        memcpy(p->positions + space->first_noise, drawn->noise,
               space->code.noise * sizeof *p->positions);
        memcpy(p->positions + space->first_error, drawn->error,
               space->code.t * sizeof *p->positions);
        decode_and_score(space, p);
        const double density = space->keys.of(&space->keys, p->positions),
                     score = (double)p->scores[0];
        draw_particle(space, &random, p);
        for (int move = 0; move < MOVES; move++) {
            copy_particle(space, proposal, p);
            if (!propose_move(space, &random, proposal)) continue;
            copy_particle(space, p, proposal);
            moved++;
        }
        decode_and_score(space, p);
        observe(drifts, space->keys.of(&space->keys, p->positions) - density);
        observe(drifts + 1, (double)p->scores[0] - score);
    }
    assert_true(moved > 3 * STARTS * MOVES / 4);
    assert_no_drift(drifts, 2);
    free(p);
}

/* At strength 0, a tilt's aims, guidance and screen must all leave the family's law as it is. */
static void assert_chain_keeps_the_law(instance_space *space, size_t tilt) {
    annealer annealer;
    open_annealer(&annealer, space, tilt);
    if (TILTS[tilt]->region && !annealer.placed->tilt.copies) {
        close_annealer(&annealer);
        return;
    }
    chain *chain = &annealer.chain;
    annealer.feature.weights[CONTRAST] = -0.5;
    annealer.feature.weights[FIRST_DECOYS] = TILTS[tilt]->watches_position ? 0 : 0.2;
    update_feature(&annealer.feature);
    generator random = {6};
    enum { WATCHED = 4 };
    sample drifts[WATCHED + 1] = {0};
    for (int start = 0; start < STARTS; start++) {
        const chain_rules rules = {.tries = {2, 3}, .screen = 0.1, .is_guided = start % 2};
        double before[STATISTIC_COUNT], after[STATISTIC_COUNT];
        draw_particle(space, &random, annealer.starts);
        annealer.starts->copy = random_below(&random, annealer.placed->tilt.copies);
        load_particle(chain, annealer.starts);
        measure_state(chain, before);
        const double density = chain->key_density;
        for (int move = 0; move < MOVES / 2; move++) make_move(chain, &random, &rules);
        measure_state(chain, after);
        const int watched[WATCHED] = {SYNDROME_WEIGHT, CONTRAST, OWN, OWN + 1};
        for (int i = 0; i < WATCHED; i++)
            observe(drifts + i, after[watched[i]] - before[watched[i]]);
        observe(drifts + WATCHED, chain->key_density - density);
    }
    assert_true(chain->work.effective_moves > STARTS * MOVES / 10);
    assert_no_drift(drifts, WATCHED + 1);
    close_annealer(&annealer);
}

static void assert_moves_keep_the_law(uint32_t n0, qcdfr_spec keys, qcdfr_spec errors,
                                      uint32_t noise) {
    const task task = task_of((qcdfr_code){n0, 29 + n0, 5, 2 * n0, noise}, keys, errors);
    instance_space space;
    open_space(&space, &task, qcdfr_fastest_backend());
    assert_plain_moves_keep_the_law(&space);
    for (size_t tilt = 0; TILTS[tilt]; tilt++) assert_chain_keeps_the_law(&space, tilt);
    close_space(&space);
}

static void moves_keep_the_law_of_each_family(void **state) {
    const qcdfr_spec keys[] = {
        SPEC("filtered", NUMBERS("threshold", 3)),
        SPEC("filtered", NUMBERS("threshold", 9), NUMBERS("cross_threshold", 3),
             NUMBERS("fourier", 3500)),
        SPEC("weak-1", NUMBERS("f", 3)),
        SPEC("weak-2", NUMBERS("m", 2)),
        SPEC("weak-3", NUMBERS("m", 2)),
        SPEC("gathering", NUMBERS("window", 10), NUMBERS("outside", 1)),
        SPEC("gathering", NUMBERS("window", 10), NUMBERS("outside", 1), NUMBERS("anchor", 1)),
        SPEC("ledacrypt", NUMBERS("correctable", 1))};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        assert_moves_keep_the_law(2, keys[i], UNIFORM, 0);
    assert_moves_keep_the_law(3, UNIFORM, UNIFORM, 0);
    assert_moves_keep_the_law(2, UNIFORM, (qcdfr_spec){.name = "split"}, 2);
    assert_moves_keep_the_law(
        2, (qcdfr_spec)SPEC("gathering", NUMBERS("window", 6), NUMBERS("outside", 0)),
        (qcdfr_spec)SPEC("gathered", NUMBERS("window", 4), NUMBERS("outside", 0)), 0);
    for (int32_t set = 0; set <= SET_HALF_CODEWORD; set++)
        assert_moves_keep_the_law(
            2, UNIFORM,
            (qcdfr_spec)SPEC("near-codeword", NUMBERS("set", set), NUMBERS("overlap", 3)), 0);
}

enum { COMPARED = 4 };

static void sample_tilted_law(instance_space *space, chain_rules rules, sample *means) {
    enum { BATCHES = 60, BATCH = 1500 };
    const int compared[COMPARED] = {SYNDROME_WEIGHT, CONTRAST, FIRST_DECOYS, FIRST_DECOYS + 1};
    size_t bulk = 0;
    while (TILTS[bulk]->region) bulk++;
    annealer annealer;
    open_annealer(&annealer, space, bulk);
    chain *chain = &annealer.chain;
    annealer.feature.weights[FIRST_DECOYS] = 0.3;
    annealer.feature.weights[FIRST_DECOYS + 1] = 0.8;
    update_feature(&annealer.feature);
    generator random = {7};
    do {
        draw_particle(space, &random, annealer.starts);
        load_particle(chain, annealer.starts);
    } while (!fails_in_region(chain));
    for (int batch = 0; batch < BATCHES; batch++) {
        double sums[COMPARED] = {0}, statistics[STATISTIC_COUNT];
        for (int move = 0; move < BATCH; move++) {
            make_move(chain, &random, &rules);
            measure_state(chain, statistics);
            for (int i = 0; i < COMPARED; i++) sums[i] += statistics[compared[i]] / BATCH;
        }
        for (int i = 0; i < COMPARED; i++) observe(means + i, sums[i]);
    }
    close_annealer(&annealer);
}

/* Of the statistics' means, in standard errors. */
static double largest_gap(instance_space *space, chain_rules one, chain_rules other) {
    sample first[COMPARED] = {0}, second[COMPARED] = {0};
    sample_tilted_law(space, one, first);
    sample_tilted_law(space, other, second);
    double gap = 0;
    for (int i = 0; i < COMPARED; i++)
        gap = fmax(gap, fabs(mean_of(first[i]) - mean_of(second[i])) /
                            hypot(standard_error_of(first[i]), standard_error_of(second[i])));
    return gap;
}

static void guided_moves_keep_the_tilted_law_of_plain_ones(void **state) {
    const task task = task_of((qcdfr_code){2, 79, 7, 6, 0}, UNIFORM, UNIFORM);
    instance_space space;
    open_space(&space, &task, qcdfr_fastest_backend());
    for (int among_failures = 0; among_failures < 2; among_failures++) {
        const chain_rules plain = {
            .strength = 0.4, .tries = {4, 4}, .among_failures = among_failures};
        chain_rules guided = plain;
        guided.is_guided = true;
        guided.screen = among_failures ? 0.2 : 0;
        assert_true(largest_gap(&space, plain, guided) < 3.5);
        guided.strength *= 1.25;
        assert_true(largest_gap(&space, plain, guided) > 5);
    }
    close_space(&space);
}

/* From one start, every place in the window and outside it is reached, and equally often. */
static void moves_spread_a_gathered_error_evenly(void **state) {
    enum { R = 13, WINDOW = 5, VISITS = 2000 };
    const task task =
        task_of((qcdfr_code){2, R, 3, 6, 0}, UNIFORM,
                (qcdfr_spec)SPEC("gathered", NUMBERS("window", WINDOW), NUMBERS("outside", 1)));
    instance_space space;
    open_space(&space, &task, qcdfr_fastest_backend());
    particle *p = zeroed(1, space.particle_bytes);
    generator random = {5};
    draw_particle(&space, &random, p);
    const uint32_t *error = p->positions + space.first_error, first = error[0];
    double shares[2 * R] = {0};
    for (int visit = 0; visit < VISITS; visit++) {
        for (int step = 0; step < 50; step++) propose_move(&space, &random, p);
        for (uint32_t i = 0; i < space.code.t; i++)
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
    close_space(&space);
}

static void the_portable_functions_agree_with_the_c_library(void **state) {
    for (int i = -7000; i < 7000; i += 13) {
        const double x = i / 10.0;
        assert_true(fabs(portable_exp(x) / exp(x) - 1) < 1e-12);
        assert_true(fabs(portable_log(exp(x)) - x) < 1e-12);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(moves_keep_the_law_of_each_family),
        cmocka_unit_test(guided_moves_keep_the_tilted_law_of_plain_ones),
        cmocka_unit_test(moves_spread_a_gathered_error_evenly),
        cmocka_unit_test(the_portable_functions_agree_with_the_c_library)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
