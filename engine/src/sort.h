#pragma once

#include <stddef.h>
#include <stdint.h>

/* Shell sort: on supports of a hundred entries it is several times as fast as qsort. */
static inline void sort_indices(uint32_t *values, size_t count) {
    size_t gap = 1;
    while (gap < count / 9) gap = 3 * gap + 1;
    for (; gap > 0; gap /= 3)
        for (size_t i = gap; i < count; i++) {
            const uint32_t value = values[i];
            size_t j = i;
            for (; j >= gap && values[j - gap] > value; j -= gap) values[j] = values[j - gap];
            values[j] = value;
        }
}
