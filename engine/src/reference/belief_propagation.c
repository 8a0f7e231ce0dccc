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
    qcdfr_propagate_beliefs(decoder);
    for (uint32_t j = 0; j < decoder_length(decoder); j++)
        if (decoder->plain->estimate[j] != (self->posterior[j] < 0)) qcdfr_plain_flip(decoder, j);
}

const qcdfr_kind qcdfr_reference_belief_propagation = {sizeof(beliefs), qcdfr_create_beliefs, start,
                                                       step};
