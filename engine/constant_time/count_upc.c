#include <string.h>

#include "flip_kernels.h"

qcdfr_ct_upc *qcdfr_ct_upc_new(qcdfr_arena *arena, uint32_t r, uint32_t d, qcdfr_backend backend) {
    if (r > QCDFR_MAX_BLOCK_SIZE || d < 1 || d > r || d > CT_UPC_MAX_WEIGHT)
        qcdfr_refuse(arena, "out of range for counters of one byte", "code");
    if (!qcdfr_ct_is_usable(backend))
        qcdfr_refuse(arena, "not supported by this CPU", qcdfr_backend_name(backend));
    qcdfr_ct_upc *upc = qcdfr_scratch(arena, sizeof *upc);
    const qcdfr_ct_upc made = {r, d, CT_PICK(qcdfr_ct_flip, backend),
                               qcdfr_scratch(arena, 2 * (size_t)r + CT_UPC_PADDING),
                               qcdfr_scratch(arena, (size_t)r + CT_UPC_PADDING)};
    if (arena->error.problem) return NULL;
    *upc = made;
    return upc;
}

void qcdfr_ct_upc_load(qcdfr_ct_upc *upc, const uint64_t *syndrome) {
    for (size_t i = 0; i < upc->r; i++) upc->doubled[i] = syndrome[i / 64] >> i % 64 & 1;
    memcpy(upc->doubled + upc->r, upc->doubled, upc->r);
}

void qcdfr_ct_count_upc(qcdfr_ct_upc *upc, const uint32_t *support) {
    upc->kernels->count_bytes(upc, support, NULL, upc->d);
}

void qcdfr_ct_count_upc_reduced(qcdfr_ct_upc *upc, const uint32_t *support, uint32_t first,
                                uint32_t left_out) {
    uint32_t kept[CT_UPC_MAX_WEIGHT], weight = 0;
    for (uint32_t i = left_out; i < upc->d; i++) kept[weight++] = support[(first + i) % upc->d];
    upc->kernels->count_bytes(upc, kept, NULL, weight);
}

/* A check's byte is 0 or 1, so an AND with `is_real` removes the fake entries. */
void qcdfr_ct_count_upc_with_fakes(qcdfr_ct_upc *upc, const uint32_t *support,
                                   const uint8_t *is_real, uint32_t entries) {
    upc->kernels->count_bytes(upc, support, is_real, entries);
}

uint32_t qcdfr_ct_fake_bits(uint32_t r, uint32_t d, uint32_t security) {
    double share = 1; /* C(d + fakes, d) / 2^(2 * security) */
    uint32_t fakes = 0;
    for (uint32_t i = 0; i < security; i++) share /= 4;
    for (; share <= 1 && d + fakes < r; fakes++) share *= (d + fakes + 1.0) / (fakes + 1);
    return fakes;
}
