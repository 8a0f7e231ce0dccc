#include "chain.h"

#include "rare/portable_math.h"

/* The share of the tries that aim at a position with a partner, where the tilt has links. */
static const double AIMED_SHARE = 0.4;
/* The other moves stay plain, since only those lead to another block. */
static const double GUIDED_SHARE = 0.875;
enum { GUIDED_TRIES = 14 };

/* ---- Slots ---- */

static bool is_noise(const chain *chain, uint32_t slot) {
    return slot >= chain->space->first_noise && slot < chain->space->first_error;
}

static int side_of(const chain *chain, uint32_t slot) { return slot < chain->space->first_noise ? OF_KEY : OF_ERROR; }

/* A position of the key or of the error. */
typedef struct {
    support support;
    uint32_t index;
} member;

static member member_at(const chain *chain, uint32_t slot, uint32_t position) {
    const qcdfr_code *code = &chain->space->code;
    if (slot < chain->space->first_noise) return (member){{false, slot / code->d}, position};
    return (member){{true, position / code->r}, position % code->r};
}

static uint8_t *marks_of(const chain *chain, support support) {
    const qcdfr_code *code = &chain->space->code;
    return chain->is_taken + (size_t)(support.of_error * code->n0 + support.block) * code->r;
}

/* Position x of the slot is taken if entry x is set. */
static uint8_t *marks_for_slot(const chain *chain, uint32_t slot) {
    if (is_noise(chain, slot)) return marks_of(chain, (support){true, chain->space->code.n0});
    return marks_of(chain, member_at(chain, slot, 0).support);
}

/* The index that lies `shift` further on, or its mirror image. */
static uint32_t linked_index(const chain *chain, const pair_link *end, uint32_t index, uint32_t shift) {
    const uint32_t r = chain->space->code.r;
    return end->mirrors ? difference_modulo(end->shift, index, r) : difference_modulo(index, r - shift, r);
}

static bool has_partner(const chain *chain, const pair_link *end, member member) {
    return end->from.of_error == member.support.of_error && end->from.block == member.support.block &&
           marks_of(chain, end->to)[linked_index(chain, end, member.index, end->shift)];
}

/* The slot must be empty. */
static void add_to_sums(const chain *chain, uint32_t slot, uint32_t position, int32_t sign,
                        int32_t *sums) {
    const tilt *tilt = chain->tilt;
    if (is_noise(chain, slot) || !(chain->end_count || tilt->kind->add_member)) return;
    const member member = member_at(chain, slot, position);
    for (const pair_link *end = chain->ends; end < chain->ends + chain->end_count; end++)
        sums[end->sum] += sign * has_partner(chain, end, member);
    if (tilt->kind->add_member)
        tilt->kind->add_member(tilt, chain->p->copy, member.support, member.index, sign, sums);
}

static void fill_slot(chain *chain, uint32_t slot) {
    const uint32_t position = chain->p->positions[slot];
    add_to_sums(chain, slot, position, 1, chain->sums);
    marks_for_slot(chain, slot)[position] = true;
    qcdfr_fill_slot(chain->counters, slot, position);
}

static void empty_slot(chain *chain, uint32_t slot) {
    const uint32_t position = chain->p->positions[slot];
    marks_for_slot(chain, slot)[position] = false;
    add_to_sums(chain, slot, position, -1, chain->sums);
    qcdfr_empty_slot(chain->counters, slot);
}

/* ---- The state ---- */

/* The counter of the position that is the particle's copy, or 0 if that holds an error. */
static int32_t watched_counter(const chain *chain) {
    const uint32_t position = chain->p->copy;
    return marks_of(chain, (support){true, 0})[position] ? 0 : (int32_t)qcdfr_counter_at(chain->counters, position);
}

/* The sums as they would be with the empty slot at that position. */
static void find_sums_with(chain *chain, uint32_t slot, uint32_t position, int32_t *sums) {
    memcpy(sums, chain->sums, sizeof chain->sums);
    add_to_sums(chain, slot, position, 1, sums);
    if (!chain->tilt->kind->watches_position) return;
    qcdfr_fill_slot(chain->counters, slot, position);
    const bool is_error_there = slot >= chain->space->first_error && position == chain->p->copy;
    sums[0] = is_error_there ? 0 : watched_counter(chain);
    qcdfr_empty_slot(chain->counters, slot);
    chain->work.refills++;
}

/* All slots must be filled. */
static void measure_own(const chain *chain, double *own) {
    int32_t sums[MOST_SUMS];
    memcpy(sums, chain->sums, sizeof sums);
    if (chain->tilt->kind->watches_position) sums[0] = watched_counter(chain);
    measure_own_statistics(chain->feature, sums, own);
}

void measure_state(const chain *chain, double *statistics) {
    measure_common_statistics(chain->feature, qcdfr_read_counters(chain->counters), statistics);
    measure_own(chain, statistics + OWN);
    measure_decoys(chain->feature, chain->p, statistics + FIRST_DECOYS);
}

static double weigh_decoys(chain *chain) {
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
    self->counters = qcdfr_new_error_counters(&self->arena, &space->code);
    if (self->arena.error.problem) fail(EXIT_BROKEN, "%s", self->arena.error.problem);
}

void close_chain(chain *chain) { qcdfr_release(&chain->arena); }

void load_particle(chain *chain, const particle *p) {
    const instance_space *space = chain->space;
    const tilt *tilt = chain->tilt;
    for (uint32_t slot = 0; chain->is_loaded && slot < space->slot_count; slot++)
        empty_slot(chain, slot);
    chain->is_loaded = true;
    copy_particle(space, chain->p, p);
    pair_link links[MOST_LINKS];
    const uint32_t count = tilt->kind->list_links ? tilt->kind->list_links(tilt, p->copy, links) : 0;
    chain->end_count = 0;
    for (const pair_link *link = links; link < links + count; link++) {
        chain->ends[chain->end_count++] = *link;
        if (!link->mirrors)
            chain->ends[chain->end_count++] = (pair_link){link->to, link->from, space->code.r - link->shift, .sum = link->sum};
    }
    for (uint32_t slot = 0; slot < space->slot_count; slot++) fill_slot(chain, slot);
    chain->key_density = space->keys.of(&space->keys, p->positions);
    double own[MOST_OWN];
    measure_own(chain, own);
    chain->quick_value = quick_part(chain->feature, own, qcdfr_read_counters(chain->counters));
    chain->decoy_value = weigh_decoys(chain);
}

/* ---- Proposals. None depends on where the slot was. ---- */

enum { NO_POSITION = UINT32_MAX };

/* The ends of links that the slot's tries aim for. */
typedef struct {
    pair_link ends[2 * MOST_LINKS + 2];
    uint32_t count;
    uint32_t range; /* the number of positions that the slot may take */
} aims;

/* An error shares a check with the watched position for each pair of entries at their distance. */
static void aim_at_watched(const chain *chain, generator *random, support own, aims *aims) {
    const instance_space *space = chain->space;
    const uint32_t r = space->code.r, watched = chain->p->copy;
    const uint32_t error = chain->p->positions[space->first_error + random_below(random, space->code.t)];
    const uint32_t ahead = difference_modulo(error % r, watched % r, r);
    if (own.block == error / r) aims->ends[aims->count++] = (pair_link){own, {false, watched / r}, .shift = ahead};
    if (own.block == watched / r) aims->ends[aims->count++] = (pair_link){own, {false, error / r}, .shift = r - ahead};
}

static aims aims_of(const chain *chain, generator *random, uint32_t slot) {
    const instance_space *space = chain->space;
    const support own = member_at(chain, slot, chain->p->positions[slot]).support;
    const bool keeps_block = !own.of_error || space->errors.is_split;
    aims aims = {.range = keeps_block ? space->code.r : space->code.n0 * space->code.r};
    if (is_noise(chain, slot) || (own.of_error && !has_free_slots(&space->errors))) return aims;
    for (const pair_link *end = chain->ends; end < chain->ends + chain->end_count; end++)
        if (end->from.of_error == own.of_error && (!keeps_block || end->from.block == own.block))
            aims.ends[aims.count++] = *end;
    if (chain->tilt->kind->watches_position && !own.of_error && space->code.t) aim_at_watched(chain, random, own, &aims);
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
    return (end->from.of_error ? end->from.block * r : 0) + linked_index(chain, end, partner.index, r - end->shift);
}

static uint32_t propose(const chain *chain, generator *random, uint32_t slot, const aims *aims) {
    const instance_space *space = chain->space;
    const particle *p = chain->p;
    if (aims->count && random_fraction(random) < AIMED_SHARE)
        return aimed_position(chain, random, slot, aims->ends + random_below(random, aims->count));
    if (slot < space->first_error) return random_below(random, space->code.r);
    return any_error_position(&space->errors, random, p->positions, &p->word,
                              p->positions + space->first_error, slot - space->first_error);
}

/* The probability that `propose` gives the position, up to a factor that is the slot's own. */
static double chance_of(const chain *chain, uint32_t slot, const aims *aims, uint32_t position) {
    double chance = 1 - AIMED_SHARE;
    for (uint32_t i = 0; i < aims->count; i++)
        if (has_partner(chain, aims->ends + i, member_at(chain, slot, position)))
            chance += AIMED_SHARE * aims->range / aims->count / partner_slots(chain, aims->ends + i);
    return chance;
}

/* Whether an entry of the key there puts a position of the family's pinned word on an error. Such an
 * entry stays, and no other comes, so that the overlap stays too. */
static bool pins_error(const chain *chain, uint32_t slot, uint32_t position) {
    const instance_space *space = chain->space;
    if (!space->errors.part_count || slot >= space->first_noise) return false;
    const word_part *part = part_from_block(&space->errors, &chain->p->word, slot / space->code.d);
    return part && marks_of(chain, (support){true, 0})[position_in_word(*part, position, space->code.r)];
}

/* ---- Moves ---- */

static bool fails_with(chain *chain, double sign, uint32_t syndrome_weight) {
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

/* Metropolis's rule for one part of the feature, with the screen. */
static bool accepts(generator *random, const chain_rules *rules, double change, double hastings_ratio) {
    if (!change && hastings_ratio == 1) return true;
    const double drawn = random_fraction(random), screening = -rules->screen * fabs(change);
    return drawn < hastings_ratio * portable_exp(rules->strength * change + screening) &&
           (!screening || drawn < portable_exp(screening));
}

/* Each factor of the law has its own test, and a dearer one comes only after the cheaper have passed.
 * The slot is empty, and the particle holds the position that it has reached so far. */
static void try_position(chain *chain, generator *random, const chain_rules *rules, uint32_t slot,
                         uint32_t position, double hastings_ratio) {
    const instance_space *space = chain->space;
    if (position == chain->p->positions[slot] || marks_for_slot(chain, slot)[position] || pins_error(chain, slot, position)) return;
    int32_t sums[MOST_SUMS];
    double own[MOST_OWN] = {0};
    find_sums_with(chain, slot, position, sums);
    measure_own_statistics(chain->feature, sums, own);
    const qcdfr_counter_reading counters = qcdfr_read_counters_with(chain->counters, slot, position);
    const double value = quick_part(chain->feature, own, counters);
    if (!accepts(random, rules, value - chain->quick_value, hastings_ratio)) return;

    uint32_t *positions = chain->p->positions;
    const uint32_t before = positions[slot];
    positions[slot] = position;
    const uint32_t density =
        slot < space->first_noise ? space->keys.of(&space->keys, positions) : chain->key_density;
    const bool is_in_family = random_below(random, chain->key_density) < density;
    const double decoy_value = is_in_family ? weigh_decoys(chain) : 0;
    if (!is_in_family || !accepts(random, rules, decoy_value - chain->decoy_value, 1) ||
        (rules->among_failures && !fails_with(chain, own[0], counters.syndrome_weight))) {
        positions[slot] = before;
        return;
    }
    chain->key_density = density;
    chain->quick_value = value;
    chain->decoy_value = decoy_value;
    chain->work.accepted_tries[side_of(chain, slot)]++;
}

static void try_plainly(chain *chain, generator *random, const chain_rules *rules, uint32_t slot) {
    const aims aims = aims_of(chain, random, slot);
    const int side = side_of(chain, slot);
    for (uint32_t i = 0; i < rules->tries[side]; i++) {
        const uint32_t position = propose(chain, random, slot, &aims);
        if (position == NO_POSITION) continue;
        const double back = chance_of(chain, slot, &aims, chain->p->positions[slot]);
        try_position(chain, random, rules, slot, position, back / chance_of(chain, slot, &aims, position));
    }
    chain->work.tries[side] += rules->tries[side];
}

static bool can_guide(const chain *chain, uint32_t slot) {
    /* The scores miss that an entry of the key takes a check of a watched position along. */
    if (slot < chain->space->first_noise) return !chain->tilt->kind->watches_position;
    return slot >= chain->space->first_error && has_free_slots(&chain->space->errors);
}

/* The slot stays within a window of its block, and its score within a range. Both are as likely from
 * every position that they hold, so a uniform one of those positions is a symmetric proposal. */
static void try_guided(chain *chain, generator *random, const chain_rules *rules, uint32_t slot) {
    const uint32_t r = chain->space->code.r, count = MIN(r, QCDFR_MOST_SCORED);
    const uint32_t position = chain->p->positions[slot], block_start = position / r * r;
    const uint32_t own_place = random_below(random, count), first = difference_modulo(position % r, own_place, r);
    const qcdfr_slopes slopes = slopes_of(chain->feature, chain->p, qcdfr_read_counters(chain->counters));
    const int16_t *scores = qcdfr_score_positions(chain->counters, slot, block_start + first, count, &slopes);
    const uint16_t range = (uint16_t)MIN(1 + rules->guided_range / SLOPE_UNIT, INT16_MAX);
    const uint16_t lowest = (uint16_t)(scores[own_place] - random_below(random, range));
    uint16_t places[QCDFR_MOST_SCORED];
    uint32_t found = 0;
    for (uint32_t place = 0; place < count; place++) {
        places[found] = (uint16_t)place;
        found += (uint16_t)(scores[place] - lowest) < range;
    }
    for (uint32_t i = 0; i < MIN(2 * (found - 1), GUIDED_TRIES); i++, chain->work.tries[side_of(chain, slot)]++)
        try_position(chain, random, rules, slot, block_start + (first + places[random_below(random, found)]) % r, 1);
    chain->work.guided_moves++;
}

void make_move(chain *chain, generator *random, const chain_rules *rules) {
    const instance_space *space = chain->space;
    chain->work.moves++;
    /* Half of the moves are the key's, however few errors there are. */
    const uint32_t others = space->slot_count - space->first_noise;
    const bool moves_key = !space->keys.is_fixed && random_below(random, 2);
    if (!moves_key && !others) return;
    const uint32_t slot = moves_key ? random_below(random, space->first_noise)
                                    : space->first_noise + random_below(random, others);
    const uint32_t *current = chain->p->positions + slot, start = *current;
    if (pins_error(chain, slot, start)) return;
    empty_slot(chain, slot);
    if (rules->guided_range && can_guide(chain, slot) && random_fraction(random) < GUIDED_SHARE)
        try_guided(chain, random, rules, slot);
    else
        try_plainly(chain, random, rules, slot);
    fill_slot(chain, slot);
    chain->work.effective_moves += *current != start;
}

void move_trial(chain *chain, generator *random, const chain_rules *rules) {
    const uint64_t before = chain->p->trial;
    chain->p->trial = random_trial(random);
    if (rules->among_failures && !fails_in_region(chain)) chain->p->trial = before;
}
