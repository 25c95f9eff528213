// What the math library is made of: a few exact operations, and pairs of doubles.
#pragma once

#define INLINE static inline __attribute__((always_inline))

typedef unsigned long long Bits;
constexpr double INFINITE = __builtin_inf(), UNDEFINED = __builtin_nan("");

template <class T> INLINE T fused(T a, T b, T c) { return __builtin_elementwise_fma(a, b, c); }
template <class T> INLINE T magnitude(T x) { return __builtin_elementwise_abs(x); }
template <class T> INLINE T with_sign(T x, T sign) { return __builtin_elementwise_copysign(x, sign); }
template <class T> INLINE T nearest(T x) { return __builtin_elementwise_rint(x); }
template <class T> INLINE T root(T x) { return __builtin_elementwise_sqrt(x); }
// Both are worked out, since a branch would cost vector code more than it saves.
template <class T> INLINE T either(bool condition, T then, T otherwise) { return condition ? then : otherwise; }
// A NaN becomes a bound, so that it can be converted to an integer.
template <class T> INLINE T clamp(T x, T low, T high) { return x > low ? x < high ? x : high : low; }

INLINE Bits bits_of(double x) { return __builtin_bit_cast(Bits, x); }
INLINE double from_bits(Bits bits) { return __builtin_bit_cast(double, bits); }
INLINE bool is_negative(double x) { return bits_of(x) >> 63; }
INLINE bool is_finite(double x) { return magnitude(x) < INFINITE; }
INLINE double power_of_two(int n) { return from_bits(Bits(n + 1023) << 52); }

// For n within twice the range of exponents.
INLINE double scaled(double x, int n) { return x * power_of_two(n >> 1) * power_of_two(n - (n >> 1)); }

INLINE int exponent_of(double x) {
    bool is_tiny = magnitude(x) < 0x1p-1022;
    return int(bits_of(is_tiny ? x * 0x1p64 : x) >> 52 & 2047) - (is_tiny ? 1087 : 1023);
}

template <class T, int N> INLINE T polynomial(T x, const T (&coefficients)[N]) {
    T sum = coefficients[N - 1];
#pragma unroll
    for (int i = N - 2; i >= 0; i--)
        sum = fused(sum, x, coefficients[i]);
    return sum;
}

template <class T, int N> struct Series {
    T terms[N];
};

// 1/first!, 1/(first + step)!, ...
template <class T, int N> constexpr Series<T, N> inverse_factorials(int first, int step) {
    Series<T, N> series = {};
    double factorial = 1;
    for (int i = 0, n = 1; i < N; i++) {
        while (n < first + i * step)
            factorial *= ++n;
        series.terms[i] = 1 / factorial;
    }
    return series;
}

// 1/first, 1/(first + 2), ...
template <int N> constexpr Series<double, N> inverse_odds(int first) {
    Series<double, N> series = {};
    for (int i = 0; i < N; i++)
        series.terms[i] = 1.0 / (first + 2 * i);
    return series;
}

// A sum with about 100 bits, whose first part is its rounded value. Both parts must be finite.
struct Wide {
    double high, low;
    constexpr Wide(double high = 0, double low = 0) : high(high), low(low) {}
};

INLINE Wide normalised(double large, double small) {
    double sum = large + small;
    return {sum, small - (sum - large)};
}

INLINE Wide operator-(Wide a) { return {-a.high, -a.low}; }

INLINE Wide operator+(Wide a, Wide b) {
    double sum = a.high + b.high, of_b = sum - a.high;
    return normalised(sum, (a.high - (sum - of_b)) + (b.high - of_b) + (a.low + b.low));
}

INLINE Wide operator-(Wide a, Wide b) { return a + -b; }

INLINE Wide operator*(Wide a, Wide b) {
    double product = a.high * b.high;
    return normalised(product, fused(a.high, b.low, fused(a.low, b.high, fused(a.high, b.high, -product))));
}

INLINE Wide operator/(Wide a, Wide b) {
    double inverse = 1 / b.high, quotient = a.high * inverse;
    return normalised(quotient, fused(-quotient, b.low, fused(-quotient, b.high, a.high) + a.low) * inverse);
}

INLINE Wide root(Wide a) {
    double first = root(a.high);
    return normalised(first, first ? (fused(-first, first, a.high) + a.low) / (2 * first) : 0);
}

INLINE Wide scaled(Wide a, int n) { return {scaled(a.high, n), scaled(a.low, n)}; }
