/* A particle is one instance, with the outcome of decoding it. A sampler draws particles from a
 * task's instance family, and changes them in ways that keep the family's law. */
#pragma once

#include <string.h>

#include "key_density.h"
#include "random.h"

/* How near to failing a decoding came, measured in several ways. */
enum { SCORE_COUNT = 3 };
/* How far above the task's error weight a particle may be. */
enum { MOST_EXTRA_ERRORS = 249 };

/* What a decoding ended on. The methods are checked against each other within each class. */
typedef enum {
    NEAR_CODEWORD, /* one word of N is nearer to the residual than zero and every other word */
    DIVERGED,      /* the residual is far larger than the error */
    OTHER_FAILURE,
    FAILURE_CLASSES,
    DECODED = FAILURE_CLASSES
} ending;

/* The sets of the error family `near-codeword`. */
enum { SET_N, SET_2N, SET_C, SET_HALF_CODEWORD };

/* Block `from` of the key, shifted, and placed in block `to` of the code. */
typedef struct {
    uint32_t from, to, shift;
} word_part;

typedef struct {
    uint64_t trial; /* fixes the decoder's random choices */
    uint64_t scores[SCORE_COUNT];
    double weight;
    /* A pinned near-codeword or codeword. Exactly the first `overlap` errors lie in it. */
    word_part word[2];
    uint32_t part_count, overlap;
    uint32_t t, ending, ends_on_pinned_word;
    uint32_t positions[]; /* the key, the noise, and the error */
} particle;

enum { CACHED_DECODERS = 3 };

typedef struct {
    qcdfr_population population;
    qcdfr_code code;
    const qcdfr_spec *decoder_spec;
    qcdfr_backend backend;
    qcdfr_sampler *engine_sampler;
    key_density density;
    bool has_fixed_key, has_split_errors;
    /* Of the error family `near-codeword`; the set is -1 for other families. */
    int32_t family_set, family_overlap;
    /* Of the error family `gathered`, whose errors are split too; both are -1 for others. */
    int32_t error_window, errors_outside;

    uint32_t cap, largest_t;
    size_t particle_bytes;
    particle *proposal;
    /* By t modulo their number: the ladder in t uses three neighbouring weights at a time. */
    qcdfr_decoder *decoders[CACHED_DECODERS];
    uint32_t decoder_weights[CACHED_DECODERS];
    uint32_t *residual;
    uint16_t *overlaps;
    uint64_t decodings;
} particle_sampler;

void open_sampler(particle_sampler *sampler, const qcdfr_population *population,
                  const qcdfr_spec *decoder, qcdfr_backend backend);
void close_sampler(particle_sampler *sampler);

static inline bool contains(const uint32_t *support, uint32_t size, uint32_t position) {
    uint32_t found = 0;
    for (uint32_t i = 0; i < size; i++) found |= support[i] == position;
    return found;
}

/* Of a pinned word. */
static inline uint32_t word_part_count(const particle_sampler *sampler) {
    return sampler->family_set == SET_2N || sampler->family_set == SET_C ? 2 : 1;
}

static inline uint32_t *key_of(particle *p) { return p->positions; }

static inline uint32_t *noise_of(const particle_sampler *sampler, particle *p) {
    return p->positions + (size_t)sampler->code.n0 * sampler->code.d;
}

static inline uint32_t *error_of(const particle_sampler *sampler, particle *p) {
    return noise_of(sampler, p) + sampler->code.noise;
}

static inline void copy_particle(const particle_sampler *sampler, particle *to, particle *from) {
    memcpy(to, from, (size_t)((char *)(error_of(sampler, from) + from->t) - (char *)from));
}

/* moves.c */

/* Draws from the family, but with `t` errors. If `overlap` is not negative, that many of them lie
 * in a pinned word: one of the family's set if it has one, and otherwise one of N. */
void draw_particle(particle_sampler *sampler, generator *random, uint32_t t, int32_t overlap,
                   particle *p);
/* A Metropolis step for the family's law that replaces one position. False if it changes nothing.
 */
bool propose_move(particle_sampler *sampler, generator *random, particle *p);
/* Each of these takes a uniform error to a uniform error of the neighbouring rung of a ladder. */
void add_error(const particle_sampler *sampler, generator *random, particle *p);
void remove_error(const particle_sampler *sampler, generator *random, particle *p);
void raise_overlap(const particle_sampler *sampler, generator *random, particle *p);
void lower_overlap(const particle_sampler *sampler, generator *random, particle *p);

/* particle.c */

/* Both set the particle's ending. Only the second sets its scores. */
void decode_particle(particle_sampler *sampler, particle *p);
void decode_and_score_particle(particle_sampler *sampler, particle *p);
