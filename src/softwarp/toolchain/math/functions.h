// The functions of the math library, for `F(result, name, parameters, arguments)` and a type `T`.
// Those that every target has an instruction for are left to the compiler.
#define UNARY(name) F(T, name, (T x), (x))
#define BINARY(name) F(T, name, (T x, T y), (x, y))

UNARY(acos) UNARY(acosh) UNARY(asin) UNARY(asinh) UNARY(atan) UNARY(atanh) UNARY(cbrt) UNARY(cos)
UNARY(cosh) UNARY(cospi) UNARY(erf) UNARY(erfc) UNARY(erfcinv) UNARY(erfcx) UNARY(erfinv) UNARY(exp)
UNARY(exp10) UNARY(exp2) UNARY(expm1) UNARY(lgamma) UNARY(log) UNARY(log10) UNARY(log1p) UNARY(log2)
UNARY(logb) UNARY(normcdf) UNARY(normcdfinv) UNARY(rcbrt) UNARY(rsqrt) UNARY(sin) UNARY(sinh)
UNARY(sinpi) UNARY(tan) UNARY(tanh) UNARY(tgamma)
BINARY(atan2) BINARY(fdim) BINARY(fmod) BINARY(hypot) BINARY(nextafter) BINARY(pow)
BINARY(remainder) BINARY(rhypot)
F(T, norm3d, (T x, T y, T z), (x, y, z))
F(T, rnorm3d, (T x, T y, T z), (x, y, z))
F(T, norm4d, (T x, T y, T z, T w), (x, y, z, w))
F(T, rnorm4d, (T x, T y, T z, T w), (x, y, z, w))
F(T, frexp, (T x, int *exponent), (x, exponent))
F(T, ldexp, (T x, int n), (x, n))
F(T, scalbn, (T x, int n), (x, n))
F(T, modf, (T x, T *whole), (x, whole))
F(T, remquo, (T x, T y, int *quotient), (x, y, quotient))
F(int, ilogb, (T x), (x))
F(long long, llrint, (T x), (x))
F(long long, llround, (T x), (x))

#undef UNARY
#undef BINARY
