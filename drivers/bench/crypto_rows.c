/* Rows for the PRF, the hashes, and keys made in batches. */
#include "bench.h"

#ifdef QCDFR_HAVE_CRYPTO

#include <openssl/sha.h>
#include <stdio.h>

#include "crypto/parallelized_hash.h"
#include "crypto/qcbits.h"
#include "ring.h"

enum { LARGEST_BATCH = 400 };

typedef struct {
    const bench *bench;
    uint8_t seed[QCDFR_CT_SEED_BYTES];
    qcdfr_ct_prf *prf;
    qcdfr_ct_ring *ring;
    uint32_t *positions;
    uint64_t *dense, *inverses;
    size_t count; /* of bytes to hash, or of keys */
    qcdfr_ct_hash hash;
} operands;

static void draw_bits(void *context) {
    const operands *with = context;
    qcdfr_ct_prf_seed(with->prf, with->seed, UINT32_MAX);
    qcdfr_ct_random_bits(with->prf, with->dense, with->bench->code.r);
}

static void draw_odd_weight(void *context) {
    const operands *with = context;
    qcdfr_ct_prf_seed(with->prf, with->seed, UINT32_MAX);
    qcdfr_ct_random_odd_weight(with->prf, with->dense, with->bench->code.r);
}

static void draw_block_to(const operands *with, uint64_t *dense) {
    const qcdfr_code *code = &with->bench->code;
    qcdfr_ct_random_positions(with->prf, with->positions, code->d, code->r);
    qcdfr_ct_set_bits(with->ring, dense, with->positions, code->d, 0);
}

static void draw_block(void *context) {
    const operands *with = context;
    qcdfr_ct_prf_seed(with->prf, with->seed, UINT32_MAX);
    draw_block_to(with, with->dense);
}

static void hash_serially(void *context) {
    const operands *with = context;
    uint8_t digest[SHA384_DIGEST_LENGTH];
    (with->hash == QCDFR_CT_SHA256 ? SHA256 : SHA384)((uint8_t *)with->dense, with->count, digest);
}

static bool hashes_in_lanes(const operands *with) {
    uint8_t digest[SHA384_DIGEST_LENGTH];
    return qcdfr_ct_parallelized_hash(with->hash, with->bench->backend, digest,
                                      (uint8_t *)with->dense, with->count);
}

static void hash_in_lanes(void *context) { hashes_in_lanes(context); }

/* The work of key generation, with one inversion for all. */
static void generate_batch(void *context) {
    const operands *with = context;
    const size_t words = ct_words(with->bench->code.r);
    qcdfr_ct_prf_seed(with->prf, with->seed, UINT32_MAX);
    for (size_t i = 0; i < with->count; i++) draw_block_to(with, with->dense + i * words);
    qcdfr_ct_invert_batch(with->ring, with->inverses, with->dense, with->count);
    for (size_t i = 0; i < with->count; i++) {
        for (size_t k = 1; k < with->bench->code.n0; k++) {
            uint64_t *block = with->dense + i * words;
            draw_block_to(with, block);
            qcdfr_ct_multiply(with->ring, block, block, with->inverses + i * words);
        }
    }
}

static operands with_room_for(bench *bench, size_t polynomials) {
    qcdfr_arena *arena = &bench->arena;
    const size_t bytes = polynomials * ct_words(bench->code.r) * sizeof(uint64_t);
    const operands with = {.bench = bench,
                           .prf = qcdfr_ct_prf_new(),
                           .ring = qcdfr_ct_ring_new(arena, bench->code.r, bench->backend),
                           .positions = qcdfr_scratch(arena, bench->code.d * sizeof(uint32_t)),
                           .dense = qcdfr_scratch(arena, bytes),
                           .inverses = qcdfr_scratch(arena, bytes)};
    if (!with.prf) qcdfr_refuse(arena, "did not start", "OpenSSL");
    bench_check(bench);
    return with;
}

void bench_symmetric(bench *bench) {
    operands with = with_room_for(bench, bench->code.n0);
    bench_time(bench, "sampling", "r bits", draw_bits, &with);
    bench_time(bench, "sampling", "r bits, odd weight", draw_odd_weight, &with);
    bench_time(bench, "sampling", "r bits, weight d", draw_block, &with);
    with.count = ((size_t)bench->code.n0 * bench->code.r + 7) / 8;
    for (with.hash = QCDFR_CT_SHA256; with.hash <= QCDFR_CT_SHA384; with.hash++) {
        const char *name = with.hash == QCDFR_CT_SHA256 ? "SHA-256 of n bits" : "SHA-384 of n bits";
        bench_time(bench, name, "OpenSSL", hash_serially, &with);
        if (hashes_in_lanes(&with))
            bench_time(bench, name, "ParallelizedHash", hash_in_lanes, &with);
    }
    qcdfr_ct_prf_free(with.prf);
}

void bench_batches(bench *bench) {
    if (qcdfr_ct_qcbits_obstacle(&bench->code) || bench->code.r > BENCH_SLOW_ROWS_UP_TO) return;
    operands with = with_room_for(bench, LARGEST_BATCH);
    for (with.count = 1; with.count <= LARGEST_BATCH; with.count = with.count / 100 * 100 + 100) {
        char variant[64];
        snprintf(variant, sizeof variant, "batch of %zu", with.count);
        bench_time_each(bench, "a key in a batch", variant, generate_batch, &with, with.count);
    }
    qcdfr_ct_prf_free(with.prf);
}

#endif
