/* A chain's state, with the sums and counters that follow it. */
#include "slots.h"

/* The slot must be empty. */
static void add_to_sums(const chain *chain, uint32_t slot, uint32_t position, int32_t factor,
                        int32_t *sums) {
    const tilt *tilt = chain->tilt;
    if (is_noise(chain, slot) || !(chain->end_count || tilt->kind->add_member)) return;
    const member member = member_at(chain, slot, position);
    for (const pair_link *end = chain->ends; end < chain->ends + chain->end_count; end++)
        sums[end->sum] += factor * has_partner(chain, end, member);
    if (tilt->kind->add_member)
        tilt->kind->add_member(tilt, chain->p->copy, member.support, member.index, factor, sums);
}

void fill_slot(chain *chain, uint32_t slot) {
    const uint32_t position = chain->p->positions[slot];
    add_to_sums(chain, slot, position, 1, chain->sums);
    marks_for_slot(chain, slot)[position] = true;
    qcdfr_fill_slot(chain->counters, slot, position);
}

void empty_slot(chain *chain, uint32_t slot) {
    const uint32_t position = chain->p->positions[slot];
    marks_for_slot(chain, slot)[position] = false;
    add_to_sums(chain, slot, position, -1, chain->sums);
    qcdfr_empty_slot(chain->counters, slot);
}

static bool has_error_on_copy(const chain *chain) {
    return marks_of(chain, (support){true, 0})[chain->p->copy];
}

glance glance_at(const chain *chain, uint32_t slot, uint32_t position) {
    glance seen = {.counters = qcdfr_read_counters_with(chain->counters, slot, position)};
    int32_t sums[MOST_SUMS];
    memcpy(sums, chain->sums, sizeof sums);
    add_to_sums(chain, slot, position, 1, sums);
    if (chain->tilt->kind->watches_position) {
        const bool puts_error_there =
            slot >= chain->space->first_error && position == chain->p->copy;
        sums[0] = puts_error_there || has_error_on_copy(chain) ? 0 : seen.counters.of_watched[0];
    }
    double own[MOST_OWN];
    measure_own_statistics(chain->feature, sums, own);
    seen.sign = own[0];
    seen.quick_value = quick_part(chain->feature, own, seen.counters);
    return seen;
}

/* All slots must be filled. */
static void measure_own(const chain *chain, double *own) {
    int32_t sums[MOST_SUMS];
    memcpy(sums, chain->sums, sizeof sums);
    if (chain->tilt->kind->watches_position)
        sums[0] = has_error_on_copy(chain) ? 0 : qcdfr_read_counters(chain->counters).of_watched[0];
    measure_own_statistics(chain->feature, sums, own);
}

void measure_state(const chain *chain, double *statistics) {
    measure_common_statistics(chain->feature, qcdfr_read_counters(chain->counters), statistics);
    measure_own(chain, statistics + OWN);
    measure_decoys(chain->feature, chain->p, statistics + FIRST_DECOYS);
}

double weigh_decoys(chain *chain) {
    if (!chain->feature->weighs_decoys) return 0;
    chain->work.censuses++;
    return part_of_decoys(chain->feature, chain->p);
}

void open_chain(chain *self, const placed_tilt *placed, feature *feature) {
    instance_space *space = placed->tilt.space;
    *self = (chain){.space = space,
                    .tilt = &placed->tilt,
                    .has_region = placed->role == LEADS_TO_REGION,
                    .feature = feature,
                    .lowest_syndrome = -1,
                    .highest_syndrome = space->code.r + 1.0};
    self->p = qcdfr_scratch(&self->arena, space->particle_bytes);
    self->is_taken = qcdfr_scratch(&self->arena, (2 * (size_t)space->code.n0 + 1) * space->code.r);
    self->counters = qcdfr_new_error_counters(&self->arena, &space->code, space->backend);
    self->candidates =
        qcdfr_scratch(&self->arena, (size_t)space->code.n0 * space->code.r * sizeof(uint32_t));
    if (self->arena.error.problem) fail(EXIT_BROKEN, "%s", self->arena.error.problem);
}

void close_chain(chain *chain) { qcdfr_release(&chain->arena); }

void load_particle(chain *chain, const particle *p) {
    const instance_space *space = chain->space;
    const tilt *tilt = chain->tilt;
    for (uint32_t slot = 0; chain->is_loaded && slot < space->slot_count; slot++)
        empty_slot(chain, slot);
    chain->is_loaded = true;
    qcdfr_watch(chain->counters, &p->copy, tilt->kind->watches_position);
    copy_particle(space, chain->p, p);
    pair_link links[MOST_LINKS];
    const uint32_t count =
        tilt->kind->list_links ? tilt->kind->list_links(tilt, p->copy, links) : 0;
    chain->end_count = 0;
    for (const pair_link *link = links; link < links + count; link++) {
        chain->ends[chain->end_count++] = *link;
        if (!link->mirrors)
            chain->ends[chain->end_count++] =
                (pair_link){link->to, link->from, space->code.r - link->shift, .sum = link->sum};
    }
    for (uint32_t slot = 0; slot < space->slot_count; slot++) fill_slot(chain, slot);
    chain->key_density = space->keys.of(&space->keys, p->positions);
    double own[MOST_OWN];
    measure_own(chain, own);
    chain->quick_value = quick_part(chain->feature, own, qcdfr_read_counters(chain->counters));
    chain->decoy_value = weigh_decoys(chain);
}

bool fails_with(chain *chain, double sign, uint32_t syndrome_weight) {
    if ((chain->has_region && sign < chain->tilt->limit) ||
        syndrome_weight < chain->lowest_syndrome || syndrome_weight > chain->highest_syndrome)
        return false;
    start_particle(chain->space, chain->p);
    return finish_particle(chain->space);
}

double sign_of(const chain *chain) {
    double own[MOST_OWN];
    measure_own(chain, own);
    return own[0];
}

bool fails_in_region(chain *chain) {
    return fails_with(chain, sign_of(chain), qcdfr_read_counters(chain->counters).syndrome_weight);
}
