/* Defines HASH_SLICES for a WORD, its SWAP_BYTES and a SHAPE; sha2.c includes it once a hash. */

#define ROTATE(x, by) ((x) >> (by) | (x) << (BITS - (by)))
#define BIG_SIGMA(x, by) (ROTATE(x, (by)[0]) ^ ROTATE(x, (by)[1]) ^ ROTATE(x, (by)[2]))
#define SMALL_SIGMA(x, by) (ROTATE(x, (by)[0]) ^ ROTATE(x, (by)[1]) ^ (x) >> (by)[2])

static void HASH_SLICES(uint8_t *digests, const uint8_t *slices, size_t slice_bytes) {
    typedef WORD lanes __attribute__((vector_size(VEC_BYTES)));
    enum { BYTES = sizeof(WORD), BITS = 8 * BYTES, BLOCK = 16 * BYTES };
    enum { LANES = VEC_BYTES / BYTES, SLICES = 64 / BYTES };
    const size_t whole_blocks = slice_bytes / BLOCK, tail = slice_bytes % BLOCK;

    for (size_t first = 0; first < SLICES; first += LANES) {
        /* The tail leaves just enough of the last block for the padding. */
        uint8_t last_blocks[LANES][BLOCK] = {{0}};
        const uint64_t length = __builtin_bswap64(8 * (uint64_t)slice_bytes);
        for (size_t lane = 0; lane < LANES; lane++) {
            memcpy(last_blocks[lane], slices + (first + lane + 1) * slice_bytes - tail, tail);
            last_blocks[lane][tail] = 0x80;
            memcpy(last_blocks[lane] + BLOCK - sizeof length, &length, sizeof length);
        }
        lanes state[8];
        for (int i = 0; i < 8; i++)
            state[i] = (lanes){0} + (WORD)(SQUARE_ROOTS[SHAPE.first_root + i] >> (64 - BITS));

        for (size_t block = 0; block <= whole_blocks; block++) {
            WORD words[16][LANES];
            for (size_t lane = 0; lane < LANES; lane++) {
                const uint8_t *from = block < whole_blocks
                                          ? slices + (first + lane) * slice_bytes + block * BLOCK
                                          : last_blocks[lane];
                for (size_t i = 0; i < 16; i++) {
                    WORD word;
                    memcpy(&word, from + i * BYTES, BYTES);
                    words[i][lane] = SWAP_BYTES(word);
                }
            }
            lanes w[16], s[8];
            memcpy(w, words, sizeof w);
            memcpy(s, state, sizeof s);
            for (int round = 0; round < SHAPE.rounds; round += 16) {
                /* The eight working variables are not moved; each round indexes them one lower. */
                _Pragma("GCC unroll 16") for (int i = 0; i < 16; i++) {
                    if (round)
                        w[i] += SMALL_SIGMA(w[(i + 1) % 16], SHAPE.small[0]) + w[(i + 9) % 16] +
                                SMALL_SIGMA(w[(i + 14) % 16], SHAPE.small[1]);
                    const lanes a = s[(16 - i) % 8], b = s[(17 - i) % 8], c = s[(18 - i) % 8];
                    const lanes e = s[(20 - i) % 8], f = s[(21 - i) % 8], g = s[(22 - i) % 8];
                    lanes *d = &s[(19 - i) % 8], *h = &s[(23 - i) % 8];
                    *h += w[i] + (WORD)(CUBE_ROOTS[round + i] >> (64 - BITS));
                    *h += (g ^ (e & (f ^ g))) + BIG_SIGMA(e, SHAPE.big[1]);
                    *d += *h;
                    *h += BIG_SIGMA(a, SHAPE.big[0]) + (lanes)vec_majority((vec)a, (vec)b, (vec)c);
                }
            }
            for (int i = 0; i < 8; i++) state[i] += s[i];
        }
        for (size_t lane = 0; lane < LANES; lane++) {
            for (int i = 0; i < SHAPE.digest_words; i++, digests += BYTES) {
                const WORD word = SWAP_BYTES(state[i][lane]);
                memcpy(digests, &word, BYTES);
            }
        }
    }
}

#undef WORD
#undef SWAP_BYTES
#undef SHAPE
#undef HASH_SLICES
