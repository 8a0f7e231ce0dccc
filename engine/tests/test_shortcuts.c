/* Each shortcut is taken, and switching it off changes no iteration of any trial. */
#include "cases.h"
#include "compare.h"
#include "packed.h"
#include "unit.h"

enum { CASES = 160, TRIALS = 3 };

/* Decodes with all shortcuts, and without one. Returns how often that one was taken. */
static uint64_t compare_without(int which, const test_case *made, qcdfr_backend backend,
                                uint64_t seed) {
    const qcdfr_population population = {
        made->code, {.name = "uniform"}, {.name = "uniform"}, 1, {{seed, 0}}};
    static neighbour_instance neighbour;
    qcdfr_error error;
    qcdfr_sampler *sampler = qcdfr_sampler_new(&population, backend, &error);
    qcdfr_decoder *with = qcdfr_decoder_new(&made->code, &made->spec, backend, &error);
    qcdfr_decoder *without = qcdfr_decoder_new(&made->code, &made->spec, backend, &error);
    without->shortcuts.is_off[which] = true;
    for (uint64_t trial = 0; trial < TRIALS; trial++) {
        const qcdfr_instance *instance =
            make_neighbour(&neighbour, &made->code, qcdfr_sample(sampler, 0), made->draws);
        qcdfr_decoder_start_near(with, instance);
        qcdfr_decoder_start_near(without, instance);
        while (trial > 0 && qcdfr_decoder_step(with)) {
            assert_true(qcdfr_decoder_step(without));
            assert_true(same_state(with, without));
        }
        qcdfr_decoder_finish(with);
        qcdfr_decoder_finish(without);
        assert_true(same_state(with, without));
    }
    const uint64_t uses = with->shortcuts.uses[which];
    assert_int_equal(without->shortcuts.uses[which], 0);
    qcdfr_sampler_free(sampler);
    qcdfr_decoder_free(with);
    qcdfr_decoder_free(without);
    return uses;
}

static void is_taken_and_changes_nothing(void **state) {
    static test_case made;
    const int which = *(const int *)*state;
    for (qcdfr_backend backend = QCDFR_PORTABLE; backend <= qcdfr_fastest_backend(); backend++) {
        stream draws = stream_open((qcdfr_seed){{15, which}}, STREAM_DECODER, 0, 0);
        uint64_t uses = 0;
        for (uint32_t i = 0; i < CASES; i++) {
            /* Large codes that mostly decode, and small ones that often end in a cycle. */
            const qcdfr_code large = {2 + i % 3, 4100 + 7 * i, 45, 5 + i % 50, i % 5 ? 0 : 9};
            const qcdfr_code small = {2, 101 + i, 9, 12, 0};
            if (which == SHORTCUT_FIRST_BELIEFS)
                make_case(&made, small, kind_named("belief-propagation"), true, &draws);
            else if (which >= SHORTCUT_PLAN_FLIPS)
                make_long_case(&made, large, &draws);
            else
                make_case(&made, i % 8 ? large : small, i % 3 == 1, false, &draws);
            uses += compare_without(which, &made, backend, i);
        }
        assert_true(uses > 0);
    }
}

int main(void) {
#define TEST(which)                                                                                \
    {                                                                                              \
        #which, is_taken_and_changes_nothing, NULL, NULL, &(int) { which }                         \
    }
    const struct CMUnitTest tests[] = {
        TEST(SHORTCUT_DROP_TILES),       TEST(SHORTCUT_PROBE_FEW),
        TEST(SHORTCUT_FROM_RESIDUAL),    TEST(SHORTCUT_KEEP_UNROLLED),
        TEST(SHORTCUT_ONLY_RESIDUAL),    TEST(SHORTCUT_BOUND_BY_OVERLAPS),
        TEST(SHORTCUT_PATCH_START),      TEST(SHORTCUT_PATCH_KEY),
        TEST(SHORTCUT_SKIP_FIXED_POINT), TEST(SHORTCUT_SKIP_CYCLE),
        TEST(SHORTCUT_PLAN_FLIPS),       TEST(SHORTCUT_ONLY_PROSPECTS),
        TEST(SHORTCUT_ANY_ORDER),        TEST(SHORTCUT_FIRST_BELIEFS)};
    _Static_assert(sizeof tests / sizeof *tests == SHORTCUT_COUNT, "every shortcut needs a test");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
