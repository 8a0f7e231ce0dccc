#include <qcdfr.h>

void qc_step(qc_state *state) {
    const int gap = (int)qc_setting(state, "gap");
    qc_set *flips = qc_get_set(state, 0);
    qc_select(state, flips, qc_largest_counter(state) - gap, NULL);
    qc_flip(state, flips);
}
