#include "beliefs.h"
#include "packed.h"

static void start(qcdfr_decoder *decoder) {
    const beliefs *self = decoder->kind_data;
    qcdfr_unpack_syndrome(decoder, self->syndrome);
    qcdfr_reset_beliefs(decoder);
}

static void step(qcdfr_decoder *decoder) {
    const beliefs *self = decoder->kind_data;
    const qcdfr_packed *packed = decoder->packed;
    qcdfr_propagate_beliefs(decoder);
    copy_estimate(decoder, packed->flips);
    for (uint32_t j = 0; j < decoder_length(decoder); j++)
        if (self->posterior[j] < 0) toggle_position(packed, packed->flips, j);
    qcdfr_flip(decoder, packed->flips);
}

const qcdfr_kind qcdfr_fast_belief_propagation = {sizeof(beliefs), qcdfr_create_beliefs, start,
                                                  step};
