/* The bit-sliced counters of one tile: plane p holds bit p of every lane's counter. `top` is a
 * compile-time constant in every caller, so that the planes stay in registers. Counters start at
 * 2^top - threshold, which makes plane `top` the answer to "has it reached the threshold?". */
#pragma once

#include "kernels.h"
#include "qcdfr/adders.h"

/* The adders of one vector wait for each other. Where there are registers enough, a tile is two
 * vectors, which keep the CPU busy in turn and share the loads of their offsets. */
enum { TILE_VECTORS = VEC_BYTES == 64 ? 2 : 1, TILE_BYTES = TILE_VECTORS * VEC_BYTES };

/* One bit for each position of a tile. */
typedef struct __attribute__((may_alias)) {
    vec of[TILE_VECTORS];
} lanes;

typedef struct {
    pair of[TILE_VECTORS];
} lane_pairs;

#define EACH_VECTOR(count) _Pragma("GCC unroll 13") for (size_t v = 0; v < (count); v++)
/* A value of this type, whose part `v` is the expression. A loop would compile far more slowly. */
#define PART(type, index, expression)                                                              \
    ({                                                                                             \
        const size_t v __attribute__((unused)) = index;                                            \
        const __typeof__(((type *)0)->of[0]) typed = expression; /* GCC 8 needs this very type */  \
        typed;                                                                                     \
    })
#if VEC_BYTES == 64
#define BY_VECTOR(type, expression) ((type){{PART(type, 0, expression), PART(type, 1, expression)}})
#else
#define BY_VECTOR(type, expression) ((type){{PART(type, 0, expression)}})
#endif
#define LANES(expression) BY_VECTOR(lanes, expression)

INLINE bool any_lane(lanes set) { return vec_any(set.of[0] | set.of[TILE_VECTORS - 1]); }

/* One bit for each non-zero word. */
INLINE uint32_t word_mask(lanes set) {
    uint32_t mask = 0;
    EACH_VECTOR(TILE_VECTORS) mask |= vec_word_mask(set.of[v]) << v * VEC_WORDS;
    return mask;
}

INLINE vec spread_bit(uint32_t value, int bit) { return vec_words(-(uint64_t)(value >> bit & 1)); }

/* Where the rotations of a tile lie: vector v of input i is at base + v * stride + offsets[i]. */
typedef struct {
    const uint8_t *base;
    size_t stride;
} tile_source;

INLINE vec load_input(tile_source source, size_t v, size_t offset) {
    vec input = vec_load(source.base + v * source.stride + offset);
#ifdef TERNARY
    /* Keeps the compiler from repeating the load in each instruction that reads the input. */
    __asm__("" : "+v"(input));
#endif
    return input;
}

/* gather_N adds N inputs into the low planes, and returns what is left, of weight N/2. */
INLINE lane_pairs gather_2(const lanes *planes, tile_source source, const uint32_t *offsets) {
    size_t first = offsets[0], second = offsets[1]; // NOLINT(clang-analyzer-deadcode.DeadStores)
    if (TILE_VECTORS > 1) {
        /* With ternary logic, loads set the pace. So two offsets share one. */
        uint64_t both;
        __builtin_memcpy(&both, offsets, sizeof both);
        __asm__("" : "+r"(both));
        first = (uint32_t)both;
        second = both >> 32;
    }
    return BY_VECTOR(lane_pairs,
                     make_pair(load_input(source, v, first), load_input(source, v, second)));
}

#define DEFINE_GATHER(count, half, plane)                                                          \
    INLINE lane_pairs gather_##count(lanes *planes, tile_source source, const uint32_t *offsets) { \
        const lane_pairs first = gather_##half(planes, source, offsets);                           \
        const lane_pairs second = gather_##half(planes, source, offsets + (half));                 \
        return BY_VECTOR(lane_pairs, add_pairs(&planes[plane].of[v], first.of[v], second.of[v]));  \
    }
DEFINE_GATHER(4, 2, 0)
DEFINE_GATHER(8, 4, 1)
DEFINE_GATHER(16, 8, 2)
DEFINE_GATHER(32, 16, 3)

/* These three add to one plane, and return the carry. */
INLINE lanes add_one(lanes *sum, lanes in) {
    const lanes carry = LANES(sum->of[v] & in.of[v]);
    *sum = LANES(sum->of[v] ^ in.of[v]);
    return carry;
}

INLINE lanes add_two(lanes *sum, lanes a, lanes b) {
    return LANES(add_pair(&sum->of[v], make_pair(a.of[v], b.of[v])));
}

INLINE lanes add_gathered(lanes *sum, lane_pairs in) {
    return LANES(add_pair(&sum->of[v], in.of[v]));
}

INLINE void ripple(lanes *planes, int top, int from, lanes carry) {
    EACH_PLANE(p, from, top) carry = add_one(planes + p, carry);
    planes[top] = LANES(planes[top].of[v] | carry.of[v]);
}

/* A number of inputs that is no multiple of 32 is taken by its bits, from the lowest. Each part
 * joins the carry that is on its way up, so that all share one ripple. */
#define ADD_PART(plane, size)                                                                      \
    if (count & (size)) {                                                                          \
        const lanes part =                                                                         \
            add_gathered(planes + (plane) - 1, gather_##size(planes, source, offsets));            \
        carry = add_two(planes + (plane), carry, part);                                            \
        offsets += (size);                                                                         \
    } else {                                                                                       \
        carry = add_one(planes + (plane), carry);                                                  \
    }

/* Needs top >= 4, and count < 2^(top + 1). */
INLINE void add_inputs(lanes *planes, int top, tile_source source, const uint32_t *offsets,
                       uint32_t count) {
    const uint32_t *end = offsets + count;
    if (count & 31) {
        lanes carry = {0};
        if (count & 7) {
            if (count & 1) carry = add_one(planes, LANES(load_input(source, v, *offsets)));
            offsets += count & 1;
            ADD_PART(1, 2)
            ADD_PART(2, 4)
        }
        ADD_PART(3, 8)
        if (top > 4) {
            ADD_PART(4, 16)
        } else if (count & 16) {
            const lanes part = add_gathered(planes + 3, gather_16(planes, source, offsets));
            carry = LANES(carry.of[v] | part.of[v]);
        }
        ripple(planes, top, 5, carry);
    }
    if (top > 4)
        for (; offsets < end; offsets += 32)
            ripple(planes, top, 5, add_gathered(planes + 4, gather_32(planes, source, offsets)));
}

/* The lanes in which the planes below `top`, read as a number, are at least `value`. */
INLINE lanes planes_reach(const lanes *planes, int top, uint32_t value) {
    lanes reach = LANES(vec_words(UINT64_MAX));
    EACH_PLANE(p, 0, top)
        reach = LANES(vec_majority(planes[p].of[v], reach.of[v], spread_bit(~value, p)));
    return reach;
}
