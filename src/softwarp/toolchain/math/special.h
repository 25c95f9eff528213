// The error and gamma functions.
#pragma once

#include "trigonometric.h"

namespace own {

// For |x| up to 1.
INLINE Wide erf_near_zero(double x) { return x * (TWO_OVER_ROOT_PI + x * x * polynomial(x * x, ERF)); }

// For x from 0 on.
INLINE Wide scaled_tail(double x) {
    if (x > 0x1p60)
        return TWO_OVER_ROOT_PI.high / 2 / x;
    return (Wide(1) + polynomial(((Wide(x) - 4) / (Wide(x) + 4)).high, ERFCX)) / (Wide(1) + 2 * x);
}

// erfc(x) factor
INLINE double tail(Wide x, double factor) {
    Wide size = magnitude(x.high) < 30 ? (x.high < 0 ? -x : x) : 30;
    double beyond = exponential(-size * size).times(scaled_tail(size.high) * factor);
    return x.high < 0 ? 2 * factor - beyond : beyond;
}

INLINE double erf(double x) {
    return x != x || x == 0 ? x : magnitude(x) <= 1 ? erf_near_zero(x).high : with_sign(1 - tail(magnitude(x), 1), x);
}

INLINE double erfc(double x) { return x != x ? x : tail(x, 1); }
INLINE double normcdf(double x) { return x != x ? x : tail(clamp(x, -50.0, 50.0) * -ROOT_HALF, 0.5); }

INLINE double erfcx(double x) {
    double mirrored = scaled_tail(magnitude(x)).high;
    return x < 0 ? exponential(x > -30 ? Wide(x) * x : 900).times(2) - mirrored : mirrored;
}

// The x whose erf is p and whose erfc is q, from whichever of them is exact. By Newton's method.
static double inverse_erf(double p, double q) {
    if (!(q > 0))
        return q == 0 ? INFINITE : UNDEFINED;
    if (p < 0.5) {
        double x = p / TWO_OVER_ROOT_PI.high;
#pragma nounroll
        for (int i = 0; i < 5; i++)
            x += (p - erf_near_zero(x)).high * exp(x * x) / TWO_OVER_ROOT_PI.high;
        return x;
    }
    Wide target = logarithm(q);
    double x = root(-target.high);
#pragma nounroll
    for (int i = 0; i < 6; i++) {
        Wide tail = scaled_tail(x);
        x += (logarithm(tail) - Wide(x) * x - target).high * tail.high / TWO_OVER_ROOT_PI.high;
    }
    return x;
}

INLINE double erfinv(double p) { return with_sign(inverse_erf(magnitude(p), 1 - magnitude(p)), p); }
INLINE double erfcinv(double q) { return with_sign(inverse_erf(magnitude(1 - q), q > 1 ? 2 - q : q), 1 - q); }
INLINE double normcdfinv(double p) { return 0 - erfcinv(2 * p) / ROOT_HALF.high; }

// For x above 0, by Stirling's series once x has been raised far enough.
INLINE Wide log_gamma(double x) {
    static constexpr double STIRLING[] = {-1.0 / 360, 1.0 / 1260, -1.0 / 1680, 1.0 / 1188, -691.0 / 360360, 1.0 / 156, -3617.0 / 122400};
    Wide z = x, product = 1;
#pragma nounroll
    for (; z.high < 12; z = z + 1)
        product = product * z;
    double inverse = 1 / z.high, rest = inverse * inverse * inverse * polynomial(inverse * inverse, STIRLING);
    return (z - 0.5) * (logarithm(z) - 1) + (LN_ROOT_TWO_PI - 0.5 + THIRD * 0.25 / z + rest) - logarithm(product);
}

// log |gamma(x)|, for a finite x that is no pole.
static Wide log_of_gamma(double x) {
    if (magnitude(x) < 0x1p-70)
        return -logarithm(magnitude(x));
    Wide found = log_gamma(magnitude(x));
    if (x > 0)
        return found;
    Wide wave = sine(in_half_turns(x)) * x;
    return logarithm(PI / (wave.high < 0 ? -wave : wave)) - found;
}

INLINE double lgamma(double x) {
    if (!is_finite(x) || (x <= 0 && nearest(x) == x))
        return x != x ? x : INFINITE;
    if (x > 0x1p100)
        return x * (logarithm(x) - 1).high;
    double root = nearest(x), t = x - root; // near these two, the general way would cancel
    if ((root == 1 || root == 2) && magnitude(t) <= 0.25)
        return (t * polynomial(t, LGAMMA) - (root == 1 ? logarithm(x) : 0)).high;
    return log_of_gamma(x).high;
}

INLINE double tgamma(double x) {
    if (x != x || x > 200 || (x <= 0 && nearest(x) == x))
        return x == 0 ? 1 / x : x > 0 ? INFINITE : UNDEFINED;
    return with_sign(exponential(log_of_gamma(x)).times(1), x > 0 ? 1 : sinpi(x));
}

} // namespace own
