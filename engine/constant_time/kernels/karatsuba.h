/* Products of two polynomials of n limbs, in 2n limbs (Drucker and Gueron, section 3.5). */
#pragma once

#include "limb.h"

typedef void multiplier(limb *restrict product, const limb *a, const limb *b, size_t n, limb *work);

/* One level, for n >= 2. An odd n splits unevenly, so no r is padded to a power of two.
 * `work` takes 4 * ceil(n/2) limbs at this level. */
INLINE void split(limb *restrict product, const limb *a, const limb *b, size_t n, limb *work,
                  multiplier *multiply_half) {
    const size_t half = (n + 1) / 2, rest = n / 2;
    limb *a_sum = work, *b_sum = work + half, *middle = work + 2 * half, *deeper = work + 4 * half;
    for (size_t i = 0; i < rest; i++) {
        a_sum[i] = a[i] ^ a[half + i];
        b_sum[i] = b[i] ^ b[half + i];
    }
    if (rest < half) {
        a_sum[rest] = a[rest];
        b_sum[rest] = b[rest];
    }
    multiply_half(product, a, b, half, deeper);
    multiply_half(product + 2 * half, a + half, b + half, rest, deeper);
    multiply_half(middle, a_sum, b_sum, half, deeper);
    for (size_t i = 0; i < half; i++) {
        const limb inner = product[half + i] ^ product[2 * half + i];
        const limb top = 3 * half + i < 2 * n ? product[3 * half + i] : (limb){0};
        /* NOLINTNEXTLINE(clang-analyzer-core.Undefined*): it loses track of the writes. */
        product[half + i] = inner ^ product[i] ^ middle[i];
        product[2 * half + i] = inner ^ top ^ middle[half + i];
    }
}

INLINE void one_limb(limb *restrict product, const limb *a, const limb *b, size_t n, limb *work) {
    multiply_limbs(product, a, *b);
}

INLINE void up_to_two(limb *restrict product, const limb *a, const limb *b, size_t n, limb *work) {
    limb registers[4];
    if (n == 1)
        multiply_limbs(product, a, *b);
    else
        split(product, a, b, 2, registers, one_limb);
}

/* It splits down to single limbs: a schoolbook over two to four, in either order, is slower. Small
 * sizes are spelt out, so that their halves stay in registers. */
static void karatsuba(limb *restrict product, const limb *a, const limb *b, size_t n, limb *work) {
    limb registers[8];
    switch (n) {
    case 1: up_to_two(product, a, b, 1, work); break;
    case 2: up_to_two(product, a, b, 2, work); break;
    case 3: split(product, a, b, 3, registers, up_to_two); break;
    case 4: split(product, a, b, 4, registers, up_to_two); break;
    default: split(product, a, b, n, work, karatsuba);
    }
}
