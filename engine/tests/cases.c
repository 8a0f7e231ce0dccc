#include "cases.h"

#include <string.h>

#include "qcdfr/table.h"

static uint32_t draw_between(test_case *c, uint32_t low, uint32_t high) {
    return low + stream_below(c->draws, high - low + 1);
}

static bool one_in(test_case *c, uint32_t odds) { return draw_between(c, 1, odds) == 1; }

static int32_t *add_setting(test_case *c, const char *name, size_t count) {
    int32_t *values = c->numbers + c->used;
    c->settings[c->spec.count++] = (qcdfr_setting){name, values, count};
    c->used += count;
    return values;
}

static void set_number(test_case *c, const char *name, uint32_t value) {
    *add_setting(c, name, 1) = (int32_t)value;
}

/* Mostly one that decodes; now and then any, from 0 to unreachable. */
static uint32_t some_threshold(test_case *c) {
    const uint32_t d = c->code.d;
    return one_in(c, 12) ? draw_between(c, 0, d + 2)
                         : draw_between(c, d / 2 + 1, d / 2 + 1 + d / 4);
}

static void set_max_delta(test_case *c, const char *name) {
    const size_t steps = c->code.d + 1;
    const uint32_t delta = draw_between(c, 0, 3 + c->code.d / 16);
    const bool is_noisy = one_in(c, 4);
    int32_t *node = add_setting(c, name, 2 + 2 * steps);
    node[0] = INPUT_LARGEST_COUNTER;
    node[1] = (int32_t)steps;
    for (uint32_t i = 0; i < steps; i++) {
        node[2 + i] = (int32_t)i;
        node[2 + steps + i] =
            (int32_t)((i > delta ? i - delta : 1) + (is_noisy ? draw_between(c, 0, 3) : 0));
    }
}

/* Two levels, over any inputs. */
static void set_table(test_case *c, const char *name) {
    if (one_in(c, 3)) {
        set_max_delta(c, name);
        return;
    }
    enum { STEPS = 3, NODE = 2 + 2 * STEPS };
    const qcdfr_code code = c->code;
    const uint32_t strides[INPUT_COUNT] = {2,          code.r / 4, code.r / 4, code.d / 2,
                                           code.t / 2, code.t / 2, 1};
    int32_t *node = add_setting(c, name, (size_t)NODE * (1 + STEPS));
    for (int level = 0; level <= STEPS; level++, node += NODE) {
        node[0] = (int32_t)draw_between(c, 0, INPUT_COUNT - 1);
        node[1] = STEPS;
        for (int i = 0; i < STEPS; i++) {
            node[2 + i] = i ? node[1 + i] + (int32_t)draw_between(c, 1, 1 + strides[node[0]]) : 0;
            node[2 + STEPS + i] = level ? (int32_t)some_threshold(c) : -NODE * (i + 1);
        }
    }
}

static void bitflip(test_case *c) {
    set_table(c, "threshold");
    set_number(c, "sequential", one_in(c, 2));
    set_number(c, "reduced_weight",
               one_in(c, 3) ? draw_between(c, 0, (c->code.d - 1) / draw_between(c, 1, 8)) : 0);
    set_number(c, "attempt_iterations", one_in(c, 4) ? draw_between(c, 1, 4) : 0);
    set_number(c, "attempts", draw_between(c, 1, 4));
}

static void black_gray(test_case *c) {
    static const uint32_t all = QCDFR_MAX_ITERATIONS;
    const uint32_t variants[][2] = {{all, 0}, {all, all}, {all, 1}, {1, 1}};
    const uint32_t *rounds = variants[draw_between(c, 0, 3)];
    set_table(c, "threshold");
    set_number(c, "gray_gap", one_in(c, 8) ? c->code.d : draw_between(c, 0, 4));
    set_number(c, "masked_threshold", 1 + some_threshold(c));
    set_number(c, "black_rounds", rounds[0]);
    set_number(c, "gray_rounds", rounds[1]);
}

static void backflip(test_case *c) {
    enum { LEVELS = 5 };
    const bool relative = one_in(c, 2);
    set_table(c, "threshold");
    set_number(c, "level_count", draw_between(c, 0, LEVELS));
    set_number(c, "levels_are_relative", relative);
    int32_t *node = add_setting(c, "levels", 2 + 2 * LEVELS);
    node[0] = INPUT_STAGE;
    node[1] = LEVELS;
    for (int i = 0; i < LEVELS; i++) {
        node[2 + i] = i;
        node[2 + LEVELS + i] = (int32_t)(relative ? draw_between(c, 0, 5) : some_threshold(c));
    }
}

static void pickyfix(test_case *c) {
    set_table(c, "threshold");
    set_number(c, "fix_flips",
               draw_between(c, 0, one_in(c, 10) ? c->code.n0 * c->code.r : c->code.t));
}

static void one_round(test_case *c) {
    set_table(c, "threshold");
    set_number(c, "delta", draw_between(c, 1, 6));
    set_number(c, "syndrome_stop", draw_between(c, 0, c->code.r / 2));
}

static void step_by_step(test_case *c) { set_table(c, "threshold"); }

static void bf_max(test_case *c) {}

static void bf_max_hybrid(test_case *c) {
    set_table(c, "threshold");
    set_number(c, "single_flips", draw_between(c, 0, c->code.t < 8 ? c->code.t + 2 : 8));
}

static void ledacrypt(test_case *c) {
    set_number(c, "first_threshold", 1 + some_threshold(c));
    set_number(c, "correctable", draw_between(c, 1, one_in(c, 8) ? 40 : 1 + c->code.d / 3));
}

/* Any falling curves will do. */
static void belief_propagation(test_case *c) {
    set_number(c, "prior", one_in(c, 8) ? -draw_between(c, 0, 900) : draw_between(c, 300, 1200));
    int32_t *to_phi = add_setting(c, "to_phi", 4096), *from_phi = add_setting(c, "from_phi", 16384);
    for (int32_t i = 0; i < 4096; i++) to_phi[i] = 131072 >> i / 180;
    for (int32_t i = 0; i < 16384; i++)
        from_phi[i] = i < 8192 ? 1500 - i / 9 : 512 >> (i - 8192) / 360;
}

static const struct {
    const char *name;
    void (*settings)(test_case *c);
} kinds[] = {
    {"bitflip", bitflip},
    {"black-gray", black_gray},
    {"backflip", backflip},
    {"pickyfix", pickyfix},
    {"one-round", one_round},
    {"step-by-step", step_by_step},
    {"bf-max", bf_max},
    {"belief-propagation", belief_propagation},
    {"bf-max-hybrid", bf_max_hybrid},
    {"ledacrypt", ledacrypt},
};

/* The last number stands for any kind with the repair of near-codewords. */
const uint32_t case_kind_count = sizeof kinds / sizeof *kinds + 1;

void make_case(test_case *made, qcdfr_code code, uint32_t kind, bool is_brief, stream *draws) {
    const bool repairs = kind == case_kind_count - 1;
    if (repairs) kind = stream_below(draws, kind);
    made->code = code;
    made->spec = (qcdfr_spec){.name = kinds[kind].name, .settings = made->settings};
    made->used = 0;
    made->draws = draws;
    /* Long runs find cycles; the reference can afford them on small codes only. */
    const uint32_t longest = code.r * code.d < 4000 ? 40 : 6;
    set_number(made, "max_iterations", draw_between(made, 1, is_brief ? longest / 3 : longest));
    kinds[kind].settings(made);
    if (repairs) set_number(made, "repair", 1);
}

uint32_t kind_named(const char *name) {
    uint32_t kind = 0;
    while (strcmp(kinds[kind].name, name) != 0) kind++;
    return kind;
}

void make_long_case(test_case *made, qcdfr_code code, stream *draws) {
    static const char *const names[] = {"bf-max", "bf-max-hybrid", "step-by-step", "one-round"};
    make_case(made, code, kind_named(names[stream_below(draws, 4)]), false, draws);
    for (const qcdfr_setting *each = made->settings; each < made->settings + made->spec.count;
         each++) {
        int32_t *value = made->numbers + (each->values - made->numbers);
        if (strcmp(each->name, "single_flips") == 0)
            *value = (int32_t)draw_between(made, code.t / 4, code.t + 2);
        if (strcmp(each->name, "max_iterations") == 0)
            *value = (int32_t)draw_between(made, 1 + code.t * 3 / 4, 2 + 2 * code.t);
    }
    if (one_in(made, 8)) set_number(made, "repair", 1);
}

static void replace_one(uint32_t *support, uint32_t size, uint32_t range, stream *draws) {
    const uint32_t entry = stream_below(draws, range);
    for (uint32_t i = 0; i < size; i++)
        if (support[i] == entry) return;
    if (size) support[stream_below(draws, size)] = entry;
}

const qcdfr_instance *make_neighbour(neighbour_instance *made, const qcdfr_code *code,
                                     const qcdfr_instance *base, stream *draws) {
    if (code->n0 * code->d > NEIGHBOUR_ENTRIES || code->t > NEIGHBOUR_ENTRIES) return base;
    made->instance = *base;
    made->instance.key = memcpy(made->key, base->key, sizeof(uint32_t) * code->n0 * code->d);
    made->instance.error = memcpy(made->error, base->error, sizeof(uint32_t) * code->t);
    for (uint32_t left = stream_below(draws, stream_below(draws, 8) ? 4 : 40); left; left--)
        if (stream_below(draws, 2))
            replace_one(made->error, code->t, code->n0 * code->r, draws);
        else
            replace_one(made->key + (size_t)stream_below(draws, code->n0) * code->d, code->d,
                        code->r, draws);
    return &made->instance;
}
