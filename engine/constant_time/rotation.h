/* Rotations by secret amounts (Chou's barrel shifter), and what is built on them: sparse
 * multiplication and bit-sliced counters.
 *
 * A polynomial modulo x^r - 1 is ct_words(r) words; bit i is the coefficient of x^i, and the bits
 * from r on are 0. A padded one goes on with zeros up to ct_padded_words(r). */
#pragma once

#include "qcdfr/arena.h"

static inline size_t ct_words(uint32_t r) { return ((size_t)r + 63) / 64; }
static inline size_t ct_padded_words(uint32_t r) { return ((size_t)r + 511) / 512 * 8; }
/* The bits of a polynomial's last word that are in use. */
static inline uint64_t last_word_mask(uint32_t r) { return UINT64_MAX >> (-r % 64); }

/* Each stage of the shifter reads this many stored rotations and keeps one. The rows of
 * Guimarães's table are windows of the doubled polynomial, so they cost nothing to build. */
typedef enum { CT_BARREL = 2, CT_TABLE_OF_ROTATIONS = 4 } qcdfr_ct_shifter;

typedef struct {
    uint32_t r;
    qcdfr_ct_shifter shifter;
    const struct qcdfr_ct_flip_kernels *kernels;
    uint64_t *ones;    /* padded: all r coefficients set */
    uint64_t *doubled; /* the loaded polynomial, twice over */
    uint64_t *window, *rows;
} qcdfr_ct_rotator;

/* NULL after a refusal. It starts with the faster shifter, which may be changed at any time. */
qcdfr_ct_rotator *qcdfr_ct_rotator_new(qcdfr_arena *arena, uint32_t r, qcdfr_backend backend);

/* Sets the polynomial p that the calls below work on. */
void qcdfr_ct_load(qcdfr_ct_rotator *rotator, const uint64_t *polynomial);
/* out = p / x^amount, for an amount from 0 to r: bit i of it is bit i + amount of p. */
void qcdfr_ct_rotate(qcdfr_ct_rotator *rotator, uint64_t *out, uint32_t amount);
/* sum += p * (the sum of x^a for a in the support). */
void qcdfr_ct_add_sparse_product(qcdfr_ct_rotator *rotator, uint64_t *sum, const uint32_t *support,
                                 uint32_t weight);

/* Counters are padded planes: plane k holds bit k of each. The adder needs three at least. */
static inline uint32_t ct_planes(uint32_t weight) { return 32 - __builtin_clz(weight | 4); }
/* Counter i = the number of a in the support for which bit i + a of p is set. */
void qcdfr_ct_count(qcdfr_ct_rotator *rotator, uint64_t *planes, const uint32_t *support,
                    uint32_t weight);
