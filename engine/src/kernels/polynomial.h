/* Kernels on polynomials modulo x^r - 1. */
#pragma once

#include "sort.h"
#ifdef QCDFR_VBMI2
#include "unroll_vbmi2.h"
#else
#include "unroll.h"
#endif

/* A sum of rotations, from some byte of the polynomials on. */
typedef struct {
    uint8_t *sum;
    const uint8_t *start, *summand;
    const uint32_t *offsets;
    size_t count;
} rotation_sum;

enum { MOST_SUMMED_VECTORS = 13 };

/* Takes `vectors` vectors of the sum, which stay in registers. */
INLINE void sum_with(size_t vectors, rotation_sum job) {
    vec total[MOST_SUMMED_VECTORS];
    EACH_VECTOR(vectors) total[v] = (vec){0};
    for (size_t i = 0; i < job.count; i++)
        EACH_VECTOR(vectors) total[v] ^= load_rotation(job.summand, job.offsets[i], v);
    EACH_VECTOR(vectors)
        vec_store(job.sum + v * VEC_BYTES,
                  vec_load(job.start + v * VEC_BYTES) ^ from_summand(total[v]));
}

/* Takes the bytes [first, end) of the sum, in parts of nearly equal length. */
INLINE void sum_between(size_t first, size_t end, rotation_sum job) {
    for (size_t parts = ((end - first) / VEC_BYTES - 1) / MOST_SUMMED_VECTORS + 1; parts; parts--) {
        const uint32_t left = (uint32_t)((end - first) / VEC_BYTES);
        const size_t vectors = parts == 1 ? left : left / (uint32_t)parts; /* division is slow */
        const rotation_sum part = {job.sum + first, job.start + first, job.summand + first,
                                   job.offsets, job.count};
#define SUM(vectors)                                                                               \
    case vectors: sum_with(vectors, part); break;
        switch (vectors) {
            SUM(1)
            SUM(2)
            SUM(3)
            SUM(4)
            SUM(5)
            SUM(6)
            SUM(7)
            SUM(8)
            SUM(9)
            SUM(10)
            SUM(11)
            SUM(12)
            SUM(13)
        default: __builtin_unreachable();
        }
        first += vectors * VEC_BYTES;
    }
}

enum { SEGMENT_BYTES = 6144, NEIGHBOURS = 16 };

/* Works in blocks that fit the first cache. */
static NOINLINE void add_long_rotations(size_t bytes, uint8_t *sum, const uint8_t *start,
                                        const uint8_t *summand, uint32_t *offsets, size_t count) {
    sort_indices(offsets, count);
    for (size_t first = 0; first < bytes; first += SEGMENT_BYTES)
        for (size_t i = 0; i < count; i += NEIGHBOURS)
            sum_between(first, bytes - first < SEGMENT_BYTES ? bytes : first + SEGMENT_BYTES,
                        (rotation_sum){sum, i ? sum : start, summand, offsets + i,
                                       count - i < NEIGHBOURS ? count - i : NEIGHBOURS});
}

static void add_rotations(const qcdfr_layout *layout, uint8_t *sum, const uint8_t *start,
                          const uint8_t *summand, uint32_t *offsets, size_t count) {
    if (outgrows_cache(layout) && count > NEIGHBOURS)
        add_long_rotations(layout->wrapped_bytes, sum, start, summand, offsets, count);
    else
        sum_between(0, layout->wrapped_bytes, (rotation_sum){sum, start, summand, offsets, count});
}

static void unite_rotations(const qcdfr_layout *layout, uint8_t *once, uint8_t *twice,
                            const uint8_t *summand, const uint32_t *offsets, size_t count) {
    for (size_t byte = 0; byte < layout->wrapped_bytes;
         byte += (size_t)UNITED_VECTORS * VEC_BYTES) {
        vec in_one[UNITED_VECTORS], in_two[UNITED_VECTORS];
        EACH_VECTOR(UNITED_VECTORS) {
            in_one[v] = to_summand(vec_load(once + byte + v * VEC_BYTES));
            in_two[v] = to_summand(vec_load(twice + byte + v * VEC_BYTES));
        }
        for (size_t i = 0; i < count; i++)
            EACH_VECTOR(UNITED_VECTORS) {
                const vec rotation = load_rotation(summand + byte, offsets[i], v);
                in_two[v] |= in_one[v] & rotation;
                in_one[v] |= rotation;
            }
        EACH_VECTOR(UNITED_VECTORS) {
            vec_store(once + byte + v * VEC_BYTES, from_summand(in_one[v]));
            vec_store(twice + byte + v * VEC_BYTES, from_summand(in_two[v]));
        }
    }
}

static void patch_summand(const qcdfr_layout *layout, uint8_t *summand, const uint32_t *entries,
                          size_t count) {
    const size_t r = layout->r, strip = layout->strip;
    for (size_t i = 0; i < count; i++)
        for (size_t bit = 0, byte = entries[i]; bit < 8; bit++) {
            for (size_t copy = byte; copy < 9 * strip; copy += r)
                toggle_in_summand(summand, copy, bit);
            byte = byte >= strip ? byte - strip : byte + r - strip;
        }
}

static uint32_t polynomial_weight(const qcdfr_layout *layout, const uint8_t *wrapped) {
    const uint8_t *first_copy = (const uint8_t *)layout->everything;
#ifdef __POPCNT__
    if (layout->strip <= SHORT_STRIP) {
        uint32_t weight = 0;
        for (size_t i = 0; 8 * i < layout->strip; i++)
            weight += __builtin_popcountll(((const set_word *)wrapped)[i] & layout->everything[i]);
        return weight;
    }
#endif
    vec total = {0};
#ifdef QCDFR_VBMI2
    for (size_t i = 0, strip = layout->strip; i < strip; i += VEC_BYTES)
        total +=
            (vec)_mm512_popcnt_epi64((__m512i)(vec_load(wrapped + i) & vec_load(first_copy + i)));
#else
    enum { BYTES_AT_A_TIME = 31 * VEC_BYTES }; /* the sums must fit in bytes */
    for (size_t i = 0, strip = layout->strip; i < strip;) {
        vec sums = {0};
        for (size_t end = strip - i < BYTES_AT_A_TIME ? strip : i + BYTES_AT_A_TIME; i < end;
             i += VEC_BYTES)
            sums += vec_weigh_bytes(vec_load(wrapped + i) & vec_load(first_copy + i));
        sums = (sums & 0x00ff00ff00ff00ffU) + (sums >> 8 & 0x00ff00ff00ff00ffU);
        sums += sums >> 16;
        total += (sums + (sums >> 32)) & 0xffff;
    }
#endif
    uint64_t weight = 0;
    for (int word = 0; word < VEC_WORDS; word++) weight += total[word];
    return (uint32_t)weight;
}
