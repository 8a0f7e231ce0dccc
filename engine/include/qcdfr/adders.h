/* Bit-sliced counters: plane p holds bit p of every lane's counter. `top` is a compile-time
 * constant in every caller, so that the planes stay in registers. Counters start at
 * 2^top - threshold, which makes plane `top` the answer to "has it reached the threshold?". */
#pragma once

#include "qcdfr/vec.h"

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define EACH_PLANE(p, from, to) _Pragma("GCC unroll 11") for (int p = from; (p) < (to); (p)++)

/* Two bits of equal weight in each lane. */
typedef struct {
    vec a, b;
} pair;

#ifdef TERNARY

INLINE pair make_pair(vec x, vec y) { return (pair){x, y}; }

/* Returns the carry. */
INLINE vec add_pair(vec *sum, pair in) {
    const vec carry = vec_majority(*sum, in.a, in.b);
    *sum = vec_xor3(*sum, in.a, in.b);
    return carry;
}

INLINE pair add_pairs(vec *sum, pair first, pair second) {
    const vec carry = add_pair(sum, first);
    return (pair){carry, add_pair(sum, second)};
}

#else

/* Held as (x, x ^ y), two full adders take 8 gates instead of 10 (Demenkov, Kojevnikov, Kulikov
 * and Yaroslavtsev, 2010). */
INLINE pair make_pair(vec x, vec y) { return (pair){x, x ^ y}; }

INLINE vec add_pair(vec *sum, pair in) {
    const vec mixed = in.b | (in.a ^ *sum);
    *sum ^= in.b;
    return mixed ^ *sum;
}

INLINE pair add_pairs(vec *sum, pair first, pair second) {
    const vec middle = *sum ^ first.b;
    const vec one = first.b | (first.a ^ *sum), other = ~second.b & (second.a ^ middle);
    *sum = middle ^ second.b;
    return (pair){one ^ middle, one ^ other};
}

#endif

/* gather_N adds N rotations into the low planes, and returns what is left, of weight N/2. */
INLINE pair gather_2(const vec *planes, const uint8_t *base, const uint32_t *offsets) {
    return make_pair(vec_load(base + offsets[0]), vec_load(base + offsets[1]));
}

#define DEFINE_GATHER(count, half, plane)                                                          \
    INLINE pair gather_##count(vec *planes, const uint8_t *base, const uint32_t *offsets) {        \
        const pair first = gather_##half(planes, base, offsets);                                   \
        return add_pairs(planes + (plane), first, gather_##half(planes, base, offsets + (half)));  \
    }
DEFINE_GATHER(4, 2, 0)
DEFINE_GATHER(8, 4, 1)
DEFINE_GATHER(16, 8, 2)
DEFINE_GATHER(32, 16, 3)

INLINE vec add_single(vec *sum, vec in) {
    const vec carry = *sum & in;
    *sum ^= in;
    return carry;
}

INLINE void ripple(vec *planes, int top, int from, vec carry) {
    EACH_PLANE(p, from, top) carry = add_single(planes + p, carry);
    planes[top] |= carry;
}

/* A number of inputs that is no multiple of 32 is taken by its bits, from the lowest. Each part
 * joins the carry that is on its way up, so that all share one ripple. */
#define ADD_PART(plane, size)                                                                      \
    if (count & (size)) {                                                                          \
        const vec part = add_pair(planes + (plane) - 1, gather_##size(planes, base, offsets));     \
        carry = add_pair(planes + (plane), make_pair(carry, part));                                \
        offsets += (size);                                                                         \
    } else {                                                                                       \
        carry = add_single(planes + (plane), carry);                                               \
    }

/* Needs top >= 4, and count < 2^(top + 1). */
INLINE void add_inputs(vec *planes, int top, const uint8_t *base, const uint32_t *offsets,
                       uint32_t count) {
    const uint32_t *end = offsets + count;
    if (count & 31) {
        vec carry = {0};
        if (count & 7) {
            if (count & 1) carry = add_single(planes, vec_load(base + *offsets++));
            ADD_PART(1, 2)
            ADD_PART(2, 4)
        }
        ADD_PART(3, 8)
        if (top > 4) {
            ADD_PART(4, 16)
        } else if (count & 16) {
            carry |= add_pair(planes + 3, gather_16(planes, base, offsets));
        }
        ripple(planes, top, 5, carry);
    }
    if (top > 4)
        for (; offsets < end; offsets += 32)
            ripple(planes, top, 5, add_pair(planes + 4, gather_32(planes, base, offsets)));
}

INLINE vec spread_bit(uint32_t value, int bit) { return vec_words(-(uint64_t)(value >> bit & 1)); }

/* The lanes in which planes [from, top), read as a number, are at least `value`. */
INLINE vec planes_reach(const vec *planes, int from, int top, uint32_t value) {
    vec reach = vec_words(UINT64_MAX);
    EACH_PLANE(p, from, top) reach = vec_majority(planes[p], reach, spread_bit(~value, p));
    return reach;
}
