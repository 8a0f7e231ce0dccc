/* The random numbers of a replica: SplitMix64 (Steele, Lea and Flood, 2014). Each chain has a
 * stream of its own, so a saved replica needs no state of the generator. */
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t state;
} generator;

static inline uint64_t random_word(generator *random) {
    uint64_t z = random->state += 0x9e3779b97f4a7c15U;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9U;
    z = (z ^ z >> 27) * 0x94d049bb133111ebU;
    return z ^ z >> 31;
}

/* An independent stream for each label. */
static inline generator substream(generator parent, uint64_t label) {
    generator child = {random_word(&parent) ^ label};
    return (generator){random_word(&child)};
}

/* Uniform to within bound / 2^64. */
static inline uint32_t random_below(generator *random, uint32_t bound) {
    return (uint32_t)((__uint128_t)random_word(random) * bound >> 64);
}

/* Uniform in [0, 1). */
static inline double random_fraction(generator *random) {
    return (double)(random_word(random) >> 11) * 0x1p-53;
}
