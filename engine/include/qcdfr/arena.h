/* What samplers and decoders share while they are built: reading settings, and owning memory.
 * The first problem is remembered, so that constructors need no check after each call. */
#pragma once

#include "qcdfr/engine.h"

typedef struct qcdfr_allocation qcdfr_allocation;

typedef struct {
    qcdfr_allocation *allocations;
    qcdfr_error error;
} qcdfr_arena;

void qcdfr_refuse(qcdfr_arena *arena, const char *problem, const char *subject);
void qcdfr_check_code(qcdfr_arena *arena, const qcdfr_code *code);

/* NULL if absent. */
const qcdfr_setting *qcdfr_find_setting(const qcdfr_spec *spec, const char *name);
/* Gives `low` after a refusal. */
uint32_t qcdfr_number(qcdfr_arena *arena, const qcdfr_spec *spec, const char *name, uint32_t low,
                      uint32_t high);

/* Both give zeroed memory on a cache line, or NULL after a refusal. State is what
 * qcdfr_copy_state copies, so it must hold no pointers. */
void *qcdfr_scratch(qcdfr_arena *arena, size_t bytes);
void *qcdfr_state(qcdfr_arena *arena, size_t bytes);
void qcdfr_copy_state(qcdfr_arena *to, const qcdfr_arena *from);
void qcdfr_release(qcdfr_arena *arena);
