/* The moves of a chain. */
#include "proposals.h"
#include "rare/portable_math.h"

/* Of the moves that could be guided. Scores know nothing of a tilt's own sums, which plain tries
 * aim at. */
static const double GUIDED_SHARE_WITH_SUMS = 0.75;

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
    if (!is_open(chain, slot, position)) return;
    const glance seen = glance_at(chain, slot, position);
    if (!accepts(random, rules, seen.quick_value - chain->quick_value, hastings_ratio)) return;

    uint32_t *positions = chain->p->positions;
    const uint32_t before = positions[slot];
    positions[slot] = position;
    const uint32_t density = key_density_after(chain, slot);
    const bool is_in_family = random_below(random, chain->key_density) < density;
    const double decoy_value = is_in_family ? weigh_decoys(chain) : 0;
    if (!is_in_family || !accepts(random, rules, decoy_value - chain->decoy_value, 1) ||
        (rules->among_failures && !fails_with(chain, seen.sign, seen.counters.syndrome_weight))) {
        positions[slot] = before;
        return;
    }
    chain->key_density = density;
    chain->quick_value = seen.quick_value;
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

static bool chooses_guidance(const chain *chain, generator *random) {
    const tilt_kind *kind = chain->tilt->kind;
    return !(kind->list_links || kind->add_member) ||
           random_fraction(random) < GUIDED_SHARE_WITH_SUMS;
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
    if (rules->is_guided && can_guide(chain, slot) && chooses_guidance(chain, random))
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
