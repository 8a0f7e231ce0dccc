/* What an instance family sees. The order of every draw is part of the stored format. */
#pragma once

#include "qcdfr/arena.h"
#include "qcdfr/stream.h"

typedef struct {
    uint32_t numbers[2];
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
    qcdfr_backend backend;
    uint64_t trials_per_key;
    const qcdfr_family *key_family, *error_family;
    family_settings key_settings, error_settings;

    uint32_t *key, *error, *noise;
    uint64_t key_first_trial; /* of the key in hand, if there is one */
    bool has_key;
    qcdfr_instance instance;

    /* By position: `stamp` for the members of the latest subset. That spares clearing it. */
    uint16_t *taken, stamp;
};

/* Each ends with an entry that has no name. */
extern const qcdfr_family qcdfr_key_families[], qcdfr_error_families[];

static inline uint16_t next_stamp(qcdfr_sampler *sampler) {
    if (++sampler->stamp) return sampler->stamp;
    __builtin_memset(sampler->taken, 0, sizeof(uint16_t) * sampler->code.n0 * sampler->code.r);
    return ++sampler->stamp;
}

/* A uniform subset of [0, range). Its order is not uniform. */
void qcdfr_draw_subset(qcdfr_sampler *sampler, stream *draws, uint32_t range, uint32_t size,
                       uint32_t *subset);

/* `size` distinct indices below `range`: `overlap` from the sorted `word`, the rest from outside.
 */
void qcdfr_draw_overlapping(qcdfr_sampler *sampler, stream *draws, const uint32_t *word,
                            uint32_t word_size, uint32_t overlap, uint32_t range, uint32_t size,
                            uint32_t *subset);

void qcdfr_create_filtered(qcdfr_sampler *sampler, const qcdfr_spec *spec,
                           family_settings *settings);
bool qcdfr_draw_filtered(qcdfr_sampler *sampler, const family_settings *settings, stream *draws);

static inline uint32_t add_modulo(uint32_t a, uint32_t b, uint32_t r) {
    return a + b < r ? a + b : a + b - r;
}
