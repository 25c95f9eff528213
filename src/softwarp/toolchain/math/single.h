// The everyday functions in single precision. The others are computed in double.
#pragma once

#include "trigonometric.h"

namespace own {

INLINE float single_power_of_two(int n) { return __builtin_bit_cast(float, unsigned(n + 127) << 23); }

// e^r 2^k
INLINE float grown(float r, float k) {
    int n = k;
    return (1 + fused(r * r, polynomial(r, SINGLE_EXP), r)) * single_power_of_two(n >> 1) * single_power_of_two(n - (n >> 1));
}

constexpr float SINGLE_LN_2 = LN_2.high, SINGLE_LN_2_REST = LN_2.high - SINGLE_LN_2;

INLINE float exp(float x) {
    float bounded = clamp(x, -110.0f, 90.0f), k = nearest(bounded * float(LOG2_E.high));
    return either(x != x, x, grown(fused(-k, SINGLE_LN_2_REST, fused(-k, SINGLE_LN_2, bounded)), k));
}

INLINE float exp2(float x) {
    float bounded = clamp(x, -160.0f, 130.0f), k = nearest(bounded);
    return either(x != x, x, grown((bounded - k) * SINGLE_LN_2, k));
}

INLINE float log(float x) {
    constexpr int TWO_THIRDS = 0x3f2aaaab;
    bool is_tiny = x < 0x1p-126f;
    unsigned bits = __builtin_bit_cast(unsigned, is_tiny ? x * 0x1p24f : x);
    int exponent = int(bits - TWO_THIRDS) >> 23;
    float f = __builtin_bit_cast(float, bits - (unsigned(exponent) << 23)) - 1, k = exponent - (is_tiny ? 24 : 0);
    float found = fused(k, SINGLE_LN_2, fused(f * f, polynomial(f, SINGLE_LOG), fused(k, SINGLE_LN_2_REST, f)));
    return unless_special(x, found);
}

INLINE float pow(float x, float y) {
    static constexpr auto SERIES = inverse_odds<8>(1);
    double size = magnitude(x);
    int exponent = int(bits_of(size * ROOT_HALF.high) >> 52) - 1022;
    double m = size * power_of_two(-exponent), s = (m - 1) / (m + 1);
    double logarithm = fused(double(exponent), LN_2.high, 2 * s * polynomial(s * s, SERIES.terms));
    return power_with_special_cases(x, y, float(exp(y * logarithm)));
}

INLINE float rsqrt(float x) { return 1 / root(x); }

INLINE float tanh(float x) {
    float z = x * x, far = with_sign(1 - 2 / (exp(2 * magnitude(x)) + 1), x);
    return either(z < 0.4f, with_sign(fused(x * z, polynomial(z, SINGLE_TANH), x), x), far);
}

INLINE float single_sine(float x, int more_quarters) {
    static constexpr auto ODD = inverse_factorials<float, 4>(3, 2);
    static constexpr auto EVEN = inverse_factorials<float, 5>(2, 2);
    double k = nearest(x * (1 / HALF_PI.high));
    Angle angle = is_large(x) ? reduce_large(x) : Angle{fused(-k, HALF_PI.low, fused(-k, HALF_PI.high, double(x))), int(k)};
    return from_series(float(angle.rest.high), angle.quarters + more_quarters, ODD, EVEN);
}

INLINE float sin(float x) { return either(x == 0, x, single_sine(x, 0)); }
INLINE float cos(float x) { return single_sine(x, 1); }

} // namespace own
