#include "decoder.h"

#include <stdlib.h>
#include <string.h>

#include "sort.h"

/* CMake writes kinds.inc, a KIND line for each file in decoders/. */
#define KIND(symbol, name) extern const qcdfr_kind qcdfr_fast_##symbol, qcdfr_reference_##symbol;
#include "kinds.inc"
#undef KIND

static const qcdfr_kind *find_kind(const char *wanted, qcdfr_backend backend) {
#define KIND(symbol, name)                                                                         \
    if (strcmp(wanted, name) == 0)                                                                 \
        return backend == QCDFR_REFERENCE ? &qcdfr_reference_##symbol : &qcdfr_fast_##symbol;
#include "kinds.inc"
#undef KIND
    return NULL;
}

static size_t key_bytes(const qcdfr_decoder *decoder) {
    return sizeof(uint32_t) * decoder->code.n0 * decoder->code.d;
}

static void build(qcdfr_decoder *decoder) {
    qcdfr_arena *arena = &decoder->arena;
    qcdfr_check_code(arena, &decoder->code);
    if (!qcdfr_backend_is_usable(decoder->backend))
        qcdfr_refuse(arena, "not supported by this CPU", qcdfr_backend_name(decoder->backend));
    if (!decoder->kind) {
        qcdfr_refuse(arena, "unknown decoder kind", decoder->spec->name);
        return;
    }
    decoder->max_iterations = decoder_number(decoder, "max_iterations", 1, QCDFR_MAX_ITERATIONS);
    decoder->key = qcdfr_scratch(arena, key_bytes(decoder));
    decoder->sorted_key = qcdfr_scratch(arena, key_bytes(decoder));
    decoder->kind_data = qcdfr_scratch(arena, decoder->kind->data_bytes);
    if (qcdfr_find_setting(decoder->spec, "repair")) {
        if (decoder->external) qcdfr_refuse(arena, "not possible with this decoder", "repair");
        decoder->repair_checks = qcdfr_scratch(arena, decoder->code.r);
    }
    if (!arena->error.problem) decoder->representation->create(decoder);
    if (!arena->error.problem && decoder->kind->create) decoder->kind->create(decoder);
}

qcdfr_decoder *qcdfr_external_decoder_new(const qcdfr_external *external, const qcdfr_code *code,
                                          const qcdfr_spec *spec, qcdfr_backend backend,
                                          qcdfr_error *error) {
    qcdfr_decoder *decoder = calloc(1, sizeof *decoder);
    if (!decoder) {
        *error = (qcdfr_error){"out of memory", "decoder"};
        return NULL;
    }
    *decoder =
        (qcdfr_decoder){.code = *code, .spec = spec, .backend = backend, .external = external};
    decoder->kind = external       ? &qcdfr_external_kind
                    : spec->plugin ? &qcdfr_plugin_kind
                                   : find_kind(spec->name, backend);
    decoder->representation = external                     ? &qcdfr_external_representation
                              : backend == QCDFR_REFERENCE ? &qcdfr_plain_representation
                                                           : &qcdfr_packed_representation;
    build(decoder);
    *error = decoder->arena.error;
    if (!error->problem) return decoder;
    qcdfr_decoder_free(decoder);
    return NULL;
}

qcdfr_decoder *qcdfr_decoder_new(const qcdfr_code *code, const qcdfr_spec *spec,
                                 qcdfr_backend backend, qcdfr_error *error) {
    return qcdfr_external_decoder_new(NULL, code, spec, backend, error);
}

void qcdfr_decoder_free(qcdfr_decoder *decoder) {
    if (decoder) qcdfr_release(&decoder->arena);
    free(decoder);
}

void qcdfr_use_key(qcdfr_decoder *decoder, const uint32_t *key) {
    uint32_t changed_blocks = 0;
    for (size_t block = 0, d = decoder->code.d; block < decoder->code.n0; block++)
        if (!decoder->has_key ||
            memcmp(decoder->key + block * d, key + block * d, d * sizeof *key) != 0)
            changed_blocks |= 1U << block;
    if (!changed_blocks) return;
    memcpy(decoder->key, key, key_bytes(decoder));
    decoder->has_key = true;
    decoder->has_sorted_key = false;
    if (decoder->representation->set_key) decoder->representation->set_key(decoder, changed_blocks);
}

/* A counting sort by the top bits leaves little for the Shell sort to do, or to mispredict. */
static void sort_support(const uint32_t *support, uint32_t d, uint32_t r, uint32_t *sorted) {
    enum { BUCKETS = 512 };
    uint16_t next[BUCKETS + 1] = {0};
    int shift = 0;
    while (r >> shift >= BUCKETS || r >> shift > 4 * d) shift++;
    for (uint32_t i = 0; i < d; i++) next[(support[i] >> shift) + 1]++;
    for (uint32_t bucket = 1, sum = 0; bucket <= r >> shift; bucket++)
        next[bucket] = (uint16_t)(sum += next[bucket]);
    for (uint32_t i = 0; i < d; i++) sorted[next[support[i] >> shift]++] = support[i];
    sort_indices(sorted, d);
}

const uint32_t *qcdfr_sorted_key(qcdfr_decoder *decoder) {
    if (!decoder->has_sorted_key) {
        const qcdfr_code *code = &decoder->code;
        for (size_t first = 0; first < (size_t)code->n0 * code->d; first += code->d)
            sort_support(decoder->key + first, code->d, code->r, decoder->sorted_key + first);
        decoder->has_sorted_key = true;
    }
    return decoder->sorted_key;
}

static void start(qcdfr_decoder *decoder, const qcdfr_instance *instance, bool is_near) {
    decoder->seed = instance->seed;
    decoder->trial = instance->trial;
    decoder->status = (qcdfr_status){.residual_weight = decoder->code.t};
    if (is_near && decoder->representation->start_near) {
        decoder->representation->start_near(decoder, instance);
    } else {
        qcdfr_use_key(decoder, instance->key);
        decoder->representation->start(decoder, instance);
    }
    decoder->status.initial_syndrome_weight = decoder->status.syndrome_weight;
    if (decoder->kind->start) decoder->kind->start(decoder);
}

void qcdfr_decoder_start(qcdfr_decoder *decoder, const qcdfr_instance *instance) {
    start(decoder, instance, false);
}

void qcdfr_decoder_start_near(qcdfr_decoder *decoder, const qcdfr_instance *instance) {
    start(decoder, instance, true);
}

bool qcdfr_decoder_step(qcdfr_decoder *decoder) {
    qcdfr_status *status = &decoder->status;
    if (syndrome_is_explained(decoder) || status->gave_up ||
        status->iterations >= decoder->max_iterations)
        return false;
    status->iterations++;
    decoder->kind->step(decoder);
    if (decoder->repair_checks && status->syndrome_weight == decoder->code.d &&
        !syndrome_is_explained(decoder))
        (decoder->backend == QCDFR_REFERENCE ? qcdfr_reference_repair : qcdfr_fast_repair)(decoder);
    return true;
}

void qcdfr_decoder_finish(qcdfr_decoder *decoder) {
    decoder->is_finishing = true;
    if (decoder->representation->finish) decoder->representation->finish(decoder);
    while (qcdfr_decoder_step(decoder)) {}
    decoder->is_finishing = false;
}

void qcdfr_decoder_copy_state(qcdfr_decoder *to, const qcdfr_decoder *from) {
    qcdfr_use_key(to, from->key);
    to->seed = from->seed;
    to->trial = from->trial;
    to->status = from->status;
    qcdfr_copy_state(&to->arena, &from->arena);
    if (to->representation->forget) to->representation->forget(to);
}

const qcdfr_status *qcdfr_decoder_status(const qcdfr_decoder *decoder) { return &decoder->status; }

void qcdfr_decoder_residual(const qcdfr_decoder *decoder, uint32_t *positions) {
    decoder->representation->residual(decoder, positions);
}
