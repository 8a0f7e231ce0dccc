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

static bool draw_split(qcdfr_sampler *sampler, const family_settings *settings, stream *draws) {
    const qcdfr_code *code = &sampler->code;
    const uint32_t share = code->t / code->n0;
    for (uint32_t block = 0; block < code->n0; block++) {
        uint32_t *part = sampler->error + (size_t)block * share;
        qcdfr_draw_subset(sampler, draws, code->r, share, part);
        for (uint32_t i = 0; i < share; i++) part[i] += block * code->r;
    }
    return true;
}

enum { SET_N, SET_2N, SET_C };

static void create_near_codeword(qcdfr_sampler *sampler, const qcdfr_spec *spec,
                                 family_settings *settings) {
    const qcdfr_code *code = &sampler->code;
    qcdfr_arena *arena = &sampler->arena;
    const uint32_t set = qcdfr_number(arena, spec, "set", SET_N, code->n0 == 2 ? SET_C : SET_N);
    const uint32_t weight = set == SET_N ? code->d : 2 * code->d;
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
    if (set == SET_N) {
        const uint32_t block = stream_below(draws, code->n0);
        place_block(sampler, block, block, shift, word);
    } else if (set == SET_2N) {
        place_block(sampler, 0, 0, shift, word);
        place_block(sampler, 1, 1, stream_below(draws, code->r), word + code->d);
    } else {
        place_block(sampler, 1, 0, shift, word);
        place_block(sampler, 0, 1, shift, word + code->d);
    }
    qcdfr_draw_overlapping(sampler, draws, word, set == SET_N ? code->d : 2 * code->d,
                           settings->numbers[1], code->n0 * code->r, code->t, sampler->error);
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
    {NULL, NULL, NULL},
};
