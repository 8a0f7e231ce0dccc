#include "plan.h"

#include <math.h>

#include "rare/saving.h"

/* Of the logarithm of a replica's estimate, by the model below. */
static const double WANTED_VARIANCE = 3;
/* A replica's best band takes MOST_EFFORT times these. The upper keeps a first look at a part
 * short. */
static const double LEAST_DECODINGS = 1000, MOST_DECODINGS = 15000;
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

/* In decodings. */
static double cost_of_visit(bool decodes) {
    return (double)TRIES_TO_A_VISIT / TRIES_TO_A_DECODING + decodes;
}

double visit_spacing(const annealer *annealer, step_kind kind, const step_measures *measures) {
    const double slots = annealer->space->slot_count;
    const double of_feature =
        MIN(trusted_memory(annealer, measures->memory) / 3, slots / (kind == FALLING ? 24 : 8));
    /* One move may already decide whether an instance fails. */
    const double of_failure =
        2 * cost_of_visit(true) * measures->move_rate / measures->cost_of_move;
    return MAX(kind == SIFTING ? MIN(of_feature, of_failure) : of_feature, 2);
}

/* A step adds about this to the variance, divided by the number of its effective moves. The
 * measured memory misses the slow changes, which take a turn of all slots among failures. */
static double difficulty(const annealer *annealer, const measured_step *each) {
    const step *step = &each->step;
    const double memory = MAX(trusted_memory(annealer, each->measures.memory),
                              moving_slots(annealer->space) / (step->kind == FALLING ? 1.5 : 4));
    if (step->kind == SIFTING)
        return 2 * memory +
               2 * visit_spacing(annealer, SIFTING, &each->measures) / each->measures.failure_rate;
    const double spread = (step->next_strength - step->strength) * each->measures.spread;
    return memory * spread * spread;
}

static double cost_of_effective_move(const annealer *annealer, const measured_step *each) {
    const double spacing = visit_spacing(annealer, each->step.kind, &each->measures);
    return each->measures.cost_of_move / each->measures.move_rate +
           cost_of_visit(each->step.kind != RISING) / spacing;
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
        const double visits = ceil(of_chain / visit_spacing(annealer, step.kind, &each->measures));
        step.visits = (uint32_t)MIN(visits, MOST_VISITS);
        step.moves = (uint32_t)ceil(of_chain / visits / each->measures.move_rate);
        json_array_append_new(planned, step_as_json(&step));
        cost += (double)CHAINS * step.visits *
                (step.moves * each->measures.cost_of_move + cost_of_visit(step.kind != RISING));
    }
    return json_pack("{sf so so}", "cost", cost, "weights",
                     reals_as_json(annealer->feature.weights, STATISTIC_COUNT), "steps", planned);
}
