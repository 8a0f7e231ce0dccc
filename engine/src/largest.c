/* The largest counter is nearly always that of a wrong position. So flips are planned ahead from
 * the residual's counters alone, which take O(d) steps to keep up to date. One count over the
 * checks that a plan holds then bounds all other counters for the whole plan. */
#include "largest.h"

#include "held_checks.h"
#include "qcdfr/error_counters.h"

struct largest_finder {
    tie_rule rule;
    uint32_t *ties;
    qcdfr_error_counters *counters;  /* at the plan's end; NULL if nothing is ever planned */
    uint32_t *members, member_count; /* by slot, and so in order; the corrected ones stay */
    qcdfr_set *suspects;
    /* The plan. No other position reaches `bound` before its end. */
    uint32_t *positions, *largest, length, done, bound;
};

largest_finder *qcdfr_new_largest_finder(qcdfr_decoder *decoder, tie_rule ties) {
    qcdfr_arena *arena = &decoder->arena;
    largest_finder *self = qcdfr_scratch(arena, sizeof *self);
    if (!self) return NULL;
    self->rule = ties;
    self->ties = qcdfr_scratch(arena, decoder_length(decoder) * sizeof *self->ties);
    qcdfr_code code = decoder->code;
    code.t = decoder->packed->held->capacity;
    if (!code.t || code.noise) return self;
    self->counters = qcdfr_new_error_counters(arena, &code, decoder->backend);
    self->members = qcdfr_scratch(arena, code.t * sizeof *self->members);
    self->suspects = qcdfr_new_sets(decoder, qcdfr_scratch, 1);
    self->positions = qcdfr_scratch(arena, code.t * sizeof *self->positions);
    self->largest = qcdfr_scratch(arena, code.t * sizeof *self->largest);
    return self;
}

static uint32_t choose_tie(const qcdfr_decoder *decoder, const largest_finder *self, uint32_t count,
                           uint32_t flips_ahead) {
    if (count == 1 || self->rule == TIES_BY_INDEX) return self->ties[0];
    stream choices = stream_open(decoder->seed, STREAM_DECODER, decoder->trial,
                                 decoder->status.iterations + flips_ahead);
    return self->ties[stream_below(&choices, count)];
}

static uint32_t flip_by_counting(qcdfr_decoder *decoder, largest_finder *self) {
    qcdfr_set *flips = decoder->flips;
    const uint32_t largest = qcdfr_count_largest(decoder);
    qcdfr_at_least(decoder, largest, flips);
    const uint32_t count = qcdfr_list(decoder, flips, self->ties);
    if (count > 1) {
        qcdfr_clear(decoder, flips);
        qcdfr_toggle(decoder, flips, choose_tie(decoder, self, count, 0));
    }
    qcdfr_flip(decoder, flips);
    return largest;
}

/* Appends a flip to the plan, and returns its counter. */
static uint32_t plan_flip(const qcdfr_decoder *decoder, largest_finder *self) {
    const int16_t *counters = qcdfr_read_counters(self->counters).of_errors;
    const size_t members = self->member_count;
    int16_t largest = 0;
    for (size_t i = 0; i < members; i++)
        largest = (int16_t)(counters[i] > largest ? counters[i] : largest);
    if (!largest) return 0;
    uint32_t count = 0, *slots = self->ties;
    for (size_t i = 0; i < members; i++) {
        slots[count] = (uint32_t)i;
        count += counters[i] == largest;
    }
    const uint32_t slot = choose_tie(decoder, self, count, self->length);
    qcdfr_empty_slot(self->counters, decoder->code.n0 * decoder->code.d + slot);
    self->positions[self->length] = self->members[slot];
    return self->largest[self->length++] = (uint32_t)largest;
}

/* A position that the plan has corrected has only those checks unsatisfied that are held twice. */
static bool could_flip_back(qcdfr_decoder *decoder, const largest_finder *self, uint32_t lowest) {
    qcdfr_clear(decoder, decoder->flips);
    for (uint32_t i = 0; i < self->length; i++)
        qcdfr_toggle(decoder, decoder->flips, self->positions[i]);
    return qcdfr_any_shares(decoder, (set_word *)decoder->flips, lowest);
}

/* Plans until the held checks are so many that other positions would often be suspects. */
static bool make_plan(qcdfr_decoder *decoder, largest_finder *self, uint32_t flips_left) {
    enum { FEWEST_FLIPS = 24 };
    const uint32_t d = decoder->code.d;
    uint32_t held_count = decoder->status.syndrome_weight, lowest = d;
    self->length = self->done = 0;
    while (self->length < flips_left) {
        const uint32_t largest = plan_flip(decoder, self);
        if (!largest) break;
        if (largest < lowest) lowest = largest;
        held_count += (d - largest) * 3 / 4; /* the others were held before */
        if (self->length % 8 == 0 && self->length >= FEWEST_FLIPS &&
            qcdfr_likely_count(decoder, held_count, 44) > lowest)
            break;
    }
    if (!self->length) return false;
    qcdfr_find_checks_held_by(decoder, self->positions, self->length);
    if (could_flip_back(decoder, self, lowest)) return false;
    qcdfr_count_held(decoder, lowest);
    self->bound = UINT32_MAX;
    return true;
}

/* The *suspects* are the positions outside the residual that have enough held checks. */
static bool any_other_reaches(qcdfr_decoder *decoder, largest_finder *self, uint32_t largest) {
    if (largest >= self->bound) return false;
    qcdfr_at_least(decoder, largest, self->suspects);
    if (qcdfr_is_empty(decoder, self->suspects)) {
        self->bound = largest;
        return false;
    }
    qcdfr_select(decoder, largest, self->suspects, decoder->flips);
    return !qcdfr_is_empty(decoder, decoder->flips);
}

/* Starting costs as much as several full counts, and a wrong flip makes it worthless. */
static bool start_planning(qcdfr_decoder *decoder, largest_finder *self, uint32_t flips_left) {
    enum { FLIPS_THAT_PAY = 12 };
    known_of_instance *known = &decoder->packed->of_instance;
    const qcdfr_status *status = &decoder->status;
    if (!self->counters || flips_left < FLIPS_THAT_PAY ||
        !may_try_proof(decoder, known->single_flips_proved_at, 8) ||
        known->last_largest < qcdfr_likely_count(decoder, status->syndrome_weight, 50) ||
        status->residual_weight < FLIPS_THAT_PAY ||
        !take_shortcut(&decoder->shortcuts, SHORTCUT_PLAN_FLIPS))
        return false;
    known->single_flips_proved_at = self->member_count =
        qcdfr_list(decoder, (qcdfr_set *)decoder->packed->residual, self->members);
    qcdfr_load_errors(self->counters, decoder->key, self->members, self->member_count);
    return make_plan(decoder, self, flips_left);
}

uint32_t qcdfr_flip_largest(qcdfr_decoder *decoder, largest_finder *self, uint32_t flips_left) {
    known_of_instance *known = &decoder->packed->of_instance;
    if (!known->has_plan)
        known->has_plan = start_planning(decoder, self, flips_left);
    else if (self->done == self->length)
        known->has_plan = make_plan(decoder, self, flips_left);
    if (!known->has_plan || any_other_reaches(decoder, self, self->largest[self->done]))
        return known->last_largest = flip_by_counting(decoder, self);
    known->last_largest = self->largest[self->done];
    qcdfr_flip_counted(decoder, self->positions[self->done++], known->last_largest);
    return known->last_largest;
}
