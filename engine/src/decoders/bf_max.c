#include "largest.h"

typedef struct {
    largest_finder *finder;
} bf_max;

static void create(qcdfr_decoder *decoder) {
    bf_max *self = decoder->kind_data;
    self->finder = qcdfr_new_largest_finder(decoder, TIES_AT_RANDOM);
}

static void step(qcdfr_decoder *decoder) {
    const bf_max *self = decoder->kind_data;
    /* Planning no further than the cap changes no flip. */
    const uint32_t flips_left = decoder->max_iterations - decoder->status.iterations + 1;
    decoder->status.threshold = qcdfr_flip_largest(decoder, self->finder, flips_left);
}

const qcdfr_kind qcdfr_fast_bf_max = {sizeof(bf_max), create, NULL, step};
