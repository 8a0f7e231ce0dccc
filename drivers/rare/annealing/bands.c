#include "bands.h"

#include "rare/portable_math.h"
#include "rare/saving.h"

/* The best band gets this many times the least effort. */
enum { MOST_EFFORT = 4 };

double best_log_rate(const band_list *bands) {
    double best = bands->at[0].log_rate;
    for (const band *each = bands->at; each < bands->at + bands->count; each++)
        if (each->plan) best = MAX(best, each->log_rate);
    return best;
}

/* How far the band lies below the best, in units of the most that its figure may be too low by.
 * Two figures may each be wrong by a factor of 10, and one errs lower the longer its way down. */
static double gap_to_best(const band_list *bands, const band *band) {
    return (best_log_rate(bands) - band->log_rate) / MAX(band->way_down * band->way_down / 3, 4.5);
}

bool band_matters(const band_list *bands, const band *band) {
    return band->plan && gap_to_best(bands, band) < 1;
}

static const band *find_band(const band_list *bands, int32_t number) {
    for (const band *each = bands->at; each < bands->at + bands->count; each++)
        if (each->number == number) return each;
    return NULL;
}

/* Band 0 is centred on its own failures. */
static double centre_of(const band_list *bands, const annealer *annealer, double number) {
    return annealer->feature.typical_syndrome_weight + bands->at[0].failure_means[SYNDROME_WEIGHT] +
           number * band_width(&annealer->space->code);
}

/* No weight lies on a border. */
static double lower_border(const band_list *bands, const annealer *annealer, int32_t number) {
    return floor(centre_of(bands, annealer, number - 0.5)) + 0.5;
}

const band *add_band(band_list *bands, annealer *annealer) {
    const band *neighbour = NULL;
    int32_t number = 0;
    for (const band *each = bands->at; each < bands->at + bands->count; each++)
        for (int32_t side = -1; side <= 1; side += 2)
            if (band_matters(bands, each) && !find_band(bands, each->number + side) &&
                (!neighbour || each->log_rate > neighbour->log_rate)) {
                neighbour = each;
                number = each->number + side;
            }
    if (!neighbour || bands->count == MOST_BANDS) return NULL;
    bands->at[bands->count++] = (band){.number = number};
    annealer->feature.band = number;
    annealer->feature.band_centre = centre_of(bands, annealer, number);
    annealer->chain.lowest_syndrome = lower_border(bands, annealer, number);
    annealer->chain.highest_syndrome = lower_border(bands, annealer, number + 1);
    return neighbour;
}

json_t *plan_replica(const band_list *bands, const annealer *annealer) {
    json_t *planned = present(json_array());
    double cost = 0;
    for (int32_t number = -MOST_BANDS; number <= MOST_BANDS; number++) {
        const band *each = find_band(bands, number);
        if (!each || !band_matters(bands, each)) continue;
        const double border = json_array_size(planned) ? lower_border(bands, annealer, number) : -1;
        json_t *before = json_array_get(planned, json_array_size(planned) - 1);
        if (before) json_object_set_new(before, "highest", json_real(border));
        const double share = portable_exp(-1.5 * gap_to_best(bands, each));
        const int effort = (int)MAX(MOST_EFFORT * share + 0.5, 1);
        json_t *entry = json_pack("{si sf si sf sf}", "band", number, "centre",
                                  centre_of(bands, annealer, number), "effort", effort, "lowest",
                                  border, "highest", annealer->space->code.r + 1.0);
        json_object_update(entry, each->plan);
        json_array_append_new(planned, entry);
        cost += effort * json_real_value(json_object_get(each->plan, "cost"));
    }
    return json_pack("{si sI so}", "length", 1, "cost", (json_int_t)ceil(cost), "bands", planned);
}

void enter_planned_band(annealer *annealer, json_t *planned) {
    unpack(planned, "{si sF sF sF}", "band", &annealer->feature.band, "centre",
           &annealer->feature.band_centre, "lowest", &annealer->chain.lowest_syndrome, "highest",
           &annealer->chain.highest_syndrome);
    read_reals(annealer->feature.weights, STATISTIC_COUNT, json_object_get(planned, "weights"));
}

json_t *save_bands(const band_list *bands) {
    json_t *saved = present(json_array());
    for (const band *each = bands->at; each < bands->at + bands->count; each++)
        json_array_append_new(saved,
                              json_pack("{si sf sf so sO*}", "number", each->number, "log_rate",
                                        each->log_rate, "way_down", each->way_down, "failure_means",
                                        reals_as_json(each->failure_means, STATISTIC_COUNT), "plan",
                                        each->plan));
    return saved;
}

void restore_bands(band_list *bands, json_t *saved) {
    bands->count = (uint32_t)MIN(json_array_size(saved), MOST_BANDS);
    for (uint32_t i = 0; i < bands->count; i++) {
        band *each = bands->at + i;
        json_t *entry = json_array_get(saved, i);
        unpack(entry, "{si sF sF}", "number", &each->number, "log_rate", &each->log_rate,
               "way_down", &each->way_down);
        read_reals(each->failure_means, STATISTIC_COUNT, json_object_get(entry, "failure_means"));
        each->plan = json_deep_copy(json_object_get(entry, "plan"));
    }
}
