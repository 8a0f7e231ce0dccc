/* The vector kernels, and the layout that they work on.
 *
 * With strip = ceil(r/8), bit k of byte i of a polynomial holds coefficient (i + k*strip) mod r.
 * The first `strip` bytes hold every coefficient. A polynomial is
 *   - *wrapped* when its first strip + spare bytes follow that rule, and
 *   - *unrolled* when its first 9*strip bytes do: then a rotation is a load at a byte offset.
 * A *summand* is an unrolled polynomial in the form whose rotations this CPU adds up fastest.
 * A *set* of positions has `block_bytes` for each block, each position once, and zeros elsewhere.
 */
#pragma once

#include "beliefs.h"
#include "fast.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "qcdfr needs a little-endian CPU"
#endif

enum { MAX_PLANES = 10, MAX_VECTOR_BYTES = 64, MAX_TILE_BYTES = 128 };
/* Up to this many bytes in a strip, some kernels have a simpler form that starts up faster. */
enum { SHORT_STRIP = 192 };
enum { SPARE_DRAWS = 256 };
/* unite_rotations works on this many vectors at a time, and so runs past the end. */
enum { UNITED_VECTORS = 4, OVERRUN_BYTES = UNITED_VECTORS * MAX_VECTOR_BYTES };

/* Holds a value in a scalar register. That keeps the compiler from computing it again elsewhere,
 * and from vectorising a sum of scattered bytes with gather instructions, which are slower. */
#define KEEP_SCALAR(value) __asm__("" : "+r"(value))

#define NOINLINE __attribute__((noinline))

typedef uint64_t __attribute__((may_alias)) set_word;

typedef struct {
    uint32_t n0, r, d;
    uint32_t strip, spare;   /* 8*strip = r + spare */
    uint32_t block_bytes;    /* strip, in whole tiles */
    uint32_t wrapped_bytes;  /* strip + spare, in whole vectors */
    uint32_t unrolled_bytes; /* with room for loads and stores that run past the end */
    uint32_t set_words;
    const set_word *everything; /* the set of all positions */
} qcdfr_layout;

/* Past this, kernels work in blocks that fit the first cache, and want their offsets sorted. */
static inline bool outgrows_cache(const qcdfr_layout *layout) { return layout->r > 100000; }

/* Which counters to take. A *tile* is the positions of one or two vectors of a set. */
typedef struct {
    const uint8_t *syndrome;  /* unrolled */
    const uint32_t *supports; /* d offsets for each block, of which the first `weight` count */
    uint32_t weight;
    uint32_t syndrome_weight, residual_weight; /* these affect speed only */
    const set_word *among;
    qcdfr_shortcuts *shortcuts;
} qcdfr_counting;

typedef struct {
    uint32_t offset, cutoff;
} qcdfr_tile;

/* The counters of those tiles in which some counter reached a cutoff. */
typedef struct {
    uint8_t *planes; /* MAX_PLANES + 1 planes for each tile */
    qcdfr_tile *tiles;
    uint32_t tile_count, plane_count;
} qcdfr_counters;

typedef struct {
    uint32_t flips, residual, guess;
} qcdfr_weights;

/* The entries a of a support as byte offsets a / 8, in groups by falling a % 8. */
typedef struct {
    uint32_t sizes[8], offsets[QCDFR_MAX_COLUMN_WEIGHT];
} grouped_support;

/* One block of the key, prepared for sweep.h. */
typedef struct {
    grouped_support support;
    /* The entries so small that their checks may already have been copied further on. */
    uint32_t small_count, small[QCDFR_MAX_COLUMN_WEIGHT];
    /* Bit-sliced: MAX_TILE_BYTES of zeros, then the overlaps of a column with the next ones. */
    uint8_t overlaps[MAX_PLANES][2 * MAX_TILE_BYTES + 1];
    int overlap_planes;
} swept_block;

enum { CANDIDATES = 16, CANDIDATE_STEP = 16, POOL_BLOCKS = 24, MOST_ROTATIONS = 4 };

typedef struct {
    uint32_t bytes[CANDIDATES][CANDIDATE_STEP], masks[CANDIDATES][CANDIDATE_STEP];
    uint64_t bits[CANDIDATES][CANDIDATE_STEP];
} entry_places;

/* A batch of supports for the key filter. r is odd, d is at most 16 * POOL_BLOCKS, and the
 * threshold is at most MOST_ROTATIONS. */
typedef struct {
    uint32_t r, d, threshold;
    size_t stride, string_bytes; /* from one support, and from one string, to the next */
    uint32_t *supports;
    entry_places *places;
    uint8_t *distances;              /* a string with the bits from 1 to r / 2 */
    uint8_t *strings;                /* each support as bits, twice in a row if it passes */
    uint16_t *bounds, *unfair_below; /* by entry of a support */
    uint16_t *pool;                  /* 16-bit halves of the stream's words */
    size_t pool_used, pool_filled;
} qcdfr_candidates;

/* A position's score is the sum of the gains at its offsets, and of the masked gains whose masks
 * are set at theirs. Scoring reads and writes up to SCORING_OVERRUN bytes past the end. */
enum { SCORING_OVERRUN = 8 * MAX_VECTOR_BYTES };
typedef struct {
    const uint8_t *gains, *masks, *masked_gains;
    const uint32_t *offsets, *masked_offsets;
    uint32_t count, masked_count;
} qcdfr_scoring;

/* Belief propagation's arrays by check or position have this stride for each block, so that a tile
 * may run past r. */
enum { BELIEF_TILE = 32 };
static inline size_t belief_stride(size_t r) { return (r / BELIEF_TILE + 2) * BELIEF_TILE; }

typedef struct {
    belief_tables tables;
    const uint32_t *key;
    const int32_t *signs;     /* of the first syndrome: -1 for an unsatisfied check */
    const int32_t *posterior; /* log-likelihood ratios, which go on past r as they began */
    int16_t *messages;        /* from the checks, in the kernel's own order */
    int32_t *sums;            /* of the new messages to a position; those past r wrap around */
    int32_t *phis;            /* scratch for the edges of one tile */
} qcdfr_beliefs;

/* The kernels that count whole tiles. They are compiled with flags of their own. */
typedef struct {
    /* For each threshold a set, one after the other, of the positions whose counter reaches it.
     * The first threshold must be the lowest. */
    void (*select)(const qcdfr_layout *layout, const qcdfr_counting *counting,
                   const uint32_t *thresholds, size_t levels, set_word *selected);
    /* Keeps the counters that reach `cutoff`. With `cutoff_by_largest`, which must not fall, the
     * cutoff rises with the largest counter seen, and that counter is returned. */
    uint32_t (*count)(const qcdfr_layout *layout, const qcdfr_counting *counting, uint32_t cutoff,
                      const uint16_t *cutoff_by_largest, qcdfr_counters *counters);
    /* `threshold` must be at least the last cutoff of the count. */
    void (*at_least)(const qcdfr_layout *layout, const qcdfr_counters *counters, uint32_t threshold,
                     set_word *selected);
    /* The sequential update. Both use `scratch`, which needs sweep_scratch_bytes. */
    void (*prepare_sweep)(const qcdfr_layout *layout, const uint32_t *support, uint8_t *scratch,
                          swept_block *block);
    void (*sweep)(const qcdfr_layout *layout, const qcdfr_counting *counting,
                  const swept_block *blocks, uint32_t threshold, uint8_t *scratch,
                  set_word *flipped);
} qcdfr_tile_kernels;

/* On the key and the syndrome. */
typedef struct {
    void (*unroll)(const qcdfr_layout *layout, const uint8_t *wrapped, uint8_t *unrolled);
    void (*make_summand)(const qcdfr_layout *layout, const uint8_t *wrapped, uint8_t *summand);
    /* Toggles the listed coefficients. */
    void (*patch_summand)(const qcdfr_layout *layout, uint8_t *summand, const uint32_t *entries,
                          size_t count);
    /* sum = start + the rotations of `summand` that begin at `offsets`; both are wrapped.
     * May reorder the offsets. */
    void (*add_rotations)(const qcdfr_layout *layout, uint8_t *sum, const uint8_t *start,
                          const uint8_t *summand, uint32_t *offsets, size_t count);
    /* Extends the coefficients that at least one polynomial has, and those that at least two have,
     * by the rotations at `offsets`. */
    void (*unite_rotations)(const qcdfr_layout *layout, uint8_t *once, uint8_t *twice,
                            const uint8_t *summand, const uint32_t *offsets, size_t count);
    uint32_t (*weight)(const qcdfr_layout *layout, const uint8_t *wrapped);
    /* The wrapped polynomial whose coefficients are 0 where the masks are set. These must go on
     * past r as they began. */
    void (*pack_masks)(const qcdfr_layout *layout, const uint8_t *masks, uint8_t *wrapped);
} qcdfr_polynomial_kernels;

/* On sets of positions. */
typedef struct {
    /* As `select` for one threshold, but position by position, given the non-zero words of `among`.
     */
    void (*select_few)(const qcdfr_layout *layout, const qcdfr_counting *counting,
                       const uint32_t *words, uint32_t word_count, uint32_t threshold,
                       set_word *selected);
    /* Toggles positions in a set. Unless `offsets` is NULL, it receives where their columns begin
     * in the key's summands, and needs room for 16 more. */
    void (*toggle_positions)(const qcdfr_layout *layout, const uint32_t *positions, size_t count,
                             uint8_t *set, uint32_t *offsets);
    /* to = `from` at the members of `within`; the empty set if `from` is NULL. */
    void (*copy_within)(const qcdfr_layout *layout, set_word *to, const set_word *from,
                        const set_word *within);
    /* Lists the indices of a set's non-zero words, and returns how many. May write 16 more. */
    uint32_t (*find_words)(const qcdfr_layout *layout, const set_word *set, uint32_t *words);
    /* residual += flips, given the non-zero words of `flips`; keeps `weights` up to date. */
    void (*apply)(const set_word *flips, const uint32_t *words, uint32_t word_count,
                  const set_word *error, set_word *residual, qcdfr_weights *weights);
    /* For each member of the set, origins[its word] - its index from the word's first position.
     * Uses up `words`; `pending` is scratch for as many. Returns the number of members. */
    uint32_t (*list_offsets)(const qcdfr_layout *layout, const set_word *set, uint32_t *words,
                             uint32_t word_count, const uint32_t *origins, uint64_t *pending,
                             uint32_t *offsets);
} qcdfr_set_kernels;

/* Random draws in bulk. */
typedef struct {
    /* Writes at least `count` blocks of a stream, from block `first` on, and returns how many. */
    size_t (*random_blocks)(const stream *s, uint64_t first, size_t count, void *words);
    /* qcdfr_draw_subset, given `taken` cleared, and scratch for size + SPARE_DRAWS `words`. False,
     * with the stream unchanged, in the rare case that a draw might have to be repeated. */
    bool (*draw_subset)(stream *s, uint32_t range, uint32_t size, uint32_t *words, uint64_t *taken,
                        uint32_t *subset);
    /* Draws a batch, and sets bit i of the result if candidate i passes by its own distances. */
    uint32_t (*draw_candidates)(qcdfr_candidates *batch, stream *draws);
    /* Whether some shift of a candidate meets another candidate's string `threshold` times. */
    bool (*shifts_reach)(const qcdfr_candidates *batch, size_t candidate, const uint8_t *string);
} qcdfr_draw_kernels;

/* On one number for each position or check. */
typedef struct {
    /* From 2r sums of slopes, which it clears, takes each check's rise or fall. */
    void (*choose_gains)(uint16_t *sums, const uint8_t *even_masks, uint8_t of_even_check, size_t r,
                         uint8_t *gains);
    void (*score)(const qcdfr_scoring *scoring, size_t length, uint8_t *scores);
    /* As qcdfr_list_scored. */
    uint32_t (*list_within)(const uint8_t *scores, uint32_t length, uint8_t lowest, uint8_t span,
                            uint32_t *places);
    /* Renews the messages, and adds them to the sums. With `is_uniform`, it takes the posterior as
     * the prior and the old messages as 0. */
    void (*pass_messages)(const qcdfr_layout *layout, const qcdfr_beliefs *beliefs,
                          bool is_uniform);
} qcdfr_number_kernels;

typedef struct {
    uint32_t vector_bytes, tile_bytes;
    const qcdfr_tile_kernels *tiles;
    qcdfr_polynomial_kernels polynomials;
    qcdfr_set_kernels sets;
    qcdfr_draw_kernels draws;
    qcdfr_number_kernels numbers;
} qcdfr_kernels;

static inline size_t sweep_scratch_bytes(const qcdfr_layout *layout) {
    return (size_t)(layout->n0 + 1) * layout->strip + OVERRUN_BYTES;
}

/* A step of Floyd's algorithm: marks the draw as taken, or bound - 1 if it already is. */
static inline uint32_t take_member(uint64_t *taken, uint32_t draw, uint32_t bound) {
    if (__builtin_expect((taken[draw / 64] >> draw % 64 & 1) != 0, 0)) draw = bound - 1;
    taken[draw / 64] |= (uint64_t)1 << draw % 64;
    return draw;
}

extern const qcdfr_kernels qcdfr_kernels_portable, qcdfr_kernels_avx2, qcdfr_kernels_avx512,
    qcdfr_kernels_vbmi2;

/* NULL for the reference, and for what this CPU cannot run. */
const qcdfr_kernels *qcdfr_kernels_for(qcdfr_backend backend, uint32_t r);
