// Exponentials, logarithms, powers and hyperbolic functions.
#pragma once

#include "constants.h"

namespace own {

constexpr double NEGLIGIBLE = 0x1p-27; // its square is lost beside 1

// e^x = (1 + excess) 2^exponent
struct Exponential {
    Wide excess;
    int exponent;

    Wide fraction() const { return 1 + excess; }
    double times(Wide factor) const { return scaled((fraction() * factor).high, exponent); }
};

INLINE Exponential exponential(Wide x) {
    static constexpr auto SERIES = inverse_factorials<double, 12>(3, 1);
    x = magnitude(x.high) < 1400 ? x : with_sign(1400.0, x.high);
    double k = nearest(x.high * LOG2_E.high);
    Wide r = x - k * LN_2, square = r * r;
    double rest = square.high * r.high * polynomial(r.high, SERIES.terms);
    return {r + (Wide(square.high / 2, square.low / 2) + rest), int(k)};
}

// e^(x factor), where the product might overflow.
INLINE double exp_of_product(double x, Wide factor) {
    double rough = x * factor.high;
    return rough != rough ? rough : exponential(magnitude(rough) < 1400 ? x * factor : rough).times(1);
}

// For a finite x above 0.
INLINE Wide logarithm(Wide x) {
    static constexpr auto SERIES = inverse_odds<11>(5);
    int exponent = exponent_of(x.high);
    exponent += scaled(x.high, -exponent) > 2 * ROOT_HALF.high;
    Wide m = scaled(x, -exponent), s = (m - 1) / (m + 1), z = s * s;
    Wide half = s + s * z * (THIRD + z.high * polynomial(z.high, SERIES.terms));
    return double(exponent) * LN_2 + Wide(2 * half.high, 2 * half.low);
}

template <class T> INLINE T unless_special(T x, T logarithm) {
    return either((x > 0) & (x < T(INFINITE)), logarithm, either<T>(x == 0, -INFINITE, either<T>(x < 0, UNDEFINED, x)));
}

INLINE double unless_special(double x, Wide logarithm) { return unless_special(x, logarithm.high); }

INLINE double exp(double x) {
    static constexpr auto SERIES = inverse_factorials<double, 12>(2, 1);
    double bounded = clamp(x, -800.0, 800.0), k = nearest(bounded * LOG2_E.high);
    double r = fused(-k, LN_2.low, fused(-k, LN_2.high, bounded));
    return either(x != x, x, scaled(1 + fused(r * r, polynomial(r, SERIES.terms), r), int(k)));
}

INLINE double exp2(double x) { return exp_of_product(x, LN_2); }
INLINE double exp10(double x) { return exp_of_product(x, LN_10); }

INLINE double expm1(double x) {
    if (!(magnitude(x) > 0x1p-54))
        return x;
    Exponential e = exponential(clamp(x, -50.0, 710.0));
    return e.exponent ? scaled((e.fraction() - scaled(1.0, -e.exponent)).high, e.exponent) : e.excess.high;
}

// With s = f / (2 + f), log(1 + f) = 2 atanh(s), of which f - f^2 / 2 is taken exactly.
INLINE double log(double x) {
    static constexpr auto SERIES = inverse_odds<10>(3);
    bool is_tiny = x < 0x1p-1022;
    Bits bits = bits_of(is_tiny ? x * 0x1p64 : x);
    int exponent = int((bits >> 32) - (bits_of(ROOT_HALF.high) >> 32)) >> 20;
    double f = from_bits(bits - (Bits(exponent) << 52)) - 1, k = exponent - (is_tiny ? 64 : 0);
    double s = f / (2 + f), z = s * s, half_square = f * f / 2;
    double rest = fused(s, fused(2 * z, polynomial(z, SERIES.terms), half_square), k * LN_2.low);
    return unless_special(x, fused(k, LN_2.high, f - (half_square - rest)));
}

INLINE double log2(double x) { return unless_special(x, logarithm(x) * LOG2_E); }
INLINE double log10(double x) { return unless_special(x, logarithm(x) * LOG10_E); }
INLINE double log1p(double x) { return magnitude(x) < 0x1p-54 ? x : unless_special(1 + x, logarithm(Wide(1) + x)); }

// `general` is |x|^y for a finite x other than 0.
template <class T> INLINE T power_with_special_cases(T x, T y, T general) {
    bool is_integer = nearest(y) == y, is_odd = is_integer && nearest(y / 2) != y / 2;
    T size = magnitude(x), found = size == 1 ? 1 : general;
    if (size == 0 || size == T(INFINITE))
        found = (size == 0) == (y < 0) ? T(INFINITE) : 0;
    else if (x < 0 && !is_integer)
        found = UNDEFINED;
    return x == 1 || y == 0 ? 1 : x != x || y != y ? x + y : is_odd ? with_sign(found, x) : found;
}

INLINE double pow(double x, double y) {
    return power_with_special_cases(x, y, exp_of_product(y, logarithm(magnitude(x))));
}

INLINE double cbrt(double x) {
    return x && is_finite(x) ? with_sign(exponential(logarithm(magnitude(x)) * THIRD).times(1), x) : x;
}

INLINE double rcbrt(double x) {
    return x && is_finite(x) ? with_sign(exponential(logarithm(magnitude(x)) * -THIRD).times(1), x) : 1 / x;
}

INLINE double rsqrt(double x) {
    int half = exponent_of(x) >> 1;
    return x > 0 && is_finite(x) ? scaled((1 / root(Wide(scaled(x, -2 * half)))).high, -half) : 1 / root(x);
}

// e^|x| and e^-|x|, both over 2^exponent.
struct Hyperbola {
    Wide rising, falling;
    int exponent;
};

INLINE Hyperbola hyperbola(double x) {
    Exponential e = exponential(magnitude(x));
    return {e.fraction(), power_of_two(-2 * clamp(e.exponent, 0, 100)) / e.fraction(), e.exponent};
}

INLINE double sinh(double x) {
    Hyperbola h = hyperbola(x);
    return magnitude(x) > NEGLIGIBLE ? with_sign(scaled((h.rising - h.falling).high, h.exponent - 1), x) : x;
}

INLINE double cosh(double x) {
    Hyperbola h = hyperbola(x);
    return x != x ? x : scaled((h.rising + h.falling).high, h.exponent - 1);
}

INLINE double tanh(double x) {
    Hyperbola h = hyperbola(x);
    return magnitude(x) > NEGLIGIBLE ? with_sign(((h.rising - h.falling) / (h.rising + h.falling)).high, x) : x;
}

// log(x + sqrt(x^2 + one))
INLINE double area(double x, double one) {
    bool is_large = x > 0x1p60;
    return (logarithm(is_large ? x : x + root(Wide(x) * x + one)) + (is_large ? LN_2 : 0)).high;
}

INLINE double asinh(double x) { return magnitude(x) > NEGLIGIBLE && is_finite(x) ? with_sign(area(magnitude(x), 1), x) : x; }
INLINE double acosh(double x) { return x < 1 ? UNDEFINED : is_finite(x) ? area(x, -1) : x; }

INLINE double atanh(double x) {
    double size = magnitude(x);
    if (!(size > NEGLIGIBLE && size < 1))
        return size > 1 ? UNDEFINED : size == 1 ? x * INFINITE : x;
    return logarithm((Wide(1) + x) / (Wide(1) - x)).high / 2;
}

INLINE double length(int count, const double *parts, bool inverted) {
    double largest = 0, any = 0;
    for (int i = 0; i < count; i++)
        largest = __builtin_fmax(largest, magnitude(parts[i])), any += magnitude(parts[i]);
    if (largest == INFINITE || !(any > 0))
        return largest == INFINITE ? inverted ? 0 : largest : inverted ? 1 / any : any;
    int exponent = exponent_of(largest);
    Wide sum;
    for (int i = 0; i < count; i++)
        sum = sum + Wide(scaled(parts[i], -exponent)) * scaled(parts[i], -exponent);
    return inverted ? scaled((1 / root(sum)).high, -exponent) : scaled(root(sum).high, exponent);
}

#define LENGTHS(name, count, parameters, ...)                                                      \
    INLINE double name parameters { return length(count, (const double[]){__VA_ARGS__}, false); }  \
    INLINE double r##name parameters { return length(count, (const double[]){__VA_ARGS__}, true); }
LENGTHS(hypot, 2, (double a, double b), a, b)
LENGTHS(norm3d, 3, (double a, double b, double c), a, b, c)
LENGTHS(norm4d, 4, (double a, double b, double c, double d), a, b, c, d)

} // namespace own
