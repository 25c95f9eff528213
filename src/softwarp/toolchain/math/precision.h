// The library for the type `T`, whose functions' names end in `SUFFIX`.
#include "functions.h"
#ifdef LIBDEVICE
F(T, j0, (T x), (x)) F(T, j1, (T x), (x)) F(T, jn, (int n, T x), (n, x))
F(T, y0, (T x), (x)) F(T, y1, (T x), (x)) F(T, yn, (int n, T x), (n, x))
F(T, cyl_bessel_i0, (T x), (x)) F(T, cyl_bessel_i1, (T x), (x))
F(T, norm, (int n, const T *parts), (n, parts)) F(T, rnorm, (int n, const T *parts), (n, parts))
#endif

EXPORT T NAMED(sqrt)(T x) { return own::sqrt(x); }
EXPORT T NAMED(fma)(T a, T b, T c) { return own::fma(a, b, c); }
EXPORT T NAMED(nan)(const char *) { return UNDEFINED; }
EXPORT T NAMED(scalbln)(T x, long n) { return own::scalbln(x, n); }
EXPORT long NAMED(lrint)(T x) { return NAMED(llrint)(x); }
EXPORT long NAMED(lround)(T x) { return NAMED(llround)(x); }
EXPORT void NAMED(sincos)(T x, T *sine, T *cosine) { *sine = NAMED(sin)(x), *cosine = NAMED(cos)(x); }
EXPORT void NAMED(sincospi)(T x, T *sine, T *cosine) { *sine = NAMED(sinpi)(x), *cosine = NAMED(cospi)(x); }

#undef T
#undef SUFFIX
