/* Dense arithmetic on every back end, against bit_ring.h. */
#include "backends.h"
#include "bit_ring.h"
#include "ring.h"
#include "unit.h"

/* Values of r either side of each word and vector size; prime, composite and even; 2 of full and of
 * low order.
 */
static const uint32_t SIZES[] = {3,   4,   6,   7,   9,   31,  63,  64,   65,   127,  128,  129,
                                 255, 256, 257, 511, 512, 513, 587, 1023, 1024, 1025, 1538, 2053};

typedef void ring_check(qcdfr_ct_ring *ring, uint32_t r, stream *draws);

static void check_size(uint32_t r, ring_check *check) {
    for (qcdfr_backend backend = QCDFR_PORTABLE; backend <= QCDFR_AVX512; backend++) {
        if (!can_test(backend)) continue;
        qcdfr_arena arena = {0};
        stream draws = seeded(r);
        qcdfr_ct_ring *ring = qcdfr_ct_ring_new(&arena, r, backend);
        assert_non_null(ring);
        check(ring, r, &draws);
        qcdfr_release(&arena);
    }
}

static void check_sizes(ring_check *check) {
    for (size_t i = 0; i < sizeof SIZES / sizeof *SIZES; i++) check_size(SIZES[i], check);
}

static void assert_same(const uint64_t *a, const uint64_t *b, uint32_t r) {
    assert_memory_equal(a, b, words_for(r) * sizeof *a);
}

static void assert_inverse(const uint64_t *inverse, const uint64_t *a, uint32_t r) {
    uint64_t *product = new_product(a, inverse, r), *one = new_zero(r);
    one[0] = 1;
    assert_same(product, one, r);
    assert_int_equal(inverse[(r - 1) / 64] >> (r - 1) % 64 >> 1, 0);
    free(product), free(one);
}

static void check_product(qcdfr_ct_ring *ring, uint32_t r, stream *draws) {
    uint64_t *a = new_random(draws, r), *b = new_random(draws, r), *expected = new_product(a, b, r);
    qcdfr_ct_multiply(ring, a, a, b);
    assert_same(a, expected, r);
    /* All ones make the largest sums in the portable multiplier; their square is r times them. */
    for (uint32_t i = 0; i < r; i++)
        if (!bit_at(b, i)) flip_at(b, i);
    qcdfr_ct_multiply(ring, a, b, b);
    if (r % 2 == 0) memset(b, 0, words_for(r) * sizeof *b);
    assert_same(a, b, r);
    free(a), free(b), free(expected);
}

static void products(void **state) {
    check_sizes(check_product);
    for (uint32_t r = 300; r < 7000; r += 449) check_size(r, check_product);
    check_size(12323, check_product);
}

static void check_squares(qcdfr_ct_ring *ring, uint32_t r, stream *draws) {
    uint64_t *a = new_random(draws, r), *expected = new_zero(r), *power = new_zero(r);
    memcpy(expected, a, words_for(r) * sizeof *a);
    for (uint32_t times = 0; times < 70; times++) {
        qcdfr_ct_square(ring, power, a, times);
        assert_same(power, expected, r);
        qcdfr_ct_multiply(ring, expected, expected, expected);
    }
    free(a), free(expected), free(power);
}

static void squares(void **state) { check_sizes(check_squares); }

static uint64_t invert_unshortened(qcdfr_ct_ring *ring, uint64_t *inverse, const uint64_t *a) {
    return qcdfr_ct_invert_shortened(ring, inverse, a, 1);
}

static void check_inversions(qcdfr_ct_ring *ring, uint32_t r, stream *draws) {
    uint64_t (*const methods[])(qcdfr_ct_ring *, uint64_t *, const uint64_t *) = {
        qcdfr_ct_invert, qcdfr_ct_invert_wu, invert_unshortened};
    uint64_t *inverse = new_zero(r);
    /* 0, then x^(r-1), which takes Wu's algorithm longest, then random ones until two are units. */
    for (uint32_t round = 0, units = 0; units < 3; round++) {
        uint64_t *a = round < 2 ? new_zero(r) : new_random(draws, r);
        if (round == 1) flip_at(a, r - 1);
        const bool unit = is_unit(a, r);
        units += unit;
        for (size_t i = 0; i < 3; i++) {
            assert_int_equal(methods[i](ring, inverse, a), unit ? UINT64_MAX : 0);
            if (unit) assert_inverse(inverse, a, r);
        }
        free(a);
    }
    free(inverse);
}

static void inversions(void **state) { check_sizes(check_inversions); }

static uint64_t *new_unit(stream *draws, uint32_t r) {
    for (;;) {
        uint64_t *a = new_random(draws, r);
        if (is_unit(a, r)) return a;
        free(a);
    }
}

/* The steps needed are r, give or take sqrt(r/2): each factor is 6 such deviations away. */
static void check_shortening(qcdfr_ct_ring *ring, uint32_t r, stream *draws) {
    uint64_t *a = new_unit(draws, r), *inverse = new_zero(r);
    assert_false(qcdfr_ct_invert_shortened(ring, inverse, a, 0.445));
    assert_true(qcdfr_ct_invert_shortened(ring, inverse, a, 0.54));
    assert_inverse(inverse, a, r);
    free(a), free(inverse);
}

static void shortening_halves_the_steps(void **state) { check_size(2053, check_shortening); }

static void check_batch(qcdfr_ct_ring *ring, uint32_t r, stream *draws) {
    enum { MOST = 4 };
    const size_t words = words_for(r);
    uint64_t *all = new_zero(words * 64 * MOST), *inverses = new_zero(words * 64 * MOST);
    for (size_t count = 1; count <= MOST; count++) {
        uint64_t *unit = new_unit(draws, r);
        memcpy(all + (count - 1) * words, unit, words * sizeof *all);
        free(unit);
        assert_true(qcdfr_ct_invert_batch(ring, inverses, all, count));
        for (size_t i = 0; i < count; i++) assert_inverse(inverses + i * words, all + i * words, r);
    }
    flip_at(all + words, 0); /* an even weight */
    assert_false(qcdfr_ct_invert_batch(ring, inverses, all, MOST));
    free(all), free(inverses);
}

static void batches(void **state) {
    check_size(6, check_batch);
    check_size(587, check_batch);
}

static void check_set_bits(qcdfr_ct_ring *ring, uint32_t r, stream *draws) {
    enum { COUNT = 40 };
    uint32_t positions[COUNT] = {r - 1, r, 2 * r - 1, 2 * r};
    for (size_t i = 4; i < COUNT; i++) positions[i] = stream_below(draws, 3 * r);
    uint64_t *dense = new_random(draws, r), *expected = new_zero(r);
    for (size_t i = 0; i < COUNT; i++)
        if (positions[i] / r == 1 && !bit_at(expected, positions[i] - r))
            flip_at(expected, positions[i] - r);
    qcdfr_ct_set_bits(ring, dense, positions, COUNT, r);
    assert_same(dense, expected, r);
    free(dense), free(expected);
}

static void setting_bits(void **state) { check_sizes(check_set_bits); }

static void refusals(void **state) {
    qcdfr_arena too_small = {0}, no_such_code = {0};
    assert_null(qcdfr_ct_ring_new(&too_small, 2, QCDFR_PORTABLE));
    assert_string_equal(too_small.error.subject, "r");
    assert_null(qcdfr_ct_ring_new(&no_such_code, 587, QCDFR_REFERENCE));
    assert_string_equal(no_such_code.error.subject, "reference");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(products),   cmocka_unit_test(squares),
        cmocka_unit_test(inversions), cmocka_unit_test(shortening_halves_the_steps),
        cmocka_unit_test(batches),    cmocka_unit_test(setting_bits),
        cmocka_unit_test(refusals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
