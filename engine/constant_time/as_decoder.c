/* A constant-time decoder behind the interface of the engine's decoders. */
#include <string.h>

#include "decoding.h"
#include "qcdfr/external.h"

typedef struct {
    qcdfr_ct_decoder *inner;
    const qcdfr_code *code;
    size_t words; /* of one polynomial */
    uint64_t *syndrome, *error, *residual;
} wrapper;

static void toggle(uint64_t *polynomial, uint32_t bit) {
    polynomial[bit / 64] ^= UINT64_C(1) << bit % 64;
}

void qcdfr_ct_syndrome_of(uint64_t *syndrome, const qcdfr_code *code,
                          const qcdfr_instance *instance) {
    const uint32_t r = code->r;
    memset(syndrome, 0, ct_words(r) * sizeof *syndrome);
    for (uint32_t i = 0; i < code->t; i++) {
        const uint32_t *support = instance->key + (size_t)(instance->error[i] / r) * code->d;
        const uint32_t index = instance->error[i] % r;
        for (uint32_t j = 0; j < code->d; j++)
            toggle(syndrome, index + support[j] - (index + support[j] < r ? 0 : r));
    }
    for (uint32_t i = 0; i < code->noise; i++) toggle(syndrome, instance->noise[i]);
}

static void create(void *data, qcdfr_arena *arena, const qcdfr_code *code, const qcdfr_spec *spec,
                   qcdfr_backend backend) {
    wrapper *self = data;
    *self = (wrapper){.inner = qcdfr_ct_decoder_new(arena, code, spec, backend),
                      .code = code,
                      .words = ct_words(code->r)};
    self->syndrome = qcdfr_scratch(arena, self->words * sizeof(uint64_t));
    self->error = qcdfr_state(arena, code->n0 * self->words * sizeof(uint64_t));
    self->residual = qcdfr_state(arena, code->n0 * self->words * sizeof(uint64_t));
}

static void set_key(void *data, const uint32_t *key) {
    qcdfr_ct_set_key(((wrapper *)data)->inner, key);
}

static void take_status(const wrapper *self, qcdfr_status *status) {
    *status = *qcdfr_ct_status(self->inner);
    qcdfr_ct_guess(self->inner, self->residual);
    for (size_t i = 0; i < self->code->n0 * self->words; i++)
        status->residual_weight += __builtin_popcountll(self->residual[i] ^= self->error[i]);
}

static void start(void *data, const qcdfr_instance *instance, qcdfr_status *status) {
    const wrapper *self = data;
    const qcdfr_code *code = self->code;
    memset(self->error, 0, code->n0 * self->words * sizeof *self->error);
    for (uint32_t i = 0; i < code->t; i++)
        toggle(self->error + instance->error[i] / code->r * self->words,
               instance->error[i] % code->r);
    qcdfr_ct_syndrome_of(self->syndrome, code, instance);
    qcdfr_ct_set_choices(self->inner, instance->seed, instance->trial);
    qcdfr_ct_start(self->inner, self->syndrome);
    take_status(self, status);
}

static void step(void *data, qcdfr_status *status) {
    qcdfr_ct_iterate(((wrapper *)data)->inner);
    take_status(data, status);
}

static void residual(const void *data, uint32_t *positions) {
    const wrapper *self = data;
    for (size_t block = 0; block < self->code->n0; block++)
        for (size_t i = 0; i < self->words; i++)
            for (uint64_t word = self->residual[block * self->words + i]; word; word &= word - 1)
                *positions++ = (uint32_t)(block * self->code->r + 64 * i + __builtin_ctzll(word));
}

qcdfr_decoder *qcdfr_ct_as_decoder(const qcdfr_code *code, const qcdfr_spec *spec,
                                   qcdfr_backend backend, qcdfr_error *error) {
    static const qcdfr_external external = {sizeof(wrapper), create, set_key,
                                            start,           step,   residual};
    return qcdfr_external_decoder_new(&external, code, spec, backend, error);
}
