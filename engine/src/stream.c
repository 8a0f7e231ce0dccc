#include "qcdfr/stream.h"

#include <string.h>

/* A block's rounds wait for each other, so two blocks take
 * little longer than one. */
void qcdfr_next_blocks(stream *s, void *words) {
    enum { BLOCKS = STREAM_BUFFER_WORDS / 8 };
    uint64_t x[BLOCKS][4], key0 = s->seed.words[0], key1 = s->seed.words[1];
    for (int i = 0; i < BLOCKS; i++) {
        x[i][0] = s->counter[0] + i;
        for (int j = 1; j < 4; j++) x[i][j] = s->counter[j];
    }
#pragma GCC unroll 10
    for (int round = 0; round < PHILOX_ROUNDS; round++) {
#pragma GCC unroll 2
        for (int i = 0; i < BLOCKS; i++) {
            const __uint128_t a = (__uint128_t)PHILOX_FACTOR_0 * x[i][0];
            const __uint128_t b = (__uint128_t)PHILOX_FACTOR_2 * x[i][2];
            x[i][0] = (uint64_t)(b >> 64) ^ x[i][1] ^ key0;
            x[i][1] = (uint64_t)b;
            x[i][2] = (uint64_t)(a >> 64) ^ x[i][3] ^ key1;
            x[i][3] = (uint64_t)a;
        }
        key0 += PHILOX_STEP_0;
        key1 += PHILOX_STEP_1;
    }
    for (size_t i = 0; i < STREAM_BUFFER_WORDS / 2; i++)
        memcpy((char *)words + i * sizeof(uint64_t), &x[i / 4][i % 4], sizeof(uint64_t));
    s->counter[0] += BLOCKS;
}
