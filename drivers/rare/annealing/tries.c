/* The moves of a chain. */
#include "proposals.h"
#include "rare/portable_math.h"

/* Of the moves that could be guided. The others stay plain, since only those lead to another block.
 */
static const double GUIDED_SHARE = 0.875;
enum { GUIDED_TRIES = 14 };

/* Whether an entry of the key there puts a position of the family's pinned word on an error. Such
 * an entry stays, and no other comes, so that the overlap stays too. */
static bool pins_error(const chain *chain, uint32_t slot, uint32_t position) {
    const instance_space *space = chain->space;
    if (!space->errors.part_count || slot >= space->first_noise) return false;
    const word_part *part = part_from_block(&space->errors, &chain->p->word, slot / space->code.d);
    return part &&
           marks_of(chain, (support){true, 0})[position_in_word(*part, position, space->code.r)];
}

/* Metropolis's rule for one part of the feature, with the screen. */
static bool accepts(generator *random, const chain_rules *rules, double change,
                    double hastings_ratio) {
    if (!change && hastings_ratio == 1) return true;
    const double drawn = random_fraction(random), screening = -rules->screen * fabs(change);
    return drawn < hastings_ratio * portable_exp(rules->strength * change + screening) &&
           (!screening || drawn < portable_exp(screening));
}

/* Each factor of the law has its own test, and a dearer one comes only after the cheaper have
 * passed. The slot is empty, and the particle holds the position that it has reached so far. */
static void try_position(chain *chain, generator *random, const chain_rules *rules, uint32_t slot,
                         uint32_t position, double hastings_ratio) {
    const instance_space *space = chain->space;
    if (position == chain->p->positions[slot] || marks_for_slot(chain, slot)[position] ||
        pins_error(chain, slot, position))
        return;
    int32_t sums[MOST_SUMS];
    double own[MOST_OWN] = {0};
    find_sums_with(chain, slot, position, sums);
    measure_own_statistics(chain->feature, sums, own);
    const qcdfr_counter_reading counters =
        qcdfr_read_counters_with(chain->counters, slot, position);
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
        try_position(chain, random, rules, slot, position,
                     back / chance_of(chain, slot, &aims, position));
    }
    chain->work.tries[side] += rules->tries[side];
}

static bool can_guide(const chain *chain, uint32_t slot) {
    /* The scores miss that an entry of the key takes a check of a watched position along. */
    if (slot < chain->space->first_noise) return !chain->tilt->kind->watches_position;
    return slot >= chain->space->first_error && has_free_slots(&chain->space->errors);
}

/* The slot stays within a window of its block, and its score within a range. Both are as likely
 * from every position that they hold, so a uniform one of those positions is a symmetric proposal.
 */
static void try_guided(chain *chain, generator *random, const chain_rules *rules, uint32_t slot) {
    const uint32_t r = chain->space->code.r, count = MIN(r, QCDFR_MOST_SCORED);
    const uint32_t position = chain->p->positions[slot], block_start = position / r * r;
    const uint32_t own_place = random_below(random, count),
                   first = difference_modulo(position % r, own_place, r);
    const qcdfr_slopes slopes =
        slopes_of(chain->feature, chain->p, qcdfr_read_counters(chain->counters));
    const int16_t *scores =
        qcdfr_score_positions(chain->counters, slot, block_start + first, count, &slopes);
    const uint16_t range = (uint16_t)MIN(1 + rules->guided_range / SLOPE_UNIT, INT16_MAX);
    const uint16_t lowest = (uint16_t)(scores[own_place] - random_below(random, range));
    uint16_t places[QCDFR_MOST_SCORED];
    uint32_t found = 0;
    for (uint32_t place = 0; place < count; place++) {
        places[found] = (uint16_t)place;
        found += (uint16_t)(scores[place] - lowest) < range;
    }
    for (uint32_t i = 0; i < MIN(2 * (found - 1), GUIDED_TRIES);
         i++, chain->work.tries[side_of(chain, slot)]++)
        try_position(chain, random, rules, slot,
                     block_start + (first + places[random_below(random, found)]) % r, 1);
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
