/* libqcdfr.so: the engine over batches of arrays, for analysis/qcdfr/_native. Its interface is
 * internal. The caller has checked the arrays. Each function returns an error without a problem if
 * all went well. */
#include <stdlib.h>
#include <string.h>

#include "plugins/operations.h"

#define EXPORTED __attribute__((visibility("default")))

/* `count` instances, one after another in each array. */
typedef struct {
    size_t count;
    const uint64_t *trials;
    uint32_t *keys, *errors, *noise;
} batch;

static qcdfr_instance instance_at(const batch *batch, const qcdfr_population *population,
                                  size_t i) {
    const qcdfr_code *code = &population->code;
    return (qcdfr_instance){batch->keys + i * code->n0 * code->d, batch->errors + i * code->t,
                            batch->noise + i * code->noise, population->seed, batch->trials[i]};
}

EXPORTED qcdfr_error qcdfr_draw_batch(const qcdfr_population *population, const batch *batch) {
    const qcdfr_code *code = &population->code;
    const size_t key_size = (size_t)code->n0 * code->d, bytes = sizeof(uint32_t);
    qcdfr_error error = {0};
    qcdfr_sampler *sampler = qcdfr_sampler_new(population, qcdfr_fastest_backend(), &error);
    for (size_t i = 0; sampler && i < batch->count; i++) {
        const qcdfr_instance *drawn = qcdfr_sample(sampler, batch->trials[i]);
        if (!drawn) {
            error = (qcdfr_error){"almost nothing meets the family's condition", "instances"};
            break;
        }
        memcpy(batch->keys + i * key_size, drawn->key, key_size * bytes);
        memcpy(batch->errors + i * code->t, drawn->error, code->t * bytes);
        if (code->noise) memcpy(batch->noise + i * code->noise, drawn->noise, code->noise * bytes);
    }
    qcdfr_sampler_free(sampler);
    return error;
}

/* Writes r bytes for each instance. */
EXPORTED qcdfr_error qcdfr_batch_syndromes(const qcdfr_population *population, const batch *batch,
                                           uint8_t *syndromes) {
    const qcdfr_setting cap = {"max_iterations", &(int32_t){1}, 1};
    const qcdfr_spec any_kind = {.name = "bf-max", .settings = &cap, .count = 1};
    qcdfr_error error = {0};
    qcdfr_decoder *decoder =
        qcdfr_decoder_new(&population->code, &any_kind, qcdfr_fastest_backend(), &error);
    for (size_t i = 0; decoder && i < batch->count; i++) {
        const qcdfr_instance instance = instance_at(batch, population, i);
        qcdfr_decoder_start(decoder, &instance);
        qcdfr_unpack_syndrome(decoder, syndromes + i * population->code.r);
    }
    qcdfr_decoder_free(decoder);
    return error;
}

/* Uses the batch's keys alone, and writes n counters for each. */
EXPORTED qcdfr_error qcdfr_batch_counters(const qcdfr_population *population, const batch *batch,
                                          const uint8_t *syndromes, int16_t *counters) {
    const qcdfr_code *code = &population->code;
    uint8_t *checks = calloc(room_for_checks(code), 1);
    if (!checks) return (qcdfr_error){"out of memory", "counters"};
    for (size_t i = 0; i < batch->count; i++) {
        memcpy(checks, syndromes + i * code->r, code->r);
        qcdfr_count_bytes(code, batch->keys + i * code->n0 * code->d, checks,
                          counters + i * code->n0 * code->r);
    }
    free(checks);
    return (qcdfr_error){0};
}

/* Writes the iterations, the syndrome's weight and the residual's weight for each instance. */
EXPORTED qcdfr_error qcdfr_decode_batch(const qcdfr_population *population, const batch *batch,
                                        const qcdfr_spec *spec, uint32_t *outcomes) {
    qcdfr_error error = {0};
    qcdfr_decoder *decoder =
        qcdfr_decoder_new(&population->code, spec, qcdfr_fastest_backend(), &error);
    for (size_t i = 0; decoder && i < batch->count; i++) {
        const qcdfr_instance instance = instance_at(batch, population, i);
        qcdfr_decoder_start(decoder, &instance);
        qcdfr_decoder_finish(decoder);
        *outcomes++ = decoder->status.iterations;
        *outcomes++ = decoder->status.syndrome_weight;
        *outcomes++ = decoder->status.residual_weight;
    }
    qcdfr_decoder_free(decoder);
    return error;
}
