#include "any_order.h"

#include <string.h>

#include "held_checks.h"

/* What the table does for all residuals up to some weight. */
typedef struct {
    uint32_t lowest; /* threshold */
    /* If the largest counter of the residual is at least this, it reaches the threshold. */
    uint32_t sufficient;
} table_limits;

struct order_test {
    const qcdfr_table *table;
    table_limits *by_weight;
    uint32_t known_weight;
};

order_test *qcdfr_new_order_test(qcdfr_decoder *decoder, const qcdfr_table *threshold) {
    order_test *self = qcdfr_scratch(&decoder->arena, sizeof *self);
    if (!self) return NULL;
    self->table = threshold;
    self->by_weight = qcdfr_scratch(&decoder->arena,
                                    (decoder->packed->held->capacity + 1) * sizeof(table_limits));
    if (self->by_weight) self->by_weight[0] = (table_limits){.lowest = UINT32_MAX, .sufficient = 1};
    return self;
}

/* u positions whose counters are at most c leave at most u * c checks unsatisfied. */
static table_limits limits_at(const qcdfr_table *table, uint32_t d, uint32_t weight,
                              table_limits limits) {
    table_inputs least = {{[INPUT_SYNDROME] = 1, [INPUT_RESIDUAL] = weight}}, most;
    memset(&most, -1, sizeof most);
    most.of[INPUT_RESIDUAL] = weight;
    for (uint32_t counter = d; counter >= limits.sufficient; counter--) {
        most.of[INPUT_SYNDROME] = weight * counter;
        most.of[INPUT_LARGEST_COUNTER] = counter;
        const threshold_range range = qcdfr_look_up_range(table, &least, &most);
        if (range.lowest < limits.lowest) limits.lowest = range.lowest;
        if (range.highest > counter) limits.sufficient = counter + 1;
    }
    return limits;
}

/* No right position may reach the lowest threshold, and each wrong one must have a sufficient
 * counter by the checks that it does not share. */
static bool is_every_order_right(qcdfr_decoder *decoder, order_test *self) {
    qcdfr_packed *packed = decoder->packed;
    const uint32_t d = decoder->code.d, weight = decoder->status.residual_weight;
    if (!may_try_proof(decoder, packed->of_instance.single_flips_proved_at, 4)) return false;
    for (uint32_t *known = &self->known_weight; *known < weight; ++*known)
        self->by_weight[*known + 1] =
            limits_at(self->table, d, *known + 1, self->by_weight[*known]);
    const table_limits limits = self->by_weight[weight];
    if (limits.sufficient > d || qcdfr_likely_held(decoder, 43) > limits.lowest) return false;
    const uint32_t spare = d - limits.sufficient + 1;
    if (weight > 1 && qcdfr_likely_held(decoder, 25) > spare) return false;
    packed->of_instance.single_flips_proved_at = weight;
    qcdfr_find_held_checks(decoder);
    return !qcdfr_any_shares(decoder, packed->residual,
                             spare < limits.lowest ? spare : limits.lowest) &&
           qcdfr_bound_by_held(decoder, limits.lowest) == limits.lowest;
}

bool qcdfr_finish_in_any_order(qcdfr_decoder *decoder, order_test *self) {
    qcdfr_status *status = &decoder->status;
    const uint32_t last = status->iterations + status->residual_weight - 1, d = decoder->code.d;
    /* The guess before the last flip would depend on the order. */
    if (!decoder->is_finishing || decoder->code.noise || decoder->repair_checks ||
        self->table->reads[INPUT_GUESS] || last > decoder->max_iterations ||
        !is_every_order_right(decoder, self) ||
        !take_shortcut(&decoder->shortcuts, SHORTCUT_ANY_ORDER))
        return false;
    status->iterations = last;
    table_inputs inputs = inputs_from(status);
    inputs.of[INPUT_SYNDROME] = inputs.of[INPUT_LARGEST_COUNTER] = d;
    inputs.of[INPUT_RESIDUAL] = 1;
    status->threshold = qcdfr_look_up(self->table, &inputs);
    memcpy(decoder->flips, decoder->packed->residual, set_bytes(decoder));
    qcdfr_flip(decoder, decoder->flips);
    return true;
}
