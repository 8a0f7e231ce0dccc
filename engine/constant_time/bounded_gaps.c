#include <string.h>

#include "gap_kernels.h"
#include "secret.h"

qcdfr_ct_gaps *qcdfr_ct_gaps_new(qcdfr_arena *arena, uint32_t r, qcdfr_backend backend,
                                 uint32_t weight, uint32_t longest, uint32_t auxiliary) {
    if (weight > r) qcdfr_refuse(arena, "out of range", "weight");
    if (auxiliary > r) qcdfr_refuse(arena, "out of range", "auxiliary");
    if (!longest || longest % 512 || longest > r) qcdfr_refuse(arena, "out of range", "longest");
    qcdfr_ct_gaps *gaps = qcdfr_scratch(arena, sizeof *gaps);
    if (!gaps) return NULL;
    gaps->kernels = CT_PICK(qcdfr_ct_gap_kernels, backend);
    gaps->r = r;
    gaps->weight = weight;
    gaps->longest = longest;
    gaps->step_count = weight + auxiliary;
    gaps->exponents = qcdfr_scratch(arena, (weight + 16) * sizeof *gaps->exponents);
    gaps->steps = qcdfr_scratch(arena, gaps->step_count * sizeof *gaps->steps);
    for (size_t i = 0; i < 2; i++) gaps->shifters[i] = qcdfr_ct_rotator_new(arena, r, backend);
    gaps->sum = qcdfr_scratch(arena, ct_padded_words(r) * sizeof *gaps->sum);
    return arena->error.problem ? NULL : gaps;
}

uint64_t qcdfr_ct_gaps_set_support(qcdfr_ct_gaps *gaps, const uint32_t *support) {
    /* Writing x^r for 1 keeps the first gap positive too. */
    for (uint32_t i = 0; i < gaps->weight; i++)
        gaps->exponents[i] = support[i] | (gaps->r & (uint32_t)ct_is_zero(support[i]));
    return ct_is_equal(gaps->kernels->plan(gaps), gaps->weight);
}

void qcdfr_ct_gaps_add_product(qcdfr_ct_gaps *gaps, uint64_t *sum, const uint64_t *dense) {
    const size_t bytes = ct_words(gaps->r) * sizeof *sum;
    memcpy(gaps->shifters[0]->doubled + gaps->longest / 64, dense, bytes);
    memcpy(gaps->sum, sum, bytes);
    gaps->kernels->walk(gaps);
    memcpy(sum, gaps->sum, bytes);
}
