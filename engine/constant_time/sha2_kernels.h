/* The lanes of ParallelizedHash, for each instruction set. */
#pragma once

#include "isa.h"

/* Hashes slices that lie end to end, and writes their digests likewise. */
typedef void slice_hasher(uint8_t *digests, const uint8_t *slices, size_t slice_bytes);

typedef struct {
    slice_hasher *sha256; /* 16 slices, of 55 bytes modulo 64 */
    slice_hasher *sha384; /* 8 slices, of 111 bytes modulo 128 */
} qcdfr_ct_sha2_kernels;

extern const qcdfr_ct_sha2_kernels CT_TABLES(qcdfr_ct_sha2_kernels);
