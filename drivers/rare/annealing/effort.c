#include "effort.h"

#include <math.h>

/* A chain's effective moves for each slot, where one of them costs one decoding. */
static const double SWEEPS = 0.6;
/* Moves are guided once fewer tries than this are taken. */
static const double GUIDED_BELOW = 0.03;
/* A step of the bulk's climb spends this much on an instance of up to so many slots. */
static const double PROBING_DECODINGS = 10000, PROBING_SLOTS = 48;
enum { MOST_TRIES = 96 };

static double rate_of(uint64_t taken, uint64_t all) {
    return (double)(taken + 1) / (double)(all + 1);
}

step_measures measure_step(const annealer *annealer, const step *step, double decodings) {
    const step_tally *tally = &annealer->tally;
    const chain_work *work = &annealer->chain.work;
    const double mean = tally->feature / tally->visits;
    const double variance = tally->squared_feature / tally->visits - mean * mean;
    const double decodings_in_moves = step->kind == FALLING ? decodings - tally->visits : 0;
    return (step_measures){
        .mean_feature = mean,
        .spread = variance > 1e-9 * (1 + mean * mean) ? sqrt(variance) : 0,
        .failure_rate = MAX(tally->failures, 1) / tally->visits,
        .try_rates = {rate_of(work->accepted_tries[OF_KEY], work->tries[OF_KEY]),
                      rate_of(work->accepted_tries[OF_ERROR], work->tries[OF_ERROR])},
        .move_rate = rate_of(work->effective_moves, work->moves),
        .memory =
            (double)work->effective_moves / tally->visits *
            (4 * variance * tally->visits / MAX(tally->squared_change, variance / 4 + 1e-9) - 1),
        .cost_of_move = (decodings_for(work) + decodings_in_moves + 1) / (double)(work->moves + 1)};
}

step sized(step step, const annealer *annealer, const measured_step *last, double effort) {
    const step_measures *measures = &last->measures;
    /* As in a replica, cheap moves are made in greater number. */
    const double sweeps = effort * SWEEPS / sqrt(measures->cost_of_move / measures->move_rate);
    /* Once guided moves pay, they do so for the rest of the way. Few errors can reach a watched
     * position, and plain tries would not find those that reach it best. */
    const double mean_rate = (measures->try_rates[OF_KEY] + measures->try_rates[OF_ERROR]) / 2;
    step.is_guided =
        step.strength + step.screen && (last->step.is_guided || mean_rate < GUIDED_BELOW ||
                                        annealer->placed->tilt.kind->watches_position);
    /* Where tries aim, most of the others are taken and change nothing. */
    const int fewest_tries = annealer->placed->tilt.kind->list_links ? 4 : 1;
    double growth = 1;
    for (int side = 0; side < SIDES; side++) {
        step.tries[side] =
            (uint32_t)MIN(MAX(0.5 / measures->try_rates[side], fewest_tries), MOST_TRIES);
        growth = MAX(growth, (double)step.tries[side] / MAX(last->step.tries[side], 1));
    }
    const double gain = !step.is_guided ? sqrt(growth) : last->step.is_guided ? 1 : 3;
    const double move_rate = MAX(MIN(measures->move_rate * gain, 0.9), FROZEN_RATE);
    /* A step that comes with its visits is to look for failures. */
    const double spacing = visit_spacing(annealer, step.visits ? SIFTING : step.kind, measures);
    const double of_chain = MAX(sweeps * moving_slots(annealer->space), step.visits * spacing);
    step.visits = (uint32_t)MAX(ceil(of_chain / spacing), FEWEST_VISITS);
    step.moves = (uint32_t)ceil(of_chain / step.visits / move_rate);
    return step;
}

/* A strong tilt finds the failures that it favours, which need not be the commonest. So the climb
 * should end at the weakest tilt at which any appear, and the smaller the code, the harder it can
 * look. */
uint32_t probing_visits(const annealer *annealer, const step_measures *last, double effort) {
    const double decodings = PROBING_DECODINGS *
                             MIN(PROBING_SLOTS / annealer->space->slot_count, 1) /
                             (annealer->chain.has_region ? 4 : 1);
    const double of_visit =
        2 + visit_spacing(annealer, SIFTING, last) * last->cost_of_move / last->move_rate;
    return (uint32_t)(effort * decodings / of_visit / CHAINS);
}
