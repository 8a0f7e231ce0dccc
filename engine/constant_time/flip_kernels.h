/* The vector code behind rotations, counters and decoders. All polynomials here are padded. */
#pragma once

#include "count_upc.h"
#include "isa.h"
#include "rotation.h"

/* The rotations that the adder takes at once, and so the rows that a rotator holds. */
enum { CT_ROWS = 8 };

typedef struct qcdfr_ct_flip_kernels {
    void (*rotate)(const qcdfr_ct_rotator *rotator, uint64_t *out, uint32_t amount);
    void (*add_product)(const qcdfr_ct_rotator *rotator, uint64_t *sum, const uint32_t *support,
                        uint32_t weight);
    void (*count)(const qcdfr_ct_rotator *rotator, uint64_t *planes, const uint32_t *support,
                  uint32_t weight);
    /* out = the counters that reach the threshold, among those that `among` marks. */
    void (*at_least)(const qcdfr_ct_rotator *rotator, uint64_t *out, const uint64_t *among,
                     const uint64_t *planes, uint32_t plane_count, uint32_t threshold);
    uint32_t (*largest)(const qcdfr_ct_rotator *rotator, const uint64_t *planes,
                        uint32_t plane_count);
    uint32_t (*weight)(const uint64_t *words, size_t count);
    /* Probes one block's positions in order. `counted` and `column` are doubled polynomials. */
    void (*probe_in_order)(const qcdfr_ct_rotator *rotator, uint64_t *syndrome, uint64_t *guess,
                           const uint64_t *counted, const uint64_t *column, uint32_t threshold);
    void (*count_bytes)(const qcdfr_ct_upc *upc, const uint32_t *support, const uint8_t *masks,
                        uint32_t weight);
} qcdfr_ct_flip_kernels;

extern const qcdfr_ct_flip_kernels CT_TABLES(qcdfr_ct_flip);

/* The shifter reads well past the second copy, and throws that away. */
static inline size_t ct_doubled_words(uint32_t r) { return 3 * ct_padded_words(r) + 16; }
void qcdfr_ct_double(uint64_t *doubled, const uint64_t *polynomial, uint32_t r);
