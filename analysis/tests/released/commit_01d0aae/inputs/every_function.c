/* A decoder without sense that uses every function of qcdfr.h. */
#include <qcdfr.h>
void qc_step(qc_state *s) {
    const qc_code *code = qc_get_code(s);
    qc_set *a = qc_get_set(s, 0), *b = qc_get_set(s, 1), *c = qc_get_set(s, 2);
    qc_set *seen = qc_get_set(s, QC_SETS - 1);
    int *total = qc_memory(s, sizeof *total), count = 0;
    const int top = qc_largest_counter(s), drawn = (int)qc_random_below(s, code->d + 5) - 2;
    qc_select(s, a, top + (int)qc_random_below(s, 3) - 1, NULL);
    qc_add(s, seen, a);
    qc_flip(s, a);
    qc_select_levels(s, (qc_set *[]){a, b, c}, (int[]){top, drawn, top - 1}, 3);
    qc_select(s, b, top - 2, b);
    qc_subtract(s, b, c);
    qc_subtract(s, b, seen);
    const uint32_t *members = qc_members(s, b, &count);
    *total += count + (count ? members[count / 2] : 0) + qc_counters(s)[code->n - 1];
    *total += qc_key(s)[code->d + 1] + qc_syndrome(s)[code->r - 1] + qc_syndrome_weight(s);
    *total += qc_initial_syndrome_weight(s) + code->t + code->n0 + code->noise;
    qc_select_estimate(s, c);
    qc_select(s, b, drawn, c);
    qc_add(s, b, a);
    qc_add(s, b, b);
    qc_toggle(s, b, *total % code->n);
    qc_flip(s, b);
    if (qc_iteration(s) == qc_setting(s, "last")) qc_give_up(s);
}
