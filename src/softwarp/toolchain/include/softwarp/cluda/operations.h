// NumPy's operations, for device arrays. It stands in for the wrapper, which takes far longer to read.
#pragma once

#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define FUNCTION static inline __attribute__((device, always_inline, nodebug))

#define UNARY(name)                                                                                \
    extern "C" __device__ float name##f(float);                                                    \
    extern "C" __device__ double name(double);                                                     \
    FUNCTION float name(float x) { return name##f(x); }
#define BINARY(name)                                                                               \
    extern "C" __device__ float name##f(float, float);                                             \
    extern "C" __device__ double name(double, double);                                             \
    FUNCTION float name(float x, float y) { return name##f(x, y); }
UNARY(cbrt) UNARY(exp) UNARY(exp2) UNARY(expm1) UNARY(log) UNARY(log2) UNARY(log10) UNARY(log1p)
UNARY(sin) UNARY(cos) UNARY(tan) UNARY(asin) UNARY(acos) UNARY(atan) UNARY(sinh) UNARY(cosh) UNARY(tanh)
UNARY(asinh) UNARY(acosh) UNARY(atanh)
BINARY(pow) BINARY(atan2) BINARY(hypot) BINARY(fmod)

#define INSTRUCTION(name)                                                                          \
    FUNCTION float name(float x) { return __builtin_##name##f(x); }                                \
    FUNCTION double name(double x) { return __builtin_##name(x); }
INSTRUCTION(sqrt) INSTRUCTION(floor) INSTRUCTION(ceil) INSTRUCTION(trunc) INSTRUCTION(rint) INSTRUCTION(fabs)
FUNCTION float copysign(float x, float y) { return __builtin_copysignf(x, y); }
FUNCTION double copysign(double x, double y) { return __builtin_copysign(x, y); }

using __softwarp_cluda::Complex;
#define FOR_INTEGERS template <class T> FUNCTION typename __softwarp_cluda::Only<__is_integral(T), T>::Type
#define FOR_FLOATS template <class T> FUNCTION typename __softwarp_cluda::Only<__is_floating_point(T), T>::Type
#define FOR_COMPLEX template <class T> FUNCTION Complex<T>

template <class T> FUNCTION bool truth(T x) { return x != T(0); }
template <class T> FUNCTION bool is_nan(T x) { return x != x; }
template <class T> FUNCTION bool is_infinite(T x) { return __is_floating_point(T) && __builtin_isinf(double(x)); }
template <class T> FUNCTION bool is_infinite(Complex<T> z) { return is_infinite(z.r) || is_infinite(z.i); }

// A float reaches a narrow integer through a wide one, so that a negative one wraps.
template <class To, class From> FUNCTION To converted(From x) {
    if constexpr (__is_same(To, bool))
        return x != From(0);
    else if constexpr (__is_integral(To) && !__is_integral(From))
        return sizeof(To) < 8 || x < 0 ? To((long long)x) : To(x);
    else
        return To(x);
}
template <class To, class T> FUNCTION To converted(Complex<T> z) {
    if constexpr (__is_same(To, bool))
        return truth(z);
    else if constexpr (__is_constructible(To, Complex<T>))
        return To(z);
    else
        return converted<To>(z.r);
}

// Complex numbers are ordered by their real parts first.
template <class T> FUNCTION bool operator<(Complex<T> a, Complex<T> b) {
    return a.r == b.r ? a.i < b.i : a.r < b.r && !is_nan(a.i) && !is_nan(b.i);
}
template <class T> FUNCTION T least(T x, T y) { return is_nan(x) || x < y ? x : y; }
template <class T> FUNCTION T greatest(T x, T y) { return is_nan(x) || y < x ? x : y; }

FOR_INTEGERS absolute(T x) { return x < 0 ? -x : x; }
FOR_FLOATS absolute(T x) { return fabs(x); }
template <class T> FUNCTION T absolute(Complex<T> z) { return hypot(z.r, z.i); }
template <class T> FUNCTION T sign(T x) { return is_nan(x) ? x : T((x > 0) - (x < 0)); }
template <class T> FUNCTION T conjugate(T x) { return x; }
FOR_COMPLEX conjugate(Complex<T> z) { return {z.r, -z.i}; }

// A quotient by zero is zero, and a remainder has the divisor's sign.
FOR_INTEGERS fmod(T x, T y) { return y == 0 || (T(-1) < 0 && y == T(-1)) ? 0 : x % y; }
template <class T> FUNCTION bool overshoots(T rest, T y) { return rest != 0 && (rest < 0) != (y < 0); }
FOR_INTEGERS remainder(T x, T y) { return fmod(x, y) + (overshoots(fmod(x, y), y) ? y : 0); }
FOR_FLOATS remainder(T x, T y) {
    T rest = fmod(x, y);
    return rest == 0 ? copysign(T(0), y) : overshoots(rest, y) ? rest + y : rest;
}
FOR_INTEGERS floor_divide(T x, T y) {
    return y == 0 ? 0 : T(-1) < 0 && y == T(-1) ? T(-x) : T(x / y - overshoots(fmod(x, y), y));
}
FOR_FLOATS floor_divide(T x, T y) {
    T rest = fmod(x, y), quotient = (x - rest) / y - overshoots(rest, y), below = floor(quotient);
    return y == 0 ? x / y : quotient == 0 ? copysign(T(0), x / y) : below + (quotient - below > T(0.5));
}

FOR_INTEGERS left_shift(T x, T n) { return (unsigned long long)n < 8 * sizeof(T) ? (unsigned long long)x << n : 0; }
FOR_INTEGERS right_shift(T x, T n) { return (unsigned long long)n < 8 * sizeof(T) ? x >> n : -(x < 0); }
FOR_INTEGERS floor(T x) { return x; }
FOR_INTEGERS ceil(T x) { return x; }
FOR_INTEGERS trunc(T x) { return x; }

template <class T> FUNCTION T by_squaring(T x, unsigned long long n) {
    T product = T(1);
    for (; n; n >>= 1, x = x * x)
        product = n & 1 ? product * x : product;
    return product;
}
FOR_INTEGERS pow(T x, T n) { return by_squaring(x, n); }

FOR_COMPLEX exp(Complex<T> z) { return {exp(z.r) * cos(z.i), z.i == 0 ? z.i : exp(z.r) * sin(z.i)}; }
FOR_COMPLEX log(Complex<T> z) { return {log(absolute(z)), atan2(z.i, z.r)}; }
FOR_COMPLEX sin(Complex<T> z) { return {sin(z.r) * cosh(z.i), cos(z.r) * sinh(z.i)}; }
FOR_COMPLEX cos(Complex<T> z) { return {cos(z.r) * cosh(z.i), -sin(z.r) * sinh(z.i)}; }
FOR_COMPLEX sqrt(Complex<T> z) {
    T larger = sqrt(fabs(z.r) / 2 + absolute(z) / 2), smaller = larger == 0 ? 0 : fabs(z.i) / (2 * larger);
    if (is_infinite(z.i))
        return {fabs(z.i), z.i};
    return z.r < 0 ? Complex<T>(smaller, copysign(larger, z.i)) : Complex<T>(larger, copysign(smaller, z.i));
}
FOR_COMPLEX pow(Complex<T> z, Complex<T> n) {
    if (n.i != 0 || n.r != rint(n.r) || fabs(n.r) > 100)
        return !truth(z) && n.r > 0 ? Complex<T>(0) : exp(n * log(z));
    Complex<T> whole = by_squaring(z, (long long)fabs(n.r));
    return n.r < 0 ? Complex<T>(1) / whole : whole;
}
