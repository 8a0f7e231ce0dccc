/* The step-by-step decoder: Sendrier and Vasseur, "On the decoding failure rate of QC-MDPC
 * bit-flipping decoders" (PQCrypto 2019). */
#include "plain.h"

static void create(qcdfr_decoder *decoder) {
    qcdfr_table *threshold = decoder->kind_data;
    *threshold = decoder_table(decoder, "threshold");
}

static void step(qcdfr_decoder *decoder) {
    qcdfr_status *status = &decoder->status;
    /* 1. Look up the threshold, and give up if no counter reaches it. */
    table_inputs inputs = inputs_from(status);
    inputs.of[INPUT_LARGEST_COUNTER] = plain_count_all(decoder);
    status->threshold = qcdfr_look_up(decoder->kind_data, &inputs);
    status->gave_up = inputs.of[INPUT_LARGEST_COUNTER] < status->threshold;

    /* 2. Probe a random position of a random unsatisfied check, until one flips. */
    stream choices = decoder_stream(decoder);
    while (!status->gave_up) {
        const uint32_t check =
            draw_unsatisfied(&choices, decoder->plain->syndrome, decoder->code.r);
        const uint32_t number = stream_below(&choices, decoder->code.n0 * decoder->code.d);
        if (plain_probe(decoder, position_on_check(decoder, check, number), status->threshold))
            return;
    }
}

const qcdfr_kind qcdfr_reference_step_by_step = {sizeof(qcdfr_table), create, NULL, step};
