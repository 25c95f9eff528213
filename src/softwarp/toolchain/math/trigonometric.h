// Circular functions and their inverses.
#pragma once

#include "exponential.h"

namespace own {

constexpr Wide HALF_PI = {PI.high / 2, PI.low / 2}, QUARTER_PI = {PI.high / 4, PI.low / 4};

// So many quarter turns, and then at most an eighth either way.
struct Angle {
    Wide rest;
    int quarters;
};

// Only 192 bits of 2/pi matter: the earlier ones make whole turns.
static __attribute__((noinline)) Angle reduce_large(double x) {
    typedef unsigned __int128 Product;
    if (!is_finite(x))
        return {UNDEFINED, 0};
    Bits significand = bits_of(x) << 12 >> 12 | 1ull << 52, words[3];
    int first = exponent_of(x) + 10, word = first / 64, shift = first % 64;
    Product sum = 0;
#pragma unroll
    for (int i = 2; i >= 0; i--) {
        Bits window = TWO_OVER_PI[word + i] << shift | TWO_OVER_PI[word + i + 1] >> 1 >> (63 - shift);
        words[i] = sum = (sum >> 64) + Product(significand) * window;
    }
    int quarters = (words[0] + (1ull << 61)) >> 62;
    words[0] -= Bits(quarters) << 62;
    Wide fraction = Wide(int(words[0] >> 32) * 0x1p-30) + unsigned(words[0]) * 0x1p-62;
    fraction = fraction + unsigned(words[1] >> 32) * 0x1p-94 + unsigned(words[1]) * 0x1p-126 + words[2] * 0x1p-190;
    return {x < 0 ? -fraction * HALF_PI : fraction * HALF_PI, x < 0 ? -quarters : quarters};
}

INLINE bool is_large(double x) { return __builtin_expect(!(magnitude(x) < 0x1p30), false); }

INLINE Angle in_radians(double x) {
    if (is_large(x))
        return reduce_large(x);
    double k = nearest(x * (1 / HALF_PI.high));
    return {fused(-k, HALF_PI.high, x) - Wide(k) * HALF_PI.low - k * HALF_PI_REST, int(k)};
}

INLINE Angle in_half_turns(double x) {
    double within = x - 2 * nearest(x / 2), k = nearest(2 * within);
    return {(within - k / 2) * PI, int(clamp(k, -2.0, 2.0))};
}

INLINE Wide sine(Angle angle, int more_quarters = 0) {
    static constexpr auto ODD = inverse_factorials<double, 8>(3, 2), EVEN = inverse_factorials<double, 8>(4, 2);
    Wide r = angle.rest, square = r * r;
    double z = square.high;
    int quarters = angle.quarters + more_quarters;
    Wide odd = normalised(r.high, fused(-z * r.high, polynomial(-z, ODD.terms), fused(-z / 2, r.low, r.low)));
    Wide even = 1 + Wide(-z / 2, fused(z * z, polynomial(-z, EVEN.terms), -square.low / 2));
    Wide found = quarters & 1 ? even : odd;
    return quarters & 2 ? -found : found;
}

// The sine of `r` plus so many quarter turns, from the series of the sine and of the cosine.
template <class Real, class Odd, class Even> INLINE Real from_series(Real r, int quarters, const Odd &odd, const Even &even) {
    Real z = -r * r;
    Real found = either(quarters & 1, fused(z, polynomial(z, even.terms), Real(1)), fused(z * r, polynomial(z, odd.terms), r));
    return quarters & 2 ? -found : found;
}

// Within two units in the last place, for a third of the work.
INLINE double quick_sine(double x, int more_quarters) {
    static constexpr auto ODD = inverse_factorials<double, 8>(3, 2), EVEN = inverse_factorials<double, 8>(2, 2);
    double k = nearest(x * (1 / HALF_PI.high));
    double rest = fused(-k, HALF_PI_REST, fused(-k, HALF_PI.low, fused(-k, HALF_PI.high, x)));
    Angle angle = is_large(x) ? reduce_large(x) : Angle{rest, int(k)};
    return from_series(angle.rest.high, angle.quarters + more_quarters, ODD, EVEN);
}

INLINE double sin(double x) { return either(x == 0, x, quick_sine(x, 0)); }
INLINE double cos(double x) { return quick_sine(x, 1); }

INLINE double tan(double x) {
    Angle angle = in_radians(x);
    return x ? (sine(angle) / sine(angle, 1)).high : x;
}

INLINE double sinpi(double x) { return nearest(x) == x ? x * 0 : sine(in_half_turns(x)).high; }
INLINE double cospi(double x) { return sine(in_half_turns(x), 1).high + 0.0; }

// Of a point whose coordinates are not negative, and not far from 1.
INLINE Wide direction(Wide y, Wide x) {
    static constexpr auto SERIES = inverse_odds<21>(3);
    bool is_steep = y.high > x.high;
    Wide small = is_steep ? x : y, large = is_steep ? y : x;
    bool is_diagonal = small.high > 0.4142 * large.high;
    Wide t = (is_diagonal ? small - large : small) / (is_diagonal ? small + large : large);
    double z = t.high * t.high;
    Wide found = t + fused(-z * t.high, polynomial(-z, SERIES.terms), -z * t.low) + (is_diagonal ? QUARTER_PI : 0);
    return is_steep ? HALF_PI - found : found;
}

INLINE double atan2(double y, double x) {
    double up = magnitude(y), along = magnitude(x), larger = up > along ? up : along;
    int exponent = exponent_of(larger);
    bool is_flat = up < 0x1p-60 * along; // scaling could lose its digits
    Wide found = larger == INFINITE ? direction(up == larger, along == larger)
                 : is_flat || !up   ? (up ? up / along : 0)
                                    : direction(scaled(up, -exponent), scaled(along, -exponent));
    return x != x || y != y ? x + y : with_sign((is_negative(x) ? PI - found : found).high, y);
}

INLINE double atan(double x) { return x != x ? x : with_sign(direction(clamp(magnitude(x), 0.0, 0x1p99), 1).high, x); }
INLINE Wide other_side(double x) { return root(1 - Wide(x) * x); }
INLINE double asin(double x) { return with_sign(direction(magnitude(x), other_side(x)).high, x); }

INLINE double acos(double x) {
    Wide found = direction(other_side(x), magnitude(x));
    return (x < 0 ? PI - found : found).high;
}

} // namespace own
