#pragma once

#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#define HUGE_VAL __builtin_inf()
#define M_E 2.718281828459045
#define M_LN2 0.6931471805599453
#define M_PI 3.141592653589793
#define M_SQRT2 1.4142135623730951
#define isfinite __builtin_isfinite
#define isinf __builtin_isinf
#define isnan __builtin_isnan
#define signbit __builtin_signbit

#define __SOFTWARP_MATH(T, f)                                                                      \
    T acos##f(T), acosh##f(T), asin##f(T), asinh##f(T), atan##f(T), atanh##f(T), cbrt##f(T), ceil##f(T); \
    T cos##f(T), cosh##f(T), erf##f(T), erfc##f(T), exp##f(T), exp10##f(T), exp2##f(T), expm1##f(T); \
    T fabs##f(T), floor##f(T), lgamma##f(T), log##f(T), log10##f(T), log1p##f(T), log2##f(T), logb##f(T); \
    T nearbyint##f(T), rint##f(T), round##f(T), sin##f(T), sinh##f(T), sqrt##f(T), tan##f(T), tanh##f(T); \
    T tgamma##f(T), trunc##f(T), atan2##f(T, T), copysign##f(T, T), fdim##f(T, T), fmax##f(T, T);  \
    T fmin##f(T, T), fmod##f(T, T), hypot##f(T, T), nextafter##f(T, T), pow##f(T, T), remainder##f(T, T); \
    T fma##f(T, T, T), frexp##f(T, int *), ldexp##f(T, int), scalbn##f(T, int), modf##f(T, T *);   \
    T remquo##f(T, T, int *);                                                                      \
    int ilogb##f(T);                                                                               \
    long lrint##f(T), lround##f(T);                                                                \
    long long llrint##f(T), llround##f(T);                                                         \
    void sincos##f(T, T *, T *);
__SOFTWARP_MATH(float, f)
__SOFTWARP_MATH(double, )

#define __SOFTWARP_NOTHROW
#include "../softwarp/more_math.h"
