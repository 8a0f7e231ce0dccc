/* Sum-product decoding with the flooding schedule: Gallager, "Low-density parity-check codes"
 * (1962). The arithmetic is in beliefs.c. */
#include <string.h>

#include "beliefs.h"
#include "plain.h"

static void start(qcdfr_decoder *decoder) {
    const beliefs *self = decoder->kind_data;
    memcpy(self->syndrome, decoder->plain->syndrome, decoder->code.r);
    qcdfr_reset_beliefs(decoder);
}

static void step(qcdfr_decoder *decoder) {
    const beliefs *self = decoder->kind_data;
    /* 1. Pass messages from the positions to the checks, and back. */
    qcdfr_propagate_beliefs(decoder);
    /* 2. The estimate is the positions that are now more likely wrong than right. */
    for (uint32_t j = 0; j < decoder_length(decoder); j++)
        if (decoder->plain->estimate[j] != (self->posterior[j] < 0)) qcdfr_plain_flip(decoder, j);
}

const qcdfr_kind qcdfr_reference_belief_propagation = {sizeof(beliefs), qcdfr_create_beliefs, start,
                                                       step};
