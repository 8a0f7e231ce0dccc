/* The settings of flooding sum-product in fixed point. The tables come from
 * analysis/qcdfr/_study/beliefs.py, which gives their units. */
#pragma once

#include "decoder.h"

/* from_phi has FINE entries one unit apart, then as many that are 2^COARSE_BITS units apart. */
enum { SATURATION = 4095, FINE = 8192, COARSE_BITS = 7 };

typedef struct {
    const int32_t *to_phi, *from_phi;
    int32_t prior;
} belief_tables;

static inline const int32_t *array_setting(qcdfr_decoder *decoder, const char *name, size_t count) {
    const qcdfr_setting *setting = qcdfr_find_setting(decoder->spec, name);
    if (setting && setting->count == count) return setting->values;
    qcdfr_refuse(&decoder->arena, "missing, or of the wrong length", name);
    return NULL;
}

static inline belief_tables read_belief_tables(qcdfr_decoder *decoder) {
    const int32_t *prior = array_setting(decoder, "prior", 1);
    return (belief_tables){.to_phi = array_setting(decoder, "to_phi", SATURATION + 1),
                           .from_phi = array_setting(decoder, "from_phi", (size_t)2 * FINE),
                           .prior = prior ? *prior : 0};
}

static inline uint32_t phi_of(const belief_tables *tables, int32_t ratio) {
    const int32_t size = ratio < 0 ? -ratio : ratio;
    return (uint32_t)tables->to_phi[size < SATURATION ? size : SATURATION];
}

static inline int32_t ratio_of(const belief_tables *tables, uint32_t phi) {
    const uint32_t coarse = phi >> COARSE_BITS < FINE ? phi >> COARSE_BITS : FINE - 1;
    return tables->from_phi[phi < FINE ? phi : FINE + coarse];
}
