/* The constant-time decoders against the simulator's reference, in both forms. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backends.h"
#include "cases.h"
#include "compare.h"
#include "decoding.h"
#include "qcdfr/table.h"
#include "unit.h"

static void print(const char *text) { fputs(text, stdout); }
static bool has_constant_time_form(const qcdfr_spec *spec) { return !qcdfr_ct_obstacle(spec); }

static void every_iteration_equals_the_reference(void **state) {
    const qcdfr_backend backend = *(const qcdfr_backend *)*state;
    if (!can_test(backend)) skip();
    assert_true(
        decoders_equal_reference(qcdfr_ct_as_decoder, has_constant_time_form, backend, 3, print));
}

/* Gives the number of idle iterations. */
static uint32_t expect_both_forms(qcdfr_ct_decoder *decoder, const test_case *made,
                                  const qcdfr_instance *instance) {
    const qcdfr_code *code = &made->code;
    const size_t words = ct_words(code->r);
    qcdfr_error error;
    qcdfr_decoder *reference = qcdfr_decoder_new(code, &made->spec, QCDFR_REFERENCE, &error);
    qcdfr_decoder_start(reference, instance);
    qcdfr_decoder_finish(reference);
    const qcdfr_status end = *qcdfr_decoder_status(reference);
    uint32_t *positions = calloc((size_t)end.residual_weight + code->t, sizeof *positions);
    uint64_t *syndrome = calloc((1 + 2 * code->n0) * words, sizeof *syndrome);
    uint64_t *expected = syndrome + words, *guess = expected + code->n0 * words;
    qcdfr_decoder_residual(reference, positions);
    memcpy(positions + end.residual_weight, instance->error, code->t * sizeof *positions);
    for (size_t i = 0; i < end.residual_weight + code->t; i++) {
        const uint32_t index = positions[i] % code->r;
        expected[positions[i] / code->r * words + index / 64] ^= UINT64_C(1) << index % 64;
    }

    qcdfr_ct_syndrome_of(syndrome, code, instance);
    qcdfr_ct_set_key(decoder, instance->key);
    qcdfr_ct_set_choices(decoder, instance->seed, instance->trial);
    for (qcdfr_ct_form form = CT_FIXED; form <= CT_UNIFORM; form++) {
        assert_int_equal(qcdfr_ct_decode(decoder, syndrome, guess, form),
                         end.syndrome_weight <= code->noise ? UINT64_MAX : 0);
        assert_memory_equal(guess, expected, code->n0 * words * sizeof *guess);
        assert_int_equal(qcdfr_ct_status(decoder)->iterations, end.iterations);
        assert_int_equal(qcdfr_ct_status(decoder)->gave_up, end.gave_up);
        if (form == CT_FIXED) assert_false(qcdfr_ct_iterate(decoder));
    }
    uint32_t idle = 0;
    while (qcdfr_ct_iterate(decoder)) idle++;
    qcdfr_decoder_free(reference);
    free(positions);
    free(syndrome);
    return idle;
}

static void idle_iterations_change_nothing(void **state) {
    static test_case made;
    stream draws = stream_open((qcdfr_seed){{9, 2}}, STREAM_DECODER, 0, 0);
    uint32_t ended_early = 0;
    for (uint32_t i = 0; i < 400; i++) {
        const qcdfr_code code = {2 + i % 3, 120 + i, 9, 1 + i % 7, i % 5 ? 0 : 2};
        const qcdfr_population population = {
            code, {.name = "uniform"}, {.name = "uniform"}, 1, {{i, 0}}};
        make_case(&made, code, i % 2, true, &draws);
        if (qcdfr_ct_obstacle(&made.spec)) continue;
        qcdfr_arena arena = {0};
        qcdfr_sampler *sampler = qcdfr_sampler_new(&population, QCDFR_PORTABLE, &arena.error);
        qcdfr_ct_decoder *decoder =
            qcdfr_ct_decoder_new(&arena, &code, &made.spec, qcdfr_ct_fastest_backend());
        ended_early += expect_both_forms(decoder, &made, qcdfr_sample(sampler, i)) > 0;
        qcdfr_sampler_free(sampler);
        qcdfr_release(&arena);
    }
    assert_in_range(ended_early, 50, 300);
}

static void what_has_no_constant_time_form_is_refused(void **state) {
    const int32_t oracle[] = {INPUT_RESIDUAL, 2, 0, 5, 8, 9}, cap = 5;
    const qcdfr_setting settings[] = {{"threshold", oracle, 6}, {"max_iterations", &cap, 1}};
    const qcdfr_code code = {2, 587, 15, 18, 0};
    const char *const cases[][2] = {{"bitflip", "oracle"}, {"backflip", "only the kinds"}};
    for (size_t i = 0; i < 2; i++) {
        qcdfr_error error;
        const qcdfr_spec spec = {.name = cases[i][0], .settings = settings, .count = 2};
        assert_null(qcdfr_ct_as_decoder(&code, &spec, QCDFR_PORTABLE, &error));
        assert_non_null(strstr(error.problem, cases[i][1]));
    }
}

int main(void) {
    qcdfr_backend backends[] = {QCDFR_PORTABLE, QCDFR_AVX2, QCDFR_AVX512};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(every_iteration_equals_the_reference, &backends[0]),
        cmocka_unit_test_prestate(every_iteration_equals_the_reference, &backends[1]),
        cmocka_unit_test_prestate(every_iteration_equals_the_reference, &backends[2]),
        cmocka_unit_test(idle_iterations_change_nothing),
        cmocka_unit_test(what_has_no_constant_time_form_is_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
