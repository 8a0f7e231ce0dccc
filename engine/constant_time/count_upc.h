/* Drucker and Gueron's CountUPC: one byte for each check and each counter (Algorithms 7 and 8).
 * A support is used for addresses, so only the form with fake bits hides a key. */
#pragma once

#include "qcdfr/arena.h"

enum { CT_UPC_MAX_WEIGHT = UINT8_MAX, CT_UPC_PADDING = 512 };

typedef struct {
    uint32_t r, d;
    const struct qcdfr_ct_flip_kernels *kernels;
    uint8_t *doubled;
    uint8_t *counters; /* the first r are the result of the last count */
} qcdfr_ct_upc;

/* NULL after a refusal. */
qcdfr_ct_upc *qcdfr_ct_upc_new(qcdfr_arena *arena, uint32_t r, uint32_t d, qcdfr_backend backend);
/* Spreads a polynomial's bits over bytes. */
void qcdfr_ct_upc_load(qcdfr_ct_upc *upc, const uint64_t *syndrome);

void qcdfr_ct_count_upc(qcdfr_ct_upc *upc, const uint32_t *support);
/* Leaves out `left_out` entries of the support, cyclically from number `first` on. */
void qcdfr_ct_count_upc_reduced(qcdfr_ct_upc *upc, const uint32_t *support, uint32_t first,
                                uint32_t left_out);
/* The support, with fake entries mixed in, is public. `is_real` is secret: 1 for d of the entries,
 * and 0 for the others. */
void qcdfr_ct_count_upc_with_fakes(qcdfr_ct_upc *upc, const uint32_t *support,
                                   const uint8_t *is_real, uint32_t entries);

/* The fewest fake bits f with C(d + f, d) > 2^(2 * security), but at most r - d. */
uint32_t qcdfr_ct_fake_bits(uint32_t r, uint32_t d, uint32_t security);
