// The host's own math headers are made valid for both sides. On the device, their C functions come
// from the library in math/.
#pragma once

__SOFTWARP_DEVICE int abs(int x) { return x < 0 ? -unsigned(x) : x; }
__SOFTWARP_DEVICE long abs(long x) { return x < 0 ? -(unsigned long)x : x; }
__SOFTWARP_DEVICE long long abs(long long x) { return abs(long(x)); }
__SOFTWARP_DEVICE long labs(long x) { return abs(x); }
__SOFTWARP_DEVICE long long llabs(long long x) { return abs(x); }
#ifdef _LIBCPP_VERSION
__SOFTWARP_DEVICE float abs(float x) { return __builtin_fabsf(x); }
__SOFTWARP_DEVICE double abs(double x) { return __builtin_fabs(x); }
#endif
namespace std {
using ::abs;
}

// What else they bring in must stay as it is, or later headers would conflict with it.
#include <limits>
#include <type_traits>
#ifdef __GLIBCXX__
#include <bits/stl_algobase.h>
#endif

// No GPU's back end has these two.
#define __builtin_modf(...) ::modf(__VA_ARGS__)
#define __builtin_modff(...) ::modff(__VA_ARGS__)

#pragma clang force_cuda_host_device begin
#include <math.h>
#include <cmath>
extern "C" {
#define __SOFTWARP_NOTHROW __THROW
#include "more_math.h"
}
#pragma clang force_cuda_host_device end

#if defined(__SOFTWARP_HOST_PASS)
#define __SOFTWARP_FOR_HOST(name, value)                                                           \
    extern "C" __host__ __device__ inline double name(double x) __THROW { return value; }          \
    extern "C" __host__ __device__ inline float name##f(float x) __THROW { return name(double(x)); }
__SOFTWARP_FOR_HOST(rsqrt, 1 / sqrt(x))
__SOFTWARP_FOR_HOST(rcbrt, 1 / cbrt(x))
__SOFTWARP_FOR_HOST(normcdf, erfc(-x * M_SQRT1_2) / 2)
#endif

#define __SOFTWARP_SINGLE(name) __SOFTWARP_BOTH float name(float x) { return name##f(x); }
__SOFTWARP_SINGLE(rsqrt) __SOFTWARP_SINGLE(rcbrt) __SOFTWARP_SINGLE(exp10) __SOFTWARP_SINGLE(sinpi)
__SOFTWARP_SINGLE(cospi) __SOFTWARP_SINGLE(erfinv) __SOFTWARP_SINGLE(erfcinv) __SOFTWARP_SINGLE(erfcx)
__SOFTWARP_SINGLE(normcdf) __SOFTWARP_SINGLE(normcdfinv) __SOFTWARP_SINGLE(cyl_bessel_i0)
__SOFTWARP_SINGLE(cyl_bessel_i1) __SOFTWARP_SINGLE(j0) __SOFTWARP_SINGLE(j1) __SOFTWARP_SINGLE(y0)
__SOFTWARP_SINGLE(y1)
__SOFTWARP_BOTH float jn(int order, float x) { return jnf(order, x); }
__SOFTWARP_BOTH float yn(int order, float x) { return ynf(order, x); }
__SOFTWARP_BOTH double copysign(double x, float y) { return copysign(x, double(y)); }
__SOFTWARP_BOTH double copysign(float x, double y) { return copysign(double(x), y); }
__SOFTWARP_BOTH void sincos(float x, float *sine, float *cosine) { sincosf(x, sine, cosine); }
__SOFTWARP_BOTH void sincospi(float x, float *sine, float *cosine) { sincospif(x, sine, cosine); }

#define __SOFTWARP_INTEGER_EXTREMES(A, B, Result)                                                  \
    __SOFTWARP_BOTH Result min(A a, B b) { return (Result)a < (Result)b ? a : b; }                 \
    __SOFTWARP_BOTH Result max(A a, B b) { return (Result)a > (Result)b ? a : b; }
#define __SOFTWARP_EXTREMES(T)                                                                     \
    __SOFTWARP_INTEGER_EXTREMES(T, T, T) __SOFTWARP_INTEGER_EXTREMES(unsigned T, unsigned T, unsigned T) \
    __SOFTWARP_INTEGER_EXTREMES(T, unsigned T, unsigned T) __SOFTWARP_INTEGER_EXTREMES(unsigned T, T, unsigned T)
__SOFTWARP_EXTREMES(int) __SOFTWARP_EXTREMES(long) __SOFTWARP_EXTREMES(long long)

#define __SOFTWARP_REAL_EXTREMES(A, B, Result, suffix)                                             \
    __SOFTWARP_BOTH Result min(A a, B b) { return fmin##suffix(Result(a), Result(b)); }            \
    __SOFTWARP_BOTH Result max(A a, B b) { return fmax##suffix(Result(a), Result(b)); }
__SOFTWARP_REAL_EXTREMES(float, float, float, f) __SOFTWARP_REAL_EXTREMES(double, double, double, )
__SOFTWARP_REAL_EXTREMES(float, double, double, ) __SOFTWARP_REAL_EXTREMES(double, float, double, )

#define __SOFTWARP_NAMED_EXTREMES(prefix, T)                                                       \
    __SOFTWARP_BOTH T prefix##min(T a, T b) { return min(a, b); }                                  \
    __SOFTWARP_BOTH T prefix##max(T a, T b) { return max(a, b); }
__SOFTWARP_NAMED_EXTREMES(u, unsigned) __SOFTWARP_NAMED_EXTREMES(ll, long long)
__SOFTWARP_NAMED_EXTREMES(ull, unsigned long long)

__SOFTWARP_DEVICE float __saturatef(float x) { return x > 0 ? fminf(x, 1) : 0; }
__SOFTWARP_DEVICE float fdividef(float x, float y) { return x / y; }
