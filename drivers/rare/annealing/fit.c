#include "fit.h"

#include <math.h>

/* The covariance rests on few independent visits, so its diagonal is raised by this share. */
static const double RIDGE = 0.05;
static const double NEWEST_SHARE = 0.3, DAMPING = 0.5, LONGEST_STEP = 1.5;
/* Statistics are counts, and one that hardly varies would get an enormous weight. */
static const double LEAST_VARIANCE = 0.1;

/* Replaces `vector` by the solution, through Cholesky's factor. Returns the solution's length in
 * the matrix's own norm. */
static double solve(double matrix[][STATISTIC_COUNT], uint32_t count, double *vector) {
    double squared_length = 0;
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t j = 0; j <= i; j++) {
            for (uint32_t k = 0; k < j; k++) matrix[i][j] -= matrix[i][k] * matrix[j][k];
            matrix[i][j] = j < i ? matrix[i][j] / matrix[j][j] : sqrt(matrix[i][i]);
        }
        for (uint32_t k = 0; k < i; k++) vector[i] -= matrix[i][k] * vector[k];
        vector[i] /= matrix[i][i];
        squared_length += vector[i] * vector[i];
    }
    for (uint32_t i = count; i--;) {
        for (uint32_t k = i + 1; k < count; k++) vector[i] -= matrix[k][i] * vector[k];
        vector[i] /= matrix[i][i];
    }
    return sqrt(squared_length);
}

void update_covariance(weight_fit *fit, const step_tally *tally, bool is_first) {
    for (size_t i = 0; i < STATISTIC_COUNT; i++)
        for (size_t j = 0; j <= i; j++) {
            const double centre = tally->statistics[i] * tally->statistics[j] / tally->visits;
            const double newest = (tally->products[i][j] - centre) / tally->visits;
            double *running = fit->covariance + i * STATISTIC_COUNT + j;
            *running = is_first ? newest : *running + NEWEST_SHARE * (newest - *running);
        }
}

/* Returns the distance to the target. */
static double newton_step(const weight_fit *fit, const step_tally *tally, uint32_t count,
                          double *change) {
    double matrix[STATISTIC_COUNT][STATISTIC_COUNT];
    memcpy(matrix, fit->covariance, sizeof matrix);
    for (uint32_t i = 0; i < count; i++) {
        change[i] = fit->target[i] - tally->statistics[i] / tally->visits;
        matrix[i][i] = (1 + RIDGE) * matrix[i][i] + LEAST_VARIANCE;
    }
    return solve(matrix, count, change);
}

double distance_to_target(const weight_fit *fit, const step_tally *tally, uint32_t count) {
    double change[STATISTIC_COUNT];
    return newton_step(fit, tally, count, change);
}

void improve_weights(const weight_fit *fit, const step_tally *tally, uint32_t count,
                     double *weights) {
    double change[STATISTIC_COUNT];
    const double distance = newton_step(fit, tally, count, change);
    const double share = DAMPING * distance > LONGEST_STEP ? LONGEST_STEP / distance : DAMPING;
    for (uint32_t i = 0; i < count; i++) weights[i] += share * change[i];
}
