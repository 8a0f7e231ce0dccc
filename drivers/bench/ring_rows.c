/* Rows for dense arithmetic, and for multiplication with bounded gaps. */
#include <stdio.h>

#include "bench.h"
#include "bounded_gaps.h"
#include "job/job.h"
#include "ring.h"

typedef struct {
    qcdfr_ct_ring *ring;
    qcdfr_ct_gaps *gaps;
    const uint32_t *support;
    uint64_t *sparse, *dense, *out;
    double factor;
} operands;

static void multiply(void *context) {
    const operands *with = context;
    qcdfr_ct_multiply(with->ring, with->out, with->sparse, with->dense);
}

static void multiply_by_gaps(void *context) {
    const operands *with = context;
    qcdfr_ct_gaps_add_product(with->gaps, with->out, with->dense);
}

static void sort_gaps(void *context) {
    const operands *with = context;
    qcdfr_ct_gaps_set_support(with->gaps, with->support);
}

static void invert(void *context) {
    const operands *with = context;
    qcdfr_ct_invert(with->ring, with->out, with->sparse);
}

static void invert_wu(void *context) {
    const operands *with = context;
    qcdfr_ct_invert_wu(with->ring, with->out, with->sparse);
}

static void invert_shortened(void *context) {
    const operands *with = context;
    qcdfr_ct_invert_shortened(with->ring, with->out, with->sparse, with->factor);
}

static operands loaded(bench *bench) {
    const size_t bytes = ct_words(bench->code.r) * sizeof(uint64_t);
    const operands with = {.ring = qcdfr_ct_ring_new(&bench->arena, bench->code.r, bench->backend),
                           .support = bench->instance.key,
                           .sparse = qcdfr_scratch(&bench->arena, bytes),
                           .dense = bench_syndrome(bench),
                           .out = qcdfr_scratch(&bench->arena, bytes)};
    bench_check(bench);
    qcdfr_ct_set_bits(with.ring, with.sparse, with.support, bench->code.d, 0);
    return with;
}

void bench_ring_multiplication(bench *bench) {
    operands with = loaded(bench);
    json_t *bounds = NULL;
    unpack(bench->margins, "{so}", "gaps", &bounds);
    for (size_t i = 0; i < json_array_size(bounds); i++) {
        int longest = 0, auxiliary = 0;
        unpack(json_array_get(bounds, i), "[ii]", &longest, &auxiliary);
        with.gaps = qcdfr_ct_gaps_new(&bench->arena, bench->code.r, bench->backend, bench->code.d,
                                      longest, auxiliary);
        char variant[64];
        snprintf(variant, sizeof variant, "gaps up to %d, %d auxiliary", longest, auxiliary);
        bench_check(bench);
        sort_gaps(&with);
        bench_time(bench, "multiplication", variant, multiply_by_gaps, &with);
        bench_time(bench, "sorting a support", variant, sort_gaps, &with);
    }
    bench_time(bench, "multiplication", "Karatsuba", multiply, &with);
}

void bench_inversion(bench *bench) {
    operands with = loaded(bench);
    unpack(bench->margins, "{sF}", "shortening", &with.factor);
    if (bench->code.r <= BENCH_SLOW_ROWS_UP_TO) {
        char variant[64];
        snprintf(variant, sizeof variant, "Wu, shortened to %.4f", with.factor);
        bench_time(bench, "inversion", "Wu", invert_wu, &with);
        bench_time(bench, "inversion", variant, invert_shortened, &with);
    }
    bench_time(bench, "inversion", "Itoh-Tsujii", invert, &with);
}
