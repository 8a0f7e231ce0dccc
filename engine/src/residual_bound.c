#include "residual_bound.h"

#include <string.h>

#include "packed.h"

/* A position of R. While it is in the residual, the checks that it does not share are unsatisfied.
 */
typedef struct {
    uint32_t position, bit; /* in the word, and in a set */
    uint32_t counter, shared_count;
    const uint32_t *shared; /* addresses, as kernels/checks.h has them */
} member;

struct residual_bound {
    member *members; /* the residual, by rising position */
    uint32_t count;  /* 0 if nothing is proved */
    uint32_t bound;
    bool has_counters; /* whether those of the members were taken since the proof */
    uint32_t capacity,
        retry_below; /* limits on the residual's weight, for a proof and for the next */
    uint32_t *shared_checks;
    uint8_t *once, *twice; /* wrapped: the checks that are held at least once, and at least twice */
    set_word *outside;
};

residual_bound *qcdfr_new_bound(qcdfr_decoder *decoder) {
    qcdfr_arena *arena = &decoder->arena;
    const qcdfr_packed *packed = decoder->packed;
    residual_bound *self = qcdfr_scratch(arena, sizeof *self);
    if (!self) return NULL;
    /* With more members, or fewer vectors in a set, counting all positions is as fast. */
    const uint32_t vectors = (uint32_t)set_bytes(decoder) / packed->kernels->vector_bytes;
    const uint32_t limit = sparse_limit(&decoder->code);
    self->capacity = vectors < 16 ? 0 : 2 * vectors < limit ? 2 * vectors : limit;
    self->members = qcdfr_scratch(arena, self->capacity * sizeof *self->members);
    self->shared_checks =
        qcdfr_scratch(arena, sizeof(uint32_t) * self->capacity * (decoder->code.d + LIST_PADDING));
    self->once = qcdfr_scratch(arena, packed->layout.wrapped_bytes + OVERRUN_BYTES);
    self->twice = qcdfr_scratch(arena, packed->layout.wrapped_bytes + OVERRUN_BYTES);
    self->outside = qcdfr_scratch(arena, set_bytes(decoder));
    return self;
}

void qcdfr_forget_bound(residual_bound *self) {
    self->count = 0;
    self->retry_below = self->capacity + 1;
}

enum { ONE = 1 << 16 };

/* The share of the checks that `columns` random columns hold, in units of 1 / ONE. */
static uint64_t share_held(const qcdfr_code *code, uint32_t columns) {
    uint64_t missed = ONE, factor = ONE - (uint64_t)ONE * code->d / code->r;
    for (; columns; columns /= 2, factor = factor * factor / ONE)
        if (columns % 2) missed = missed * factor / ONE;
    return ONE - missed;
}

/* Whether the bound is likely to be at most `wanted`. This affects speed only. */
static bool is_worth_proving(const qcdfr_decoder *decoder, uint32_t wanted) {
    const uint32_t weight = decoder->status.residual_weight;
    if (weight < 2 || weight >= decoder->packed->bound->retry_below) return false;
    /* The largest of the counts lies about four standard deviations above their mean. */
    const int64_t d = decoder->code.d, share = (int64_t)share_held(&decoder->code, weight);
    const int64_t margin = (int64_t)wanted * ONE - d * share;
    return margin > 0 && margin * margin >= 18 * d * share * (ONE - share);
}

/* Lists a position's checks that are set, from entry `first` of the supports on. */
static uint32_t list_checks(const qcdfr_decoder *decoder, const uint8_t *wrapped, uint32_t position,
                            const uint32_t *supports, uint32_t first, uint32_t *listed) {
    const qcdfr_packed *packed = decoder->packed;
    const size_t d = decoder->code.d, block = divide(position, packed->inverse_r);
    return packed->kernels->list_set_checks(&packed->layout, wrapped,
                                            position - (uint32_t)block * decoder->code.r,
                                            supports + block * d + first, d - first, listed);
}

static void prove(qcdfr_decoder *decoder, uint32_t wanted) {
    qcdfr_packed *packed = decoder->packed;
    residual_bound *self = packed->bound;
    const qcdfr_layout *layout = &packed->layout;
    const qcdfr_kernels *kernels = packed->kernels;
    const uint32_t d = decoder->code.d;

    self->count = qcdfr_list(decoder, (qcdfr_set *)packed->residual, packed->offsets);
    self->has_counters = false;
    self->retry_below = self->count - self->count / 4;
    for (uint32_t i = 0; i < self->count; i++) {
        self->members[i].position = packed->offsets[i];
        self->members[i].bit = bit_of(packed, packed->offsets[i]);
        packed->offsets[i] = column_offset(packed, packed->offsets[i]);
    }
    memcpy(self->once, packed->noise, layout->wrapped_bytes);
    memset(self->twice, 0, layout->wrapped_bytes);
    kernels->unite_rotations(layout, self->once, self->twice, packed->columns, packed->offsets,
                             self->count);

    /* A bound far below what is wanted is of no more use, and a high floor speeds up counting. */
    uint32_t bound = wanted > d / 16 ? wanted - d / 16 : 1, *shared = self->shared_checks;
    for (member *m = self->members; m < self->members + self->count; m++) {
        m->shared = shared;
        m->shared_count = list_checks(decoder, self->twice, m->position, decoder->key, 0, shared);
        shared += (size_t)(m->shared_count + LIST_PADDING - 1) / LIST_PADDING * LIST_PADDING;
        if (m->shared_count >= bound) bound = m->shared_count + 1;
    }

    /* Counting over the whole key also bounds the counters over any part of it. */
    const qcdfr_counting counting = {.syndrome = packed->unrolled,
                                     .supports = decoder->key,
                                     .weight = d,
                                     .syndrome_weight =
                                         kernels->polynomial_weight(layout, self->once),
                                     .among = self->outside,
                                     .shortcuts = &decoder->shortcuts};
    memcpy(self->outside, layout->everything, set_bytes(decoder));
    kernels->copy_within(layout, self->outside, NULL, packed->residual);
    packed->syndrome_is_unrolled = false;
    kernels->unroll(layout, self->once, packed->unrolled);
    const uint32_t largest =
        kernels->tiles->count(layout, &counting, bound, packed->ascending, &packed->counters);
    self->bound = largest >= bound ? largest + 1 : bound;
}

/* Drops the corrected members, or the whole proof if the residual has a position outside R. */
static void follow_residual(qcdfr_decoder *decoder) {
    const qcdfr_packed *packed = decoder->packed;
    residual_bound *self = packed->bound;
    uint32_t kept = 0;
    for (const member *m = self->members, *end = m + self->count; m < end; m++)
        if (packed->residual[m->bit / 64] >> m->bit % 64 & 1) self->members[kept++] = *m;
    self->count = kept == decoder->status.residual_weight ? kept : 0;
}

uint32_t qcdfr_bound_outside_residual(qcdfr_decoder *decoder, uint32_t wanted) {
    const residual_bound *self = decoder->packed->bound;
    if (decoder->shortcuts.is_off[SHORTCUT_ONLY_RESIDUAL]) return UINT32_MAX;
    follow_residual(decoder);
    if ((!self->count || self->bound > wanted) && is_worth_proving(decoder, wanted))
        prove(decoder, wanted);
    return self->count ? self->bound : UINT32_MAX;
}

static uint32_t counter_of(const qcdfr_decoder *decoder, const member *m, const uint8_t *syndrome) {
    const qcdfr_packed *packed = decoder->packed;
    uint32_t counter = decoder->code.d - m->shared_count +
                       packed->kernels->count_set_checks(syndrome, m->shared, m->shared_count);
    if (packed->weight < decoder->code.d)
        counter -= list_checks(decoder, syndrome, m->position, packed->supports, packed->weight,
                               packed->offsets);
    return counter;
}

uint32_t qcdfr_largest_in_residual(qcdfr_decoder *decoder) {
    residual_bound *self = decoder->packed->bound;
    uint32_t largest = 0;
    for (member *m = self->members; m < self->members + self->count; m++) {
        m->counter = counter_of(decoder, m, decoder->packed->syndrome);
        if (m->counter > largest) largest = m->counter;
    }
    self->has_counters = true;
    return largest;
}

void qcdfr_select_in_residual(qcdfr_decoder *decoder, uint32_t threshold, qcdfr_set *selected) {
    const qcdfr_packed *packed = decoder->packed;
    const residual_bound *self = packed->bound;
    if (!self->has_counters) qcdfr_largest_in_residual(decoder);
    qcdfr_clear(decoder, selected);
    for (const member *m = self->members; m < self->members + self->count; m++)
        if (m->counter >= threshold) toggle_position(packed, (set_word *)selected, m->position);
}

void qcdfr_sweep_residual(qcdfr_decoder *decoder, uint32_t threshold, qcdfr_set *flipped) {
    const qcdfr_packed *packed = decoder->packed;
    const residual_bound *self = packed->bound;
    uint8_t *syndrome = memcpy(packed->wrapped, packed->syndrome, packed->layout.strip);
    qcdfr_clear(decoder, flipped);
    for (const member *m = self->members; m < self->members + self->count; m++) {
        if (counter_of(decoder, m, syndrome) < threshold) continue;
        toggle_position(packed, (set_word *)flipped, m->position);
        /* The later members read no other check of this one. */
        for (const uint32_t *check = m->shared, *end = check + m->shared_count; check < end;
             check++)
            syndrome[*check / 8] ^= 1 << *check % 8;
    }
}
