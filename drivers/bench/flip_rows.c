/* Rows for rotations, counters, plain sparse multiplication and decoders. */
#include "bench.h"
#include "count_upc.h"
#include "decoding.h"
#include "qcdfr/stream.h"

/* Those of Drucker and Gueron's Tables 2 and 5. */
enum { SECURITY = 128, LEFT_OUT = 5 };

typedef struct {
    const uint32_t *support;
    uint32_t weight;
    const uint64_t *dense;
    uint64_t *out;
    qcdfr_ct_rotator *rotator;
    qcdfr_ct_upc *upc;
    const uint8_t *is_real;
} operands;

static void rotate(void *context) {
    const operands *with = context;
    qcdfr_ct_rotate(with->rotator, with->out, with->support[0]);
}

static void count_sliced(void *context) {
    const operands *with = context;
    qcdfr_ct_count(with->rotator, with->out, with->support, with->weight);
}

static void multiply(void *context) {
    const operands *with = context;
    qcdfr_ct_load(with->rotator, with->dense);
    qcdfr_ct_add_sparse_product(with->rotator, with->out, with->support, with->weight);
}

static void count_plain(void *context) {
    const operands *with = context;
    qcdfr_ct_count_upc(with->upc, with->support);
}

static void count_reduced(void *context) {
    const operands *with = context;
    qcdfr_ct_count_upc_reduced(with->upc, with->support, 0, LEFT_OUT);
}

static void count_with_fakes(void *context) {
    const operands *with = context;
    qcdfr_ct_count_upc_with_fakes(with->upc, with->support, with->is_real, with->weight);
}

static operands loaded(bench *bench) {
    const uint32_t r = bench->code.r, d = bench->code.d;
    const operands with = {
        .support = bench->instance.key,
        .weight = d,
        .dense = bench_syndrome(bench),
        .out = qcdfr_scratch(&bench->arena, ct_planes(d) * ct_padded_words(r) * sizeof(uint64_t)),
        .rotator = qcdfr_ct_rotator_new(&bench->arena, r, bench->backend)};
    bench_check(bench);
    qcdfr_ct_load(with.rotator, with.dense);
    return with;
}

static void time_bytes(bench *bench, operands with) {
    const uint32_t r = bench->code.r, d = bench->code.d;
    const uint32_t entries = d + qcdfr_ct_fake_bits(r, d, SECURITY);
    with.upc = qcdfr_ct_upc_new(&bench->arena, r, d, bench->backend);
    uint32_t *mixed = qcdfr_scratch(&bench->arena, entries * sizeof *mixed);
    uint8_t *is_real = qcdfr_scratch(&bench->arena, entries);
    bench_check(bench);
    qcdfr_ct_upc_load(with.upc, with.dense);
    bench_time(bench, "counters", "CountUPC", count_plain, &with);
    if (d > LEFT_OUT) bench_time(bench, "counters", "CountUPC, reduced", count_reduced, &with);
    /* A key this light cannot hide among fakes. */
    if (entries == r) return;

    stream draws = stream_open(bench->instance.seed, STREAM_DECODER, 0, 0);
    for (uint32_t i = 0; i < entries; i++) {
        is_real[i] = i < d;
        mixed[i] = i < d ? with.support[i] : stream_below(&draws, r);
    }
    with.support = mixed;
    with.is_real = is_real;
    with.weight = entries;
    bench_time(bench, "counters", "CountUPC, fake bits", count_with_fakes, &with);
    with.weight -= LEFT_OUT;
    bench_time(bench, "counters", "CountUPC, fake bits, reduced", count_with_fakes, &with);
}

void bench_counters(bench *bench) {
    operands with = loaded(bench);
    if (bench->code.d <= CT_UPC_MAX_WEIGHT) time_bytes(bench, with);
    with.rotator->shifter = CT_BARREL;
    bench_time(bench, "counters", "bit-sliced, barrel", count_sliced, &with);
    bench_time(bench, "rotation", "barrel", rotate, &with);
    with.rotator->shifter = CT_TABLE_OF_ROTATIONS;
    bench_time(bench, "counters", "bit-sliced, table", count_sliced, &with);
    bench_time(bench, "rotation", "table", rotate, &with);
}

void bench_sparse_multiplication(bench *bench) {
    operands with = loaded(bench);
    with.rotator->shifter = CT_BARREL;
    bench_time(bench, "multiplication", "sparse, barrel", multiply, &with);
    with.rotator->shifter = CT_TABLE_OF_ROTATIONS;
    bench_time(bench, "multiplication", "sparse, table", multiply, &with);
}

typedef struct {
    qcdfr_ct_decoder *decoder;
    const uint64_t *syndrome;
    uint64_t *guess;
    uint32_t cap;
} decoding;

static void decode(void *context) {
    const decoding *with = context;
    qcdfr_ct_start(with->decoder, with->syndrome);
    for (uint32_t done = 0; done < with->cap;) {
        /* A decoder with restarts may run out of attempts before the cap. */
        if (qcdfr_ct_iterate(with->decoder))
            done++;
        else
            qcdfr_ct_start(with->decoder, with->syndrome);
    }
    qcdfr_ct_guess(with->decoder, with->guess);
}

/* Only the first iteration differs from the others, so two caps give the cost of every cap. */
void bench_decoder(bench *bench) {
    const qcdfr_code *code = &bench->code;
    decoding with = {qcdfr_ct_decoder_new(&bench->arena, code, bench->decoder, bench->backend),
                     bench_syndrome(bench),
                     qcdfr_scratch(&bench->arena, code->n0 * ct_words(code->r) * sizeof(uint64_t)),
                     1};
    bench_check(bench);
    qcdfr_ct_set_key(with.decoder, bench->instance.key);
    bench_time(bench, "decoder", "cycles_at_1", decode, &with);
    with.cap = 5;
    bench_time(bench, "decoder", "cycles_at_5", decode, &with);
}
