/* The repair of near-codewords: Baldelli, De Zuane, Baldi and Santini, "Near-codewords aware bit
 * flipping decoding of QC-MDPC codes" (arXiv 2604.18247). It follows an iteration of any kind. */
#include "plain.h"

/* The word is h_k shifted by z, in block k. */
static void flip_word(qcdfr_decoder *decoder, const uint32_t *h, uint32_t k, uint32_t z) {
    const uint32_t r = decoder->code.r;
    for (uint32_t i = 0; i < decoder->code.d; i++)
        qcdfr_plain_flip(decoder, k * r + (h[i] + z) % r);
}

void qcdfr_reference_repair(qcdfr_decoder *decoder) {
    const uint32_t r = decoder->code.r, d = decoder->code.d;
    for (uint32_t k = 0; k < decoder->code.n0; k++)
        for (uint32_t z = 0; z < r; z++) {
            /* 1. Find a word whose checks, 2a + z for each a in h_k, are all unsatisfied. */
            const uint32_t *h = decoder->key + (size_t)k * d;
            uint32_t i = 0;
            while (i < d && decoder->plain->syndrome[(2 * h[i] + z) % r]) i++;
            if (i < d) continue;
            /* 2. Flip it. That clears the syndrome, unless r is even and two checks coincide. */
            flip_word(decoder, h, k, z);
            if (!decoder->status.syndrome_weight) return;
            flip_word(decoder, h, k, z);
        }
}
