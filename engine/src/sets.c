/* The operations of fast.h on sets of positions. */
#include <string.h>

#include "packed.h"

qcdfr_set *qcdfr_new_sets(qcdfr_decoder *decoder, void *allocate(qcdfr_arena *, size_t),
                          size_t count) {
    return allocate(&decoder->arena, count * set_bytes(decoder));
}

qcdfr_set *qcdfr_set_at(const qcdfr_decoder *decoder, qcdfr_set *sets, size_t index) {
    return (qcdfr_set *)((char *)sets + index * set_bytes(decoder));
}

void qcdfr_clear(const qcdfr_decoder *decoder, qcdfr_set *set) {
    memset(set, 0, set_bytes(decoder));
}

void qcdfr_toggle(const qcdfr_decoder *decoder, qcdfr_set *set, uint32_t position) {
    toggle_position(decoder->packed, (set_word *)set, position);
}

void qcdfr_copy_within(const qcdfr_decoder *decoder, qcdfr_set *to, const qcdfr_set *from,
                       const qcdfr_set *within) {
    decoder->packed->kernels->copy_within(&decoder->packed->layout, (set_word *)to,
                                          (const set_word *)from, (const set_word *)within);
}

void qcdfr_subtract(const qcdfr_decoder *decoder, qcdfr_set *set, const qcdfr_set *removed) {
    qcdfr_copy_within(decoder, set, NULL, removed);
}

void qcdfr_get_estimate(const qcdfr_decoder *decoder, qcdfr_set *estimate) {
    const set_word *residual = decoder->packed->residual, *error = decoder->packed->error;
    for (size_t w = 0, end = decoder->packed->layout.set_words; w < end; w++)
        ((set_word *)estimate)[w] = residual[w] ^ error[w];
}

uint32_t qcdfr_list(const qcdfr_decoder *decoder, const qcdfr_set *set, uint32_t *positions) {
    const qcdfr_packed *packed = decoder->packed;
    const qcdfr_layout *layout = &packed->layout;
    const set_word *members = (const set_word *)set;
    const uint32_t *word = packed->words, block_words = layout->block_bytes / 8;
    const uint32_t *end = word + packed->kernels->find_words(layout, members, packed->words);
    uint32_t count = 0;
    /* A counting sort: within a block, the bit of a byte decides the order first. */
    for (uint32_t block = 0; block < layout->n0; block++) {
        const uint32_t *first = word;
        uint32_t sizes[8] = {0}, next[8];
        for (; word < end && *word < (block + 1) * block_words; word++)
            for (uint64_t bits = members[*word]; bits; bits &= bits - 1)
                sizes[__builtin_ctzll(bits) % 8]++;
        for (uint32_t bit = 0; bit < 8; count += sizes[bit++]) next[bit] = count;
        for (; first < word; first++) {
            const uint32_t base = block * layout->r + 8 * (*first - block * block_words);
            for (uint64_t bits = members[*first]; bits; bits &= bits - 1) {
                const uint32_t bit = __builtin_ctzll(bits);
                positions[next[bit % 8]++] = base + bit % 8 * layout->strip + bit / 8;
            }
        }
    }
    return count;
}

uint32_t qcdfr_size(const qcdfr_decoder *decoder, const qcdfr_set *set) {
    const qcdfr_packed *packed = decoder->packed;
    uint32_t size = 0;
    for (size_t block = 0; block < decoder->code.n0; block++)
        size += packed->kernels->polynomial_weight(
            &packed->layout, (const uint8_t *)set + block * packed->layout.block_bytes);
    return size;
}
