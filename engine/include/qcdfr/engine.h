/* The engine: draws QC-MDPC instances and decodes them. It touches no files and has no global
 * state; an object belongs to one thread at a time.
 *
 * Position k*r + i touches checks (i + a) mod r, for each a in the support of block k.
 * The headers of this folder are all that other code may include. This one is enough to run
 * trials; the others are building blocks. They may change: only ../qcdfr.h is installed. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    QCDFR_MAX_BLOCKS = 8,
    QCDFR_MAX_BLOCK_SIZE = 1 << 20,
    QCDFR_MAX_COLUMN_WEIGHT = 1023,
    QCDFR_MAX_ITERATIONS = 10000,
};

typedef struct {
    uint32_t n0, r, d, t;
    uint32_t noise; /* weight of the vector added to the syndrome */
} qcdfr_code;

/* A number is an array of one; a threshold table or a fixed key is a longer one. */
typedef struct {
    const char *name;
    const int32_t *values;
    size_t count;
} qcdfr_setting;

/* A decoder kind or an instance family. It must outlive the objects made from it. */
typedef struct {
    const char *name;
    const qcdfr_setting *settings;
    size_t count;
    const struct qcdfr_plugin *plugin; /* for a user's decoder (plugin.h), and otherwise NULL */
} qcdfr_spec;

/* The Philox key that all of a task's random streams share. */
typedef struct {
    uint64_t words[2];
} qcdfr_seed;

/* Why an object could not be made. Both strings are static, or part of the spec. */
typedef struct {
    const char *problem, *subject;
} qcdfr_error;

/* In order of speed. */
typedef enum {
    QCDFR_REFERENCE,
    QCDFR_PORTABLE,
    QCDFR_AVX2,
    QCDFR_AVX512,
    QCDFR_BACKEND_COUNT
} qcdfr_backend;

const char *qcdfr_backend_name(qcdfr_backend backend);
bool qcdfr_backend_is_usable(qcdfr_backend backend);
qcdfr_backend qcdfr_fastest_backend(void);

/* Supports hold distinct indices, in any order. */
typedef struct {
    const uint32_t *key;   /* n0 supports of d */
    const uint32_t *error; /* t positions */
    const uint32_t *noise; /* code.noise checks */
    qcdfr_seed seed;       /* with `trial`, fixes the decoder's random choices */
    uint64_t trial;
} qcdfr_instance;

typedef struct {
    qcdfr_code code;
    qcdfr_spec keys, errors;
    uint64_t trials_per_key;
    qcdfr_seed seed;
} qcdfr_population;

typedef struct qcdfr_sampler qcdfr_sampler;

qcdfr_sampler *qcdfr_sampler_new(const qcdfr_population *population, qcdfr_backend backend,
                                 qcdfr_error *error);
void qcdfr_sampler_free(qcdfr_sampler *sampler);
/* A pure function of the population and `trial`; valid until the next call.
 * NULL if the family's filter rejected every attempt. */
const qcdfr_instance *qcdfr_sample(qcdfr_sampler *sampler, uint64_t trial);

typedef struct {
    uint32_t iterations; /* done so far */
    uint32_t syndrome_weight, initial_syndrome_weight;
    uint32_t guess_weight, residual_weight;
    uint32_t threshold;   /* of the last iteration; 0 for kinds without one */
    uint32_t path_digest; /* of a user's decoder only: a hash of the weights after each iteration */
    bool gave_up;
} qcdfr_status;

typedef struct qcdfr_decoder qcdfr_decoder;

qcdfr_decoder *qcdfr_decoder_new(const qcdfr_code *code, const qcdfr_spec *spec,
                                 qcdfr_backend backend, qcdfr_error *error);
void qcdfr_decoder_free(qcdfr_decoder *decoder);
void qcdfr_decoder_start(qcdfr_decoder *decoder, const qcdfr_instance *instance);
/* The same, for a series of instances of which each differs from the one before in a few entries of
 * the key or the error. Those are faster to start; all others are started as usual. */
void qcdfr_decoder_start_near(qcdfr_decoder *decoder, const qcdfr_instance *instance);
/* Does one iteration; returns false, having done none, once decoding is over. */
bool qcdfr_decoder_step(qcdfr_decoder *decoder);
/* Ends where repeated steps would, but skips the repetitions of a cycle. */
void qcdfr_decoder_finish(qcdfr_decoder *decoder);
/* The two must share code, kind and back end; their thresholds may differ. */
void qcdfr_decoder_copy_state(qcdfr_decoder *to, const qcdfr_decoder *from);
const qcdfr_status *qcdfr_decoder_status(const qcdfr_decoder *decoder);
/* Writes the sorted support of error + guess: `residual_weight` positions. */
void qcdfr_decoder_residual(const qcdfr_decoder *decoder, uint32_t *positions);
