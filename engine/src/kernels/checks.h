/* Kernels on the checks of one position. They read a wrapped polynomial at scattered places, which
 * spares unrolling it. The *address* of a check is the index of its first bit there. */
#pragma once

#include "numbers.h"

/* Check i + k * strip has the address 8i + k, which is 8 times the check, modulo 8 * strip - 1. */
INLINE numbers addresses_of(const qcdfr_layout *layout, int32_t index, numbers entries) {
    const int32_t modulus = 8 * (int32_t)layout->strip - 1;
    numbers address = subtract_if_fits(entries + index, (int32_t)layout->r) << 3;
    for (int32_t part = 4; part; part /= 2) address = subtract_if_fits(address, part * modulus);
    return address;
}

static uint32_t list_set_checks(const qcdfr_layout *shape, const uint8_t *wrapped, uint32_t index,
                                const uint32_t *entries, size_t count, uint32_t *addresses) {
    const qcdfr_layout layout = *shape; /* a copy, which no store can change */
    uint32_t *next = addresses;
    /* All loads go first: some hosts let no load pass a store whose address is not yet known. */
    uint32_t choices[QCDFR_MAX_COLUMN_WEIGHT / NUMBERS + 1];
    numbers all[QCDFR_MAX_COLUMN_WEIGHT / NUMBERS + 1];
    for (size_t i = 0, v = 0; i < count; i += NUMBERS, v++) {
        all[v] = addresses_of(&layout, (int32_t)index, load_numbers(entries + i, count - i));
        choices[v] = bits_at(wrapped, all[v]) & first_numbers(count - i);
    }
    for (size_t v = 0; v * NUMBERS < count; v++) next = append_numbers(next, all[v], choices[v]);
    *(unaligned_numbers *)next = (numbers){0};
    return (uint32_t)(next - addresses);
}

static uint32_t count_set_checks(const uint8_t *wrapped, const uint32_t *addresses, size_t count) {
    uint32_t set = 0;
    for (size_t i = 0; i < count; i += NUMBERS)
        set += count_numbers(bits_at(wrapped, (numbers)vec_load(addresses + i)) &
                             first_numbers(count - i));
    return set;
}
