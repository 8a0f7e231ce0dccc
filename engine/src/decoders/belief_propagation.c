#include "beliefs.h"
#include "fast.h"

static void start(qcdfr_decoder *decoder) {
    const beliefs *self = decoder->kind_data;
    qcdfr_unpack_syndrome(decoder, self->syndrome);
    qcdfr_reset_beliefs(decoder);
}

static void step(qcdfr_decoder *decoder) {
    const beliefs *self = decoder->kind_data;
    qcdfr_propagate_beliefs(decoder);
    qcdfr_get_estimate(decoder, decoder->flips);
    for (uint32_t j = 0; j < decoder_length(decoder); j++)
        if (self->posterior[j] < 0) qcdfr_toggle(decoder, decoder->flips, j);
    qcdfr_flip(decoder, decoder->flips);
}

const qcdfr_kind qcdfr_fast_belief_propagation = {sizeof(beliefs), qcdfr_create_beliefs, start,
                                                  step};
