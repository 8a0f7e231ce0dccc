/* The state behind fast.h, in the layout of kernels/kernels.h. Decoders do not include this. */
#pragma once

#include "kernels/kernels.h"

/* All that a table's cutoffs depend on. */
typedef struct {
    const int32_t *nodes;
    table_inputs inputs;
    uint32_t below, weight;
} cutoffs_source;

/* What has been derived, by what it depends on. Zeros stand for nothing. */
typedef struct {
    bool has_swept_blocks;
} known_of_key;

typedef struct {
    bool has_previous;
    /* Of residual_bound.c: the residual's weight now, and at the last proof. */
    uint32_t bound_members, bound_proved_at;
    /* Of the kinds that flip one position at a time. */
    uint32_t single_flips_proved_at, counted_probes, last_largest;
    uint32_t prospect_cutoff; /* of probes.c; lasts while single flips correct the residual */
    bool has_plan;            /* of largest.c; lasts until a set is flipped */
} known_of_instance;

typedef struct {
    bool is_unrolled;
} known_of_syndrome;

typedef struct qcdfr_packed {
    const qcdfr_kernels *kernels;
    qcdfr_layout layout;
    uint64_t inverse_r, inverse_strip;

    set_word *error, *residual; /* the residual is the error plus the guess */
    uint8_t *noise, *syndrome;  /* wrapped */
    bool *syndrome_is_stale;    /* it is then computed from the residual once it is needed */

    known_of_key of_key;
    known_of_instance of_instance;
    known_of_syndrome of_syndrome;

    /* The checks that counters use: the whole key, unless a kind points them elsewhere. */
    const uint32_t *supports;
    uint32_t weight;

    uint8_t *columns; /* the key's blocks, as summands */
    uint8_t *unrolled, *wrapped;
    uint32_t *origins; /* by word of a set: the offset in `columns` of its first position */
    uint32_t *words, *offsets, *spare_offsets, *listed_bits;
    uint64_t *pending;
    /* By the largest counter seen, the least that still matters: for the largest alone, and for a
     * table. */
    uint16_t *ascending, *cutoffs;
    cutoffs_source cutoffs_source;
    qcdfr_counters counters;
    /* The instance of the last qcdfr_decoder_start_near. */
    struct {
        uint32_t *error;
        uint8_t *syndrome;
    } previous;
    struct held_checks *held;
    struct residual_bound *bound;
    swept_block *swept_blocks;
    uint8_t *sweep_scratch;
    bool has_flipped;           /* since the search for a cycle last looked */
    set_word *earlier_residual; /* what the search for a cycle compares with */
} qcdfr_packed;

static inline void forget_syndrome(qcdfr_packed *packed) {
    packed->of_syndrome = (known_of_syndrome){0};
}

static inline void forget_instance(qcdfr_packed *packed) {
    packed->of_instance = (known_of_instance){0};
    forget_syndrome(packed);
}

static inline void forget_key(qcdfr_packed *packed) {
    packed->of_key = (known_of_key){0};
    forget_instance(packed);
}

static inline size_t set_bytes(const qcdfr_decoder *decoder) {
    return decoder->packed->layout.set_words * sizeof(set_word);
}

/* Exact for the positions of any code within the limits. */
enum { INVERSE_BITS = 44 };
static inline uint32_t divide(uint32_t value, uint64_t inverse) {
    return (uint32_t)(value * inverse >> INVERSE_BITS);
}

static inline uint64_t inverse_of(uint32_t divisor) {
    return ((uint64_t)1 << INVERSE_BITS) / divisor + 1;
}

/* Where a position lies in a set, as the index of a bit. */
static inline uint32_t bit_in_block(const qcdfr_packed *packed, uint32_t block, uint32_t index) {
    const uint32_t bit = divide(index, packed->inverse_strip);
    return 8 * (block * packed->layout.block_bytes + index - bit * packed->layout.strip) + bit;
}

static inline uint32_t bit_of(const qcdfr_packed *packed, uint32_t position) {
    const uint32_t block = divide(position, packed->inverse_r);
    return bit_in_block(packed, block, position - block * packed->layout.r);
}

/* Where a position's column begins in packed->columns. */
static inline uint32_t column_offset(const qcdfr_packed *packed, uint32_t position) {
    const uint32_t block = divide(position, packed->inverse_r), r = packed->layout.r;
    return block * (packed->layout.unrolled_bytes + r) + r - position;
}

static inline void toggle_position(const qcdfr_packed *packed, set_word *set, uint32_t position) {
    const uint32_t bit = bit_of(packed, position);
    set[bit / 64] ^= (uint64_t)1 << bit % 64;
}

static inline bool has_position(const qcdfr_packed *packed, const set_word *set,
                                uint32_t position) {
    const uint32_t bit = bit_of(packed, position);
    return set[bit / 64] >> bit % 64 & 1;
}

/* With more columns than this, multiplying the whole residual by the key is cheaper. */
static inline uint32_t sparse_limit(const qcdfr_code *code) { return code->n0 * (code->d + 24); }

/* Of the bytes at eight offsets. Loads set the pace, so two offsets share one. */
static inline uint32_t sum_of_eight(const uint8_t *bytes, const uint32_t *offsets) {
    uint8_t sum = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < 8; i += 2) {
        uint64_t both;
        __builtin_memcpy(&both, offsets + i, sizeof both);
        KEEP_SCALAR(both);
        sum += bytes[(uint32_t)both];
        sum += bytes[both >> 32];
    }
    return sum;
}

/* As `finish` of a representation. */
void qcdfr_skip_repetitions(qcdfr_decoder *decoder);
