#include "qcdfr/census.h"

#include <stdlib.h>
#include <string.h>

#include "packed.h"

/* The decoder only holds the instance and counts, so any kind without settings will do. */
static const qcdfr_spec HOLDER = {
    .name = "bf-max",
    .settings = (const qcdfr_setting[]){{"max_iterations", (const int32_t[]){1}, 1}},
    .count = 1};

struct qcdfr_census {
    qcdfr_decoder *decoder;
    qcdfr_set *sets;
};

qcdfr_census *qcdfr_census_new(const qcdfr_code *code) {
    qcdfr_census *self = calloc(1, sizeof *self);
    qcdfr_error error;
    if (self) self->decoder = qcdfr_decoder_new(code, &HOLDER, qcdfr_fastest_backend(), &error);
    if (self && self->decoder)
        self->sets = qcdfr_new_sets(self->decoder, qcdfr_scratch, QCDFR_CENSUS_LEVELS);
    if (self && self->sets) return self;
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
