#include "plan.h"

#include <math.h>

#include "rare/saving.h"

/* Of the logarithm of a replica's estimate, by the model below. */
static const double WANTED_VARIANCE = 3;
/* Longer replicas take several times this, so a first look at a part stays short. */
static const double LEAST_DECODINGS = 500, MOST_DECODINGS = 60000;
/* In a smaller instance, one slot decides so much that it changes seldom. */
enum { FEWEST_SLOTS = 128 };
enum { DRAWS_OF_A_CHAIN = 2, MOST_VISITS = 1 << 16 };

double moving_slots(const instance_space *space) {
    return MAX(space->slot_count - (space->keys.is_fixed ? space->first_noise : 0), FEWEST_SLOTS);
}

/* A step adds about this to the variance, divided by the number of its effective moves. */
static double difficulty(const annealer *annealer, const measured_step *each) {
    const step *step = &each->step;
    const double memory = MIN(MAX(each->measures.memory, moving_slots(annealer->space) / 4), 8 * moving_slots(annealer->space));
    const double spread = (step->next_strength - step->strength) * each->measures.spread;
    return step->kind == SIFTING ? moving_slots(annealer->space) / 6 / each->measures.failure_rate : memory * spread * spread;
}

static double effective_moves_between_visits(const annealer *annealer, const step *step) {
    return MAX(moving_slots(annealer->space) / (step->kind == RISING ? 8 : 24), 2);
}

static double cost_of_effective_move(const measured_step *each) {
    return each->measures.cost_of_move / each->measures.move_rate;
}

/* For a given sum of the variances, the cost is least if each step's effective moves are in proportion
 * to the square root of its difficulty over the cost of one. */
json_t *plan_steps(const annealer *annealer, const measured_step *steps, size_t count) {
    double root_cost = 0, cost = CHAINS;
    for (const measured_step *each = steps + 1; each < steps + count; each++)
        root_cost += sqrt(difficulty(annealer, each) * cost_of_effective_move(each));
    const double scale = MIN(MAX(root_cost * root_cost / WANTED_VARIANCE, LEAST_DECODINGS), MOST_DECODINGS) / MAX(root_cost, 1);

    json_t *planned = json_pack("[o]", step_as_json(&(step){DRAWING, .visits = DRAWS_OF_A_CHAIN}));
    for (const measured_step *each = steps + 1; each < steps + count; each++) {
        step step = each->step;
        const double of_chain = MAX(
            scale * sqrt(difficulty(annealer, each) / cost_of_effective_move(each)) / CHAINS, 1);
        const double visits = ceil(of_chain / effective_moves_between_visits(annealer, &step));
        step.visits = (uint32_t)MIN(visits, MOST_VISITS);
        step.moves = (uint32_t)ceil(of_chain / visits / each->measures.move_rate);
        json_array_append_new(planned, step_as_json(&step));
        cost += (double)CHAINS * step.visits *
                (step.moves * each->measures.cost_of_move + (step.kind != RISING));
    }
    return json_pack("{sf so so}", "cost", cost, "weights",
                     reals_as_json(annealer->feature.weights, STATISTIC_COUNT), "steps",
                     planned);
}
