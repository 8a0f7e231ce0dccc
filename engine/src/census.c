#include "qcdfr/census.h"

#include <stdlib.h>
#include <string.h>

#include "edges.h"
#include "packed.h"

/* The decoder only holds the instance and counts, so any kind without settings will do. */
static const qcdfr_spec HOLDER = {
    .name = "bf-max",
    .settings = (const qcdfr_setting[]){{"max_iterations", (const int32_t[]){1}, 1}},
    .count = 1};

struct qcdfr_census {
    qcdfr_decoder *decoder;
    qcdfr_set *sets;
    /* For qcdfr_watch_highest. Zeros follow the syndrome, and the key's empty slots point there. */
    uint8_t *unrolled;
    uint32_t *supports;
};

qcdfr_census *qcdfr_census_new(const qcdfr_code *code) {
    qcdfr_census *self = calloc(1, sizeof *self);
    qcdfr_error error;
    if (self) self->decoder = qcdfr_decoder_new(code, &HOLDER, qcdfr_fastest_backend(), &error);
    if (self && self->decoder) {
        qcdfr_arena *arena = &self->decoder->arena;
        const qcdfr_layout *layout = &self->decoder->packed->layout;
        self->sets = qcdfr_new_sets(self->decoder, qcdfr_scratch, QCDFR_CENSUS_LEVELS);
        self->unrolled = qcdfr_scratch(arena, (size_t)layout->unrolled_bytes + layout->block_bytes);
        self->supports = qcdfr_scratch(arena, (size_t)code->n0 * code->d * sizeof(uint32_t));
        if (!arena->error.problem) return self;
    }
    qcdfr_census_free(self);
    return NULL;
}

void qcdfr_census_free(qcdfr_census *self) {
    if (self) qcdfr_decoder_free(self->decoder);
    free(self);
}

void qcdfr_take_census(qcdfr_census *self, const qcdfr_instance *instance, uint32_t lowest,
                       uint32_t *counts) {
    uint32_t levels[QCDFR_CENSUS_LEVELS];
    for (uint32_t i = 0; i < QCDFR_CENSUS_LEVELS; i++) levels[i] = lowest + i;
    qcdfr_decoder_start_near(self->decoder, instance);
    qcdfr_select_levels(self->decoder, levels, QCDFR_CENSUS_LEVELS, self->sets);
    memset(counts, 0, QCDFR_CENSUS_LEVELS * sizeof *counts);
    for (uint32_t i = 0; i < QCDFR_CENSUS_LEVELS && (!i || counts[i - 1]); i++) {
        qcdfr_set *reaching = qcdfr_set_at(self->decoder, self->sets, i);
        qcdfr_subtract(self->decoder, reaching, (const qcdfr_set *)self->decoder->packed->error);
        counts[i] = qcdfr_size(self->decoder, reaching);
    }
}

static void select_by_levels(qcdfr_census *self, qcdfr_error_counters *counters, uint32_t lowest) {
    qcdfr_packed *packed = self->decoder->packed;
    const qcdfr_layout *layout = &packed->layout;
    for (size_t i = 0; i < 2 * (size_t)layout->spare; i++)
        counters->even_masks[layout->r + i] = counters->even_masks[i];
    packed->kernels->polynomials.pack_masks(layout, counters->even_masks, packed->wrapped);
    packed->kernels->polynomials.unroll(layout, packed->wrapped, self->unrolled);
    for (size_t block = 0; block < layout->n0; block++) {
        const position_list *entries = counters->entries + block;
        uint32_t *support = self->supports + block * layout->d;
        memcpy(support, entries->indices, entries->count * sizeof *support);
        for (uint32_t i = entries->count; i < layout->d; i++) support[i] = layout->unrolled_bytes;
    }
    uint32_t levels[QCDFR_CENSUS_LEVELS];
    for (uint32_t i = 0; i < QCDFR_CENSUS_LEVELS; i++) levels[i] = lowest + i;
    const qcdfr_counting counting = {.syndrome = self->unrolled,
                                     .supports = self->supports,
                                     .weight = layout->d,
                                     .syndrome_weight = counters->syndrome_weight,
                                     .residual_weight = counters->code.t,
                                     .among = layout->everything,
                                     .shortcuts = &self->decoder->shortcuts};
    packed->kernels->tiles->select(layout, &counting, levels, QCDFR_CENSUS_LEVELS,
                                   (set_word *)self->sets);
}

static void remove_errors(const qcdfr_census *self, const qcdfr_error_counters *counters,
                          uint32_t level, qcdfr_set *reaching) {
    for (uint32_t block = 0; block < counters->code.n0; block++) {
        const position_list *errors = counters->errors + block;
        for (uint32_t i = 0; i < errors->count; i++)
            if (counters->counters[errors->numbers[i]] >= (int32_t)level)
                qcdfr_toggle(self->decoder, reaching,
                             block * counters->code.r + errors->indices[i]);
    }
}

uint32_t qcdfr_watch_highest(qcdfr_census *self, qcdfr_error_counters *counters, uint32_t lowest,
                             uint32_t most) {
    select_by_levels(self, counters, lowest);
    uint32_t positions[QCDFR_MOST_WATCHED], count = 0, i = 0;
    for (; i < QCDFR_CENSUS_LEVELS; i++) {
        qcdfr_set *reaching = qcdfr_set_at(self->decoder, self->sets, i);
        remove_errors(self, counters, lowest + i, reaching);
        if (qcdfr_size(self->decoder, reaching) > most) continue;
        count = qcdfr_list(self->decoder, reaching, positions);
        break;
    }
    qcdfr_watch(counters, positions, count);
    return lowest + i;
}
