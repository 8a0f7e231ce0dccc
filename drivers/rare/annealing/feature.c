#include "feature.h"

#include "rare/portable_math.h"

enum { LEVELS_BELOW_TYPICAL = 8 };
static const double WALL = 30;
/* Up to about this many, the statistic of decoys is their number, up to a constant. */
static const double FEW_DECOYS = 10;

/* A logarithm, since the counts themselves could grow without bound under a tilt. */
static double decoy_statistic(uint32_t count) {
    return FEW_DECOYS * portable_log(FEW_DECOYS + count);
}

void open_feature(feature *self, const tilt *tilt) {
    const qcdfr_code *code = &tilt->space->code;
    const double bias = typical_bias(code);
    *self = (feature){.tilt = tilt,
                      .typical_syndrome_weight = code->r * (1 - bias) / 2,
                      .typical_counter = code->d * (1 + bias) / 2};
    memcpy(self->weights, tilt->kind->first_weights, sizeof self->weights);
    for (uint32_t count = 0; count <= QCDFR_MOST_WATCHED; count++)
        self->of_decoy_count[count] = decoy_statistic(count);
    /* By the normal law, some dozens of positions reach this level. */
    const double deviations = sqrt(2 * portable_log(MAX(code->n0 * code->r / 450.0, 1.5)));
    self->lowest_decoy_level = (uint32_t)ceil(
        code->d * (1 - bias) / 2 + deviations * sqrt(MAX(code->d * (1 - bias * bias), 0)) / 2);
}

static int32_t lowest_level(const feature *self) {
    return (int32_t)self->typical_counter + self->band - LEVELS_BELOW_TYPICAL;
}

void update_feature(feature *self) {
    const double *weights = self->weights;
    self->weighs_decoys = false;
    for (size_t i = FIRST_DECOYS; i < STATISTIC_COUNT; i++) self->weighs_decoys |= weights[i] != 0;
    for (int32_t counter = 0; counter <= (int32_t)self->tilt->space->code.d + 1; counter++) {
        const double excess = counter - self->typical_counter;
        double *part = self->of_counter + counter;
        *part = excess * (weights[CONTRAST] + excess * weights[SQUARED_CONTRAST]);
        for (int32_t level = 0; level < LEVELS && lowest_level(self) + level <= counter; level++)
            *part += weights[FIRST_LEVEL + level];
    }
}

void measure_own_statistics(const feature *self, const int32_t *sums, double *own) {
    const tilt_kind *kind = self->tilt->kind;
    memset(own, 0, MOST_OWN * sizeof *own);
    if (kind->measure)
        kind->measure(self->tilt, sums, own);
    else
        for (uint32_t i = 0; i < MOST_OWN; i++) own[i] = sums[i];
}

/* By how much the mean counter exceeds its typical value. */
static double drift_at(const feature *self, uint32_t syndrome_weight) {
    const qcdfr_code *code = &self->tilt->space->code;
    return (syndrome_weight - self->typical_syndrome_weight) * code->d / code->r;
}

void measure_common_statistics(const feature *self, qcdfr_counter_reading counters,
                               double *statistics) {
    memset(statistics, 0, OWN * sizeof *statistics);
    statistics[SYNDROME_WEIGHT] = counters.syndrome_weight - self->typical_syndrome_weight;
    const double base = self->typical_counter + drift_at(self, counters.syndrome_weight);
    for (uint32_t i = 0; i < self->tilt->space->code.t; i++) {
        const int32_t counter = counters.of_errors[i];
        statistics[CONTRAST] += counter - base;
        statistics[SQUARED_CONTRAST] += (counter - base) * (counter - base);
        for (int32_t level = 0; level < LEVELS; level++)
            statistics[FIRST_LEVEL + level] += lowest_level(self) + level <= counter;
    }
}

void measure_decoys(const feature *self, const particle *p, double *decoys) {
    const instance_space *space = self->tilt->space;
    const qcdfr_instance instance = instance_of(space, p);
    uint32_t counts[QCDFR_CENSUS_LEVELS];
    qcdfr_take_census(space->census, &instance, lowest_decoy_level(self), counts);
    for (size_t i = 0; i < QCDFR_CENSUS_LEVELS; i++)
        decoys[i] = counts[i] <= QCDFR_MOST_WATCHED ? self->of_decoy_count[counts[i]]
                                                    : decoy_statistic(counts[i]);
}

double part_of_decoys(const feature *self, const particle *p) {
    double decoys[QCDFR_CENSUS_LEVELS], total = 0;
    measure_decoys(self, p, decoys);
    for (size_t i = 0; i < QCDFR_CENSUS_LEVELS; i++)
        total += self->weights[FIRST_DECOYS + i] * decoys[i];
    return total;
}

static uint32_t count_watched(qcdfr_counter_reading counters, uint32_t level) {
    uint16_t count = 0;
    for (uint32_t i = 0; i < counters.watched_count; i++)
        count += counters.of_watched[i] >= (int16_t)level;
    return count;
}

double part_of_watched_decoys(const feature *self, qcdfr_counter_reading counters,
                              uint32_t watched_level) {
    if (!self->weighs_decoys) return 0;
    const uint32_t lowest = lowest_decoy_level(self);
    double total = 0;
    for (uint32_t i = watched_level + 1 - lowest; i < QCDFR_CENSUS_LEVELS; i++)
        total += self->weights[FIRST_DECOYS + i] *
                 self->of_decoy_count[count_watched(counters, lowest + i)];
    return total;
}

static double summed_excess(const feature *self, qcdfr_counter_reading counters) {
    const uint32_t t = self->tilt->space->code.t;
    int32_t sum = 0;
    for (uint32_t i = 0; i < t; i++) sum += counters.of_errors[i];
    return sum - t * self->typical_counter;
}

static double part_of_syndrome(const feature *self, uint32_t syndrome_weight, double excess) {
    const double *weights = self->weights, t = self->tilt->space->code.t;
    const double drift = drift_at(self, syndrome_weight),
                 width = band_width(&self->tilt->space->code);
    const double outside =
        self->band ? MAX(fabs(syndrome_weight - self->band_centre) / width - 0.35, 0) : 0;
    return -WALL * outside * outside +
           weights[SYNDROME_WEIGHT] * (syndrome_weight - self->typical_syndrome_weight) -
           drift * (weights[CONTRAST] * t + weights[SQUARED_CONTRAST] * (2 * excess - t * drift));
}

double quick_part(const feature *self, const double *own, qcdfr_counter_reading counters) {
    enum { SUMS = 4 };
    const uint32_t t = self->tilt->space->code.t;
    double sums[SUMS] = {0};
    uint32_t i = 0;
    for (; i + SUMS <= t; i += SUMS)
        for (int j = 0; j < SUMS; j++) sums[j] += self->of_counter[counters.of_errors[i + j]];
    double total = sums[0] + sums[1] + sums[2] + sums[3];
    for (; i < t; i++) total += self->of_counter[counters.of_errors[i]];
    for (i = OWN; i < FIRST_DECOYS; i++) total += self->weights[i] * own[i - OWN];
    return total + part_of_syndrome(self, counters.syndrome_weight, summed_excess(self, counters));
}

static int8_t in_units(double slope, double unit) {
    const double most = INT8_MAX >> 1, units = MIN(MAX(slope / unit, -most), most);
    return (int8_t)(units + (units < 0 ? -0.5 : 0.5));
}

/* `rises` go by counter. A move may change a counter more than once, so neighbouring ones mix. */
static void round_slopes(const double *rises, uint32_t d, double unit, qcdfr_slope *slopes) {
    const double of_neighbour = 0.1;
    for (uint32_t counter = 0; counter <= d; counter++) {
        const double around = rises[MAX(counter, 1) - 1] + rises[MIN(counter + 1, d)];
        slopes[counter].rise =
            in_units((1 - 2 * of_neighbour) * rises[counter] + of_neighbour * around, unit);
        slopes[counter].fall = (int8_t)(counter ? -slopes[counter - 1].rise : 0);
    }
}

static void find_watched_rises(const feature *self, qcdfr_counter_reading counters,
                               uint32_t watched_level, double *rises) {
    const uint32_t d = self->tilt->space->code.d, lowest = lowest_decoy_level(self);
    for (uint32_t counter = 0; counter <= d; counter++)
        rises[counter] = self->tilt->kind->watches_position ? self->weights[OWN] : 0;
    for (uint32_t level = watched_level + 1;
         self->weighs_decoys && level <= d && level < lowest + QCDFR_CENSUS_LEVELS; level++)
        rises[level - 1] = self->weights[FIRST_DECOYS + level - lowest] * FEW_DECOYS /
                           (FEW_DECOYS + 1 + count_watched(counters, level));
}

qcdfr_slopes slopes_of(feature *self, qcdfr_counter_reading counters, bool moves_error,
                       uint32_t watched_level, double unit) {
    const qcdfr_code *code = &self->tilt->space->code;
    const uint32_t weight = counters.syndrome_weight;
    const double excess = summed_excess(self, counters),
                 here = part_of_syndrome(self, weight, excess);
    const double shared = part_of_syndrome(self, weight, excess + 1) - here;
    double rises[QCDFR_MAX_COLUMN_WEIGHT + 1], mean_rise = 0;
    for (uint32_t counter = 0; counter <= code->d; counter++)
        rises[counter] = self->of_counter[counter + 1] - self->of_counter[counter] + shared;
    for (uint32_t i = 0; i < code->t; i++)
        mean_rise += (rises[counters.of_errors[i]] + rises[MAX(counters.of_errors[i], 1) - 1]) / 2;
    round_slopes(rises, code->d, unit, self->error_slopes);
    find_watched_rises(self, counters, watched_level, rises);
    round_slopes(rises, code->d, unit, self->watched_slopes);
    /* Each check that the slot makes unsatisfied is one fewer that it makes satisfied. */
    const double of_new_check = 2 * (part_of_syndrome(self, weight + 1, excess) - here) +
                                (moves_error ? mean_rise / code->t : 0);
    return (qcdfr_slopes){.of_errors = self->error_slopes,
                          .of_watched = self->watched_slopes,
                          .of_new_check = in_units(of_new_check, unit)};
}
