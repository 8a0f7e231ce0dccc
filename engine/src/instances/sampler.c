#include "sampler.h"

#include <stdlib.h>
#include <string.h>

/* Floyd's algorithm: one draw for each member, however dense the subset. */
void qcdfr_draw_subset(qcdfr_sampler *sampler, stream *draws, uint32_t range, uint32_t size,
                       uint32_t *subset) {
    uint64_t *taken = memset(sampler->taken, 0, (range / 64 + 1) * sizeof *taken);
    if (sampler->kernels && size > STREAM_BUFFER_WORDS * 2 &&
        sampler->kernels->draws.draw_subset(draws, range, size, sampler->words, taken, subset))
        return;
    /* A copy, which the compiler knows that no store can change. */
    uint32_t used = draws->used;
    for (uint32_t bound = range - size + 1; bound <= range;) {
        if (used == STREAM_BUFFER_WORDS) {
            qcdfr_next_blocks(draws, draws->words);
            used = 0;
        }
        const uint64_t product = (uint64_t)draws->words[used++] * bound;
        if (is_fair(product, bound)) *subset++ = take_member(taken, product >> 32, bound++);
    }
    draws->used = used;
}

void qcdfr_draw_overlapping(qcdfr_sampler *sampler, stream *draws, const uint32_t *word,
                            uint32_t word_size, uint32_t overlap, uint32_t range, uint32_t size,
                            uint32_t *subset) {
    qcdfr_draw_subset(sampler, draws, word_size, overlap, subset);
    for (uint32_t i = 0; i < overlap; i++) subset[i] = word[subset[i]];
    qcdfr_draw_subset(sampler, draws, range - word_size, size - overlap, subset + overlap);
    /* Rank x outside the word is index x + the members m with word[m] - m <= x. */
    for (uint32_t i = overlap; i < size; i++) {
        uint32_t last = 0;
        for (uint32_t left = word_size; left > 1; left -= left / 2)
            last += word[last + left / 2] - (last + left / 2) <= subset[i] ? left / 2 : 0;
        subset[i] += last + (word[last] - last <= subset[i]);
    }
}

void qcdfr_draw_anchored(qcdfr_sampler *sampler, stream *draws, uint32_t window, uint32_t inside,
                         uint32_t size, uint32_t *subset) {
    const uint32_t r = sampler->code.r;
    subset[0] = stream_below(draws, r);
    qcdfr_draw_subset(sampler, draws, window - 1, inside - 1, subset + 1);
    qcdfr_draw_subset(sampler, draws, r - window, size - inside, subset + inside);
    for (uint32_t i = 1; i < size; i++)
        subset[i] = add_modulo(subset[0], subset[i] + (i < inside ? 1 : window), r);
}

static const qcdfr_family *use_family(qcdfr_sampler *sampler, const qcdfr_family *family,
                                      const qcdfr_spec *spec, family_settings *settings) {
    while (family->name && strcmp(family->name, spec->name) != 0) family++;
    if (!family->name) qcdfr_refuse(&sampler->arena, "unknown family", spec->name);
    if (family->create && !sampler->arena.error.problem) family->create(sampler, spec, settings);
    return family;
}

qcdfr_sampler *qcdfr_sampler_new(const qcdfr_population *population, qcdfr_backend backend,
                                 qcdfr_error *error) {
    qcdfr_sampler *sampler = calloc(1, sizeof *sampler);
    if (!sampler) {
        *error = (qcdfr_error){"out of memory", "sampler"};
        return NULL;
    }
    qcdfr_arena *arena = &sampler->arena;
    const qcdfr_code code = sampler->code = population->code;
    qcdfr_check_code(arena, &code);
    sampler->trials_per_key = population->trials_per_key;
    if (!sampler->trials_per_key) qcdfr_refuse(arena, "out of range", "trials_per_key");
    sampler->key = qcdfr_scratch(arena, sizeof(uint32_t) * code.n0 * code.d);
    sampler->error = qcdfr_scratch(arena, sizeof(uint32_t) * code.t);
    sampler->noise = qcdfr_scratch(arena, sizeof(uint32_t) * code.noise);
    sampler->kernels = qcdfr_kernels_for(backend, population->code.r);
    sampler->words =
        qcdfr_scratch(arena, sizeof(uint32_t) * (code.d + code.t + code.noise + SPARE_DRAWS));
    sampler->taken = qcdfr_scratch(arena, sizeof(uint64_t) * (code.n0 * code.r / 64 + 1));
    sampler->instance =
        (qcdfr_instance){sampler->key, sampler->error, sampler->noise, population->seed, 0};
    sampler->key_family =
        use_family(sampler, qcdfr_key_families, &population->keys, &sampler->key_settings);
    sampler->error_family =
        use_family(sampler, qcdfr_error_families, &population->errors, &sampler->error_settings);
    *error = arena->error;
    if (!error->problem) return sampler;
    qcdfr_sampler_free(sampler);
    return NULL;
}

void qcdfr_sampler_free(qcdfr_sampler *sampler) {
    if (sampler) qcdfr_release(&sampler->arena);
    free(sampler);
}

const qcdfr_instance *qcdfr_sample(qcdfr_sampler *sampler, uint64_t trial) {
    const qcdfr_seed seed = sampler->instance.seed;
    if (!sampler->has_key || trial - sampler->key_first_trial >= sampler->trials_per_key) {
        const uint64_t key_index = trial / sampler->trials_per_key;
        stream draws = stream_open(seed, STREAM_KEY, key_index, 0);
        sampler->key_first_trial = key_index * sampler->trials_per_key;
        sampler->has_key = sampler->key_family->draw(sampler, &sampler->key_settings, &draws);
        if (!sampler->has_key) return NULL;
    }
    stream draws = stream_open(seed, STREAM_ERROR, trial, 0);
    if (!sampler->error_family->draw(sampler, &sampler->error_settings, &draws)) return NULL;
    if (sampler->code.noise) {
        draws = stream_open(seed, STREAM_NOISE, trial, 0);
        qcdfr_draw_subset(sampler, &draws, sampler->code.r, sampler->code.noise, sampler->noise);
    }
    sampler->instance.trial = trial;
    return &sampler->instance;
}
