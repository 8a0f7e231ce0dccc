/* What decoding.c, which sets a decoder up, shares with iteration.c, which runs it. */
#pragma once

#include "decoding.h"
#include "flip_kernels.h"
#include "qcdfr/table.h"
#include "ring.h"
#include "secret.h"

/* What qcdfr_copy_state must carry over, beside the polynomials. */
typedef struct {
    qcdfr_status status; /* secret */
    uint32_t iteration;  /* public; includes the iterations after decoding is over */
    qcdfr_seed seed;
    uint64_t trial;
} ct_progress;

struct qcdfr_ct_decoder {
    qcdfr_code code;
    size_t words; /* of a padded polynomial */
    qcdfr_ct_rotator *rotator;
    qcdfr_ct_ring *ring;
    bool multiplies_densely;
    qcdfr_table threshold;
    uint32_t cap;
    /* Of `bitflip`; all 0 for `black-gray`. */
    uint32_t sequential, left_out, attempt_iterations, last_attempt_ends;
    /* Of `black-gray`; all 0 for `bitflip`. */
    uint32_t gray_gap, masked_threshold, black_rounds, gray_rounds;

    uint32_t *key;     /* sorted, if anything is left out */
    uint32_t *counted; /* n0 supports of d - left_out: this iteration's checks */
    uint64_t *columns; /* n0 polynomials: the key */
    ct_progress *progress;
    uint64_t *syndrome, *first_syndrome;
    uint64_t *guess, *black, *gray; /* n0 polynomials each */
    uint64_t *counters;             /* n0 sets of planes */
    uint64_t *flips, *product, *doubled_column;
};

/* Returns a mask: all ones for true, and 0 for false. */
static inline uint64_t ct_is_unexplained(const qcdfr_ct_decoder *decoder) {
    return ct_is_less(decoder->code.noise, decoder->progress->status.syndrome_weight);
}
