#include "proposals.h"

/* The share of the tries that aim at a position with a partner, where the tilt has links. */
static const double AIMED_SHARE = 0.4;

/* An error shares a check with the watched position for each pair of entries at their distance. */
static void aim_at_watched(const chain *chain, generator *random, support own, aims *aims) {
    const instance_space *space = chain->space;
    const uint32_t r = space->code.r, watched = chain->p->copy;
    const uint32_t error =
        chain->p->positions[space->first_error + random_below(random, space->code.t)];
    const uint32_t ahead = difference_modulo(error % r, watched % r, r);
    if (own.block == error / r)
        aims->ends[aims->count++] = (pair_link){own, {false, watched / r}, .shift = ahead};
    if (own.block == watched / r)
        aims->ends[aims->count++] = (pair_link){own, {false, error / r}, .shift = r - ahead};
}

aims aims_of(const chain *chain, generator *random, uint32_t slot) {
    const instance_space *space = chain->space;
    const support own = member_at(chain, slot, chain->p->positions[slot]).support;
    const bool keeps_block = !own.of_error || space->errors.is_split;
    aims aims = {.range = keeps_block ? space->code.r : space->code.n0 * space->code.r};
    if (is_noise(chain, slot) || (own.of_error && !has_free_slots(&space->errors))) return aims;
    for (const pair_link *end = chain->ends; end < chain->ends + chain->end_count; end++)
        if (end->from.of_error == own.of_error && (!keeps_block || end->from.block == own.block))
            aims.ends[aims.count++] = *end;
    if (chain->tilt->kind->watches_position && !own.of_error && space->code.t)
        aim_at_watched(chain, random, own, &aims);
    if (chain->tilt->kind->list_targets && own.of_error) {
        const uint32_t count =
            chain->tilt->kind->list_targets(chain->tilt, chain->p->copy, aims.targets);
        if (!keeps_block || aims.targets[0] / space->code.r == own.block) aims.target_count = count;
    }
    return aims;
}

/* A partner is sought among the slots of a block of the key, or among those of all errors. */
static uint32_t partner_slots(const chain *chain, const pair_link *end) {
    return end->to.of_error ? chain->space->code.t : chain->space->code.d;
}

static uint32_t aimed_position(const chain *chain, generator *random, uint32_t slot,
                               const pair_link *end) {
    const instance_space *space = chain->space;
    const uint32_t r = space->code.r, choices = partner_slots(chain, end);
    if (!choices) return NO_POSITION;
    const uint32_t chosen =
        (end->to.of_error ? space->first_error : end->to.block * space->code.d) +
        random_below(random, choices);
    const member partner = member_at(chain, chosen, chain->p->positions[chosen]);
    if (chosen == slot || partner.support.block != end->to.block) return NO_POSITION;
    return (end->from.of_error ? end->from.block * r : 0) +
           linked_index(chain, end, partner.index, r - end->shift);
}

uint32_t propose(const chain *chain, generator *random, uint32_t slot, const aims *aims) {
    const instance_space *space = chain->space;
    const particle *p = chain->p;
    if (aims->count && random_fraction(random) < AIMED_SHARE)
        return aimed_position(chain, random, slot, aims->ends + random_below(random, aims->count));
    if (aims->target_count && random_fraction(random) < AIMED_SHARE)
        return aims->targets[random_below(random, aims->target_count)];
    if (slot < space->first_error) return random_below(random, space->code.r);
    return any_error_position(&space->errors, random, p->positions, &p->word,
                              p->positions + space->first_error, slot - space->first_error);
}

double chance_of(const chain *chain, uint32_t slot, const aims *aims, uint32_t position) {
    double chance = 1 - AIMED_SHARE;
    for (uint32_t i = 0; i < aims->count; i++)
        if (has_partner(chain, aims->ends + i, member_at(chain, slot, position)))
            chance +=
                AIMED_SHARE * aims->range / aims->count / partner_slots(chain, aims->ends + i);
    for (uint32_t i = 0; i < aims->target_count; i++)
        if (aims->targets[i] == position) chance += AIMED_SHARE * aims->range / aims->target_count;
    return chance;
}
