/* Compares a back end with the reference, step by step, on seeded random cases. It needs next to
 * no C library, so that it also runs on an emulator's bare machine. */
#pragma once

#include "qcdfr/engine.h"

/* Whether two decoders have the same status and the same residual. */
bool same_state(const qcdfr_decoder *a, const qcdfr_decoder *b);

typedef void print_function(const char *text);

/* `rounds` scales the number of cases; 1 is brief enough for an emulator. Prints each mismatch,
 * and what the cases covered. */
bool backend_equals_reference(qcdfr_backend backend, uint32_t rounds, print_function *print);

typedef qcdfr_decoder *decoder_maker(const qcdfr_code *code, const qcdfr_spec *spec,
                                     qcdfr_backend backend, qcdfr_error *error);
typedef bool case_filter(const qcdfr_spec *spec);

/* The same for decoders from outside the engine, on the cases that they serve, but not the largest.
 */
bool decoders_equal_reference(decoder_maker *make, case_filter *is_wanted, qcdfr_backend backend,
                              uint32_t rounds, print_function *print);
/* The same for this many trials, on random codes and settings. */
bool random_trials_equal_reference(qcdfr_backend backend, uint32_t trials, print_function *print);
