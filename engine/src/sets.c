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
    decoder->packed->kernels->sets.copy_within(&decoder->packed->layout, (set_word *)to,
                                               (const set_word *)from, (const set_word *)within);
}

void qcdfr_subtract(const qcdfr_decoder *decoder, qcdfr_set *set, const qcdfr_set *removed) {
    qcdfr_copy_within(decoder, set, NULL, removed);
}

void qcdfr_get_guess(const qcdfr_decoder *decoder, qcdfr_set *guess) {
    const set_word *residual = decoder->packed->residual, *error = decoder->packed->error;
    for (size_t w = 0, end = decoder->packed->layout.set_words; w < end; w++)
        ((set_word *)guess)[w] = residual[w] ^ error[w];
}

uint32_t qcdfr_list(const qcdfr_decoder *decoder, const qcdfr_set *set, uint32_t *positions) {
    const qcdfr_packed *packed = decoder->packed;
    const qcdfr_layout *layout = &packed->layout;
    const set_word *members = (const set_word *)set;
    const uint32_t *word = packed->words, block_words = layout->block_bytes / 8;
    const uint32_t *end = word + packed->kernels->sets.find_words(layout, members, packed->words);
    uint32_t count = 0, *bits = packed->listed_bits;
    /* A counting sort: within a block, the bit of a byte decides the order first. */
    for (uint32_t block = 0; block < layout->n0; block++) {
        uint32_t found = 0, sizes[8] = {0}, next[8];
        for (; word < end && *word < (block + 1) * block_words; word++) {
            const uint32_t first = 64 * (*word - block * block_words);
            uint64_t left = members[*word];
            for (; left; left &= left - 1) bits[found++] = first + __builtin_ctzll(left);
        }
        for (uint32_t i = 0; i < found; i++) sizes[bits[i] % 8]++;
        for (uint32_t bit = 0; bit < 8; count += sizes[bit++]) next[bit] = count;
        for (uint32_t i = 0, base = block * layout->r, strip = layout->strip; i < found; i++)
            positions[next[bits[i] % 8]++] = base + bits[i] % 8 * strip + bits[i] / 8;
    }
    return count;
}

bool qcdfr_is_empty(const qcdfr_decoder *decoder, const qcdfr_set *set) {
    const qcdfr_packed *packed = decoder->packed;
    return !packed->kernels->sets.find_words(&packed->layout, (const set_word *)set, packed->words);
}

uint32_t qcdfr_size(const qcdfr_decoder *decoder, const qcdfr_set *set) {
    const qcdfr_packed *packed = decoder->packed;
    uint32_t size = 0;
    for (size_t block = 0; block < decoder->code.n0; block++)
        size += packed->kernels->polynomials.weight(
            &packed->layout, (const uint8_t *)set + block * packed->layout.block_bytes);
    return size;
}
