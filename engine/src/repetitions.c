/* Skips the iterations that would repeat earlier ones. */
#include <string.h>

#include "packed.h"

/* As qcdfr_decoder_step. After a step that flips nothing, every later step would do the same. */
static bool step_or_skip_to_cap(qcdfr_decoder *decoder) {
    qcdfr_status *status = &decoder->status;
    decoder->packed->has_flipped = false;
    if (!qcdfr_decoder_step(decoder)) return false;
    if (!decoder->packed->has_flipped && status->iterations >= decoder->memoryless_from &&
        !status->gave_up && take_shortcut(&decoder->shortcuts, SHORTCUT_SKIP_FIXED_POINT))
        status->iterations = decoder->max_iterations;
    return true;
}

/* Brent's cycle search. Going round a cycle changes nothing but the iteration count. */
void qcdfr_skip_repetitions(qcdfr_decoder *decoder) {
    enum { USUALLY_OVER_AFTER = 5 };
    const qcdfr_packed *packed = decoder->packed;
    qcdfr_status *status = &decoder->status;
    if (!decoder->memoryless_from) return;
    while (status->iterations < decoder->memoryless_from || status->iterations < USUALLY_OVER_AFTER)
        if (!step_or_skip_to_cap(decoder)) return;
    for (uint32_t longest_period = 2;; longest_period *= 2) {
        const uint32_t weight = status->syndrome_weight;
        memcpy(packed->earlier_residual, packed->residual, set_bytes(decoder));
        for (uint32_t period = 1; period <= longest_period; period++) {
            if (!step_or_skip_to_cap(decoder)) return;
            if (status->syndrome_weight == weight &&
                memcmp(packed->earlier_residual, packed->residual, set_bytes(decoder)) == 0 &&
                take_shortcut(&decoder->shortcuts, SHORTCUT_SKIP_CYCLE)) {
                status->iterations +=
                    (decoder->max_iterations - status->iterations) / period * period;
                return;
            }
        }
    }
}
