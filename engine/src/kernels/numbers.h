/* Vectors of 32-bit numbers. A *choice* among them has one bit for each. */
#pragma once

#include "kernels.h"
#include "qcdfr/vec.h"

enum { NUMBERS = VEC_BYTES / sizeof(int32_t) };
typedef int32_t numbers __attribute__((vector_size(VEC_BYTES), may_alias));
typedef int32_t unaligned_numbers __attribute__((vector_size(VEC_BYTES), may_alias, aligned(4)));

/* The choice of the first `count` numbers at most. */
INLINE uint32_t first_numbers(size_t count) {
    return (1U << (count < NUMBERS ? count : NUMBERS)) - 1;
}

/* The first `count` values at most, filled up with zeros. */
INLINE numbers load_numbers(const uint32_t *values, size_t count) {
    if (count >= NUMBERS) return (numbers)vec_load(values);
#if defined(QCDFR_ISA_avx512)
    return (numbers)_mm512_maskz_loadu_epi32(first_numbers(count), values);
#elif defined(QCDFR_ISA_avx2)
    const numbers wanted = (numbers){0, 1, 2, 3, 4, 5, 6, 7} < (int32_t)count;
    return (numbers)_mm256_maskload_epi32((const int *)values, (__m256i)wanted);
#else
    return (numbers){(int32_t)values[0], count > 1 ? (int32_t)values[1] : 0,
                     count > 2 ? (int32_t)values[2] : 0};
#endif
}

/* Subtracts `part` from the numbers that are at least as large. None may be negative. */
INLINE numbers subtract_if_fits(numbers values, int32_t part) {
#if defined(QCDFR_ISA_avx512)
    return (numbers)_mm512_min_epu32((__m512i)values, (__m512i)(values - part));
#elif defined(QCDFR_ISA_avx2)
    return (numbers)_mm256_min_epu32((__m256i)values, (__m256i)(values - part));
#else
    return values - ((values > part - 1) & part);
#endif
}

/* Chooses the indices at which a string of bits is set. */
INLINE uint32_t bits_at(const uint8_t *bits, numbers indices) {
#if defined(QCDFR_ISA_avx512)
    const __m512i words = _mm512_i32gather_epi32((__m512i)(indices >> 5), bits, 4);
    return _mm512_test_epi32_mask(words, _mm512_rolv_epi32(_mm512_set1_epi32(1), (__m512i)indices));
#elif defined(QCDFR_ISA_avx2)
    const __m256i words = _mm256_i32gather_epi32((const int *)bits, (__m256i)(indices >> 5), 4);
    return _mm256_movemask_ps((__m256)_mm256_sllv_epi32(words, (__m256i)(~indices & 31)));
#else
    uint32_t choice = 0;
    for (size_t i = NUMBERS; i-- > 0;) {
        const uint32_t index = (uint32_t)indices[i];
        choice = choice << 1 | (((const set_word *)bits)[index / 64] >> index % 64 & 1);
    }
    return choice;
#endif
}

INLINE uint32_t count_numbers(uint32_t choice) {
    /* The portable back end has no instruction for this, but only four numbers. */
    return NUMBERS == 4 ? 0x4332322132212110U >> 4 * choice & 7
                        : (uint32_t)__builtin_popcount(choice);
}

/* By a choice among four numbers, the indices of the chosen ones. */
typedef int32_t four_numbers __attribute__((vector_size(16), may_alias, aligned(4)));
static const four_numbers CHOSEN_OF_FOUR[16] = {
    {0}, {0},    {1},    {0, 1},    {2},    {0, 2},    {1, 2},    {0, 1, 2},
    {3}, {0, 3}, {1, 3}, {0, 1, 3}, {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3}};

/* Appends the chosen numbers to a list, and returns its new end. May write a whole vector. */
INLINE uint32_t *append_numbers(uint32_t *next, numbers values, uint32_t choice) {
#if defined(QCDFR_ISA_avx512)
    _mm512_storeu_si512(next, _mm512_mask_compress_epi32((__m512i)values, choice, (__m512i)values));
    return next + count_numbers(choice);
#elif defined(QCDFR_ISA_avx2)
    const __m256i indices = _mm256_set_m128i((__m128i)CHOSEN_OF_FOUR[choice >> 4],
                                             (__m128i)CHOSEN_OF_FOUR[choice & 15]);
    const __m256 halves = _mm256_permutevar_ps((__m256)values, indices);
    _mm_storeu_ps((float *)next, _mm256_castps256_ps128(halves));
    _mm_storeu_ps((float *)next + count_numbers(choice & 15), _mm256_extractf128_ps(halves, 1));
    return next + count_numbers(choice);
#else
    for (size_t i = 0; i < NUMBERS; i++, choice >>= 1) {
        *next = (uint32_t)values[i];
        next += choice & 1;
    }
    return next;
#endif
}
