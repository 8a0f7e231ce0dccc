#include "syndrome.h"

#include <string.h>

/* The columns of a key that overflows the first cache are added one block at a time. */
static uint32_t blocks_at_a_time(const qcdfr_layout *layout) {
    return layout->n0 * layout->unrolled_bytes <= 30000 ? layout->n0 : 1;
}

/* Repeats the first coefficients after the last, in a polynomial that holds each one once. */
static void wrap(const qcdfr_layout *layout, uint8_t *bytes) {
    const uint32_t r = layout->r, strip = layout->strip, spare = layout->spare;
    if (strip >= 2 * spare) {
        for (uint32_t i = 0; i < spare; i++) bytes[strip - spare + i] |= bytes[i] << 7;
        for (uint32_t i = 0; i < spare; i++)
            bytes[strip + i] = bytes[i] >> 1 | bytes[i + spare] << 7;
        return;
    }
    memset(bytes + strip, 0, spare);
    for (uint32_t i = 0; i < strip + spare; i++)
        for (uint32_t bit = 0; bit < 8; bit++) {
            const uint32_t index = (i + bit * strip) % r;
            bytes[i] |= (bytes[index % strip] >> index / strip & 1) << bit;
        }
}

void qcdfr_pack(const qcdfr_packed *packed, const uint32_t *support, uint32_t weight,
                uint8_t *wrapped) {
    memset(wrapped, 0, packed->layout.wrapped_bytes);
    packed->kernels->sets.toggle_positions(&packed->layout, support, weight, wrapped, NULL);
    wrap(&packed->layout, wrapped);
}

void qcdfr_add_columns(const qcdfr_packed *packed, const uint8_t *start, const set_word *set,
                       uint32_t word_count) {
    const qcdfr_layout *layout = &packed->layout;
    uint32_t *words = packed->words, *end = words + word_count;
    for (uint32_t block = blocks_at_a_time(layout); block <= layout->n0; block++) {
        uint32_t *next = block == layout->n0 ? end : words;
        while (next < end && *next < block * layout->block_bytes / 8) next++;
        const uint32_t members =
            packed->kernels->sets.list_offsets(layout, set, words, (uint32_t)(next - words),
                                               packed->origins, packed->pending, packed->offsets);
        packed->kernels->polynomials.add_rotations(layout, packed->syndrome, start, packed->columns,
                                                   packed->offsets, members);
        start = packed->syndrome;
        words = next;
    }
}

void qcdfr_add_listed_columns(const qcdfr_packed *packed, const uint8_t *start, uint32_t count) {
    const qcdfr_layout *layout = &packed->layout;
    uint32_t *offsets = packed->offsets;
    for (uint32_t block = blocks_at_a_time(layout); block <= layout->n0; block++) {
        /* Moves this block's offsets to the front, without a branch. */
        uint32_t taken = block == layout->n0 ? count : 0;
        for (uint32_t i = taken, end = block * layout->unrolled_bytes; i < count; i++) {
            const uint32_t offset = offsets[i];
            packed->spare_offsets[i - taken] = offsets[taken] = offset;
            taken += offset < end;
        }
        packed->kernels->polynomials.add_rotations(layout, packed->syndrome, start, packed->columns,
                                                   offsets, taken);
        if (block < layout->n0)
            memcpy(offsets, packed->spare_offsets, (count - taken) * sizeof *offsets);
        count -= taken;
        start = packed->syndrome;
    }
}

void qcdfr_add_product(const qcdfr_packed *packed, const uint8_t *start, const set_word *set,
                       size_t block, const uint32_t *entries, uint32_t count) {
    const qcdfr_layout *layout = &packed->layout;
    memcpy(packed->wrapped, set + block * layout->block_bytes / 8, layout->strip);
    wrap(layout, packed->wrapped);
    packed->kernels->polynomials.make_summand(layout, packed->wrapped, packed->unrolled);
    for (uint32_t i = 0; i < count; i++) packed->offsets[i] = layout->r - entries[i];
    packed->kernels->polynomials.add_rotations(layout, packed->syndrome, start, packed->unrolled,
                                               packed->offsets, count);
}

static void multiply_residual(const qcdfr_decoder *decoder) {
    const qcdfr_packed *packed = decoder->packed;
    for (size_t block = 0, d = decoder->code.d; block < decoder->code.n0; block++)
        qcdfr_add_product(packed, block ? packed->syndrome : packed->noise, packed->residual, block,
                          decoder->key + block * d, d);
}

void qcdfr_rebuild_syndrome(qcdfr_decoder *decoder) {
    const qcdfr_packed *packed = decoder->packed;
    const uint32_t members = decoder->status.residual_weight;
    *packed->syndrome_is_stale = false;
    if (members > sparse_limit(&decoder->code)) {
        multiply_residual(decoder);
        return;
    }
    const uint32_t word_count =
        members ? packed->kernels->sets.find_words(&packed->layout, packed->residual, packed->words)
                : 0;
    qcdfr_add_columns(packed, packed->noise, packed->residual, word_count);
}

uint8_t *qcdfr_unrolled_syndrome(qcdfr_decoder *decoder) {
    qcdfr_packed *packed = decoder->packed;
    if (packed->of_syndrome.is_unrolled &&
        take_shortcut(&decoder->shortcuts, SHORTCUT_KEEP_UNROLLED))
        return packed->unrolled;
    if (*packed->syndrome_is_stale) qcdfr_rebuild_syndrome(decoder);
    packed->kernels->polynomials.unroll(&packed->layout, packed->syndrome, packed->unrolled);
    packed->of_syndrome.is_unrolled = true;
    return packed->unrolled;
}

void qcdfr_unpack_syndrome(qcdfr_decoder *decoder, uint8_t *checks) {
    const uint8_t *unrolled = qcdfr_unrolled_syndrome(decoder);
    for (uint32_t i = 0, r = decoder->code.r; i < r; i++) checks[i] = unrolled[i] & 1;
}
