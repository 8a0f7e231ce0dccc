/* A particle is one instance of a task. The task's space draws particles from its instance family,
 * changes them in ways that keep the family's law, and decodes them. */
#pragma once

#include <string.h>

#include "qcdfr/census.h"
#include "rare/families/errors.h"
#include "rare/families/keys.h"
#include "rare/random.h"
#include "trial/simulator.h"

/* Subset simulation measures in this many ways how near a decoding came to failing. */
enum { SCORE_COUNT = 3 };

/* What a decoding ended on. */
typedef enum {
    NEAR_CODEWORD, /* one word of N is nearer to the residual than zero and every other word */
    DIVERGED,      /* the residual is far larger than the error */
    OTHER_FAILURE,
    FAILURE_CLASSES,
    DECODED = FAILURE_CLASSES
} ending;

typedef struct {
    uint64_t trial; /* fixes the decoder's random choices */
    uint64_t scores[SCORE_COUNT];
    double weight;
    pinned_word word;
    uint32_t copy; /* of the region that a tilt leads to */
    uint32_t ending;
    uint32_t positions[]; /* by slot: the key, the noise, and the error */
} particle;

typedef struct {
    task task;
    qcdfr_code code;
    qcdfr_backend backend;
    simulator simulator;
    key_density keys;
    error_family errors;
    uint32_t first_noise, first_error, slot_count;
    size_t particle_bytes;
    qcdfr_census *census;
    uint16_t *tallies; /* r of them, for any use within one call */
    uint64_t decodings;
} instance_space;

/* particle.c */

/* The space must stay where it is until it is closed. */
void open_space(instance_space *space, const task *task, qcdfr_backend backend);
void close_space(instance_space *space);

/* By how much a check is more often satisfied than not, under a uniform error. */
double typical_bias(const qcdfr_code *code);

static inline particle *particle_at(const instance_space *space, particle *array, size_t index) {
    return (particle *)((char *)array + index * space->particle_bytes);
}

static inline void copy_particle(const instance_space *space, particle *to, const particle *from) {
    memcpy(to, from, space->particle_bytes);
}

static inline qcdfr_instance instance_of(const instance_space *space, const particle *p) {
    return (qcdfr_instance){.key = p->positions,
                            .error = p->positions + space->first_error,
                            .noise = p->positions + space->first_noise,
                            .seed = space->task.population.seed,
                            .trial = p->trial};
}

/* Systematic resampling: each of the pool's particles becomes as many of the `chosen` as its weight
 * says, on average. Returns the sum of the weights; if that is 0, `chosen` stays as it is. */
double resample(const instance_space *space, generator *random, particle *pool, size_t pool_count,
                particle *chosen, size_t chosen_count);

json_t *particles_as_json(const instance_space *space, particle *array, size_t count);
void read_particles(const instance_space *space, particle *array, size_t count, json_t *saved);
/* The members `dfr` and `failures` of a result. The failures are left out if the rates are 0. */
json_t *findings_as_json(const instance_space *space, const double *dfr_by_class,
                         particle *failures, size_t count);

/* moves.c */

uint64_t random_trial(generator *random);
void draw_particle(instance_space *space, generator *random, particle *p);
/* A Metropolis step for the family's law that replaces one position. False if it changes nothing.
 */
bool propose_move(instance_space *space, generator *random, particle *p);

/* endings.c */

void start_particle(instance_space *space, const particle *p);
/* Ends the decoding that was started, and says whether it failed. */
bool finish_particle(instance_space *space);
/* Of the particle that was decoded last. */
ending ending_of(instance_space *space, const particle *p);

static inline uint32_t diverged_above(const qcdfr_code *code) { return 2 * MAX(code->t, code->d); }

static inline double total_of(const double *classes) {
    return classes[NEAR_CODEWORD] + classes[DIVERGED] + classes[OTHER_FAILURE];
}
