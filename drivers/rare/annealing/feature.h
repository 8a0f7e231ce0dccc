/* A tilt's statistics and their weighted sum, from an instance's sums and counters. */
#pragma once

#include "qcdfr/error_counters.h"
#include "rare/tilts/tilt.h"

typedef struct {
    const tilt *tilt;
    uint32_t lowest_decoy_level; /* in band 0 */
    bool weighs_decoys;
    double typical_syndrome_weight, typical_counter; /* for a uniform error */
    double weights[STATISTIC_COUNT];
    /* A band other than 0 shifts the levels, and has walls that keep the syndrome's weight near its
     * centre at any strength. See bands.h. */
    int32_t band;
    double band_centre;
    /* By counter: its part of the feature, but for what also depends on the syndrome. */
    double of_counter[QCDFR_MAX_COLUMN_WEIGHT + 2];
    double of_decoy_count[QCDFR_MOST_WATCHED + 1]; /* the statistic of so many */
    qcdfr_slope error_slopes[QCDFR_MAX_COLUMN_WEIGHT + 1],
        watched_slopes[QCDFR_MAX_COLUMN_WEIGHT + 1];
} feature;

static inline double band_width(const qcdfr_code *code) { return (double)code->r / code->d; }

static inline uint32_t lowest_decoy_level(const feature *self) {
    return (uint32_t)MAX((int32_t)self->lowest_decoy_level + self->band, 1);
}

void open_feature(feature *self, const tilt *tilt);
/* Must follow any change of the weights or the band. */
void update_feature(feature *self);

void measure_own_statistics(const feature *self, const int32_t *sums, double *own);
void measure_common_statistics(const feature *self, qcdfr_counter_reading counters,
                               double *statistics);
void measure_decoys(const feature *self, const particle *p, double *decoys);
/* The feature is the sum of these two. The first leaves out the decoys, and is fast. */
double quick_part(const feature *self, const double *own, qcdfr_counter_reading counters);
double part_of_decoys(const feature *self, const particle *p);
/* What the decoys that are watched from that level up give to the levels above it. */
double part_of_watched_decoys(const feature *self, qcdfr_counter_reading counters,
                              uint32_t watched_level);
/* Near that reading, in that unit. They are valid until the next call. */
qcdfr_slopes slopes_of(feature *self, qcdfr_counter_reading counters, bool moves_error,
                       uint32_t watched_level, double unit);
