#include "qcdfr/column_overlaps.h"
#include "sampler.h"
#include "sort.h"

static uint32_t *block_of(const qcdfr_sampler *sampler, size_t block) {
    return sampler->key + block * sampler->code.d;
}

static void draw_blocks_but(qcdfr_sampler *sampler, stream *draws, uint32_t left_out) {
    const qcdfr_code *code = &sampler->code;
    for (uint32_t block = 0; block < code->n0; block++)
        if (block != left_out)
            qcdfr_draw_subset(sampler, draws, code->r, code->d, block_of(sampler, block));
}

static bool draw_uniform(qcdfr_sampler *sampler, const family_settings *settings, stream *draws) {
    draw_blocks_but(sampler, draws, UINT32_MAX);
    return true;
}

static void create_fixed(qcdfr_sampler *sampler, const qcdfr_spec *spec,
                         family_settings *settings) {
    const qcdfr_setting *h = qcdfr_find_setting(spec, "h");
    bool fits = h && h->count == (size_t)sampler->code.n0 * sampler->code.d;
    for (size_t i = 0; fits && i < h->count; i++) {
        sampler->key[i] = (uint32_t)h->values[i];
        fits = sampler->key[i] < sampler->code.r;
    }
    if (!fits) qcdfr_refuse(&sampler->arena, "does not fit the code", "h");
}

static bool keep_fixed(qcdfr_sampler *sampler, const family_settings *settings, stream *draws) {
    return true;
}

/* support = scale * (support + a uniform shift) */
static void shift_and_scale(const qcdfr_sampler *sampler, stream *draws, uint64_t scale,
                            uint32_t *support) {
    const uint32_t r = sampler->code.r, shift = stream_below(draws, r);
    for (uint32_t i = 0; i < sampler->code.d; i++)
        support[i] = (uint32_t)(scale * (support[i] + shift) % r);
}

/* Uniform in 1..r/2 among the units, since any other scale would merge positions. */
static uint32_t draw_scale(stream *draws, uint32_t r) {
    for (;;) {
        const uint32_t scale = 1 + stream_below(draws, r / 2);
        uint32_t divisor = r;
        for (uint32_t rest = scale; rest;) {
            const uint32_t next = divisor % rest;
            divisor = rest;
            rest = next;
        }
        if (divisor == 1) return scale;
    }
}

/* `inside` ones below `window`, and the rest from there on. */
static void draw_in_two_parts(qcdfr_sampler *sampler, stream *draws, uint32_t window,
                              uint32_t inside, uint32_t *support) {
    const uint32_t r = sampler->code.r, d = sampler->code.d;
    qcdfr_draw_subset(sampler, draws, window, inside, support);
    qcdfr_draw_subset(sampler, draws, r - window, d - inside, support + inside);
    for (uint32_t i = inside; i < d; i++) support[i] += window;
}

static void create_weak_1(qcdfr_sampler *sampler, const qcdfr_spec *spec,
                          family_settings *settings) {
    settings->numbers[0] = qcdfr_number(&sampler->arena, spec, "f", 0, sampler->code.d);
}

static bool draw_weak_1(qcdfr_sampler *sampler, const family_settings *settings, stream *draws) {
    const uint32_t weak = stream_below(draws, sampler->code.n0), f = settings->numbers[0];
    draw_blocks_but(sampler, draws, weak);
    draw_in_two_parts(sampler, draws, f, f, block_of(sampler, weak));
    shift_and_scale(sampler, draws, draw_scale(draws, sampler->code.r), block_of(sampler, weak));
    return true;
}

/* The least overlap that two supports of a block can have. */
static uint32_t forced_overlap(const qcdfr_code *code) {
    return 2 * code->d > code->r ? 2 * code->d - code->r : 0;
}

static void create_weak_2(qcdfr_sampler *sampler, const qcdfr_spec *spec,
                          family_settings *settings) {
    const qcdfr_code *code = &sampler->code;
    settings->numbers[0] =
        qcdfr_number(&sampler->arena, spec, "m", forced_overlap(code), code->d - 1);
    settings->scratch = qcdfr_scratch(&sampler->arena, sizeof(uint32_t) * 2 * code->d);
}

/* m neighbouring pairs make d - m runs of ones, with as many runs of zeros between them. Cutting
 * the ones and the zeros uniformly, then shifting, reaches each such support equally often. */
static bool draw_weak_2(qcdfr_sampler *sampler, const family_settings *settings, stream *draws) {
    const uint32_t r = sampler->code.r, d = sampler->code.d, cuts = d - settings->numbers[0] - 1;
    const uint32_t weak = stream_below(draws, sampler->code.n0);
    uint32_t *support = block_of(sampler, weak), *one_cuts = settings->scratch;
    uint32_t *zero_cuts = one_cuts + d;
    draw_blocks_but(sampler, draws, weak);
    qcdfr_draw_subset(sampler, draws, d - 1, cuts, one_cuts);
    qcdfr_draw_subset(sampler, draws, r - d - 1, cuts, zero_cuts);
    sort_indices(one_cuts, cuts);
    sort_indices(zero_cuts, cuts);
    for (uint32_t i = 0, run = 0, zeros = 0; i < d; i++) {
        support[i] = i + zeros;
        if (run < cuts && one_cuts[run] == i) zeros = zero_cuts[run++] + 1;
    }
    shift_and_scale(sampler, draws, draw_scale(draws, r), support);
    return true;
}

static void create_weak_3(qcdfr_sampler *sampler, const qcdfr_spec *spec,
                          family_settings *settings) {
    const qcdfr_code *code = &sampler->code;
    settings->numbers[0] = qcdfr_number(&sampler->arena, spec, "m", forced_overlap(code), code->d);
}

static bool draw_weak_3(qcdfr_sampler *sampler, const family_settings *settings, stream *draws) {
    const qcdfr_code *code = &sampler->code;
    draw_blocks_but(sampler, draws, 1);
    sort_indices(sampler->key, code->d);
    qcdfr_draw_overlapping(sampler, draws, sampler->key, code->d, settings->numbers[0], code->r,
                           code->d, block_of(sampler, 1));
    shift_and_scale(sampler, draws, 1, block_of(sampler, 1));
    return true;
}

static void create_gathering(qcdfr_sampler *sampler, const qcdfr_spec *spec,
                             family_settings *settings) {
    const qcdfr_code *code = &sampler->code;
    const uint32_t outside = qcdfr_number(&sampler->arena, spec, "outside", 0, code->d);
    settings->numbers[0] =
        qcdfr_number(&sampler->arena, spec, "window", code->d - outside, code->r - outside);
    settings->numbers[1] = code->d - outside;
    settings->numbers[2] = qcdfr_find_setting(spec, "anchor") != NULL;
    if (settings->numbers[2] && outside == code->d)
        qcdfr_refuse(&sampler->arena, "out of range", "outside");
}

static bool draw_gathering(qcdfr_sampler *sampler, const family_settings *settings, stream *draws) {
    draw_blocks_but(sampler, draws, 0);
    if (settings->numbers[2]) {
        qcdfr_draw_anchored(sampler, draws, settings->numbers[0], settings->numbers[1],
                            sampler->code.d, sampler->key);
        return true;
    }
    draw_in_two_parts(sampler, draws, settings->numbers[0], settings->numbers[1], sampler->key);
    shift_and_scale(sampler, draws, 1, sampler->key);
    return true;
}

static void create_ledacrypt(qcdfr_sampler *sampler, const qcdfr_spec *spec,
                             family_settings *settings) {
    settings->numbers[0] = qcdfr_number(&sampler->arena, spec, "correctable", 1, sampler->code.d);
    settings->scratch = qcdfr_new_column_overlaps(&sampler->arena, &sampler->code);
}

static bool draw_ledacrypt(qcdfr_sampler *sampler, const family_settings *settings, stream *draws) {
    /* Far beyond what the Python package lets a filter cost. */
    enum { MOST_ATTEMPTS = 1 << 24 };
    for (uint32_t attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        draw_uniform(sampler, settings, draws);
        if (qcdfr_passes_ledacrypt_filter(settings->scratch, sampler->key, settings->numbers[0]))
            return true;
    }
    return false;
}

const qcdfr_family qcdfr_key_families[] = {
    {"uniform", NULL, draw_uniform},
    {"fixed", create_fixed, keep_fixed},
    {"filtered", qcdfr_create_filtered, qcdfr_draw_filtered},
    {"weak-1", create_weak_1, draw_weak_1},
    {"weak-2", create_weak_2, draw_weak_2},
    {"weak-3", create_weak_3, draw_weak_3},
    {"gathering", create_gathering, draw_gathering},
    {"ledacrypt", create_ledacrypt, draw_ledacrypt},
    {NULL, NULL, NULL},
};
