/* What an instance family sees. The order of every draw is part of the stored format. */
#pragma once

#include "kernels/kernels.h"

typedef struct {
    uint32_t numbers[3];
    void *scratch;
} family_settings;

typedef struct {
    const char *name;
    /* Optional: reads the settings. */
    void (*create)(qcdfr_sampler *sampler, const qcdfr_spec *spec, family_settings *settings);
    /* Fills the sampler's key or error; false if a filter rejected every attempt. */
    bool (*draw)(qcdfr_sampler *sampler, const family_settings *settings, stream *draws);
} qcdfr_family;

struct qcdfr_sampler {
    qcdfr_arena arena;
    qcdfr_code code;
    uint64_t trials_per_key;
    const qcdfr_family *key_family, *error_family;
    family_settings key_settings, error_settings;

    uint32_t *key, *error, *noise;
    uint64_t key_first_trial; /* of the key in hand, if there is one */
    bool has_key;
    qcdfr_instance instance;

    const qcdfr_kernels *kernels; /* NULL for the reference */
    uint32_t *words;              /* for the kernels */
    uint64_t *taken;              /* a bit for each member of the latest subset */
};

/* Each ends with an entry that has no name. */
extern const qcdfr_family qcdfr_key_families[], qcdfr_error_families[];

/* A uniform subset of [0, range). Its order is not uniform. */
void qcdfr_draw_subset(qcdfr_sampler *sampler, stream *draws, uint32_t range, uint32_t size,
                       uint32_t *subset);

/* `size` distinct indices below `range`: `overlap` from the sorted `word`, the rest from outside.
 */
void qcdfr_draw_overlapping(qcdfr_sampler *sampler, stream *draws, const uint32_t *word,
                            uint32_t word_size, uint32_t overlap, uint32_t range, uint32_t size,
                            uint32_t *subset);

/* `size` indices below r, of which `inside` lie in a cyclic window that begins with one of them.
 * That one is listed first, then the rest of the window, and then the others. The moves of an
 * estimate rely on this order. */
void qcdfr_draw_anchored(qcdfr_sampler *sampler, stream *draws, uint32_t window, uint32_t inside,
                         uint32_t size, uint32_t *subset);

void qcdfr_create_filtered(qcdfr_sampler *sampler, const qcdfr_spec *spec,
                           family_settings *settings);
bool qcdfr_draw_filtered(qcdfr_sampler *sampler, const family_settings *settings, stream *draws);

static inline uint32_t add_modulo(uint32_t a, uint32_t b, uint32_t r) {
    return a + b < r ? a + b : a + b - r;
}
