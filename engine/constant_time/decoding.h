/* Constant-time decoders, of the kinds `bitflip` and `black-gray`. They take the simulator's
 * settings and give its outcomes. The key, the syndrome and all that follows from them are
 * secret; the settings and the choice of what reduced weight leaves out are public. */
#pragma once

#include "rotation.h"

typedef struct qcdfr_ct_decoder qcdfr_ct_decoder;

typedef enum {
    CT_FIXED,  /* always does max_iterations; once decoding is over, they change nothing */
    CT_UNIFORM /* stops when decoding is over, and so reveals the number of iterations */
} qcdfr_ct_form;

/* Why these settings have no constant-time decoder, or NULL if they have one. */
const char *qcdfr_ct_obstacle(const qcdfr_spec *spec);

/* NULL after a refusal. It lives as long as the arena's memory. */
qcdfr_ct_decoder *qcdfr_ct_decoder_new(qcdfr_arena *arena, const qcdfr_code *code,
                                       const qcdfr_spec *spec, qcdfr_backend backend);
/* n0 supports of d, each in any order. */
void qcdfr_ct_set_key(qcdfr_ct_decoder *decoder, const uint32_t *key);
/* Fixes the draws of reduced weight, as in qcdfr_instance. */
void qcdfr_ct_set_choices(qcdfr_ct_decoder *decoder, qcdfr_seed seed, uint64_t trial);

/* Writes the guess, n0 polynomials of ct_words(r) words. Gives a mask: all ones if it explains
 * the syndrome. */
uint64_t qcdfr_ct_decode(qcdfr_ct_decoder *decoder, const uint64_t *syndrome, uint64_t *guess,
                         qcdfr_ct_form form);

/* The same, one iteration at a time. */
void qcdfr_ct_start(qcdfr_ct_decoder *decoder, const uint64_t *syndrome);
/* Returns false, having done nothing, at the cap. */
bool qcdfr_ct_iterate(qcdfr_ct_decoder *decoder);
void qcdfr_ct_guess(const qcdfr_ct_decoder *decoder, uint64_t *guess);
/* `iterations` stops rising once decoding is over. There is no residual weight: the error is not
 * known. */
const qcdfr_status *qcdfr_ct_status(const qcdfr_ct_decoder *decoder);

/* The uniform form behind the engine's interface, which computes syndromes and residuals without
 * hiding them. Free it with qcdfr_decoder_free. */
qcdfr_decoder *qcdfr_ct_as_decoder(const qcdfr_code *code, const qcdfr_spec *spec,
                                   qcdfr_backend backend, qcdfr_error *error);

/* The syndrome of an instance: ct_words(r) words. Not in constant time. */
void qcdfr_ct_syndrome_of(uint64_t *syndrome, const qcdfr_code *code,
                          const qcdfr_instance *instance);
