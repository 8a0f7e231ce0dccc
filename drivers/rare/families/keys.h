/* The probability of a key in its family, up to a constant factor. A family of weak keys plants a
 * pattern in a uniform key, so a key is as likely as the number of ways that it has the pattern. */
#pragma once

#include "qcdfr/column_overlaps.h"
#include "qcdfr/fourier.h"

typedef struct key_density key_density;

struct key_density {
    uint32_t (*of)(const key_density *density, const uint32_t *key);
    qcdfr_code code;
    bool is_fixed, is_uniform;
    uint32_t setting, window;
    /* The most that a filter allows, or infinity: of a multiplicity within a block, of one between
     * two, and of a Fourier coefficient. */
    double most_within, most_between, most_coefficient;
    uint16_t *tallies; /* r of them, all zero between calls */
    bool *is_unit;     /* by residue modulo r */
    qcdfr_column_overlaps *overlaps;
    qcdfr_fourier_filter *fourier;
    qcdfr_arena arena; /* which holds those two */
};

void open_key_density(key_density *density, const qcdfr_population *population);
void close_key_density(key_density *density);

/* The value of a setting, or -1 if it has none of that name. */
int32_t setting_of(const qcdfr_spec *spec, const char *name);

static inline uint32_t difference_modulo(uint32_t a, uint32_t b, uint32_t r) {
    return a - b + (a < b ? r : 0);
}

static inline bool contains(const uint32_t *support, uint32_t size, uint32_t position) {
    uint32_t found = 0;
    for (uint32_t i = 0; i < size; i++) found |= support[i] == position;
    return found;
}
