/* The AES-CTR PRF of Drucker and Gueron (Algorithms 9 and 10), and its samplers (1 to 3). Its
 * stream is AES-256, keyed by the seed, of the little-endian counters 0, 1, 2, ... */
#pragma once

#include "qcdfr/engine.h"

enum { QCDFR_CT_SEED_BYTES = 32 };

typedef struct qcdfr_ct_prf qcdfr_ct_prf;

/* NULL if OpenSSL cannot set up AES. It gives nothing until it has a seed. */
qcdfr_ct_prf *qcdfr_ct_prf_new(void);
void qcdfr_ct_prf_free(qcdfr_ct_prf *prf);

/* Starts a stream that ends after `most_blocks` of 16 bytes. */
void qcdfr_ct_prf_seed(qcdfr_ct_prf *prf, const uint8_t seed[QCDFR_CT_SEED_BYTES],
                       uint32_t most_blocks);

/* The functions below return false if the stream has ended: the paper's SeedOverUseError. */

bool qcdfr_ct_prf_bytes(qcdfr_ct_prf *prf, void *bytes, size_t count);
/* A polynomial of `bits` coefficients, from ceil(bits/8) bytes. */
bool qcdfr_ct_random_bits(qcdfr_ct_prf *prf, uint64_t *polynomial, uint32_t bits);
/* The same, with bit 0 flipped if the weight is even. */
bool qcdfr_ct_random_odd_weight(qcdfr_ct_prf *prf, uint64_t *polynomial, uint32_t bits);
/* Distinct positions below `range`; also false if there are not so many. A draw is the low
 * ceil(log2 range) bits of four little-endian bytes. Which draws are rejected is not secret, as it
 * says nothing of the positions kept. */
bool qcdfr_ct_random_positions(qcdfr_ct_prf *prf, uint32_t *positions, uint32_t count,
                               uint32_t range);
