/* Rotations, sparse products and all counters, against loops over single bits. */
#include "backends.h"
#include "bit_ring.h"
#include "count_upc.h"
#include "rotation.h"
#include "unit.h"

/* Around a word, a vector of each width, and each shape of the shifter's stages. */
static const uint32_t SIZES[] = {3,   63,  64,   65,   127,  128,  129,  255,  256,  257,  511,
                                 512, 513, 1024, 1537, 2047, 2048, 2561, 4096, 4801, 8191, 12323};

typedef void check_function(qcdfr_arena *arena, qcdfr_backend backend, uint32_t r,
                            const uint64_t *a, stream *draws);

static void for_all_sizes(check_function *check) {
    for (qcdfr_backend backend = QCDFR_PORTABLE; backend <= QCDFR_AVX512; backend++)
        for (size_t i = 0; can_test(backend) && i < sizeof SIZES / sizeof *SIZES; i++) {
            qcdfr_arena arena = {0};
            stream draws = seeded(i);
            uint64_t *a = new_random(&draws, SIZES[i]);
            check(&arena, backend, SIZES[i], a, &draws);
            free(a);
            qcdfr_release(&arena);
        }
}

static uint32_t *some_support(qcdfr_arena *arena, stream *draws, uint32_t r, uint32_t weight) {
    uint32_t *support = qcdfr_scratch(arena, weight * sizeof *support);
    for (uint32_t i = 1; i < weight; i++) support[i] = i == 1 ? r - 1 : stream_below(draws, r);
    return support;
}

static uint32_t counter_at(const uint64_t *a, uint32_t r, uint32_t position,
                           const uint32_t *support, uint32_t weight) {
    uint32_t counter = 0;
    for (uint32_t i = 0; i < weight; i++) counter += bit_at(a, (position + support[i]) % r);
    return counter;
}

static void check_rotations(qcdfr_arena *arena, qcdfr_backend backend, uint32_t r,
                            const uint64_t *a, stream *draws) {
    qcdfr_ct_rotator *rotator = qcdfr_ct_rotator_new(arena, r, backend);
    uint64_t *barrel = new_zero(r), *table = new_zero(r);
    qcdfr_ct_load(rotator, a);
    for (uint32_t step = 0; step <= r + 64; step += 1 + stream_below(draws, r < 600 ? 1 : 64)) {
        const uint32_t amount = step < r ? step : r;
        uint64_t *expected = new_zero(r);
        for (uint32_t i = 0; i < r; i++)
            expected[i / 64] |= (uint64_t)bit_at(a, (i + amount) % r) << i % 64;
        rotator->shifter = CT_BARREL;
        qcdfr_ct_rotate(rotator, barrel, amount);
        rotator->shifter = CT_TABLE_OF_ROTATIONS;
        qcdfr_ct_rotate(rotator, table, amount);
        assert_memory_equal(barrel, expected, ct_words(r) * sizeof *a);
        assert_memory_equal(table, expected, ct_words(r) * sizeof *a);
        free(expected);
    }
    free(barrel);
    free(table);
}

static void check_product(qcdfr_arena *arena, qcdfr_backend backend, uint32_t r, const uint64_t *a,
                          stream *draws) {
    enum { WEIGHT = 20 };
    qcdfr_ct_rotator *rotator = qcdfr_ct_rotator_new(arena, r, backend);
    const uint32_t *support = some_support(arena, draws, r, WEIGHT);
    uint64_t *sparse = new_zero(r), *sum = new_random(draws, r);
    for (size_t i = 0; i < WEIGHT; i++) flip_at(sparse, support[i]);
    uint64_t *expected = new_product(sparse, a, r);
    for (size_t i = 0; i < ct_words(r); i++) expected[i] ^= sum[i];
    qcdfr_ct_load(rotator, a);
    qcdfr_ct_add_sparse_product(rotator, sum, support, WEIGHT);
    assert_memory_equal(sum, expected, ct_words(r) * sizeof *a);
    free(sparse);
    free(sum);
    free(expected);
}

static void check_planes(qcdfr_arena *arena, qcdfr_backend backend, uint32_t r, const uint64_t *a,
                         stream *draws) {
    qcdfr_ct_rotator *rotator = qcdfr_ct_rotator_new(arena, r, backend);
    const uint32_t weight = 1 + stream_below(draws, r < 3000 ? 600 : 20);
    const uint32_t *support = some_support(arena, draws, r, weight);
    uint64_t *planes = qcdfr_scratch(arena, ct_planes(weight) * ct_padded_words(r) * sizeof *a);
    qcdfr_ct_load(rotator, a);
    qcdfr_ct_count(rotator, planes, support, weight);
    for (uint32_t i = 0; i < r; i++) {
        uint32_t counter = 0;
        for (uint32_t p = 0; p < ct_planes(weight); p++)
            counter |= (uint32_t)bit_at(planes + p * ct_padded_words(r), i) << p;
        assert_int_equal(counter, counter_at(a, r, i, support, weight));
    }
}

static void expect_bytes(const qcdfr_ct_upc *upc, const uint64_t *a, const uint32_t *support,
                         uint32_t weight) {
    for (uint32_t i = 0; i < upc->r; i++)
        assert_int_equal(upc->counters[i], counter_at(a, upc->r, i, support, weight));
}

static void check_bytes(qcdfr_arena *arena, qcdfr_backend backend, uint32_t r, const uint64_t *a,
                        stream *draws) {
    const uint32_t d = r < 300 ? (r < CT_UPC_MAX_WEIGHT ? r : CT_UPC_MAX_WEIGHT) : 11;
    const uint32_t *support = some_support(arena, draws, r, d);
    qcdfr_ct_upc *upc = qcdfr_ct_upc_new(arena, r, d, backend);
    qcdfr_ct_upc_load(upc, a);
    qcdfr_ct_count_upc(upc, support);
    expect_bytes(upc, a, support, d);
    qcdfr_ct_count_upc_reduced(upc, support, d - 1, 2);
    expect_bytes(upc, a, support + 1, d - 2);

    uint32_t *mixed = some_support(arena, draws, r, 2 * d);
    uint8_t *is_real = qcdfr_scratch(arena, 2 * (size_t)d);
    for (uint32_t i = 0; i < d; i++) {
        const uint32_t place = 2 * i + stream_below(draws, 2);
        mixed[place] = support[i];
        is_real[place] = 1;
    }
    qcdfr_ct_count_upc_with_fakes(upc, mixed, is_real, 2 * d);
    expect_bytes(upc, a, support, d);
}

static void both_shifters_rotate(void **state) { for_all_sizes(check_rotations); }
static void sparse_products_equal_dense_ones(void **state) { for_all_sizes(check_product); }
static void bit_sliced_counters_count(void **state) { for_all_sizes(check_planes); }
static void all_three_count_upc_count(void **state) { for_all_sizes(check_bytes); }

static void fake_bits_are_those_of_table_2(void **state) {
    const uint32_t rows[][3] = {
        {128, 137, 124}, {128, 155, 111}, {128, 161, 108}, {96, 99, 98}, {64, 67, 65}};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        assert_int_equal(qcdfr_ct_fake_bits(32749, rows[i][1], rows[i][0]), rows[i][2]);
    assert_int_equal(qcdfr_ct_fake_bits(587, 15, 128), 587 - 15);
}

static void bytes_refuse_a_weight_that_would_overflow(void **state) {
    qcdfr_arena arena = {0};
    assert_null(qcdfr_ct_upc_new(&arena, 1000, CT_UPC_MAX_WEIGHT + 1, QCDFR_PORTABLE));
    assert_non_null(strstr(arena.error.problem, "one byte"));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(both_shifters_rotate),
                                       cmocka_unit_test(sparse_products_equal_dense_ones),
                                       cmocka_unit_test(bit_sliced_counters_count),
                                       cmocka_unit_test(all_three_count_upc_count),
                                       cmocka_unit_test(fake_bits_are_those_of_table_2),
                                       cmocka_unit_test(bytes_refuse_a_weight_that_would_overflow)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
