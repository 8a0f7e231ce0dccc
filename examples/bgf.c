/* BGF at BIKE's level 1: Drucker, Gueron and Kostic, "QC-MDPC decoders with several shades of gray"
 * (PQCrypto 2020). It gives the counts of the preset bgf-l1. */
#include <qcdfr.h>

enum { GRAY_GAP = 3 };

/* 13.530 + 0.0069722 S, rounded down, and at least the majority. */
static int threshold_of(qc_state *state) {
    const int line = (int)((135300000 + 69722LL * qc_syndrome_weight(state)) / 10000000);
    const int majority = (qc_get_code(state)->d + 1) / 2;
    return line > majority ? line : majority;
}

static void masked_step(qc_state *state, const qc_set *among) {
    qc_set *flips = qc_get_set(state, 2);
    qc_select(state, flips, (qc_get_code(state)->d + 1) / 2 + 1, among);
    qc_flip(state, flips);
}

void qc_step(qc_state *state) {
    const int threshold = threshold_of(state);
    qc_set *black = qc_get_set(state, 0), *gray = qc_get_set(state, 1);
    if (qc_iteration(state) > 1) {
        qc_select(state, black, threshold, NULL);
        qc_flip(state, black);
        return;
    }
    qc_select_levels(state, (qc_set *[]){black, gray}, (int[]){threshold, threshold - GRAY_GAP}, 2);
    qc_subtract(state, gray, black);
    qc_flip(state, black);
    masked_step(state, black);
    masked_step(state, gray);
}
