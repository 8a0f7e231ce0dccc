#include "packed.h"
#include "unit.h"

/* From Random123's known answers for Philox4x64-10. */
static void philox_matches_its_known_answer(void **state) {
    stream s = {
        {{UINT64_MAX, UINT64_MAX}}, {UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX}, {0}, 0};
    const uint64_t expected[] = {0x87b092c3013fe90b, 0x438c3c67be8d0224, 0x9cc7d7c69cd777b6,
                                 0xa09caebf594f0ba0};
    stream_refill(&s);
    assert_memory_equal(s.words, expected, sizeof expected);
}

/* Without rejection, this bound would give multiples of 3 twice the chance of the others. */
static void bounded_draws_are_unbiased(void **state) {
    stream s = stream_open((qcdfr_seed){{1, 2}}, STREAM_KEY, 0, 0);
    uint32_t multiples = 0;
    for (int i = 0; i < 30000; i++) multiples += stream_below(&s, 3U << 30) % 3 == 0;
    assert_in_range(multiples, 9600, 10400);
}

static void division_is_exact_at_the_limits(void **state) {
    for (uint32_t r = 3; r <= QCDFR_MAX_BLOCK_SIZE; r++) {
        const uint64_t inverse = ((uint64_t)1 << INVERSE_BITS) / r + 1;
        assert_int_equal(divide(QCDFR_MAX_BLOCKS * r - 1, inverse), QCDFR_MAX_BLOCKS - 1);
        assert_int_equal(divide((QCDFR_MAX_BLOCKS - 1) * r, inverse), QCDFR_MAX_BLOCKS - 1);
    }
}

static const char *problem_with(const int32_t *nodes, size_t count) {
    qcdfr_arena arena = {0};
    const qcdfr_setting setting = {"threshold", nodes, count};
    qcdfr_table_setting(&arena, &(qcdfr_spec){.name = "bitflip", .settings = &setting, .count = 1},
                        "threshold");
    return arena.error.problem;
}

static void malformed_tables_are_refused(void **state) {
    assert_null(problem_with((int32_t[]){INPUT_SYNDROME, 2, 0, 5, 7, 8}, 6));
    assert_non_null(problem_with((int32_t[]){INPUT_SYNDROME, 2, 0, 5, 7}, 5));
    assert_non_null(problem_with((int32_t[]){INPUT_SYNDROME, 2, 0, 0, 7, 8}, 6));
    assert_non_null(problem_with((int32_t[]){INPUT_COUNT, 1, 0, 7}, 4));
    assert_non_null(problem_with((int32_t[]){INPUT_SYNDROME, 1, 0, -9}, 4));
    assert_non_null(problem_with((int32_t[]){0, 1, 0, -4, 0, 1, 0, -4}, 8));
}

static void bad_codes_and_kinds_are_refused(void **state) {
    qcdfr_error error;
    const qcdfr_spec nameless = {.name = "no-such-kind"}, bare = {.name = "bitflip"};
    assert_null(qcdfr_decoder_new(&(qcdfr_code){2, 7, 8, 1, 0}, &bare, QCDFR_PORTABLE, &error));
    assert_string_equal(error.subject, "code");
    assert_null(qcdfr_decoder_new(&(qcdfr_code){2, 7, 3, 1, 0}, &nameless, QCDFR_PORTABLE, &error));
    assert_string_equal(error.subject, "no-such-kind");
    assert_null(qcdfr_decoder_new(&(qcdfr_code){2, 7, 3, 1, 0}, &bare, QCDFR_PORTABLE, &error));
    assert_string_equal(error.subject, "max_iterations");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(philox_matches_its_known_answer),
        cmocka_unit_test(bounded_draws_are_unbiased),
        cmocka_unit_test(division_is_exact_at_the_limits),
        cmocka_unit_test(malformed_tables_are_refused),
        cmocka_unit_test(bad_codes_and_kinds_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
