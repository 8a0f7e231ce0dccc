/* The fast form of reference/repair.c. */
#include <string.h>

#include "fast.h"

/* The least z for which all checks 2a + z are unsatisfied, or r if there is none. One of them must
 * be the first unsatisfied check, which leaves d values of z to try. */
static uint32_t matching_shift(const qcdfr_decoder *decoder, const uint32_t *h,
                               const uint8_t *checks, uint32_t first) {
    const uint32_t r = decoder->code.r, d = decoder->code.d;
    uint32_t least = r;
    for (uint32_t i = 0; i < d; i++) {
        const uint32_t z = check_of(first, r - check_of(h[i], h[i], r), r);
        uint32_t j = 0;
        while (j < d && checks[check_of(z, check_of(h[j], h[j], r), r)]) j++;
        if (j == d && z < least) least = z;
    }
    return least;
}

void qcdfr_fast_repair(qcdfr_decoder *decoder) {
    const uint32_t r = decoder->code.r, d = decoder->code.d;
    uint8_t *checks = decoder->repair_checks;
    qcdfr_unpack_syndrome(decoder, checks);
    const uint32_t first = (uint32_t)((uint8_t *)memchr(checks, 1, r) - checks);
    for (uint32_t k = 0; k < decoder->code.n0; k++) {
        const uint32_t *h = decoder->key + (size_t)k * d;
        const uint32_t z = matching_shift(decoder, h, checks, first);
        if (z == r) continue;
        qcdfr_clear(decoder, decoder->flips);
        for (uint32_t i = 0; i < d; i++)
            qcdfr_toggle(decoder, decoder->flips, k * r + check_of(z, h[i], r));
        qcdfr_flip(decoder, decoder->flips);
        if (!decoder->status.syndrome_weight) return;
        /* Two checks of this block's words coincide, whatever the shift. */
        qcdfr_flip(decoder, decoder->flips);
    }
}
