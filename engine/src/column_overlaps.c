#include "qcdfr/column_overlaps.h"

#include <string.h>

struct qcdfr_column_overlaps {
    qcdfr_code code;
    bool has_key;
    uint32_t *key;
    /* Entry k*(d + 1) + v: how many other columns share at least v checks with one of block k. */
    uint32_t *at_least;
    uint16_t *by_shift;
    uint32_t of_pair[QCDFR_MAX_COLUMN_WEIGHT + 1]; /* `at_least`, within one pair of blocks */
    uint16_t repeats[QCDFR_MAX_COLUMN_WEIGHT + 1];
};

qcdfr_column_overlaps *qcdfr_new_column_overlaps(qcdfr_arena *arena, const qcdfr_code *code) {
    qcdfr_column_overlaps *self = qcdfr_scratch(arena, sizeof *self);
    if (!self) return NULL;
    self->code = *code;
    self->key = qcdfr_scratch(arena, sizeof(uint32_t) * code->n0 * code->d);
    self->at_least = qcdfr_scratch(arena, sizeof(uint32_t) * code->n0 * (code->d + 1));
    self->by_shift = qcdfr_scratch(arena, sizeof(uint16_t) * code->r);
    return self;
}

static void tally_pair(qcdfr_column_overlaps *self, const uint32_t *a, const uint32_t *b) {
    const uint32_t r = self->code.r, d = self->code.d;
    uint16_t *by_shift = memset(self->by_shift, 0, r * sizeof *by_shift);
    memset(self->of_pair, 0, (d + 1) * sizeof *self->of_pair);
    self->of_pair[1] = d * d;
    for (uint32_t i = 0; i < d; i++) {
        /* Most shifts occur once. Listing only the others needs no branch. */
        uint32_t count = 0;
        for (uint32_t j = 0; j < d; j++) {
            const uint16_t overlap = ++by_shift[a[i] - b[j] + (a[i] < b[j] ? r : 0)];
            self->repeats[count] = overlap;
            count += overlap > 1;
        }
        self->of_pair[1] -= count;
        while (count--) self->of_pair[self->repeats[count]]++;
    }
}

static void use_key(qcdfr_column_overlaps *self, const uint32_t *key) {
    const size_t n0 = self->code.n0, d = self->code.d;
    if (self->has_key && memcmp(self->key, key, n0 * d * sizeof *key) == 0) return;
    memcpy(self->key, key, n0 * d * sizeof *key);
    self->has_key = true;
    memset(self->at_least, 0, n0 * (d + 1) * sizeof *self->at_least);
    for (size_t a = 0; a < n0; a++)
        for (size_t b = 0; b <= a; b++) {
            tally_pair(self, key + a * d, key + b * d);
            for (size_t v = 1; v <= d; v++) {
                /* Within a block, one of the columns is the column itself. */
                self->at_least[a * (d + 1) + v] += self->of_pair[v] - (a == b);
                if (a != b) self->at_least[b * (d + 1) + v] += self->of_pair[v];
            }
        }
}

uint32_t qcdfr_largest_overlap_sum(qcdfr_column_overlaps *overlaps, const uint32_t *key,
                                   uint32_t z) {
    use_key(overlaps, key);
    uint32_t largest = 0;
    for (size_t block = 0, d = overlaps->code.d; block < overlaps->code.n0; block++) {
        /* Each of the z largest overlaps adds 1 for every v that it reaches. */
        const uint32_t *at_least = overlaps->at_least + block * (d + 1);
        uint32_t sum = 0;
        for (size_t v = 1; v <= d; v++) sum += at_least[v] < z ? at_least[v] : z;
        if (sum > largest) largest = sum;
    }
    return largest;
}

/* A right position has a counter of at most m(z), and a wrong one of at least d - m(z - 1). */
bool qcdfr_passes_ledacrypt_filter(qcdfr_column_overlaps *overlaps, const uint32_t *key,
                                   uint32_t z) {
    return qcdfr_largest_overlap_sum(overlaps, key, z) +
               qcdfr_largest_overlap_sum(overlaps, key, z - 1) <
           overlaps->code.d;
}
