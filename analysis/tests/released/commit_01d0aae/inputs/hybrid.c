/* BF-Max followed by parallel steps. It gives the counts of the kind bf-max-hybrid. */
#include <qcdfr.h>

static void flip_first_largest(qc_state *state, qc_set *flips) {
    qc_select(state, flips, qc_largest_counter(state), NULL);
    int ties = 0;
    const int first = (int)qc_members(state, flips, &ties)[0];
    qc_clear(state, flips);
    qc_toggle(state, flips, first);
    qc_flip(state, flips);
}

void qc_step(qc_state *state) {
    const qc_code *code = qc_get_code(state);
    qc_set *flips = qc_get_set(state, 0);
    const int single_flips = qc_iteration(state) == 1 ? (int)qc_setting(state, "single_flips") : 0;
    for (int i = 0; i < single_flips; i++) {
        flip_first_largest(state, flips);
        if (qc_syndrome_weight(state) <= code->noise) return;
    }
    qc_select(state, flips, (code->d + 1) / 2, NULL);
    qc_flip(state, flips);
}
