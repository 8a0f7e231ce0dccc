/* Multiplication with bounded gaps on every back end, against bit_ring.h. */
#include "backends.h"
#include "bit_ring.h"
#include "bounded_gaps.h"
#include "unit.h"

/* Succeeds with just the auxiliary monomials that the gaps call for, and says so with one fewer. */
static void check(uint32_t r, uint32_t longest, const uint32_t *support, uint32_t weight) {
    stream draws = seeded(r);
    uint64_t *sparse = new_zero(r), *dense = new_random(&draws, r);
    for (uint32_t i = 0; i < weight; i++) flip_at(sparse, support[i]);
    uint64_t *expected = new_product(sparse, dense, r);
    uint32_t needed = 0;
    for (uint32_t exponent = 1, last = 0; exponent <= r; exponent++) {
        if (!bit_at(sparse, exponent % r)) continue;
        needed += (exponent - last - 1) / longest;
        last = exponent;
    }
    for (qcdfr_backend backend = QCDFR_PORTABLE; backend <= QCDFR_AVX512; backend++) {
        if (!can_test(backend)) continue;
        for (uint32_t auxiliary = needed ? needed - 1 : 0; auxiliary < needed + 3; auxiliary++) {
            qcdfr_arena arena = {0};
            qcdfr_ct_gaps *gaps = qcdfr_ct_gaps_new(&arena, r, backend, weight, longest, auxiliary);
            assert_non_null(gaps);
            const uint64_t fits = qcdfr_ct_gaps_set_support(gaps, support);
            assert_int_equal(fits, auxiliary >= needed ? UINT64_MAX : 0);
            uint64_t *sum = new_zero(r);
            /* It adds, so three products make one. */
            for (int i = 0; i < 3; i++) qcdfr_ct_gaps_add_product(gaps, sum, dense);
            if (fits) assert_memory_equal(sum, expected, words_for(r) * sizeof *sum);
            free(sum);
            qcdfr_release(&arena);
        }
    }
    free(sparse), free(dense), free(expected);
}

static void gaps_at_the_bound(void **state) {
    check(4801, 512, (uint32_t[]){1024, 512, 1025}, 3);
    check(4801, 512, (uint32_t[]){513, 1537, 2562, 4800}, 4);
    check(4801, 4096, (uint32_t[]){0}, 1);
    check(512, 512, (uint32_t[]){511, 0, 1}, 3);
}

static void random_supports(void **state) {
    const uint32_t sizes[] = {513, 1023, 1024, 4801, 12323}, bounds[] = {512, 1024, 1536, 4096};
    stream draws = seeded(1);
    for (size_t i = 0; i < 5; i++) {
        for (size_t j = 0; j < 4 && bounds[j] <= sizes[i]; j++) {
            uint32_t support[40];
            const uint32_t weight = 1 + stream_below(&draws, 40), span = sizes[i] / weight;
            for (uint32_t k = 0; k < weight; k++)
                support[weight - 1 - k] = k * span + stream_below(&draws, span);
            check(sizes[i], bounds[j], support, weight);
        }
    }
}

static void refusals(void **state) {
    const uint32_t bounds[] = {0, 500, 1024};
    for (size_t i = 0; i < 3; i++) {
        qcdfr_arena arena = {0};
        assert_null(qcdfr_ct_gaps_new(&arena, 587, QCDFR_PORTABLE, 15, bounds[i], 1));
        assert_string_equal(arena.error.subject, "longest");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gaps_at_the_bound),
        cmocka_unit_test(random_supports),
        cmocka_unit_test(refusals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
