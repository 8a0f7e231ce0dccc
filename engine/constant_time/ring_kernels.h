/* The inside of a ring: its buffers, and the loops that exist for each instruction set. */
#pragma once

#include "isa.h"
#include "ring.h"

/* The longest shift of one step. It is one less than E in Guimarães's thesis: a shift by 64 would
 * cost an instruction more. */
enum { LONGEST_DIVISION = 63 };

typedef struct {
    /* These read ring->a and ring->b. */
    void (*multiply)(const qcdfr_ct_ring *ring, uint64_t *product);
    void (*square)(const qcdfr_ct_ring *ring, uint64_t *square);
    /* For odd r: bit i of the result is bit i * stride mod r of ring->a. */
    void (*permute)(const qcdfr_ct_ring *ring, uint64_t *permuted, uint32_t stride);
    /* Wu's algorithm on ring->a. The result is its inverse if there is one and the steps suffice.
     */
    void (*euclid)(const qcdfr_ct_ring *ring, uint64_t *inverse, uint32_t steps, bool shortened);
    /* Writes ring->work, also past bit r. */
    void (*set_bits)(const qcdfr_ct_ring *ring, const uint32_t *positions, uint32_t count,
                     uint32_t offset);
    uint32_t squares_per_permutation; /* how many squarings take as long as one permutation */
} qcdfr_ct_ring_kernels;

extern const qcdfr_ct_ring_kernels CT_TABLES(qcdfr_ct_ring_kernels);

struct qcdfr_ct_ring {
    const qcdfr_ct_ring_kernels *kernels;
    uint32_t r;
    size_t words;
    uint32_t order;    /* of 2, modulo the odd part of r */
    uint64_t *a, *b;   /* operands, padded */
    uint64_t *work;    /* for the kernels */
    uint64_t *held[3]; /* for the inversions */
};
