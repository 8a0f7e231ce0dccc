/* The exponential and the logarithm, from operations that IEEE 754 fixes exactly. Those of the C
 * library differ in their last bit between machines, and then so would the replicas. */
#pragma once

#include <math.h>

static inline double portable_exp(double x) {
    if (x < -800) return 0;
    const int twos = (int)(fmin(x, 700) * M_LOG2E + (x < 0 ? -0.5 : 0.5));
    const double rest = fmin(x, 700) - twos * M_LN2;
    double sum = 1;
    for (int i = 12; i; i--) sum = 1 + sum * rest * (1.0 / i);
    return ldexp(sum, twos);
}

/* Of a positive number. */
static inline double portable_log(double x) {
    int twos = 0;
    const double mantissa = frexp(x, &twos), z = (mantissa - 1) / (mantissa + 1);
    double sum = 0;
    for (int i = 35; i > 0; i -= 2) sum = 1.0 / i + sum * z * z;
    return 2 * z * sum + twos * M_LN2;
}
