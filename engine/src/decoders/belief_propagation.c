#include <string.h>

#include "packed.h"

typedef struct {
    qcdfr_beliefs beliefs;
    int32_t *signs, *posterior;
} belief_propagation;

static size_t message_bytes(const qcdfr_decoder *decoder) {
    return sizeof(int16_t) * decoder->code.n0 * decoder->code.d * belief_stride(decoder->code.r);
}

static void create(qcdfr_decoder *decoder) {
    belief_propagation *self = decoder->kind_data;
    qcdfr_arena *arena = &decoder->arena;
    const size_t n0 = decoder->code.n0, block = belief_stride(decoder->code.r) * sizeof(int32_t);
    self->signs = qcdfr_state(arena, block);
    self->posterior = qcdfr_state(arena, n0 * block);
    self->beliefs = (qcdfr_beliefs){
        .tables = read_belief_tables(decoder),
        .key = decoder->key,
        .signs = self->signs,
        .posterior = self->posterior,
        .messages = qcdfr_state(arena, message_bytes(decoder)),
        .sums = qcdfr_scratch(arena, n0 * block),
        .phis = qcdfr_scratch(arena, n0 * decoder->code.d * BELIEF_TILE * sizeof(int32_t))};
}

static void start(qcdfr_decoder *decoder) {
    const belief_propagation *self = decoder->kind_data;
    const size_t r = decoder->code.r;
    uint8_t *checks = (uint8_t *)self->beliefs.sums;
    qcdfr_unpack_syndrome(decoder, checks);
    for (size_t check = 0; check < r; check++) self->signs[check] = -checks[check];
    for (size_t j = 0, end = decoder->code.n0 * belief_stride(r); j < end; j++)
        self->posterior[j] = self->beliefs.tables.prior;
}

static void step(qcdfr_decoder *decoder) {
    const belief_propagation *self = decoder->kind_data;
    const size_t r = decoder->code.r, stride = belief_stride(r);
    const bool is_first = decoder->status.iterations == 1;
    const bool is_uniform = is_first && take_shortcut(&decoder->shortcuts, SHORTCUT_FIRST_BELIEFS);
    if (is_first && !is_uniform) memset(self->beliefs.messages, 0, message_bytes(decoder));
    memset(self->beliefs.sums, 0, decoder->code.n0 * stride * sizeof(int32_t));
    decoder->packed->kernels->numbers.pass_messages(&decoder->packed->layout, &self->beliefs,
                                                    is_uniform);

    qcdfr_get_guess(decoder, decoder->flips);
    for (size_t block = 0; block < decoder->code.n0; block++) {
        int32_t *sums = self->beliefs.sums + block * stride;
        int32_t *posterior = self->posterior + block * stride;
        for (size_t i = stride; i-- > r;) sums[i - r] += sums[i];
        for (size_t i = 0; i < r; i++) {
            posterior[i] = self->beliefs.tables.prior + sums[i];
            if (posterior[i] < 0) qcdfr_toggle(decoder, decoder->flips, (uint32_t)(block * r + i));
        }
        for (size_t i = r; i < stride; i++) posterior[i] = posterior[i - r];
    }
    qcdfr_flip(decoder, decoder->flips);
}

const qcdfr_kind qcdfr_fast_belief_propagation = {sizeof(belief_propagation), create, start, step};
