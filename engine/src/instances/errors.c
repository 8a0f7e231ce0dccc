#include "sampler.h"
#include "sort.h"

static bool draw_uniform(qcdfr_sampler *sampler, const family_settings *settings, stream *draws) {
    const qcdfr_code *code = &sampler->code;
    qcdfr_draw_subset(sampler, draws, code->n0 * code->r, code->t, sampler->error);
    return true;
}

static void create_split(qcdfr_sampler *sampler, const qcdfr_spec *spec,
                         family_settings *settings) {
    if (sampler->code.t % sampler->code.n0)
        qcdfr_refuse(&sampler->arena, "t is no multiple of n0", spec->name);
}

static void draw_shares_from(qcdfr_sampler *sampler, stream *draws, uint32_t first_block) {
    const qcdfr_code *code = &sampler->code;
    const uint32_t share = code->t / code->n0;
    for (uint32_t block = first_block; block < code->n0; block++) {
        uint32_t *part = sampler->error + (size_t)block * share;
        qcdfr_draw_subset(sampler, draws, code->r, share, part);
        for (uint32_t i = 0; i < share; i++) part[i] += block * code->r;
    }
}

static bool draw_split(qcdfr_sampler *sampler, const family_settings *settings, stream *draws) {
    draw_shares_from(sampler, draws, 0);
    return true;
}

static void create_gathered(qcdfr_sampler *sampler, const qcdfr_spec *spec,
                            family_settings *settings) {
    const uint32_t share = sampler->code.t / sampler->code.n0;
    create_split(sampler, spec, settings);
    if (!share) qcdfr_refuse(&sampler->arena, "t is below n0", spec->name);
    const uint32_t outside = qcdfr_number(&sampler->arena, spec, "outside", 0, share - 1);
    settings->numbers[0] =
        qcdfr_number(&sampler->arena, spec, "window", share - outside, sampler->code.r - outside);
    settings->numbers[1] = share - outside;
}

static bool draw_gathered(qcdfr_sampler *sampler, const family_settings *settings, stream *draws) {
    qcdfr_draw_anchored(sampler, draws, settings->numbers[0], settings->numbers[1],
                        sampler->code.t / sampler->code.n0, sampler->error);
    draw_shares_from(sampler, draws, 1);
    return true;
}

enum { SET_N, SET_2N, SET_C, SET_HALF_CODEWORD };

static uint32_t word_weight(const qcdfr_code *code, uint32_t set) {
    return set == SET_2N || set == SET_C ? 2 * code->d : code->d;
}

static void create_near_codeword(qcdfr_sampler *sampler, const qcdfr_spec *spec,
                                 family_settings *settings) {
    const qcdfr_code *code = &sampler->code;
    qcdfr_arena *arena = &sampler->arena;
    const uint32_t set =
        qcdfr_number(arena, spec, "set", SET_N, code->n0 == 2 ? SET_HALF_CODEWORD : SET_N);
    const uint32_t weight = word_weight(code, set);
    const uint32_t outside = code->n0 * code->r - weight;
    settings->numbers[0] = set;
    settings->numbers[1] =
        qcdfr_number(arena, spec, "overlap", code->t > outside ? code->t - outside : 0,
                     code->t < weight ? code->t : weight);
    settings->scratch = qcdfr_scratch(arena, weight * sizeof(uint32_t));
}

/* Writes x^shift * h_from, placed in block `to`, sorted. */
static void place_block(const qcdfr_sampler *sampler, size_t from, uint32_t to, uint32_t shift,
                        uint32_t *word) {
    const uint32_t r = sampler->code.r, d = sampler->code.d;
    for (uint32_t i = 0; i < d; i++)
        word[i] = to * r + add_modulo(sampler->key[from * d + i], shift, r);
    sort_indices(word, d);
}

static bool draw_near_codeword(qcdfr_sampler *sampler, const family_settings *settings,
                               stream *draws) {
    const qcdfr_code *code = &sampler->code;
    const uint32_t set = settings->numbers[0], shift = stream_below(draws, code->r);
    uint32_t *word = settings->scratch;
    if (set == SET_N || set == SET_HALF_CODEWORD) {
        const uint32_t block = stream_below(draws, code->n0);
        place_block(sampler, set == SET_N ? block : 1 - block, block, shift, word);
    } else if (set == SET_2N) {
        place_block(sampler, 0, 0, shift, word);
        place_block(sampler, 1, 1, stream_below(draws, code->r), word + code->d);
    } else {
        place_block(sampler, 1, 0, shift, word);
        place_block(sampler, 0, 1, shift, word + code->d);
    }
    qcdfr_draw_overlapping(sampler, draws, word, word_weight(code, set), settings->numbers[1],
                           code->n0 * code->r, code->t, sampler->error);
    return true;
}

static void create_pairs(qcdfr_sampler *sampler, const qcdfr_spec *spec,
                         family_settings *settings) {
    const qcdfr_code *code = &sampler->code;
    settings->numbers[0] = qcdfr_number(&sampler->arena, spec, "distance", 1, code->r / 2);
    if (code->t % 2 || code->t > code->r)
        qcdfr_refuse(&sampler->arena, "t is odd, or above r", spec->name);
}

/* Drawing all pairs again after a clash keeps every set of pairs equally likely. */
static bool draw_pairs(qcdfr_sampler *sampler, const family_settings *settings, stream *draws) {
    enum { MOST_ATTEMPTS = 1 << 20 };
    const uint32_t r = sampler->code.r, pairs = sampler->code.t / 2;
    uint32_t *firsts = sampler->error, *seconds = firsts + pairs;
    for (uint32_t attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        bool clash = false;
        qcdfr_draw_subset(sampler, draws, r, pairs, firsts);
        for (uint32_t i = 0; i < pairs; i++) {
            seconds[i] = add_modulo(firsts[i], settings->numbers[0], r);
            clash |= sampler->taken[seconds[i] / 64] >> seconds[i] % 64 & 1;
        }
        if (!clash) return true;
    }
    return false;
}

const qcdfr_family qcdfr_error_families[] = {
    {"uniform", NULL, draw_uniform},
    {"split", create_split, draw_split},
    {"near-codeword", create_near_codeword, draw_near_codeword},
    {"pairs", create_pairs, draw_pairs},
    {"gathered", create_gathered, draw_gathered},
    {NULL, NULL, NULL},
};
