/* The vector kernels, and the layout that they work on.
 *
 * With strip = ceil(r/8), bit k of byte i of a polynomial holds coefficient (i + k*strip) mod r.
 * The first `strip` bytes hold every coefficient. A polynomial is
 *   - *wrapped* when its first strip + spare bytes follow that rule, and
 *   - *unrolled* when its first 9*strip bytes do: then a rotation is a load at a byte offset.
 * A *set* of positions has `block_bytes` for each block, each position once, and zeros elsewhere.
 */
#pragma once

#include "fast.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "qcdfr needs a little-endian CPU"
#endif

enum { MAX_PLANES = 10, MAX_VECTOR_BYTES = 64, MOST_ROTATIONS = 4 };

typedef uint64_t __attribute__((may_alias)) set_word;

typedef struct {
    uint32_t n0, r;
    uint32_t strip, spare;   /* 8*strip = r + spare */
    uint32_t block_bytes;    /* strip, in whole vectors */
    uint32_t wrapped_bytes;  /* strip + spare, in whole vectors */
    uint32_t unrolled_bytes; /* with room for loads and stores that run past the end */
    uint32_t set_words;
    const set_word *everything; /* the set of all positions */
} qcdfr_layout;

/* Past this, kernels work in blocks that fit the first cache, and want their offsets sorted. */
static inline bool outgrows_cache(const qcdfr_layout *layout) { return layout->r > 100000; }

/* Which counters to take. A *tile* is the positions of one vector of a set. */
typedef struct {
    const uint8_t *syndrome;  /* unrolled */
    const uint32_t *supports; /* `weight` offsets for each block */
    uint32_t weight;
    uint32_t syndrome_weight, residual_weight; /* these affect speed only */
    const set_word *among;
} qcdfr_counting;

typedef struct {
    uint32_t offset, floor;
} qcdfr_tile;

/* The counters of those tiles in which some counter reached a floor. */
typedef struct {
    uint8_t *planes; /* MAX_PLANES + 1 vectors for each tile */
    qcdfr_tile *tiles;
    uint32_t tile_count, plane_count;
} qcdfr_counters;

typedef struct {
    uint32_t flips, residual, estimate;
} qcdfr_weights;

typedef struct {
    uint32_t vector_bytes;
    void (*unroll)(const qcdfr_layout *layout, const uint8_t *wrapped, uint8_t *unrolled);
    /* sum = start + the rotations of `unrolled` that begin at `offsets`; both are wrapped.
     * May reorder the offsets. */
    void (*add_rotations)(const qcdfr_layout *layout, uint8_t *sum, const uint8_t *start,
                          const uint8_t *unrolled, uint32_t *offsets, size_t count);
    uint32_t (*polynomial_weight)(const qcdfr_layout *layout, const uint8_t *wrapped);
    /* For each threshold a set, one after the other, of the positions whose counter reaches it.
     * The first threshold must be the lowest. */
    void (*select)(const qcdfr_layout *layout, const qcdfr_counting *counting,
                   const uint32_t *thresholds, size_t levels, set_word *selected);
    /* The same for one threshold, position by position, given the non-zero words of `among`. */
    void (*select_few)(const qcdfr_layout *layout, const qcdfr_counting *counting,
                       const uint32_t *words, uint32_t word_count, uint32_t threshold,
                       set_word *selected);
    /* Keeps the counters that reach `floor`. With `floor_by_largest`, which must not fall, the
     * floor rises with the largest counter seen, and that counter is returned. */
    uint32_t (*count)(const qcdfr_layout *layout, const qcdfr_counting *counting, uint32_t floor,
                      const uint16_t *floor_by_largest, qcdfr_counters *counters);
    /* `threshold` must be at least the last floor of the count. */
    void (*at_least)(const qcdfr_layout *layout, const qcdfr_counters *counters, uint32_t threshold,
                     set_word *selected);
    /* Probes every position in index order, on a copy of the syndrome in `scratch`, which needs
     * sweep_scratch_bytes. A flip toggles all `d` checks of `key`. */
    void (*sweep)(const qcdfr_layout *layout, const qcdfr_counting *counting, const uint32_t *key,
                  uint32_t d, uint32_t threshold, uint8_t *scratch, set_word *flipped);
    /* to = `from` at the members of `within`; the empty set if `from` is NULL. */
    void (*copy_within)(const qcdfr_layout *layout, set_word *to, const set_word *from,
                        const set_word *within);
    /* Lists the indices of a set's non-zero words, and returns how many. May write 4 more. */
    uint32_t (*find_words)(const qcdfr_layout *layout, const set_word *set, uint32_t *words);
    /* residual += flips, given the non-zero words of `flips`; keeps `weights` up to date. */
    void (*apply)(const set_word *flips, const uint32_t *words, uint32_t word_count,
                  const set_word *error, set_word *residual, qcdfr_weights *weights);
    /* For each member of the set, origins[its word] - its index from the word's first position.
     * Uses up `words`; `pending` is scratch for as many. Returns the number of members. */
    uint32_t (*list_offsets)(const qcdfr_layout *layout, const set_word *set, uint32_t *words,
                             uint32_t word_count, const uint32_t *origins, uint64_t *pending,
                             uint32_t *offsets);
    /* Takes a vector of `bits` from first + each offset: is any bit set in `threshold` of them?
     * `first` is a multiple of 8, or 1 for the vector at 0 without its lowest bit;
     * `threshold` is at most MOST_ROTATIONS. */
    bool (*rotations_reach)(const uint64_t *bits, uint32_t first, const uint32_t *offsets,
                            uint32_t count, uint32_t threshold);
} qcdfr_kernels;

static inline size_t sweep_scratch_bytes(const qcdfr_layout *layout) {
    return layout->r + (size_t)12 * MAX_VECTOR_BYTES;
}

extern const qcdfr_kernels qcdfr_kernels_portable, qcdfr_kernels_avx2, qcdfr_kernels_avx512;

/* NULL for the reference, and for what this CPU cannot run. */
const qcdfr_kernels *qcdfr_kernels_for(qcdfr_backend backend);
