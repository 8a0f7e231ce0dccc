#include "compare.h"

#include <stdlib.h>
#include <string.h>

#include "cases.h"

typedef struct {
    qcdfr_backend backend;
    decoder_maker *make;
    case_filter *is_wanted; /* NULL for all */
    print_function *print;
    stream draws;
    bool is_brief;
    test_case current;
    neighbour_instance neighbour;
    uint32_t trials, successes, miscorrections, divergences, mismatches;
} comparison;

static void print_number(const comparison *c, const char *label, uint32_t value) {
    char digits[11] = {0}, *first = digits + 10;
    do {
        *--first = (char)('0' + value % 10);
    } while (value /= 10);
    c->print(label);
    c->print(first);
}

bool same_state(const qcdfr_decoder *a, const qcdfr_decoder *b) {
    const qcdfr_status *x = qcdfr_decoder_status(a), *y = qcdfr_decoder_status(b);
    if (x->iterations != y->iterations || x->syndrome_weight != y->syndrome_weight ||
        x->guess_weight != y->guess_weight || x->residual_weight != y->residual_weight ||
        x->threshold != y->threshold || x->gave_up != y->gave_up)
        return false;
    const size_t weight = x->residual_weight;
    uint32_t *positions = calloc(2 * weight + 1, sizeof *positions);
    qcdfr_decoder_residual(a, positions);
    qcdfr_decoder_residual(b, positions + weight);
    const bool same = memcmp(positions, positions + weight, weight * sizeof *positions) == 0;
    free(positions);
    return same;
}

/* `copy` takes over at some point, and finishes by the back end's shortcuts. */
static bool same_decoding(comparison *c, const qcdfr_instance *instance, qcdfr_decoder *reference,
                          qcdfr_decoder *fast, qcdfr_decoder *copy) {
    const uint32_t copy_after = stream_below(&c->draws, 3);
    qcdfr_decoder_start(reference, instance);
    (stream_below(&c->draws, 4) ? qcdfr_decoder_start_near : qcdfr_decoder_start)(fast, instance);
    for (bool going = true; going;) {
        if (!same_state(reference, fast)) return false;
        if (qcdfr_decoder_status(fast)->iterations <= copy_after)
            qcdfr_decoder_copy_state(copy, fast);
        going = qcdfr_decoder_step(reference);
        if (going != qcdfr_decoder_step(fast)) return false;
    }
    qcdfr_decoder_finish(copy);
    return same_state(reference, copy);
}

static bool same_instance(const qcdfr_code *code, const qcdfr_instance *a,
                          const qcdfr_instance *b) {
    return memcmp(a->key, b->key, sizeof(uint32_t) * code->n0 * code->d) == 0 &&
           memcmp(a->error, b->error, sizeof(uint32_t) * code->t) == 0 &&
           memcmp(a->noise, b->noise, sizeof(uint32_t) * code->noise) == 0;
}

static void report_mismatch(comparison *c, const char *what) {
    const qcdfr_code *code = &c->current.code;
    c->mismatches++;
    c->print(what);
    c->print(c->current.spec.name);
    print_number(c, " n0=", code->n0);
    print_number(c, " r=", code->r);
    print_number(c, " d=", code->d);
    print_number(c, " t=", code->t);
    print_number(c, " noise=", code->noise);
    c->print("\n");
}

static void compare_current(comparison *c) {
    const qcdfr_code code = c->current.code;
    if (c->is_wanted && !c->is_wanted(&c->current.spec)) return;
    const qcdfr_population population = {
        code, {.name = "uniform"}, {.name = "uniform"}, 2, {{stream_word(&c->draws), 0}}};
    const qcdfr_spec *spec = &c->current.spec;
    qcdfr_error error;
    qcdfr_sampler *sampler = qcdfr_sampler_new(&population, c->backend, &error);
    qcdfr_sampler *plain_sampler = qcdfr_sampler_new(&population, QCDFR_REFERENCE, &error);
    qcdfr_decoder *reference = qcdfr_decoder_new(&code, spec, QCDFR_REFERENCE, &error);
    qcdfr_decoder *fast = c->make(&code, spec, c->backend, &error);
    qcdfr_decoder *copy = c->make(&code, spec, c->backend, &error);
    const bool made = sampler && plain_sampler && reference && fast && copy;
    if (!made) report_mismatch(c, "refused: ");
    for (uint64_t trial = 0; made && trial < (code.r * code.d < 50000 ? 4 : 1); trial++) {
        /* The last trial is a neighbour of the one before. */
        const qcdfr_instance *instance = qcdfr_sample(sampler, trial < 3 ? trial : 2);
        if (trial == 3)
            instance = make_neighbour(&c->neighbour, &code, instance, &c->draws);
        else if (!same_instance(&code, instance, qcdfr_sample(plain_sampler, trial)))
            report_mismatch(c, "another instance: ");
        if (!same_decoding(c, instance, reference, fast, copy)) report_mismatch(c, "mismatch: ");
        const qcdfr_status *end = qcdfr_decoder_status(reference);
        c->trials++;
        c->successes += code.t && !end->residual_weight;
        c->miscorrections += end->residual_weight && end->syndrome_weight <= code.noise;
        c->divergences += end->residual_weight > code.t + code.r / 2;
    }
    qcdfr_sampler_free(sampler);
    qcdfr_sampler_free(plain_sampler);
    qcdfr_decoder_free(reference);
    qcdfr_decoder_free(fast);
    qcdfr_decoder_free(copy);
}

static void compare_on(comparison *c, qcdfr_code code, uint32_t kind) {
    if (c->is_brief && kind > 0 && (code.r > 1100 || stream_below(&c->draws, 4))) return;
    make_case(&c->current, code, kind, c->is_brief, &c->draws);
    compare_current(c);
}

/* On a code large enough for the proofs of the kinds that flip one position at a time. */
static void compare_long_decoding(comparison *c) {
    stream *draws = &c->draws;
    const uint32_t r = 1000 + stream_below(draws, 1100 << (c->backend - QCDFR_PORTABLE));
    const uint32_t d = 11 + stream_below(draws, 22), noise = stream_below(draws, 8) ? 0 : 5;
    const qcdfr_code code = {2 + stream_below(draws, 2), r, d, 8 + stream_below(draws, 56), noise};
    make_long_case(&c->current, code, draws);
    compare_current(c);
}

/* Mostly near what the code can correct. A `d` of 0 is chosen here. */
static qcdfr_code some_code(stream *draws, uint32_t r, uint32_t d) {
    const uint32_t n0 = stream_below(draws, 3) ? 2 : 3 + stream_below(draws, r < 200 ? 6 : 2);
    uint32_t root = 1;
    while ((root + 1) * (root + 1) <= r) root++;
    if (!d) d = 1 + stream_below(draws, r < 40 ? r : root);
    const uint32_t odds = stream_below(draws, 12), usual = r / d < 3 * root ? r / d : 3 * root;
    const uint32_t t = odds == 0   ? 0
                       : odds == 1 ? stream_below(draws, n0 * r + 1)
                                   : 1 + stream_below(draws, 1 + usual / 2);
    return (qcdfr_code){n0, r, d, t, stream_below(draws, 6) ? 0 : stream_below(draws, 1 + r / 50)};
}

static void compare_at_edges(comparison *c, uint32_t kind) {
    /* Around a byte, a word, a tile of each width, and a strip of whole vectors. */
    static const uint32_t edges[] = {8, 64, 128, 256, 512, 1024, 1536};
    static const uint32_t weights[] = {15, 16, 31, 32, 33, 64, 127, 128, 137, 255, 256, 300, 513};
    for (uint32_t r = 3; r < 20; r += 1 + stream_below(&c->draws, 2))
        compare_on(c, some_code(&c->draws, r, 0), kind);
    for (size_t i = 0; i < sizeof edges / sizeof *edges; i++)
        for (uint32_t r = edges[i] - 1; r <= edges[i] + 1; r++)
            compare_on(c, some_code(&c->draws, r, 0), kind);
    for (size_t i = 0; i < sizeof weights / sizeof *weights; i++)
        if (kind == 0 || stream_below(&c->draws, 4) == 0)
            compare_on(c,
                       some_code(&c->draws, weights[i] + stream_below(&c->draws, 900), weights[i]),
                       kind);
    for (int i = 0; i < 10; i++)
        compare_on(c, some_code(&c->draws, 20 + stream_below(&c->draws, i ? 900 : 7000), 0), kind);
}

static void compare_filtered_keys(comparison *c, qcdfr_code code, int32_t threshold) {
    const qcdfr_setting setting = {"threshold", &threshold, 1};
    const qcdfr_population population = {code,
                                         {.name = "filtered", .settings = &setting, .count = 1},
                                         {.name = "uniform"},
                                         1,
                                         {{stream_word(&c->draws), 0}}};
    qcdfr_error error;
    qcdfr_sampler *reference = qcdfr_sampler_new(&population, QCDFR_REFERENCE, &error);
    qcdfr_sampler *fast = qcdfr_sampler_new(&population, c->backend, &error);
    c->current.code = code;
    c->current.spec.name = "filtered keys";
    for (uint64_t trial = 0; trial < 4; trial++)
        if (!same_instance(&code, qcdfr_sample(reference, trial), qcdfr_sample(fast, trial)))
            report_mismatch(c, "mismatch: ");
    qcdfr_sampler_free(reference);
    qcdfr_sampler_free(fast);
}

/* Each of these filters rejects most keys, but not nearly all. */
static void compare_filters(comparison *c) {
    static const uint32_t cases[][4] = {
        {2, 37, 3, 2},   {2, 71, 6, 3},   {2, 129, 4, 2},  {2, 257, 5, 2},   {2, 257, 10, 3},
        {2, 513, 13, 3}, {2, 587, 15, 3}, {3, 769, 14, 3}, {2, 1025, 24, 4}, {2, 1027, 17, 3}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        compare_filtered_keys(c, (qcdfr_code){cases[i][0], cases[i][1], cases[i][2], 0, 0},
                              (int32_t)cases[i][3]);
}

static comparison *new_comparison(decoder_maker *make, qcdfr_backend backend,
                                  print_function *print) {
    comparison *c = calloc(1, sizeof *c);
    c->make = make;
    c->backend = backend;
    c->print = print;
    c->draws = stream_open((qcdfr_seed){{2026, backend}}, STREAM_DECODER, 0, 0);
    return c;
}

/* Prints the totals, and frees the comparison. True if it passed. */
static bool conclude(comparison *c) {
    c->print(qcdfr_backend_name(c->backend));
    print_number(c, ": trials ", c->trials);
    print_number(c, ", successes ", c->successes);
    print_number(c, ", miscorrections ", c->miscorrections);
    print_number(c, ", divergences ", c->divergences);
    print_number(c, ", mismatches ", c->mismatches);
    c->print("\n");
    const bool passed = !c->mismatches && c->successes && c->miscorrections && c->divergences;
    free(c);
    return passed;
}

bool random_trials_equal_reference(qcdfr_backend backend, uint32_t trials, print_function *print) {
    comparison *c = new_comparison(qcdfr_decoder_new, backend, print);
    while (c->trials < trials && !c->mismatches) {
        /* Most codes are small, which the reference decodes quickly. Some shortcuts need more. */
        const bool is_large = stream_below(&c->draws, 300) == 0;
        const uint32_t r =
            is_large ? 1000 + stream_below(&c->draws, 6000) : 3 + stream_below(&c->draws, 90);
        compare_on(c, some_code(&c->draws, r, 0),
                   stream_below(&c->draws, is_large ? 2 : case_kind_count));
        if (stream_below(&c->draws, 50) == 0) compare_long_decoding(c);
    }
    return conclude(c);
}

bool backend_equals_reference(qcdfr_backend backend, uint32_t rounds, print_function *print) {
    return decoders_equal_reference(qcdfr_decoder_new, NULL, backend, rounds, print);
}

bool decoders_equal_reference(decoder_maker *make, case_filter *is_wanted, qcdfr_backend backend,
                              uint32_t rounds, print_function *print) {
    comparison *c = new_comparison(make, backend, print);
    c->is_wanted = is_wanted;
    c->is_brief = rounds == 1;
    for (uint32_t round = 0; round < rounds; round++) {
        for (uint32_t kind = 0; kind < case_kind_count; kind++) compare_at_edges(c, kind);
        /* The first kind has the most settings, and uses every counting kernel. */
        if (!c->is_brief) compare_at_edges(c, 0);
        compare_filters(c);
        for (int i = 0; i < (c->is_brief || is_wanted ? 0 : 12); i++) compare_long_decoding(c);
    }
    compare_on(c, (qcdfr_code){2, 1100, QCDFR_MAX_COLUMN_WEIGHT, 2, 0}, 0);

    /* Large enough for the kernels to work in blocks; too slow for an emulator. */
    for (uint32_t i = 0; i < (is_wanted ? 0 : rounds / 2); i++) {
        const uint32_t d = 33 + stream_below(&c->draws, 90),
                       r = 100001 + stream_below(&c->draws, 30000);
        compare_on(c, (qcdfr_code){2, r, d, 1 + stream_below(&c->draws, r / d), 0},
                   i % 2 ? i / 2 % 4 : 0);
    }
    return conclude(c);
}
