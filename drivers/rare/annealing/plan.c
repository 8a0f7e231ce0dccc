#include "plan.h"

#include <math.h>

#include "rare/saving.h"

/* Of the logarithm of a replica's estimate, by the model below. */
static const double WANTED_VARIANCE = 3;
/* A replica's best band takes MOST_EFFORT times these. The upper keeps a first look at a part
 * short. */
static const double LEAST_DECODINGS = 1000, MOST_DECODINGS = 60000;
/* In a smaller instance, one slot decides so much that it changes seldom. */
enum { FEWEST_SLOTS = 128 };
enum { DRAWS_OF_A_CHAIN = 2, MOST_VISITS = 1 << 16 };

double moving_slots(const instance_space *space) {
    return MAX(space->slot_count - (space->keys.is_fixed ? space->first_noise : 0), FEWEST_SLOTS);
}

static double trusted_memory(const annealer *annealer, double measured) {
    const double slots = annealer->space->slot_count;
    return MIN(MAX(measured, MAX(slots / 4, 4)), 8 * moving_slots(annealer->space));
}

double visit_spacing(const annealer *annealer, step_kind kind, double memory) {
    const double slots = annealer->space->slot_count;
    return MAX(MIN(trusted_memory(annealer, memory) / 3, slots / (kind == FALLING ? 24 : 8)), 2);
}

/* A step adds about this to the variance, divided by the number of its effective moves. */
static double difficulty(const annealer *annealer, const measured_step *each) {
    const step *step = &each->step;
    const double memory = trusted_memory(annealer, each->measures.memory);
    if (step->kind == SIFTING) return memory / 1.5 / each->measures.failure_rate;
    const double spread = (step->next_strength - step->strength) * each->measures.spread;
    return MAX(memory, moving_slots(annealer->space) / 4) * spread * spread;
}

/* In decodings. */
static double cost_of_visit(step_kind kind) {
    return (double)TRIES_TO_A_VISIT / TRIES_TO_A_DECODING + (kind != RISING);
}

static double cost_of_effective_move(const annealer *annealer, const measured_step *each) {
    const double spacing = visit_spacing(annealer, each->step.kind, each->measures.memory);
    return each->measures.cost_of_move / each->measures.move_rate +
           cost_of_visit(each->step.kind) / spacing;
}

/* For a given sum of the variances, the cost is least if each step's effective moves are in
 * proportion to the square root of its difficulty over the cost of one. */
json_t *plan_steps(const annealer *annealer, const measured_step *steps, size_t count) {
    double root_cost = 0, cost = CHAINS;
    for (const measured_step *each = steps + 1; each < steps + count; each++)
        root_cost += sqrt(difficulty(annealer, each) * cost_of_effective_move(annealer, each));
    const double scale =
        MIN(MAX(root_cost * root_cost / WANTED_VARIANCE, LEAST_DECODINGS), MOST_DECODINGS) /
        MAX(root_cost, 1);

    json_t *planned = json_pack("[o]", step_as_json(&(step){DRAWING, .visits = DRAWS_OF_A_CHAIN}));
    for (const measured_step *each = steps + 1; each < steps + count; each++) {
        step step = each->step;
        const double of_chain =
            MAX(scale * sqrt(difficulty(annealer, each) / cost_of_effective_move(annealer, each)) /
                    CHAINS,
                1);
        const double visits =
            ceil(of_chain / visit_spacing(annealer, step.kind, each->measures.memory));
        step.visits = (uint32_t)MIN(visits, MOST_VISITS);
        step.moves = (uint32_t)ceil(of_chain / visits / each->measures.move_rate);
        json_array_append_new(planned, step_as_json(&step));
        cost += (double)CHAINS * step.visits *
                (step.moves * each->measures.cost_of_move + cost_of_visit(step.kind));
    }
    return json_pack("{sf so so}", "cost", cost, "weights",
                     reals_as_json(annealer->feature.weights, STATISTIC_COUNT), "steps", planned);
}
