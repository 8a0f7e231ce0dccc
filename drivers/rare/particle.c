/* Decoding a particle: how near it came to failing, and what it ended on. */
#include "particle.h"

#include <math.h>
#include <stdlib.h>

#include "base/process.h"

/* The lowest bits of a score break ties. */
enum { TIE_BITS = 20 };
/* In iterations. */
enum { PATIENCE = 6 };

void open_sampler(particle_sampler *sampler, const qcdfr_population *population,
                  const qcdfr_spec *decoder, qcdfr_backend backend) {
    const qcdfr_code code = population->code;
    const char *errors = population->errors.name;
    *sampler = (particle_sampler){
        .population = *population,
        .code = code,
        .decoder_spec = decoder,
        .backend = backend,
        .cap = (uint32_t)setting_of(decoder, "max_iterations"),
        .has_fixed_key = strcmp(population->keys.name, "fixed") == 0,
        .has_split_errors = strcmp(errors, "split") == 0 || strcmp(errors, "gathered") == 0,
        .family_set = setting_of(&population->errors, "set"),
        .family_overlap = setting_of(&population->errors, "overlap"),
        .error_window = setting_of(&population->errors, "window"),
        .errors_outside = setting_of(&population->errors, "outside"),
        .largest_t = MIN(code.t + MOST_EXTRA_ERRORS, code.n0 * code.r - 1),
        .residual = zeroed((size_t)code.n0 * code.r, sizeof *sampler->residual),
        .overlaps = zeroed(code.r, sizeof *sampler->overlaps)};
    if (strcmp(errors, "uniform") != 0 && !sampler->has_split_errors && sampler->family_set < 0)
        fail(EXIT_BAD_INPUT, "errors: no moves keep the law of %s", errors);
    open_key_density(&sampler->density, population);
    /* Sharing keys between trials does not change the DFR. */
    sampler->population.trials_per_key = 1;
    qcdfr_error error;
    sampler->engine_sampler = qcdfr_sampler_new(&sampler->population, backend, &error);
    if (!sampler->engine_sampler) fail(EXIT_BROKEN, "%s: %s", error.subject, error.problem);
    const size_t positions = (size_t)code.n0 * code.d + code.noise + sampler->largest_t;
    sampler->particle_bytes = sizeof(particle) + (positions + 1) / 2 * sizeof(uint64_t);
    sampler->proposal = zeroed(1, sampler->particle_bytes);
}

void close_sampler(particle_sampler *sampler) {
    for (size_t i = 0; i < CACHED_DECODERS; i++) qcdfr_decoder_free(sampler->decoders[i]);
    qcdfr_sampler_free(sampler->engine_sampler);
    close_key_density(&sampler->density);
    free(sampler->proposal);
    free(sampler->residual);
    free(sampler->overlaps);
}

/* The decoder keeps the task's thresholds at every error weight. */
static qcdfr_decoder *decoder_for(particle_sampler *sampler, uint32_t t) {
    const size_t slot = t % CACHED_DECODERS;
    if (sampler->decoders[slot] && sampler->decoder_weights[slot] == t)
        return sampler->decoders[slot];
    qcdfr_decoder_free(sampler->decoders[slot]);
    qcdfr_code code = sampler->code;
    qcdfr_error error;
    code.t = sampler->decoder_weights[slot] = t;
    sampler->decoders[slot] =
        qcdfr_decoder_new(&code, sampler->decoder_spec, sampler->backend, &error);
    if (!sampler->decoders[slot]) fail(EXIT_BROKEN, "%s: %s", error.subject, error.problem);
    return sampler->decoders[slot];
}

/* Most failures in a floor end within a word of N, which is quick to see. Returns how many words
 * hold the whole residual, and gives one of them. */
static uint32_t find_holding_words(const particle_sampler *sampler, const uint32_t *key,
                                   uint32_t weight, uint32_t *found) {
    const uint32_t r = sampler->code.r, d = sampler->code.d, *residual = sampler->residual;
    const uint32_t block = residual[0] / r, index = residual[0] % r;
    if (weight > d || residual[weight - 1] / r != block) return 0;
    const uint32_t *support = key + (size_t)block * d;
    uint32_t count = 0;
    for (uint32_t j = 0; j < d; j++) {
        const uint32_t shift = difference_modulo(index, support[j], r);
        uint32_t held = 1;
        while (held < weight &&
               contains(support, d, difference_modulo(residual[held] - block * r, shift, r)))
            held++;
        if (held < weight) continue;
        *found = block * r + shift;
        count++;
    }
    return count;
}

/* Finds the word of N that is nearest to the residual, numbered as block * r + shift. False unless
 * it is nearer than zero and than every other word, so that no failure counts for two words. The
 * residual must have more than d / 2 positions. */
static bool find_nearest_word(particle_sampler *sampler, const uint32_t *key, uint32_t weight,
                              uint32_t *nearest) {
    const uint32_t holding = find_holding_words(sampler, key, weight, nearest);
    if (holding) return holding == 1;
    const uint32_t r = sampler->code.r, d = sampler->code.d, *residual = sampler->residual;
    uint16_t *overlaps = sampler->overlaps;
    uint32_t largest = d / 2, words_at_largest = 0;
    for (uint32_t first = 0, end = 0; first < weight; first = end) {
        const uint32_t block = residual[first] / r, *support = key + (size_t)block * d;
        while (end < weight && residual[end] < (block + 1) * r) end++;
        if (end - first < largest) continue;
        memset(overlaps, 0, r * sizeof *overlaps);
        for (uint32_t i = first; i < end; i++) {
            uint32_t shifts[QCDFR_MAX_COLUMN_WEIGHT];
            for (uint32_t j = 0; j < d; j++)
                shifts[j] = difference_modulo(residual[i] - block * r, support[j], r);
            for (uint32_t j = 0; j < d; j++) {
                const uint32_t overlap = ++overlaps[shifts[j]];
                if (overlap < largest) continue;
                words_at_largest = overlap == largest ? words_at_largest + 1 : 1;
                largest = overlap;
                *nearest = block * r + shifts[j];
            }
        }
    }
    return 2 * largest > d && words_at_largest == 1;
}

static uint32_t diverged_above(const qcdfr_code *code) { return 2 * MAX(code->t, code->d); }

static ending classify(particle_sampler *sampler, const qcdfr_decoder *decoder, particle *p) {
    const qcdfr_code *code = &sampler->code;
    const uint32_t weight = qcdfr_decoder_status(decoder)->residual_weight;
    if (!weight) return DECODED;
    if (weight > diverged_above(code)) return DIVERGED;
    if (2 * weight <= code->d) return OTHER_FAILURE;
    uint32_t word = 0;
    qcdfr_decoder_residual(decoder, sampler->residual);
    if (!find_nearest_word(sampler, key_of(p), weight, &word)) return OTHER_FAILURE;
    p->ends_on_pinned_word =
        p->part_count == 1 && word == p->word[0].to * code->r + p->word[0].shift;
    return NEAR_CODEWORD;
}

static qcdfr_decoder *start_decoding(particle_sampler *sampler, particle *p) {
    qcdfr_decoder *decoder = decoder_for(sampler, p->t);
    qcdfr_decoder_start_near(decoder, &(qcdfr_instance){key_of(p), error_of(sampler, p),
                                                        noise_of(sampler, p),
                                                        sampler->population.seed, p->trial});
    return decoder;
}

static void finish_decoding(particle_sampler *sampler, qcdfr_decoder *decoder, particle *p) {
    qcdfr_decoder_finish(decoder);
    p->ends_on_pinned_word = false;
    p->ending = classify(sampler, decoder, p);
    sampler->decodings++;
}

void decode_particle(particle_sampler *sampler, particle *p) {
    finish_decoding(sampler, start_decoding(sampler, p), p);
}

/* Each score grows on the way to one kind of failure: a slow decoding, a small residual that
 * stays, and wrong flips that make the decoder diverge. How far it then diverges does not count,
 * as that would drown what happens after a restart. */
static void add_iteration_to_scores(const particle_sampler *sampler, particle *p,
                                    const qcdfr_status *status, uint64_t iteration) {
    const uint32_t most = diverged_above(&sampler->code),
                   residual = MIN(status->residual_weight, most);
    p->scores[0] += residual;
    p->scores[1] += iteration * (uint64_t)(16 * sqrt((double)residual));
    p->scores[2] += MIN((status->residual_weight + status->estimate_weight - p->t) / 2, most);
}

void decode_and_score_particle(particle_sampler *sampler, particle *p) {
    qcdfr_decoder *decoder = start_decoding(sampler, p);
    const qcdfr_status *status = qcdfr_decoder_status(decoder);
    memset(p->scores, 0, sizeof p->scores);
    /* Once a small residual has stopped falling, the engine finishes alone and can skip a cycle. */
    uint32_t least = UINT32_MAX, last_to_watch = 1;
    while (status->iterations < last_to_watch && qcdfr_decoder_step(decoder)) {
        add_iteration_to_scores(sampler, p, status, status->iterations);
        const bool has_diverged = status->residual_weight > diverged_above(&sampler->code);
        if (status->residual_weight >= least && !has_diverged) continue;
        least = status->residual_weight;
        last_to_watch = status->iterations + status->iterations / 2 + PATIENCE;
    }
    const qcdfr_status last_seen = *status;
    finish_decoding(sampler, decoder, p);
    /* A failure is scored up to the cap, also if the decoder gave up or found a wrong word. */
    const uint32_t end = p->ending == DECODED ? status->iterations : sampler->cap;
    for (uint32_t i = last_seen.iterations + 1; i <= end; i++)
        add_iteration_to_scores(sampler, p, &last_seen, i);
    /* Errors that share checks are the harder to see, so ties go to the lighter syndrome. */
    const uint32_t tie =
        (1U << TIE_BITS) - MIN(status->initial_syndrome_weight + 1, 1U << TIE_BITS);
    for (size_t i = 0; i < SCORE_COUNT; i++) p->scores[i] = p->scores[i] << TIE_BITS | tie;
}
