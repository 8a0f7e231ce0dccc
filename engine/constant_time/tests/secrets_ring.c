/* Dense arithmetic and bounded gaps, on secret polynomials and positions. */
#include "bounded_gaps.h"
#include "ring.h"
#include "secrets.h"

static void use_ring(uint32_t r, qcdfr_backend backend) {
    qcdfr_arena arena = {0};
    qcdfr_ct_ring *ring = qcdfr_ct_ring_new(&arena, r, backend);
    const size_t words = ct_words(r), bytes = words * sizeof(uint64_t);
    uint64_t *pair = qcdfr_scratch(&arena, 2 * bytes), *out = qcdfr_scratch(&arena, 2 * bytes);
    uint32_t positions[] = {0, 5, r - 1, r + 1, r + 2, r + 30};
    ct_mark_secret(positions, sizeof positions);
    qcdfr_ct_set_bits(ring, pair, positions, 6, 0);
    qcdfr_ct_set_bits(ring, pair + words, positions, 6, r);
    expect_secret("setting bits", pair, bytes);
    ct_mark_secret(pair, 2 * bytes);

    qcdfr_ct_multiply(ring, out, pair, pair + words);
    expect_secret("a product", out, bytes);
    qcdfr_ct_square(ring, out, pair, 100);
    expect_secret("many squarings", out, bytes);
    const uint64_t found[] = {
        qcdfr_ct_invert(ring, out, pair),
        qcdfr_ct_invert_wu(ring, out, pair),
        qcdfr_ct_invert_shortened(ring, out, pair, 0.6),
        qcdfr_ct_invert_batch(ring, out, pair, 2),
    };
    for (size_t i = 0; i < 4; i++) expect_secret("an inversion", found + i, sizeof *found);
    qcdfr_release(&arena);
}

static void use_gaps(qcdfr_backend backend) {
    enum { R = 4801, WEIGHT = 5 };
    qcdfr_arena arena = {0};
    qcdfr_ct_gaps *gaps = qcdfr_ct_gaps_new(&arena, R, backend, WEIGHT, 1024, 4);
    uint32_t support[WEIGHT] = {4000, 0, 7, 900, 3100};
    uint64_t dense[R / 64 + 1] = {3}, sum[R / 64 + 1] = {0};
    ct_mark_secret(support, sizeof support);
    ct_mark_secret(dense, sizeof dense);
    const uint64_t fits = qcdfr_ct_gaps_set_support(gaps, support);
    expect_secret("sorting the gaps", &fits, sizeof fits);
    qcdfr_ct_gaps_add_product(gaps, sum, dense);
    expect_secret("a product with bounded gaps", sum, sizeof sum);
    qcdfr_release(&arena);
}

void use_secrets(qcdfr_backend backend) {
    use_gaps(backend);
    use_ring(1283, backend);
    use_ring(58, backend);
}
