#include <string.h>

#include "operations.h"
#include "packed.h"

typedef uint8_t bytes __attribute__((vector_size(16), aligned(1), may_alias));
enum { VECTORS = BYTES_COUNTED_AT_ONCE / sizeof(bytes), MOST_IN_A_HALF_BYTE = 15 };

/* Adds up the low and the high halves of the bytes at each offset, for up to 255 offsets. */
static void sum_halves(const uint8_t *pairs, const uint32_t *offsets, size_t count, bytes *low,
                       bytes *high) {
    for (size_t i = 0; i < count;) {
        bytes sums[VECTORS] = {0};
        const size_t end = count - i < MOST_IN_A_HALF_BYTE ? count : i + MOST_IN_A_HALF_BYTE;
        for (; i < end; i++)
            for (size_t v = 0; v < VECTORS; v++)
                sums[v] += ((const bytes *)(pairs + offsets[i]))[v];
        for (size_t v = 0; v < VECTORS; v++) {
            low[v] += sums[v] & 15;
            high[v] += sums[v] >> 4;
        }
    }
}

static void add_sums(int16_t *restrict counters, const uint8_t *restrict sums, size_t left) {
    if (left > BYTES_COUNTED_AT_ONCE) left = BYTES_COUNTED_AT_ONCE;
    for (size_t j = 0; j < left; j++) counters[j] = (int16_t)(counters[j] + sums[j]);
}

/* Each byte holds two checks that are half a block apart, so that one addition serves two counters.
 */
void qcdfr_count_bytes(const qcdfr_code *code, const uint32_t *key, uint8_t *checks,
                       int16_t *counters) {
    const size_t r = code->r, d = code->d, half = (r + 1) / 2;
    memcpy(checks + r, checks, r);
    for (size_t i = 0; i < r + half - 1; i++) checks[i] |= checks[i + half] << 4;
    memset(counters, 0, code->n0 * r * sizeof *counters);
    for (size_t block = 0; block < code->n0; block++, key += d, counters += r)
        for (size_t first = 0; first < half; first += BYTES_COUNTED_AT_ONCE)
            for (size_t i = 0; i < d; i += UINT8_MAX) {
                bytes low[VECTORS] = {0}, high[VECTORS] = {0};
                sum_halves(checks + first, key + i, d - i < UINT8_MAX ? d - i : UINT8_MAX, low,
                           high);
                add_sums(counters + first, (const uint8_t *)low, half - first);
                add_sums(counters + half + first, (const uint8_t *)high, r - half - first);
            }
}

static void count_all(qcdfr_decoder *decoder, uint8_t *checks, int16_t *counters) {
    qcdfr_unpack_syndrome(decoder, checks);
    qcdfr_count_bytes(&decoder->code, decoder->key, checks, counters);
}

const set_operations qcdfr_packed_operations = {.set_bytes = set_bytes,
                                                .toggle = qcdfr_toggle,
                                                .subtract = qcdfr_subtract,
                                                .copy_within = qcdfr_copy_within,
                                                .list = qcdfr_list,
                                                .get_guess = qcdfr_get_guess,
                                                .unpack_syndrome = qcdfr_unpack_syndrome,
                                                .flip = qcdfr_flip,
                                                .select = qcdfr_select,
                                                .select_levels = qcdfr_select_levels,
                                                .count_largest = qcdfr_count_largest,
                                                .at_least = qcdfr_at_least,
                                                .count_all = count_all};
