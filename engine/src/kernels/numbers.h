/* Vectors of 32-bit numbers. */
#pragma once

#include "kernels.h"
#include "qcdfr/vec.h"

enum { NUMBERS = VEC_BYTES / sizeof(int32_t) };
typedef int32_t numbers __attribute__((vector_size(VEC_BYTES), may_alias));

/* The first `count` values at most, filled up with zeros. */
INLINE numbers load_numbers(const uint32_t *values, size_t count) {
    if (count >= NUMBERS) return (numbers)vec_load(values);
#if defined(QCDFR_ISA_avx512)
    return (numbers)_mm512_maskz_loadu_epi32((1U << count) - 1, values);
#elif defined(QCDFR_ISA_avx2)
    const numbers wanted = (numbers){0, 1, 2, 3, 4, 5, 6, 7} < (int32_t)count;
    return (numbers)_mm256_maskload_epi32((const int *)values, (__m256i)wanted);
#else
    return (numbers){(int32_t)values[0], count > 1 ? (int32_t)values[1] : 0,
                     count > 2 ? (int32_t)values[2] : 0};
#endif
}

INLINE numbers numbers_at(const int32_t *table, numbers indices) {
#if defined(QCDFR_ISA_avx512)
    /* In halves, since Bochs, which tests this back end, faults on some whole gathers. */
    const __m256i low = _mm256_i32gather_epi32(table, _mm512_castsi512_si256((__m512i)indices), 4),
                  high = _mm256_i32gather_epi32(table,
                                                _mm512_extracti64x4_epi64((__m512i)indices, 1), 4);
    return (numbers)_mm512_inserti64x4(_mm512_castsi256_si512(low), high, 1);
#elif defined(QCDFR_ISA_avx2)
    return (numbers)_mm256_i32gather_epi32(table, (__m256i)indices, 4);
#else
    return (numbers){table[indices[0]], table[indices[1]], table[indices[2]], table[indices[3]]};
#endif
}
