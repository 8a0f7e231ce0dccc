#include "held_checks.h"

#include <string.h>

#include "syndrome.h"

held_checks *qcdfr_new_held_checks(qcdfr_decoder *decoder) {
    qcdfr_arena *arena = &decoder->arena;
    const qcdfr_packed *packed = decoder->packed;
    held_checks *self = qcdfr_scratch(arena, sizeof *self);
    if (!self) return NULL;
    const uint32_t vectors = (uint32_t)set_bytes(decoder) / packed->kernels->vector_bytes;
    const uint32_t limit = sparse_limit(&decoder->code);
    self->capacity = vectors < 16 ? 0 : 4 * vectors < limit ? 4 * vectors : limit;
    self->residual = qcdfr_scratch(arena, self->capacity * sizeof *self->residual);
    self->once = qcdfr_scratch(arena, packed->layout.wrapped_bytes + OVERRUN_BYTES);
    self->twice = qcdfr_scratch(arena, packed->layout.wrapped_bytes + OVERRUN_BYTES);
    self->outside = qcdfr_scratch(arena, set_bytes(decoder));
    self->selected = qcdfr_scratch(arena, set_bytes(decoder));
    return self;
}

static void list_columns(const qcdfr_packed *packed, const uint32_t *positions, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) packed->offsets[i] = column_offset(packed, positions[i]);
}

/* Goes on from `once`. */
static void unite_columns(const qcdfr_decoder *decoder, uint32_t count) {
    const qcdfr_packed *packed = decoder->packed;
    const qcdfr_layout *layout = &packed->layout;
    const held_checks *self = packed->held;
    memset(self->twice, 0, layout->wrapped_bytes);
    packed->kernels->polynomials.unite_rotations(layout, self->once, self->twice, packed->columns,
                                                 packed->offsets, count);
    memcpy(self->outside, layout->everything, set_bytes(decoder));
    packed->kernels->sets.copy_within(layout, self->outside, NULL, packed->residual);
}

void qcdfr_find_held_checks(qcdfr_decoder *decoder) {
    const qcdfr_packed *packed = decoder->packed;
    const held_checks *self = packed->held;
    const uint32_t count = qcdfr_list(decoder, (qcdfr_set *)packed->residual, self->residual);
    list_columns(packed, self->residual, count);
    memcpy(self->once, packed->noise, packed->layout.wrapped_bytes);
    unite_columns(decoder, count);
}

void qcdfr_find_checks_held_by(qcdfr_decoder *decoder, const uint32_t *positions, uint32_t count) {
    const qcdfr_packed *packed = decoder->packed;
    if (*packed->syndrome_is_stale) qcdfr_rebuild_syndrome(decoder);
    list_columns(packed, positions, count);
    packed->kernels->polynomials.add_rotations(&packed->layout, packed->held->once,
                                               packed->syndrome, packed->columns, packed->offsets,
                                               count);
    unite_columns(decoder, count);
}

const uint8_t *qcdfr_unroll_held(qcdfr_decoder *decoder, const uint8_t *held) {
    qcdfr_packed *packed = decoder->packed;
    forget_syndrome(packed);
    packed->kernels->polynomials.unroll(&packed->layout, held, packed->unrolled);
    return packed->unrolled;
}

static qcdfr_counting counting_of(qcdfr_decoder *decoder, const uint8_t *held,
                                  const set_word *among) {
    const qcdfr_packed *packed = decoder->packed;
    return (qcdfr_counting){.syndrome = qcdfr_unroll_held(decoder, held),
                            .supports = decoder->key,
                            .weight = decoder->code.d,
                            .syndrome_weight =
                                packed->kernels->polynomials.weight(&packed->layout, held),
                            .among = among,
                            .shortcuts = &decoder->shortcuts};
}

void qcdfr_select_by_held(qcdfr_decoder *decoder, uint32_t cutoff, set_word *selected) {
    const qcdfr_packed *packed = decoder->packed;
    const qcdfr_counting counting = counting_of(decoder, packed->held->once, packed->held->outside);
    packed->kernels->tiles->select(&packed->layout, &counting, &cutoff, 1, selected);
}

void qcdfr_count_held(qcdfr_decoder *decoder, uint32_t cutoff) {
    qcdfr_packed *packed = decoder->packed;
    const qcdfr_counting counting = counting_of(decoder, packed->held->once, packed->held->outside);
    packed->kernels->tiles->count(&packed->layout, &counting, cutoff, NULL, &packed->counters);
}

uint32_t qcdfr_bound_by_held(qcdfr_decoder *decoder, uint32_t cutoff) {
    qcdfr_packed *packed = decoder->packed;
    const qcdfr_counting counting = counting_of(decoder, packed->held->once, packed->held->outside);
    const uint32_t largest = packed->kernels->tiles->count(&packed->layout, &counting, cutoff,
                                                           packed->ascending, &packed->counters);
    return largest >= cutoff ? largest + 1 : cutoff;
}

bool qcdfr_any_shares(qcdfr_decoder *decoder, const set_word *positions, uint32_t cutoff) {
    const qcdfr_packed *packed = decoder->packed;
    const qcdfr_layout *layout = &packed->layout;
    const qcdfr_counting counting = counting_of(decoder, packed->held->twice, positions);
    const uint32_t words = packed->kernels->sets.find_words(layout, positions, packed->words);
    packed->kernels->sets.select_few(layout, &counting, packed->words, words, cutoff,
                                     packed->held->selected);
    return !qcdfr_is_empty(decoder, (qcdfr_set *)packed->held->selected);
}

enum { ONE = 1 << 16 };

static uint32_t likely_count(uint64_t d, uint64_t share, uint32_t tenths) {
    const uint64_t square = d * share * (ONE - share) / 100 * tenths * tenths;
    uint64_t margin = 0;
    for (uint64_t step = (uint64_t)ONE << 7; step >= ONE / 8; step /= 2)
        margin += (margin + step) * (margin + step) <= square ? step : 0;
    return (uint32_t)((d * share + margin) / ONE) + 1;
}

uint32_t qcdfr_likely_count(const qcdfr_decoder *decoder, uint32_t checks, uint32_t tenths) {
    const uint64_t r = decoder->code.r;
    return likely_count(decoder->code.d, checks < r ? (uint64_t)ONE * checks / r : ONE, tenths);
}

uint32_t qcdfr_likely_held(const qcdfr_decoder *decoder, uint32_t tenths) {
    const qcdfr_code *code = &decoder->code;
    uint64_t missed = ONE - (uint64_t)ONE * code->noise / code->r;
    uint64_t factor = ONE - (uint64_t)ONE * code->d / code->r;
    for (uint32_t columns = decoder->status.residual_weight; columns; columns /= 2) {
        if (columns % 2) missed = missed * factor / ONE;
        factor = factor * factor / ONE;
    }
    return likely_count(code->d, ONE - missed, tenths);
}
