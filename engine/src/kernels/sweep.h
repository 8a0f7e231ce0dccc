/* The sequential update. It needs tiles of consecutive positions and cheap flips, so it works on a
 * plain copy of the syndrome, in which bit x is check x mod r. Position j reads the bits j + a, for
 * each a in its block's support. The copy is extended as the sweep advances, and only the bits from
 * the current position on are kept up to date, so that a flip toggles each of its checks once. */
#pragma once

#include "tile.h"

typedef struct {
    uint8_t *bytes;
    size_t r, filled; /* the number of bytes written so far */
} plain_syndrome;

static plain_syndrome copy_syndrome(const qcdfr_layout *layout, const uint8_t *unrolled,
                                    uint8_t *bytes) {
    /* Bit 0 of an unrolled byte is the check of the same index. */
    for (size_t i = 0, strip = layout->strip; i < strip; i += VEC_WORDS) {
        const uint64_t bits = vec_low_bits(vec_load(unrolled + 8 * i));
        memcpy(bytes + i, &bits, VEC_WORDS);
    }
    return (plain_syndrome){bytes, layout->r, layout->strip};
}

/* Makes the syndrome readable for the positions before `end`. */
INLINE void extend(plain_syndrome *syndrome, size_t end) {
    const size_t r = syndrome->r;
    while (8 * syndrome->filled < end + r) {
        const size_t from = 8 * syndrome->filled - r;
        uint8_t *to = syndrome->bytes + syndrome->filled, *source = syndrome->bytes + from / 8;
        if (r >= 8) {
            vec_store(to, vec_shift_down(vec_load(source), vec_load(source + 1), from % 8));
            syndrome->filled += r / 8 < VEC_BYTES ? r / 8 : VEC_BYTES;
        } else {
            *to = 0;
            for (size_t i = 0, bit = from % 8; i < 8; i++, bit++)
                *to |= (source[bit / 8] >> bit % 8 & 1) << i;
            syndrome->filled++;
        }
    }
}

static void group_entries(const uint32_t *support, uint32_t weight, grouped_support *groups) {
    uint32_t next[8] = {0};
    memset(groups->sizes, 0, sizeof groups->sizes);
    for (uint32_t i = 0; i < weight; i++) groups->sizes[~support[i] % 8]++;
    for (int group = 1; group < 8; group++)
        next[group] = next[group - 1] + groups->sizes[group - 1];
    for (uint32_t i = 0; i < weight; i++) groups->offsets[next[~support[i] % 8]++] = support[i] / 8;
}

/* Runs a statement on each byte that a position reads, with the mask of its check in that byte. */
#define EACH_CHECK(bytes, groups, position, statement)                                             \
    for (size_t group = 0, entry = 0; group < 8; group++) {                                        \
        const size_t first_bit = (position) + 7 - group, end = entry + (groups)->sizes[group];     \
        uint8_t *base = (bytes) + first_bit / 8;                                                   \
        const uint32_t mask = 1U << first_bit % 8;                                                 \
        _Pragma("GCC unroll 4") for (; entry < end; entry++) {                                     \
            uint8_t *byte = base + (groups)->offsets[entry];                                       \
            statement;                                                                             \
        }                                                                                          \
    }

static void add_column(const plain_syndrome syndrome, const swept_block *block, size_t position) {
    EACH_CHECK(syndrome.bytes, &block->support, position, *byte ^= mask)
    for (uint32_t i = 0; i < block->small_count; i++)
        for (size_t bit = position + block->small[i] + syndrome.r; bit < 8 * syndrome.filled;
             bit += syndrome.r)
            syndrome.bytes[bit / 8] ^= 1 << bit % 8;
}

static uint32_t counter_at(uint8_t *bytes, const grouped_support *counted, size_t position) {
    uint32_t counter = 0;
    EACH_CHECK(bytes, counted, position, counter += (*byte & mask) != 0; KEEP_SCALAR(counter))
    return counter;
}

/* Loads reach whole bytes only. So the inputs are added group by group, and between two groups the
 * counters move down one lane, as in Horner's rule. That spoils the last byte of each vector. */
enum { SWEPT_VECTOR_BYTES = VEC_BYTES - 1, SWEPT_TILE_BYTES = TILE_VECTORS * SWEPT_VECTOR_BYTES };

INLINE vec shift_lanes_down(vec v) {
    const vec next = vec_rotate_words(v);
#ifdef TERNARY
    v = TERNARY(next, v, vec_words(1), 0xe4); /* bit 0 from `next`, and the others from `v` */
    return (vec)_mm512_ror_epi64((__m512i)v, 1);
#else
    return v >> 1 | next << 63;
#endif
}

/* The counters of the positions from 8 * first_byte on, as plain strings of bits. */
typedef struct {
    _Alignas(VEC_BYTES) uint8_t planes[MAX_PLANES + 1][TILE_BYTES];
    size_t first_byte;
    int top;
} swept_tile;

INLINE bool find_tile_with(int top, plain_syndrome *syndrome, const grouped_support *counted,
                           uint32_t threshold, size_t end, swept_tile *tile) {
    vec start[MAX_PLANES + 1], unspoilt = vec_words(UINT64_MAX);
    EACH_PLANE(p, 0, top + 1) start[p] = spread_bit((1U << top) - threshold, p);
    unspoilt[VEC_WORDS - 1] >>= 8;
    for (size_t byte = tile->first_byte; 8 * byte < end; byte += SWEPT_TILE_BYTES) {
        extend(syndrome, 8 * (byte + SWEPT_TILE_BYTES));
        const tile_source source = {syndrome->bytes + byte, SWEPT_VECTOR_BYTES};
        const uint32_t *offsets = counted->offsets;
        lanes planes[MAX_PLANES + 1];
        EACH_PLANE(p, 0, top + 1) planes[p] = LANES(start[p]);
        for (int group = 0;; offsets += counted->sizes[group++]) {
            add_inputs(planes, top, source, offsets, counted->sizes[group]);
            if (group == 7) break;
            EACH_PLANE(p, 0, top + 1) planes[p] = LANES(shift_lanes_down(planes[p].of[v]));
        }
        if (!any_lane(LANES(planes[top].of[v] & unspoilt))) continue;
        EACH_PLANE(p, 0, top + 1)
            EACH_VECTOR(TILE_VECTORS)
                vec_store(tile->planes[p] + v * SWEPT_VECTOR_BYTES, planes[p].of[v]);
        tile->first_byte = byte;
        return true;
    }
    return false;
}

#define DEFINE_FIND(top)                                                                           \
    static NOINLINE bool find_tile_##top(plain_syndrome *syndrome, const grouped_support *counted, \
                                         uint32_t threshold, size_t end, swept_tile *tile) {       \
        return find_tile_with(top, syndrome, counted, threshold, end, tile);                       \
    }
FOR_EACH_TOP(DEFINE_FIND)

/* Moves the tile on until one of its counters reaches the threshold. False if it passes `end`. */
static bool find_tile(plain_syndrome *syndrome, const grouped_support *counted, uint32_t threshold,
                      size_t end, swept_tile *tile) {
#define FIND(top) return find_tile_##top(syndrome, counted, threshold, end, tile)
    WITH_CONSTANT_TOP(tile->top, FIND)
}

static void prepare_sweep(const qcdfr_layout *layout, const uint32_t *support, uint8_t *scratch,
                          swept_block *block) {
    group_entries(support, layout->d, &block->support);
    block->small_count = 0;
    for (uint32_t i = 0; i < layout->d; i++)
        if (support[i] < 8 * (TILE_BYTES + VEC_BYTES))
            block->small[block->small_count++] = support[i];

    /* With the first column as the syndrome, the counters are its overlaps with the next ones. */
    plain_syndrome column = {scratch, layout->r, layout->strip};
    memset(scratch, 0, layout->strip);
    for (uint32_t i = 0; i < layout->d; i++)
        for (uint32_t bit = support[i]; bit < 8 * layout->strip; bit += layout->r)
            scratch[bit / 8] |= 1 << bit % 8;
    swept_tile tile = {.top = top_plane_for(layout->d, 0)};
    find_tile(&column, &block->support, 0, 1, &tile);
    block->overlap_planes = 0;
    for (int p = 0; p < tile.top; p++) {
        tile.planes[p][0] &= ~1;
        memset(tile.planes[p] + SWEPT_TILE_BYTES, 0, TILE_BYTES - SWEPT_TILE_BYTES);
        memcpy(block->overlaps[p] + MAX_TILE_BYTES, tile.planes[p], TILE_BYTES);
        if (any_lane(*(const lanes *)tile.planes[p])) block->overlap_planes = p + 1;
    }
}

/* A flip raises another counter by at most the overlap of the two columns. Adding those overlaps
 * turns the tile's counters into upper bounds, which saves counting it again. */
static void add_overlaps(swept_tile *tile, const swept_block *block, size_t flipped_lane) {
    const size_t from = (size_t)8 * MAX_TILE_BYTES - flipped_lane;
    lanes carry = {0}, *planes = (lanes *)tile->planes;
    for (int p = 0; p < tile->top || p < block->overlap_planes; p++) {
        const uint8_t *bits = block->overlaps[p] + from / 8;
        lanes overlap = {0};
        if (p < block->overlap_planes)
            overlap = LANES(vec_shift_down(vec_load(bits + v * VEC_BYTES),
                                           vec_load(bits + v * VEC_BYTES + 1), from % 8));
        carry = p < tile->top ? add_two(planes + p, overlap, carry)
                              : LANES(carry.of[v] | overlap.of[v]);
    }
    planes[tile->top] = LANES(planes[tile->top].of[v] | carry.of[v]);
}

/* The first lane from `from` on that reaches the threshold, or a number past the tile's lanes. */
static size_t next_lane(const swept_tile *tile, size_t from) {
    const set_word *words = (const set_word *)tile->planes[tile->top];
    const uint64_t in_word = words[from / 64] >> from % 64;
    if (in_word) return from + __builtin_ctzll(in_word);
    const uint32_t later = word_mask(*(const lanes *)words) | 1U << TILE_BYTES / 8;
    const size_t word = __builtin_ctz(later & ~1U << from / 64);
    return 64 * word + (word < TILE_BYTES / 8 ? __builtin_ctzll(words[word]) : 0);
}

static void sweep(const qcdfr_layout *layout, const qcdfr_counting *counting,
                  const swept_block *blocks, uint32_t threshold, uint8_t *scratch,
                  set_word *flipped) {
    clear_set(layout, flipped);
    if (threshold > counting->weight) return;
    plain_syndrome syndrome = copy_syndrome(layout, counting->syndrome, scratch);
    swept_tile tile;
    tile.top = top_plane_for(counting->weight, threshold);
    for (size_t k = 0; k < layout->n0; k++) {
        const size_t first = k * layout->r, end = first + layout->r;
        grouped_support reduced;
        const grouped_support *counted =
            counting->weight < layout->d ? &reduced : &blocks[k].support;
        if (counted == &reduced)
            group_entries(counting->supports + k * layout->d, counting->weight, &reduced);
        for (tile.first_byte = first / 8; find_tile(&syndrome, counted, threshold, end, &tile);
             tile.first_byte += SWEPT_TILE_BYTES) {
            const size_t origin = 8 * tile.first_byte;
            bool is_exact = true;
            for (size_t lane = origin < first ? first - origin : 0;; lane++) {
                lane = next_lane(&tile, lane);
                const size_t position = origin + lane;
                if (lane >= (size_t)8 * SWEPT_TILE_BYTES || position >= end) break;
                if (!is_exact && counter_at(syndrome.bytes, counted, position) < threshold)
                    continue;
                const uint32_t index = (uint32_t)(position - first);
                ((uint8_t *)flipped)[k * layout->block_bytes + index % layout->strip] |=
                    1 << index / layout->strip;
                if (take_shortcut(counting->shortcuts, SHORTCUT_BOUND_BY_OVERLAPS))
                    add_overlaps(&tile, blocks + k, lane);
                else
                    memset(tile.planes[tile.top], 0xff, TILE_BYTES);
                add_column(syndrome, blocks + k, position);
                is_exact = false;
            }
        }
    }
}
