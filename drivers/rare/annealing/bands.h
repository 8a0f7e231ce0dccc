/* Thresholds rise in steps with the syndrome's weight S. Rare failures crowd against such a step,
 * and no chain among them crosses to the next. So a pilot looks for failures in neighbouring
 * *bands* of S, fits each apart, and a replica adds up the bands that matter. The mean counter
 * rises by 1 from each band to the next, as thresholds tend to. */
#pragma once

#include "fit.h"

enum { MOST_BANDS = 12 };

/* What the best round in a band has found. */
typedef struct {
    int32_t number;
    double log_rate, way_down; /* the latter in standard deviations of the feature */
    double failure_means[STATISTIC_COUNT];
    json_t *plan; /* as plan_steps gives it; NULL if nothing has failed */
} band;

typedef struct {
    band at[MOST_BANDS]; /* in the order in which they were looked at */
    uint32_t count;
} band_list;

/* The only band, or the one that was added last. */
static inline band *latest_band(band_list *bands) { return bands->at + bands->count - 1; }
double best_log_rate(const band_list *bands);
bool band_matters(const band_list *bands, const band *band);

/* Adds the next band that may matter, and restricts the annealer to it. Returns its neighbour, or
 * NULL if there is no such band. */
const band *add_band(band_list *bands, annealer *annealer);

/* The plan of a replica of length 1. Its bands together hold every S. */
json_t *plan_replica(const band_list *bands, const annealer *annealer);
/* Restricts the annealer to one band of a plan, and gives it that band's weights. */
void enter_planned_band(annealer *annealer, json_t *planned);

json_t *save_bands(const band_list *bands);
void restore_bands(band_list *bands, json_t *saved);
