/* Random streams. They are part of the stored format: see docs/format.md. */
#pragma once

#include "qcdfr/engine.h"

typedef enum { STREAM_KEY, STREAM_ERROR, STREAM_NOISE, STREAM_DECODER } stream_purpose;

enum { STREAM_BUFFER_WORDS = 16 };

/* The constants of Philox4x64-10 (Salmon et al., 2011). */
enum { PHILOX_ROUNDS = 10 };
static const uint64_t PHILOX_FACTOR_0 = 0xD2E7470EE14C6C93U, PHILOX_FACTOR_2 = 0xCA5A826395121157U,
                      PHILOX_STEP_0 = 0x9E3779B97F4A7C15U, PHILOX_STEP_1 = 0xBB67AE8584CAA73BU;

typedef struct {
    qcdfr_seed seed;
    uint64_t counter[4]; /* block, key or trial index, purpose, iteration */
    uint32_t words[STREAM_BUFFER_WORDS];
    uint32_t used;
} stream;

static inline stream stream_open(qcdfr_seed seed, stream_purpose purpose, uint64_t index,
                                 uint32_t iteration) {
    return (stream){seed, {0, index, purpose, iteration}, {0}, STREAM_BUFFER_WORDS};
}

/* Writes the next STREAM_BUFFER_WORDS words, bypassing the stream's buffer. */
void qcdfr_next_blocks(stream *s, void *words);

static inline void stream_refill(stream *s) {
    qcdfr_next_blocks(s, s->words);
    s->used = 0;
}

static inline uint32_t stream_word(stream *s) {
    if (s->used == STREAM_BUFFER_WORDS) stream_refill(s);
    return s->words[s->used++];
}

/* Lemire's test on word * bound: the high halves of the products that pass are exactly uniform. */
static inline bool is_fair(uint64_t product, uint32_t bound) {
    const uint32_t low = (uint32_t)product;
    return __builtin_expect(low >= bound, 1) || low >= -bound % bound;
}

static inline uint32_t stream_below(stream *s, uint32_t bound) {
    for (;;) {
        const uint64_t product = (uint64_t)stream_word(s) * bound;
        if (is_fair(product, bound)) return product >> 32;
    }
}
