#include "qcdfr/arena.h"

#include <stdlib.h>
#include <string.h>

enum { CACHE_LINE = 64 };

struct qcdfr_allocation {
    qcdfr_allocation *next;
    void *memory;
    size_t state_bytes;
};

void qcdfr_refuse(qcdfr_arena *arena, const char *problem, const char *subject) {
    if (!arena->error.problem) arena->error = (qcdfr_error){problem, subject};
}

void qcdfr_check_code(qcdfr_arena *arena, const qcdfr_code *code) {
    if (code->n0 < 2 || code->n0 > QCDFR_MAX_BLOCKS || code->r < 3 ||
        code->r > QCDFR_MAX_BLOCK_SIZE || code->d < 1 || code->d > code->r ||
        code->d > QCDFR_MAX_COLUMN_WEIGHT || code->t > code->n0 * code->r || code->noise > code->r)
        qcdfr_refuse(arena, "out of range", "code");
}

const qcdfr_setting *qcdfr_find_setting(const qcdfr_spec *spec, const char *name) {
    for (size_t i = 0; i < spec->count; i++)
        if (strcmp(spec->settings[i].name, name) == 0) return &spec->settings[i];
    return NULL;
}

uint32_t qcdfr_number(qcdfr_arena *arena, const qcdfr_spec *spec, const char *name, uint32_t low,
                      uint32_t high) {
    const qcdfr_setting *setting = qcdfr_find_setting(spec, name);
    if (setting && setting->count == 1 && setting->values[0] >= (int64_t)low &&
        setting->values[0] <= (int64_t)high)
        return (uint32_t)setting->values[0];
    qcdfr_refuse(arena, setting ? "out of range" : "missing", name);
    return low;
}

void *qcdfr_scratch(qcdfr_arena *arena, size_t bytes) {
    if (arena->error.problem) return NULL;
    /* calloc leaves large blocks untouched, so worst-case buffers cost nothing until used. */
    qcdfr_allocation *allocation = calloc(1, sizeof *allocation + CACHE_LINE + bytes);
    if (!allocation) {
        qcdfr_refuse(arena, "out of memory", "buffers");
        return NULL;
    }
    char *memory = (char *)(allocation + 1);
    memory += -(uintptr_t)memory % CACHE_LINE;
    *allocation = (qcdfr_allocation){arena->allocations, memory, 0};
    arena->allocations = allocation;
    return memory;
}

void *qcdfr_state(qcdfr_arena *arena, size_t bytes) {
    void *memory = qcdfr_scratch(arena, bytes);
    if (memory) arena->allocations->state_bytes = bytes;
    return memory;
}

static const qcdfr_allocation *next_state(const qcdfr_allocation *allocation) {
    while (allocation && !allocation->state_bytes) allocation = allocation->next;
    return allocation;
}

void qcdfr_copy_state(qcdfr_arena *to, const qcdfr_arena *from) {
    const qcdfr_allocation *a = next_state(to->allocations), *b = next_state(from->allocations);
    for (; a && b; a = next_state(a->next), b = next_state(b->next))
        memcpy(a->memory, b->memory,
               a->state_bytes < b->state_bytes ? a->state_bytes : b->state_bytes);
}

void qcdfr_release(qcdfr_arena *arena) {
    while (arena->allocations) {
        qcdfr_allocation *next = arena->allocations->next;
        free(arena->allocations);
        arena->allocations = next;
    }
}
