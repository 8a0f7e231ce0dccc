/* Arrays of numbers as JSON, for plans, checkpoints and results. Reals come back exactly. */
#pragma once

#include "job/job.h"

static inline json_t *integers_as_json(const uint32_t *numbers, size_t count) {
    json_t *array = present(json_array());
    for (size_t i = 0; i < count; i++) json_array_append_new(array, json_integer(numbers[i]));
    return array;
}

static inline json_t *reals_as_json(const double *numbers, size_t count) {
    json_t *array = present(json_array());
    for (size_t i = 0; i < count; i++) json_array_append_new(array, json_real(numbers[i]));
    return array;
}

static inline void read_integers(uint32_t *numbers, size_t count, json_t *array) {
    for (size_t i = 0; i < count; i++) unpack(json_array_get(array, i), "i", numbers + i);
}

static inline void read_reals(double *numbers, size_t count, json_t *array) {
    for (size_t i = 0; i < count; i++) unpack(json_array_get(array, i), "F", numbers + i);
}
