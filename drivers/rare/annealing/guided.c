/* A guided move. It scores every position to first order, and looks only at those that score about
 * as well as the present one. It is a slice sampler: random limits around the present values leave
 * a set of positions that are all equally likely, and the move takes another of them. */
#include "rare/portable_math.h"
#include "slots.h"

/* The unit of scores, for a strength of 1. Candidates score within SPAN units of each other. */
static const double UNIT = 0.25;
enum { SPAN = 8 };
/* In decodings, after which a move gives up. */
enum { MOST_WORK = 3, MOST_WORK_AMONG_FAILURES = 12 };
enum { FEWEST_WATCHED = 24 };

typedef struct {
    double lowest, highest;
} limits;

static double exponential(generator *random) { return -portable_log(1 - random_fraction(random)); }

static limits limits_around(generator *random, const chain_rules *rules, double value) {
    const double below = exponential(random) / (rules->strength + rules->screen);
    return (limits){value - below,
                    rules->screen ? value + exponential(random) / rules->screen : INFINITY};
}

static bool is_within(limits limits, double value) {
    return limits.lowest <= value && value <= limits.highest;
}

/* The decoys' part of the feature is first guessed from those that are watched, and a census then
 * gives the rest. */
typedef struct {
    uint32_t slot, watched_level;
    limits of_guess, of_rest;
    uint32_t density_above;
} slice;

static double guessed_decoys(const chain *chain, const slice *slice, const glance *seen) {
    return part_of_watched_decoys(chain->feature, seen->counters, slice->watched_level);
}

static bool takes_position(chain *chain, const chain_rules *rules, const slice *slice,
                           uint32_t position) {
    const uint32_t slot = slice->slot;
    if (!is_open(chain, slot, position)) return false;
    chain->work.guided_tries++;
    const glance seen = glance_at(chain, slot, position);
    const double guess = guessed_decoys(chain, slice, &seen);
    if (!is_within(slice->of_guess, seen.quick_value + guess)) return false;

    const uint32_t before = chain->p->positions[slot];
    chain->p->positions[slot] = position;
    const uint32_t density = key_density_after(chain, slot);
    const double decoy_value = density > slice->density_above ? weigh_decoys(chain) : 0;
    if (density > slice->density_above && is_within(slice->of_rest, decoy_value - guess) &&
        (!rules->among_failures || fails_with(chain, seen.sign, seen.counters.syndrome_weight))) {
        chain->key_density = density;
        chain->quick_value = seen.quick_value;
        chain->decoy_value = decoy_value;
        return true;
    }
    chain->p->positions[slot] = before;
    return false;
}

static uint32_t watch_decoys(chain *chain) {
    if (!chain->feature->weighs_decoys) return 0;
    chain->work.censuses++;
    return qcdfr_watch_highest(
        chain->space->census, chain->counters, lowest_decoy_level(chain->feature),
        MIN(MAX(chain->space->code.t / 2, FEWEST_WATCHED), QCDFR_MOST_WATCHED));
}

/* Returns how many places score within a random span that holds the slot's own. */
static uint32_t list_candidates(chain *chain, generator *random, const chain_rules *rules,
                                const slice *slice, uint32_t first_block, uint32_t own_place) {
    const instance_space *space = chain->space;
    const bool is_error = slice->slot >= space->first_error;
    const qcdfr_slopes slopes =
        slopes_of(chain->feature, qcdfr_read_counters(chain->counters), is_error,
                  slice->watched_level, UNIT / (rules->strength + rules->screen));
    qcdfr_score_positions(chain->counters, slice->slot, first_block,
                          is_error && !space->errors.is_split ? space->code.n0 : 1, &slopes);
    const uint8_t lowest =
        (uint8_t)(qcdfr_score_at(chain->counters, own_place) - random_below(random, SPAN + 1));
    return qcdfr_list_scored(chain->counters, lowest, SPAN, chain->candidates);
}

/* In tries. */
static uint64_t work_so_far(const chain *chain) {
    return tries_for(&chain->work) + TRIES_TO_A_DECODING * chain->space->decodings;
}

bool can_guide(const chain *chain, uint32_t slot) {
    return slot < chain->space->first_noise ||
           (slot >= chain->space->first_error && has_free_slots(&chain->space->errors));
}

/* The positions outside the slice are the same on the way back, so giving up after some work on
 * those keeps the move symmetric. */
void try_guided(chain *chain, generator *random, const chain_rules *rules, uint32_t slot) {
    const instance_space *space = chain->space;
    const uint32_t position = chain->p->positions[slot];
    const bool is_error = slot >= space->first_error;
    const uint32_t block = member_at(chain, slot, position).support.block;
    const uint32_t first_block = is_error && !space->errors.is_split ? 0 : block,
                   first = is_error ? first_block * space->code.r : 0;
    chain->work.guided_moves++;

    slice slice = {.slot = slot, .watched_level = watch_decoys(chain)};
    const glance own = glance_at(chain, slot, position);
    const double guess = guessed_decoys(chain, &slice, &own);
    slice.of_guess = limits_around(random, rules, own.quick_value + guess);
    slice.of_rest = limits_around(random, rules, chain->decoy_value - guess);
    slice.density_above = random_below(random, chain->key_density);

    uint32_t left = list_candidates(chain, random, rules, &slice, first_block, position - first);
    const uint64_t most_work = rules->among_failures ? MOST_WORK_AMONG_FAILURES : MOST_WORK;
    const uint64_t end = work_so_far(chain) + most_work * TRIES_TO_A_DECODING;
    while (left && work_so_far(chain) < end) {
        uint32_t *drawn = chain->candidates + random_below(random, left);
        if (takes_position(chain, rules, &slice, first + *drawn)) return;
        *drawn = chain->candidates[--left];
    }
}
