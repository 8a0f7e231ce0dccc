/* The inside of multiplication with bounded gaps, and its loops for each instruction set. */
#pragma once

#include "bounded_gaps.h"
#include "isa.h"

typedef struct {
    uint32_t length; /* from 1 to `longest` */
    uint32_t is_real;
} gap_step;

typedef struct {
    /* Fills `steps` from `exponents`, and returns how many are real. */
    uint32_t (*plan)(const qcdfr_ct_gaps *gaps);
    /* Adds to `sum`, from the polynomial in the first shifter. */
    void (*walk)(const qcdfr_ct_gaps *gaps);
} qcdfr_ct_gap_kernels;

extern const qcdfr_ct_gap_kernels CT_TABLES(qcdfr_ct_gap_kernels);

struct qcdfr_ct_gaps {
    const qcdfr_ct_gap_kernels *kernels;
    uint32_t r, weight, longest, step_count;
    uint32_t *exponents; /* from 1 to r; then zeros, to fill a vector */
    gap_step *steps;
    /* Each rotation reads one of these and writes the other. In place of two copies, each holds the
     * top `longest` bits of its polynomial and then the whole: so reading from offset o multiplies
     * by x^(longest - o). */
    qcdfr_ct_rotator *shifters[2];
    uint64_t *sum; /* padded */
};
