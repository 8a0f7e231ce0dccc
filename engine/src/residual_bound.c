#include "residual_bound.h"

#include "held_checks.h"
#include "syndrome.h"

/* Lists of checks are padded to a multiple of this, with a check that is always satisfied. */
enum { LIST_STEP = 8 };

/* While it is in the residual, the checks that it does not share are unsatisfied. */
typedef struct {
    uint32_t position, bit; /* in the word, and in a set */
    uint32_t counter, shared_count;
    const uint32_t *shared;
} member;

struct residual_bound {
    member *members; /* the residual, by rising position */
    uint32_t bound, syndrome_weight;
    bool has_counters; /* whether those of the members were taken since the proof */
    uint32_t *shared_checks;
    uint8_t *checks; /* the syndrome, but right only at the checks of the members */
};

residual_bound *qcdfr_new_bound(qcdfr_decoder *decoder) {
    qcdfr_arena *arena = &decoder->arena;
    residual_bound *self = qcdfr_scratch(arena, sizeof *self);
    if (!self) return NULL;
    const size_t capacity = decoder->packed->held->capacity;
    self->members = qcdfr_scratch(arena, capacity * sizeof *self->members);
    self->shared_checks =
        qcdfr_scratch(arena, sizeof(uint32_t) * capacity * (decoder->code.d + LIST_STEP));
    self->checks = qcdfr_scratch(arena, decoder->code.r + 1);
    return self;
}

/* Lists a member's checks that are set in an unrolled polynomial, and returns the list's end. */
static uint32_t *list_shared(const qcdfr_decoder *decoder, const uint8_t *twice, member *m,
                             uint32_t *listed) {
    const qcdfr_packed *packed = decoder->packed;
    const size_t r = decoder->code.r, d = decoder->code.d;
    const size_t block = divide(m->position, packed->inverse_r);
    const uint32_t *support = decoder->key + block * d;
    const uint8_t *base = twice + m->bit / 8 - block * packed->layout.block_bytes;
    const uint32_t mask = 1U << m->bit % 8, index = m->position - (uint32_t)(block * r);
    size_t count = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < d; i++) {
        const uint32_t entry = listed[count] = support[i];
        count += (base[entry] & mask) != 0;
    }
    for (size_t i = 0; i < count; i += LIST_STEP)
        for (size_t j = i; j < i + LIST_STEP; j++)
            listed[j] = check_of(index, listed[j], (uint32_t)r);
    for (size_t i = 0; i < LIST_STEP; i++) listed[count + i] = (uint32_t)r;
    m->shared = listed;
    m->shared_count = (uint32_t)count;
    return listed + (count + LIST_STEP - 1) / LIST_STEP * LIST_STEP;
}

static void prove(qcdfr_decoder *decoder, uint32_t wanted) {
    qcdfr_packed *packed = decoder->packed;
    residual_bound *self = packed->bound;
    const held_checks *held = packed->held;
    const uint32_t d = decoder->code.d, count = decoder->status.residual_weight;
    packed->of_instance.bound_members = packed->of_instance.bound_proved_at = count;
    self->has_counters = false;
    self->syndrome_weight = decoder->status.syndrome_weight;
    qcdfr_unpack_syndrome(decoder, self->checks);
    qcdfr_find_held_checks(decoder);

    /* A bound far below what is wanted is of no more use, and a high cutoff speeds up counting. */
    uint32_t bound = wanted > d / 16 ? wanted - d / 16 : 1, *shared = self->shared_checks;
    const uint8_t *twice = qcdfr_unroll_held(decoder, held->twice);
    for (uint32_t i = 0; i < count; i++) {
        member *m = self->members + i;
        *m = (member){.position = held->residual[i], .bit = bit_of(packed, held->residual[i])};
        shared = list_shared(decoder, twice, m, shared);
        if (m->shared_count >= bound) bound = m->shared_count + 1;
    }
    self->bound = qcdfr_bound_by_held(decoder, bound);
}

/* Returns how many of them were unsatisfied. */
static uint32_t toggle_shared(uint8_t *checks, const member *m) {
    uint32_t unsatisfied = 0;
#pragma GCC unroll 4
    for (const uint32_t *check = m->shared, *end = check + m->shared_count; check < end; check++) {
        uint8_t *byte = checks + *check;
        unsatisfied += *byte;
        *byte ^= 1;
    }
    return unsatisfied;
}

bool qcdfr_follow_residual(qcdfr_decoder *decoder) {
    qcdfr_packed *packed = decoder->packed;
    residual_bound *self = packed->bound;
    uint32_t kept = 0, *count = &packed->of_instance.bound_members;
    for (const member *m = self->members, *end = m + *count; m < end; m++)
        if (packed->residual[m->bit / 64] >> m->bit % 64 & 1)
            self->members[kept++] = *m;
        else
            self->syndrome_weight +=
                2 * (m->shared_count - toggle_shared(self->checks, m)) - decoder->code.d;
    const bool holds = *count && kept == decoder->status.residual_weight;
    if (holds) decoder->status.syndrome_weight = self->syndrome_weight;
    *count = holds ? kept : 0;
    return holds;
}

uint32_t qcdfr_bound_outside_residual(qcdfr_decoder *decoder, uint32_t wanted) {
    const residual_bound *self = decoder->packed->bound;
    const known_of_instance *known = &decoder->packed->of_instance;
    if (decoder->shortcuts.is_off[SHORTCUT_ONLY_RESIDUAL]) return UINT32_MAX;
    /* With more members than two for each vector of a set, counting all positions is as fast. */
    const uint32_t weight = decoder->status.residual_weight,
                   most = 2 * (uint32_t)set_bytes(decoder) / decoder->packed->kernels->vector_bytes;
    /* The largest count outside the residual lies about four standard deviations above the mean. */
    if ((!qcdfr_follow_residual(decoder) || self->bound > wanted) &&
        may_try_proof(decoder, known->bound_proved_at, 4) && weight >= 2 && weight <= most &&
        qcdfr_likely_held(decoder, 42) <= wanted)
        prove(decoder, wanted);
    return known->bound_members ? self->bound : UINT32_MAX;
}

static uint32_t counter_of(const qcdfr_decoder *decoder, const member *m) {
    const qcdfr_packed *packed = decoder->packed;
    const uint8_t *checks = packed->bound->checks;
    const uint32_t d = decoder->code.d, r = decoder->code.r;
    uint32_t counter = d - m->shared_count;
    for (const uint32_t *check = m->shared, *end = check + m->shared_count; check < end;
         check += LIST_STEP)
        counter += sum_of_eight(checks, check);
    for (uint32_t i = packed->weight; i < d; i++) {
        const uint32_t block = divide(m->position, packed->inverse_r);
        counter -= checks[check_of(m->position - block * r, packed->supports[block * d + i], r)];
    }
    return counter;
}

static member *end_of_members(const qcdfr_decoder *decoder) {
    return decoder->packed->bound->members + decoder->packed->of_instance.bound_members;
}

uint32_t qcdfr_largest_in_residual(qcdfr_decoder *decoder) {
    residual_bound *self = decoder->packed->bound;
    uint32_t largest = 0;
    for (member *m = self->members, *end = end_of_members(decoder); m < end; m++) {
        m->counter = counter_of(decoder, m);
        if (m->counter > largest) largest = m->counter;
    }
    self->has_counters = true;
    return largest;
}

void qcdfr_select_in_residual(qcdfr_decoder *decoder, uint32_t threshold, qcdfr_set *selected) {
    const residual_bound *self = decoder->packed->bound;
    if (!self->has_counters) qcdfr_largest_in_residual(decoder);
    qcdfr_clear(decoder, selected);
    for (const member *m = self->members, *end = end_of_members(decoder); m < end; m++)
        ((uint8_t *)selected)[m->bit / 8] |= (m->counter >= threshold) << m->bit % 8;
}

void qcdfr_sweep_residual(qcdfr_decoder *decoder, uint32_t threshold, qcdfr_set *flipped) {
    const residual_bound *self = decoder->packed->bound;
    member *end = end_of_members(decoder);
    qcdfr_clear(decoder, flipped);
    for (member *m = self->members; m < end; m++) {
        m->counter = counter_of(decoder, m);
        if (m->counter < threshold) continue;
        ((uint8_t *)flipped)[m->bit / 8] |= 1 << m->bit % 8;
        toggle_shared(self->checks, m);
    }
    /* Nothing has been flipped yet. */
    for (const member *m = self->members; m < end; m++)
        if (m->counter >= threshold) toggle_shared(self->checks, m);
}
