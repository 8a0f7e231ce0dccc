/* Threshold tables: trees of integer step functions, flattened as docs/format.md describes. */
#pragma once

#include "qcdfr/arena.h"

typedef enum {
    INPUT_ITERATION,
    INPUT_SYNDROME,
    INPUT_INITIAL_SYNDROME,
    INPUT_LARGEST_COUNTER,
    INPUT_GUESS,
    INPUT_RESIDUAL,
    INPUT_STAGE, /* the kind's own index: a restart, or a level of confidence */
    INPUT_COUNT
} table_input;

typedef struct {
    uint32_t of[INPUT_COUNT];
} table_inputs;

typedef struct {
    const int32_t *nodes;
    bool reads[INPUT_COUNT];
    uint32_t steady_from; /* the first iteration after which the iteration no longer matters */
} qcdfr_table;

qcdfr_table qcdfr_table_setting(qcdfr_arena *arena, const qcdfr_spec *spec, const char *name);
uint32_t qcdfr_look_up(const qcdfr_table *table, const table_inputs *inputs);
/* row[v] = the outcome with input `varied` at v, for v in [0, last]; at most UINT16_MAX. */
void qcdfr_look_up_row(const qcdfr_table *table, table_inputs inputs, table_input varied,
                       uint32_t last, uint16_t *row);

/* Over all inputs from `least` to `most`. */
typedef struct {
    uint32_t lowest, highest;
} threshold_range;
threshold_range qcdfr_look_up_range(const qcdfr_table *table, const table_inputs *least,
                                    const table_inputs *most);

/* The inputs of the iteration under way; the largest counter and the stage are left 0. */
static inline table_inputs inputs_from(const qcdfr_status *status) {
    return (table_inputs){{[INPUT_ITERATION] = status->iterations,
                           [INPUT_SYNDROME] = status->syndrome_weight,
                           [INPUT_INITIAL_SYNDROME] = status->initial_syndrome_weight,
                           [INPUT_GUESS] = status->guess_weight,
                           [INPUT_RESIDUAL] = status->residual_weight}};
}
