/* Computes the packed syndrome. None of these changes the status. */
#pragma once

#include "packed.h"

void qcdfr_pack(const qcdfr_packed *packed, const uint32_t *support, uint32_t weight,
                uint8_t *wrapped);
/* syndrome = start + the columns of a sparse set, whose non-zero words are listed in `words`. */
void qcdfr_add_columns(const qcdfr_packed *packed, const uint8_t *start, const set_word *set,
                       uint32_t word_count);
/* syndrome = start + the columns that begin at the first `count` of packed->offsets. */
void qcdfr_add_listed_columns(const qcdfr_packed *packed, const uint8_t *start, uint32_t count);
/* syndrome = start + one block of a set, times the sum of x^a over the entries a. */
void qcdfr_add_product(const qcdfr_packed *packed, const uint8_t *start, const set_word *set,
                       size_t block, const uint32_t *entries, uint32_t count);
/* Computes the syndrome from the residual. */
void qcdfr_rebuild_syndrome(qcdfr_decoder *decoder);
/* Bit 0 of byte i is check i. */
uint8_t *qcdfr_unrolled_syndrome(qcdfr_decoder *decoder);

static inline uint32_t weight_of_syndrome(const qcdfr_decoder *decoder) {
    const qcdfr_packed *packed = decoder->packed;
    return decoder->status.residual_weight
               ? packed->kernels->polynomials.weight(&packed->layout, packed->syndrome)
               : decoder->code.noise;
}
