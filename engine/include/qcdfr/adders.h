/* Adders for bit-sliced counters, in which plane p holds bit p of every lane's counter. */
#pragma once

#include "qcdfr/vec.h"

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define EACH_PLANE(p, from, to) _Pragma("GCC unroll 11") for (int p = from; (p) < (to); (p)++)

/* Two bits of equal weight in each lane. */
typedef struct {
    vec a, b;
} pair;

/* GCC 8 does not take the result of a vector operator as a member's initializer. */
INLINE pair pair_of(vec a, vec b) { return (pair){a, b}; }

#ifdef TERNARY

INLINE pair make_pair(vec x, vec y) { return pair_of(x, y); }

/* Returns the carry. */
INLINE vec add_pair(vec *sum, pair in) {
    /* The carry is taken from the new sum, so that each instruction overwrites a value that is no
     * longer needed: it is the inputs' value where they agree, and otherwise the sum's opposite. */
    *sum = vec_xor3(*sum, in.a, in.b);
    return TERNARY(in.a, in.b, *sum, 0xd4);
}

INLINE pair add_pairs(vec *sum, pair first, pair second) {
    const vec carry = add_pair(sum, first);
    return (pair){carry, add_pair(sum, second)};
}

#else

/* Held as (x, x ^ y), two full adders take 8 gates instead of 10 (Demenkov, Kojevnikov, Kulikov
 * and Yaroslavtsev, 2010). */
INLINE pair make_pair(vec x, vec y) { return pair_of(x, x ^ y); }

INLINE vec add_pair(vec *sum, pair in) {
    const vec mixed = in.b | (in.a ^ *sum);
    *sum ^= in.b;
    return mixed ^ *sum;
}

INLINE pair add_pairs(vec *sum, pair first, pair second) {
    const vec middle = *sum ^ first.b;
    const vec one = first.b | (first.a ^ *sum), other = ~second.b & (second.a ^ middle);
    *sum = middle ^ second.b;
    return pair_of(one ^ middle, one ^ other);
}

#endif
