/* What the tests of the rare-event samplers share. */
#pragma once

#include <math.h>
#include <stdlib.h>

#include "rare/annealing/steps.h"
#include "unit.h"

#define NUMBERS(name, ...)                                                                         \
    {name, (const int32_t[]){__VA_ARGS__}, sizeof((int32_t[]){__VA_ARGS__}) / sizeof(int32_t)}
#define SPEC(name, ...)                                                                            \
    {name, (const qcdfr_setting[]){__VA_ARGS__},                                                   \
     sizeof((qcdfr_setting[]){__VA_ARGS__}) / sizeof(qcdfr_setting), NULL}

/* Flips the positions with the largest counter, for five iterations. */
static const qcdfr_spec DECODER =
    SPEC("bitflip", NUMBERS("max_iterations", 5),
         NUMBERS("threshold", 3, 8, 0, 1, 2, 3, 4, 5, 6, 7, 1, 1, 2, 3, 4, 5, 6, 7),
         NUMBERS("sequential", 0), NUMBERS("reduced_weight", 0), NUMBERS("attempt_iterations", 0),
         NUMBERS("attempts", 1));
static const qcdfr_spec UNIFORM = {.name = "uniform"};

static inline task task_of(qcdfr_code code, qcdfr_spec keys, qcdfr_spec errors) {
    return (task){.id = "test",
                  .population = {code, keys, errors, 1, {{1, 2}}},
                  .decoder = DECODER,
                  .max_iterations = 5};
}

typedef struct {
    double count, sum, squares;
} sample;

static inline void observe(sample *sample, double value) {
    sample->count++;
    sample->sum += value;
    sample->squares += value * value;
}

static inline double mean_of(sample sample) { return sample.sum / sample.count; }

static inline double standard_error_of(sample sample) {
    return sqrt(fmax(sample.squares / sample.count - pow(mean_of(sample), 2), 0) /
                (sample.count - 1));
}
