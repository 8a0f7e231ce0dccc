/* Puts a decoder that is written outside the engine behind the qcdfr_decoder interface. The engine
 * still counts the iterations, and decides when decoding is over. */
#pragma once

#include "qcdfr/arena.h"

/* Every function receives the same `self`: `self_bytes` bytes, which are zero at first. */
typedef struct {
    size_t self_bytes;
    void (*create)(void *self, qcdfr_arena *arena, const qcdfr_code *code, const qcdfr_spec *spec,
                   qcdfr_backend backend);
    void (*set_key)(void *self, const uint32_t *key);
    /* These two bring `status` up to date. */
    void (*start)(void *self, const qcdfr_instance *instance, qcdfr_status *status);
    void (*step)(void *self, qcdfr_status *status);
    void (*residual)(const void *self, uint32_t *positions);
} qcdfr_external;

/* As qcdfr_decoder_new. `external` must outlive the decoder. */
qcdfr_decoder *qcdfr_external_decoder_new(const qcdfr_external *external, const qcdfr_code *code,
                                          const qcdfr_spec *spec, qcdfr_backend backend,
                                          qcdfr_error *error);
