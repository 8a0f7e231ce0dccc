/* A decoder from outside the engine, as one more representation and kind. */
#include "decoder.h"

static void create(qcdfr_decoder *decoder) {
    decoder->kind_data = qcdfr_scratch(&decoder->arena, decoder->external->self_bytes);
    if (decoder->kind_data)
        decoder->external->create(decoder->kind_data, &decoder->arena, &decoder->code,
                                  decoder->spec, decoder->backend);
}

static void set_key(qcdfr_decoder *decoder, uint32_t changed_blocks) {
    decoder->external->set_key(decoder->kind_data, decoder->key);
}

static void start(qcdfr_decoder *decoder, const qcdfr_instance *instance) {
    decoder->external->start(decoder->kind_data, instance, &decoder->status);
}

static void step(qcdfr_decoder *decoder) {
    decoder->external->step(decoder->kind_data, &decoder->status);
}

static void residual(const qcdfr_decoder *decoder, uint32_t *positions) {
    decoder->external->residual(decoder->kind_data, positions);
}

const qcdfr_kind qcdfr_external_kind = {.step = step};
const qcdfr_representation qcdfr_external_representation = {
    .create = create, .set_key = set_key, .start = start, .residual = residual};
