/* The loops of dense arithmetic. */
#include "euclid.h"
#include "karatsuba.h"

static size_t limbs_of(const qcdfr_ct_ring *ring) {
    return (ring->words + LIMB_WORDS - 1) / LIMB_WORDS;
}

/* Reduces the double-length polynomial in ring->work modulo x^r + 1. */
static void reduce(const qcdfr_ct_ring *ring, uint64_t *restrict reduced) {
    const uint64_t *low = ring->work, *high = low + ring->r / 64;
    const uint64_t bits = ring->r % 64;
    const size_t words = ring->words;
    size_t i = 0;
    for (; i + VEC_WORDS <= words; i += VEC_WORDS) {
        const vec folded =
            vec_shift_pairs(vec_load(high + i), vec_load(high + i + 1), vec_words(bits));
        vec_store(reduced + i, vec_load(low + i) ^ folded);
    }
    for (; i < words; i++) reduced[i] = low[i] ^ high[i] >> bits ^ high[i + 1] << 1 << (63 - bits);
    reduced[words - 1] &= last_word_mask(ring->r);
}

static void multiply(const qcdfr_ct_ring *ring, uint64_t *product) {
    const size_t n = limbs_of(ring);
    limb *unreduced = (limb *)ring->work;
    karatsuba(unreduced, (const limb *)ring->a, (const limb *)ring->b, n, unreduced + 2 * n);
    reduce(ring, product);
}

static void square(const qcdfr_ct_ring *ring, uint64_t *result) {
    const size_t n = limbs_of(ring);
    limb *restrict unreduced = (limb *)ring->work;
    const limb *a = (const limb *)ring->a;
    for (size_t i = 0; i < n; i++) square_limb(unreduced + 2 * i, a[i]);
    reduce(ring, result);
}

/* Writes one byte for each bit. */
INLINE void unpack_word(uint8_t *bytes, uint64_t word) {
#if defined(QCDFR_ISA_avx512)
    vec_store(bytes, (vec)_mm512_maskz_set1_epi8(word, 1));
#else
    UNROLLED for (int i = 0; i < 64; i += 8) {
        /* Seven bits at most, or the copies would overlap and carry. */
        const uint64_t eight = ((word >> i & 0x7f) * 0x0002040810204081U & 0x0101010101010101U) |
                               (word >> (i + 7) & 1) << 56;
        memcpy(bytes + i, &eight, sizeof eight);
    }
#endif
}

/* With the bits laid out twice, a byte of the result reads at eight fixed offsets from one place.
 */
static void permute(const qcdfr_ct_ring *ring, uint64_t *permuted, uint32_t stride) {
    const size_t r = ring->r, words = ring->words, byte_stride = 8 * (size_t)stride % r;
    uint8_t *bits = (uint8_t *)ring->work, *result = (uint8_t *)permuted;
    for (size_t i = 0; i < words; i++) unpack_word(bits + 64 * i, ring->a[i]);
    memcpy(bits + r, bits, r);
    const uint8_t *from[8];
    for (size_t bit = 0; bit < 8; bit++) from[bit] = bits + bit * stride % r;
    for (size_t i = 0, place = 0; i < 8 * words; i++) {
        uint64_t byte = 0;
        UNROLLED for (int bit = 7; bit >= 0; bit--) byte = ct_opaque(2 * byte + from[bit][place]);
        result[i] = (uint8_t)byte;
        place += place < r - byte_stride ? byte_stride : byte_stride - r;
    }
    permuted[words - 1] &= last_word_mask(ring->r);
}

typedef uint32_t halves __attribute__((vector_size(VEC_BYTES), may_alias));

/* Every position is compared with the index of every 32-bit half word. */
static void set_bits(const qcdfr_ct_ring *ring, const uint32_t *positions, uint32_t count,
                     uint32_t offset) {
    enum { LANES = VEC_BYTES / 4, TILE = 8 };
    halves indices = {0};
    for (uint32_t lane = 0; lane < LANES; lane++) indices[lane] = lane;
    for (size_t first = 0; first * VEC_WORDS < ring->words;
         first += TILE, indices += TILE * LANES) {
        halves tile[TILE] = {0};
        for (uint32_t j = 0; j < count; j++) {
            const uint32_t position = positions[j] - offset;
            const halves bit = (halves){0} + ((uint32_t)1 << position % 32);
            const halves distance = position / 32 - indices;
            UNROLLED for (uint32_t i = 0; i < TILE; i++) {
                tile[i] |= bit & (halves)(distance == i * LANES);
            }
        }
        UNROLLED for (size_t i = 0; i < TILE; i++)((halves *)ring->work)[first + i] = tile[i];
    }
}

const qcdfr_ct_ring_kernels CT_TABLE(qcdfr_ct_ring_kernels) = {
    multiply, square, permute, euclid, set_bits, SQUARES_PER_PERMUTATION};
