/* The errors' own counters and the census, against counting from scratch. */
#include <stdlib.h>
#include <string.h>

#include "qcdfr/census.h"
#include "qcdfr/error_counters.h"
#include "unit.h"

enum { MOST_R = 1700, MOST_SLOTS = 200, EMPTY = UINT32_MAX };

/* The first has more edges in a check than its row holds. */
static const qcdfr_code CODES[] = {
    {2, 23, 9, 30, 3}, {3, 283, 11, 14, 0}, {2, 7, 1, 1, 1}, {2, 1601, 17, 9, 0}};

typedef struct {
    qcdfr_code code;
    uint32_t first_noise, first_error, slots, positions[MOST_SLOTS];
    uint64_t random;
    uint32_t watched[QCDFR_MOST_WATCHED], watched_count;
} model;

static uint32_t below(model *m, uint32_t bound) {
    m->random = m->random * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((m->random >> 32) * bound >> 32);
}

static uint32_t support_of(const model *m, uint32_t slot) {
    if (slot < m->first_noise) return slot / m->code.d;
    return m->code.n0 + (slot >= m->first_error);
}

static bool is_free(const model *m, uint32_t slot, uint32_t position) {
    for (uint32_t i = 0; i < m->slots; i++)
        if (support_of(m, i) == support_of(m, slot) && m->positions[i] == position) return false;
    return true;
}

static uint32_t free_position(model *m, uint32_t slot) {
    for (;;) {
        const uint32_t position = below(m, m->code.r * (slot >= m->first_error ? m->code.n0 : 1));
        if (is_free(m, slot, position)) return position;
    }
}

static model draw_model(qcdfr_code code) {
    const uint32_t key = code.n0 * code.d;
    model m = {code, key, key + code.noise, key + code.noise + code.t, .random = code.r};
    memset(m.positions, -1, sizeof m.positions);
    for (uint32_t slot = 0; slot < m.slots; slot++) m.positions[slot] = free_position(&m, slot);
    return m;
}

static uint32_t find_syndrome(const model *m, uint8_t *syndrome) {
    const uint32_t r = m->code.r, d = m->code.d, *at = m->positions;
    memset(syndrome, 0, r);
    for (uint32_t slot = m->first_noise; slot < m->slots; slot++) {
        if (at[slot] == EMPTY) continue;
        if (slot < m->first_error) syndrome[at[slot]] ^= 1;
        for (uint32_t i = at[slot] / r * d, end = i + d; slot >= m->first_error && i < end; i++)
            if (at[i] != EMPTY) syndrome[(at[slot] + at[i]) % r] ^= 1;
    }
    uint32_t weight = 0;
    for (uint32_t i = 0; i < r; i++) weight += syndrome[i];
    return weight;
}

static int counter_of(const model *m, const uint8_t *syndrome, uint32_t position) {
    const uint32_t r = m->code.r, d = m->code.d;
    int counter = 0;
    for (uint32_t i = position / r * d, end = i + d; position != EMPTY && i < end; i++)
        if (m->positions[i] != EMPTY) counter += syndrome[(position + m->positions[i]) % r];
    return counter;
}

static void assert_reading(const model *m, qcdfr_counter_reading reading) {
    uint8_t syndrome[MOST_R];
    assert_int_equal(reading.syndrome_weight, find_syndrome(m, syndrome));
    for (uint32_t i = 0; i < m->code.t; i++)
        assert_int_equal(reading.of_errors[i],
                         counter_of(m, syndrome, m->positions[m->first_error + i]));
    int surplus[QCDFR_MAX_COLUMN_WEIGHT + 1] = {0};
    for (uint32_t i = 0; i < reading.watched_count; i++) surplus[reading.of_watched[i]]++;
    for (uint32_t i = 0; i < m->watched_count; i++)
        surplus[counter_of(m, syndrome, m->watched[i])]--;
    for (uint32_t counter = 1; counter <= m->code.d; counter++)
        assert_int_equal(surplus[counter], 0);
    if (m->watched_count == 1)
        assert_int_equal(reading.of_watched[0], counter_of(m, syndrome, m->watched[0]));
}

static qcdfr_error_counters *filled_counters(qcdfr_arena *arena, const model *m,
                                             qcdfr_backend backend) {
    qcdfr_error_counters *counters = qcdfr_new_error_counters(arena, &m->code, backend);
    for (uint32_t slot = m->slots; slot--;) qcdfr_fill_slot(counters, slot, m->positions[slot]);
    return counters;
}

static bool watches_an_error(const model *m) {
    for (uint32_t i = 0; i < m->watched_count; i++)
        if (!is_free(m, m->first_error, m->watched[i])) return true;
    return false;
}

/* Few positions can be chosen, so that some stay watched. */
static void watch_others(model *m, qcdfr_error_counters *counters) {
    m->watched_count = 0;
    for (uint32_t i = 0; i < 7; i++)
        if (!below(m, 3)) m->watched[m->watched_count++] = i * m->code.n0 * m->code.r / 7;
    qcdfr_watch(counters, m->watched, m->watched_count);
}

static void readings_follow_every_change(void **state) {
    for (const qcdfr_code *code = CODES; code < CODES + sizeof CODES / sizeof *CODES; code++) {
        qcdfr_arena arena = {0};
        model m = draw_model(*code);
        qcdfr_error_counters *counters = filled_counters(&arena, &m, QCDFR_REFERENCE);
        for (int change = 0; change < 3000; change++) {
            const uint32_t slot = below(&m, m.slots);
            if (!below(&m, 10)) watch_others(&m, counters);
            if (m.positions[slot] == EMPTY) {
                m.positions[slot] = free_position(&m, slot);
                if (slot >= m.first_noise || !watches_an_error(&m))
                    assert_reading(&m, qcdfr_read_counters_with(counters, slot, m.positions[slot]));
                qcdfr_fill_slot(counters, slot, m.positions[slot]);
            } else if (!below(&m, 4)) {
                m.positions[slot] = EMPTY;
                qcdfr_empty_slot(counters, slot);
            }
            assert_reading(&m, qcdfr_read_counters(counters));
        }
        qcdfr_release(&arena);
    }
}

enum { OF_COUNTER = 3, OF_SYNDROME = -5, OF_WATCHED = 7 };

static uint8_t linear_function(const model *m) {
    uint8_t syndrome[MOST_R];
    int value = OF_SYNDROME * (int)find_syndrome(m, syndrome);
    for (uint32_t slot = m->first_error; slot < m->slots; slot++)
        value += OF_COUNTER * counter_of(m, syndrome, m->positions[slot]);
    for (uint32_t i = 0; i < m->watched_count; i++)
        value += OF_WATCHED * counter_of(m, syndrome, m->watched[i]);
    return (uint8_t)value;
}

static void assert_scores(model *m, qcdfr_error_counters *counters, uint32_t slot) {
    enum { SPAN = 9 };
    qcdfr_slope of_errors[MOST_SLOTS], of_watched[MOST_SLOTS];
    for (size_t i = 0; i < MOST_SLOTS; i++) {
        of_errors[i] = (qcdfr_slope){OF_COUNTER, -OF_COUNTER};
        of_watched[i] = (qcdfr_slope){OF_WATCHED, -OF_WATCHED};
    }
    const bool is_error = slot >= m->first_error;
    const qcdfr_slopes slopes = {of_errors, of_watched,
                                 (int8_t)(2 * OF_SYNDROME + is_error * OF_COUNTER)};
    const uint32_t start = m->positions[slot], blocks = is_error ? m->code.n0 : 1;
    qcdfr_empty_slot(counters, slot);
    qcdfr_score_positions(counters, slot, is_error ? 0 : slot / m->code.d, blocks, &slopes);
    const uint8_t lowest = qcdfr_score_at(counters, start), offset = lowest - linear_function(m);
    uint32_t places[3 * MOST_R], listed = 0;
    const uint32_t count = qcdfr_list_scored(counters, lowest, SPAN, places);
    for (uint32_t position = 0; position < blocks * m->code.r; position++) {
        const uint8_t score = qcdfr_score_at(counters, position);
        if ((uint8_t)(score - lowest) <= SPAN) assert_int_equal(places[listed++], position);
        if (!is_free(m, slot, position)) continue;
        m->positions[slot] = position;
        assert_int_equal((uint8_t)(score - offset), linear_function(m));
    }
    assert_int_equal(count, listed);
    qcdfr_fill_slot(counters, slot, m->positions[slot] = start);
}

static void scores_of_a_linear_function_are_exact(void **state) {
    for (qcdfr_backend backend = QCDFR_PORTABLE; backend <= qcdfr_fastest_backend(); backend++) {
        model m = draw_model(CODES[1]);
        qcdfr_arena arena = {0};
        qcdfr_error_counters *counters = filled_counters(&arena, &m, backend);
        for (uint32_t slot = 0; slot < m.slots; slot++) {
            do watch_others(&m, counters);
            while (watches_an_error(&m));
            assert_scores(&m, counters, slot);
        }
        qcdfr_release(&arena);
    }
}

static void list_decoys(model *m, uint32_t level) {
    uint8_t syndrome[MOST_R];
    find_syndrome(m, syndrome);
    m->watched_count = 0;
    for (uint32_t j = 0; j < m->code.n0 * m->code.r && m->watched_count < QCDFR_MOST_WATCHED; j++)
        if (counter_of(m, syndrome, j) >= (int)level && is_free(m, m->first_error, j))
            m->watched[m->watched_count++] = j;
}

static void the_highest_are_watched_while_a_slot_is_empty(void **state) {
    enum { MOST = 12 };
    for (const qcdfr_code *code = CODES; code < CODES + sizeof CODES / sizeof *CODES; code++) {
        qcdfr_arena arena = {0};
        model m = draw_model(*code);
        qcdfr_error_counters *counters = filled_counters(&arena, &m, qcdfr_fastest_backend());
        qcdfr_census *census = qcdfr_census_new(code);
        for (uint32_t slot = 0; slot < m.slots; slot++) {
            m.positions[slot] = EMPTY;
            qcdfr_empty_slot(counters, slot);
            uint32_t level = 1;
            for (list_decoys(&m, level); m.watched_count > MOST;) list_decoys(&m, ++level);
            assert_int_equal(qcdfr_watch_highest(census, counters, 1, MOST), level);
            assert_reading(&m, qcdfr_read_counters(counters));
            qcdfr_fill_slot(counters, slot, m.positions[slot] = free_position(&m, slot));
        }
        qcdfr_census_free(census);
        qcdfr_release(&arena);
    }
}

static void the_census_counts_the_positions_without_an_error(void **state) {
    for (const qcdfr_code *code = CODES; code < CODES + sizeof CODES / sizeof *CODES; code++) {
        model m = draw_model(*code);
        qcdfr_census *census = qcdfr_census_new(code);
        for (uint32_t lowest = 1; lowest <= code->d + 2; lowest++) {
            const uint32_t moved = below(&m, m.slots);
            m.positions[moved] = free_position(&m, moved);
            uint8_t syndrome[MOST_R];
            uint32_t counts[QCDFR_CENSUS_LEVELS], expected[QCDFR_CENSUS_LEVELS] = {0};
            find_syndrome(&m, syndrome);
            for (uint32_t j = 0; j < code->n0 * code->r; j++)
                for (uint32_t i = 0; i < QCDFR_CENSUS_LEVELS && is_free(&m, m.first_error, j); i++)
                    expected[i] += counter_of(&m, syndrome, j) >= (int)(lowest + i);
            const qcdfr_instance instance = {.key = m.positions,
                                             .error = m.positions + m.first_error,
                                             .noise = m.positions + m.first_noise};
            qcdfr_take_census(census, &instance, lowest, counts);
            assert_memory_equal(counts, expected, sizeof counts);
        }
        qcdfr_census_free(census);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(readings_follow_every_change),
        cmocka_unit_test(scores_of_a_linear_function_are_exact),
        cmocka_unit_test(the_highest_are_watched_while_a_slot_is_empty),
        cmocka_unit_test(the_census_counts_the_positions_without_an_error)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
