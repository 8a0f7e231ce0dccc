#include <string.h>

#include "flip_kernels.h"

qcdfr_ct_rotator *qcdfr_ct_rotator_new(qcdfr_arena *arena, uint32_t r, qcdfr_backend backend) {
    if (r < 1 || r > QCDFR_MAX_BLOCK_SIZE) qcdfr_refuse(arena, "out of range", "r");
    if (!qcdfr_ct_is_usable(backend))
        qcdfr_refuse(arena, "not supported by this CPU", qcdfr_backend_name(backend));
    const size_t bytes = ct_padded_words(r) * sizeof(uint64_t);
    const size_t doubled_bytes = ct_doubled_words(r) * sizeof(uint64_t);
    /* The table needs fewer stores but more selections, and portable code has no instruction
     * that selects. */
    const qcdfr_ct_shifter faster = backend == QCDFR_PORTABLE ? CT_BARREL : CT_TABLE_OF_ROTATIONS;
    qcdfr_ct_rotator *rotator = qcdfr_scratch(arena, sizeof *rotator);
    const qcdfr_ct_rotator made = {.r = r,
                                   .shifter = faster,
                                   .kernels = CT_PICK(qcdfr_ct_flip, backend),
                                   .ones = qcdfr_scratch(arena, bytes),
                                   .doubled = qcdfr_scratch(arena, doubled_bytes),
                                   .window = qcdfr_scratch(arena, doubled_bytes),
                                   .rows = qcdfr_scratch(arena, CT_ROWS * bytes)};
    if (arena->error.problem) return NULL;
    memset(made.ones, 0xff, ct_words(r) * sizeof(uint64_t));
    made.ones[ct_words(r) - 1] = last_word_mask(r);
    *rotator = made;
    return rotator;
}

void qcdfr_ct_double(uint64_t *restrict doubled, const uint64_t *restrict polynomial, uint32_t r) {
    const size_t words = ct_words(r), shift = r % 64;
    uint64_t *second = doubled + r / 64;
    memcpy(doubled, polynomial, words * sizeof *doubled);
    if (!shift) {
        memcpy(second, polynomial, words * sizeof *doubled);
        return;
    }
    second[0] |= polynomial[0] << shift;
    for (size_t i = 1; i < words; i++)
        second[i] = polynomial[i] << shift | polynomial[i - 1] >> (64 - shift);
    second[words] = polynomial[words - 1] >> (64 - shift);
}

void qcdfr_ct_load(qcdfr_ct_rotator *rotator, const uint64_t *polynomial) {
    qcdfr_ct_double(rotator->doubled, polynomial, rotator->r);
}

void qcdfr_ct_rotate(qcdfr_ct_rotator *rotator, uint64_t *out, uint32_t amount) {
    rotator->kernels->rotate(rotator, rotator->rows, amount);
    memcpy(out, rotator->rows, ct_words(rotator->r) * sizeof *out);
}

void qcdfr_ct_add_sparse_product(qcdfr_ct_rotator *rotator, uint64_t *sum, const uint32_t *support,
                                 uint32_t weight) {
    const size_t bytes = ct_words(rotator->r) * sizeof *sum;
    memcpy(rotator->rows, sum, bytes);
    rotator->kernels->add_product(rotator, rotator->rows, support, weight);
    memcpy(sum, rotator->rows, bytes);
}

void qcdfr_ct_count(qcdfr_ct_rotator *rotator, uint64_t *planes, const uint32_t *support,
                    uint32_t weight) {
    rotator->kernels->count(rotator, planes, support, weight);
}
