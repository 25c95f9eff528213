// Functions whose results need no rounding, or only one.
#pragma once

#include "wide.h"

namespace own {

constexpr int LARGEST_INT = 0x7fffffff;

INLINE double fmod(double x, double y) {
    double rest = magnitude(x), divisor = magnitude(y);
    if (!(rest < INFINITE && divisor > 0))
        return UNDEFINED;
    while (rest >= divisor) { // at most 50 bits of the quotient at a time, so that each step is exact
        double step = scaled(divisor, clamp(exponent_of(rest) - exponent_of(divisor) - 50, 0, 2046));
        rest = fused(-__builtin_trunc(rest / step), step, rest);
        rest += rest < 0 ? step : 0;
    }
    return with_sign(rest, x);
}

INLINE double remquo(double x, double y, int *quotient) {
    double divisor = magnitude(y), rest = fmod(magnitude(x), 8 * divisor);
    int count = 0;
    for (int bit = 4; bit; bit /= 2)
        if (rest >= bit * divisor)
            rest -= bit * divisor, count += bit;
    if (rest > divisor - rest || (rest == divisor - rest && count % 2))
        rest -= divisor, count++;
    *quotient = is_negative(x) == is_negative(y) ? count : -count;
    return is_negative(x) ? -rest : rest;
}

INLINE double remainder(double x, double y) {
    int ignored;
    return remquo(x, y, &ignored);
}

INLINE double frexp(double x, int *exponent) {
    *exponent = x && is_finite(x) ? exponent_of(x) + 1 : 0;
    return scaled(x, -*exponent);
}

// From near 1, only the second of the two steps of scaling can round.
INLINE double scalbln(double x, long n) {
    int exponent;
    double fraction = frexp(x, &exponent);
    return scaled(fraction, int(clamp(clamp(n, -9999l, 9999l) + exponent, -1100l, 1100l)));
}

INLINE double ldexp(double x, int n) { return scalbln(x, n); }
INLINE double scalbn(double x, int n) { return scalbln(x, n); }
INLINE double logb(double x) { return x == 0 ? -INFINITE : is_finite(x) ? exponent_of(x) : x * x; }
INLINE int ilogb(double x) { return x == 0 || x != x ? -LARGEST_INT - 1 : is_finite(x) ? exponent_of(x) : LARGEST_INT; }

template <class T> INLINE T modf(T x, T *whole) {
    *whole = __builtin_elementwise_trunc(x);
    return with_sign(x == *whole ? 0 : x - *whole, x);
}

template <class T> INLINE T nextafter(T x, T toward) {
    typedef _BitInt(8 * sizeof(T)) Integer;
    if (x != x || toward != toward || x == toward)
        return x != x ? x : toward;
    Integer next = __builtin_bit_cast(Integer, magnitude(x)) + (x == 0 || (x < toward) == (x > 0) ? 1 : -1);
    return with_sign(__builtin_bit_cast(T, next), x == 0 ? toward : x);
}

template <class T> INLINE T fdim(T x, T y) { return x <= y ? 0 : x - y; }
template <class T> INLINE T sqrt(T x) { return root(x); }
template <class T> INLINE T fma(T a, T b, T c) { return fused(a, b, c); }

INLINE long long saturated(double x) {
    return x >= 0x1p63 ? 0x7fffffffffffffff : (long long)clamp(x, -0x1p63, 0x1p63);
}

INLINE long long llrint(double x) { return saturated(nearest(x)); }
INLINE long long llround(double x) { return saturated(__builtin_round(x)); }

} // namespace own
