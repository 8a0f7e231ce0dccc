/* Kernels on polynomials modulo x^r - 1. */
#pragma once

#include "planes.h"
#include "sort.h"

/* Byte i + m*strip is bytes i and i + spare, joined and shifted by m. */
INLINE vec strip_part(const uint8_t *from, size_t spare, size_t m) {
    const vec kept = vec_bytes(0xff >> m);
    return (vec_load(from) >> m & kept) | (vec_load(from + spare) << (8 - m) & ~kept);
}

enum { SHORT_STRIP = 192 };

/* Loads each vector once for all strips. From the top down, so that no overrun is left behind. */
INLINE void unroll_short(size_t strip, size_t spare, const uint8_t *restrict wrapped,
                         uint8_t *restrict unrolled) {
    for (size_t vectors = (strip - 1) / VEC_BYTES + 1; vectors-- > 0;) {
        const size_t i = vectors * VEC_BYTES;
#pragma GCC unroll 9
        for (size_t m = 0; m <= 8; m++)
            vec_store(unrolled + m * strip + i, strip_part(wrapped + i, spare, m));
    }
}

/* A store that splits a cache line costs more than two loads that do, so all stores but a strip's
 * first are aligned. Its last runs into the next strip, which follows. */
static void unroll(const qcdfr_layout *layout, const uint8_t *wrapped, uint8_t *unrolled) {
    const size_t strip = layout->strip, spare = layout->spare;
    if (strip <= SHORT_STRIP) {
        unroll_short(strip, spare, wrapped, unrolled);
        return;
    }
#pragma GCC unroll 9
    for (size_t m = 0; m <= 8; m++) {
        uint8_t *to = unrolled + m * strip;
        vec_store(to, strip_part(wrapped, spare, m));
#pragma GCC unroll 3
        for (size_t i = VEC_BYTES - m * strip % VEC_BYTES; i < strip; i += VEC_BYTES)
            vec_store(to + i, strip_part(wrapped + i, spare, m));
    }
}

/* A sum of rotations, from some byte of the polynomials on. */
typedef struct {
    uint8_t *sum;
    const uint8_t *start, *unrolled;
    const uint32_t *offsets;
    size_t count;
} rotation_sum;

enum { MOST_SUMMED_VECTORS = 13 };

#ifdef QCDFR_ISA_avx512
/* A load that splits a cache line costs two. On some CPUs it is faster to load each line once, and
 * to cut the vectors out with a byte permutation. That is a VBMI instruction, which the compiler is
 * not allowed to use by itself. */
INLINE void add_by_permuting(size_t vectors, vec *total, const uint8_t *rotation) {
    typedef uint8_t bytes __attribute__((vector_size(VEC_BYTES)));
    const size_t skipped = (uintptr_t)rotation % VEC_BYTES;
    const vec ascending = (vec){0, 1, 2, 3, 4, 5, 6, 7} * 0x0808080808080808U + 0x0706050403020100U;
    const bytes wanted = (bytes)ascending + (uint8_t)skipped;
    const vec *lines = (const vec *)(rotation - skipped);
    KEEP_SCALAR(lines);
    vec line = lines[0];
    EACH_VECTOR(vectors) {
        const vec next = lines[v + 1];
        __asm__("vpermt2b %2, %1, %0" : "+v"(line) : "v"(wanted), "v"(next));
        total[v] ^= line;
        line = next;
    }
}
#endif

/* Takes `vectors` vectors of the sum, which stay in registers. */
INLINE void sum_with(size_t vectors, bool permutes, rotation_sum job) {
    vec total[MOST_SUMMED_VECTORS];
    EACH_VECTOR(vectors) total[v] = vec_load(job.start + v * VEC_BYTES);
#ifdef QCDFR_ISA_avx512
    for (; permutes && job.count; job.count--)
        add_by_permuting(vectors, total, job.unrolled + *job.offsets++);
#endif
    for (size_t i = 0; i < job.count; i++) {
        const uint8_t *rotation = job.unrolled + job.offsets[i];
        EACH_VECTOR(vectors) total[v] ^= vec_load(rotation + v * VEC_BYTES);
    }
    EACH_VECTOR(vectors) vec_store(job.sum + v * VEC_BYTES, total[v]);
}

/* Takes the bytes [first, end) of the sum, in parts of nearly equal length. */
static void sum_between(size_t first, size_t end, bool permutes, rotation_sum job) {
    for (size_t parts = ((end - first) / VEC_BYTES - 1) / MOST_SUMMED_VECTORS + 1; parts; parts--) {
        const uint32_t left = (uint32_t)((end - first) / VEC_BYTES);
        const size_t vectors = parts == 1 ? left : left / (uint32_t)parts; /* division is slow */
        const rotation_sum part = {job.sum + first, job.start + first, job.unrolled + first,
                                   job.offsets, job.count};
#define SUM(vectors)                                                                               \
    case vectors: sum_with(vectors, permutes && (vectors) > 2, part); break;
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

static void add_rotations(const qcdfr_layout *layout, uint8_t *sum, const uint8_t *start,
                          const uint8_t *unrolled, uint32_t *offsets, size_t count) {
    enum { SEGMENT_BYTES = 6144, NEIGHBOURS = 16 };
    const size_t bytes = layout->wrapped_bytes;
    if (!outgrows_cache(layout) || count <= NEIGHBOURS) {
        sum_between(0, bytes, layout->permutes_bytes,
                    (rotation_sum){sum, start, unrolled, offsets, count});
        return;
    }
    sort_indices(offsets, count);
    for (size_t first = 0; first < bytes; first += SEGMENT_BYTES)
        for (size_t i = 0; i < count; i += NEIGHBOURS)
            sum_between(first, bytes - first < SEGMENT_BYTES ? bytes : first + SEGMENT_BYTES,
                        layout->permutes_bytes,
                        (rotation_sum){sum, i ? sum : start, unrolled, offsets + i,
                                       count - i < NEIGHBOURS ? count - i : NEIGHBOURS});
}

static void unite_rotations(const qcdfr_layout *layout, uint8_t *once, uint8_t *twice,
                            const uint8_t *unrolled, const uint32_t *offsets, size_t count) {
    for (size_t byte = 0; byte < layout->wrapped_bytes;
         byte += (size_t)UNITED_VECTORS * VEC_BYTES) {
        vec in_one[UNITED_VECTORS], in_two[UNITED_VECTORS];
        EACH_VECTOR(UNITED_VECTORS) {
            in_one[v] = vec_load(once + byte + v * VEC_BYTES);
            in_two[v] = vec_load(twice + byte + v * VEC_BYTES);
        }
        for (size_t i = 0; i < count; i++)
            EACH_VECTOR(UNITED_VECTORS) {
                const vec rotation =
                    load_input((tile_source){unrolled + byte, VEC_BYTES}, v, offsets[i]);
                in_two[v] |= in_one[v] & rotation;
                in_one[v] |= rotation;
            }
        EACH_VECTOR(UNITED_VECTORS) {
            vec_store(once + byte + v * VEC_BYTES, in_one[v]);
            vec_store(twice + byte + v * VEC_BYTES, in_two[v]);
        }
    }
}

static uint32_t polynomial_weight(const qcdfr_layout *layout, const uint8_t *wrapped) {
    enum { BYTES_AT_A_TIME = 31 * VEC_BYTES }; /* the sums must fit in bytes */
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
    for (size_t i = 0, strip = layout->strip; i < strip;) {
        vec sums = {0};
        for (size_t end = strip - i < BYTES_AT_A_TIME ? strip : i + BYTES_AT_A_TIME; i < end;
             i += VEC_BYTES)
            sums += vec_weigh_bytes(vec_load(wrapped + i) & vec_load(first_copy + i));
        sums = (sums & 0x00ff00ff00ff00ffU) + (sums >> 8 & 0x00ff00ff00ff00ffU);
        sums += sums >> 16;
        total += (sums + (sums >> 32)) & 0xffff;
    }
    uint64_t weight = 0;
    for (int word = 0; word < VEC_WORDS; word++) weight += total[word];
    return (uint32_t)weight;
}
