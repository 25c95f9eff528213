/* The functions that CUDA has beyond standard C's. */
#define __SOFTWARP_MORE_MATH(T, f)                                                                 \
    T rsqrt##f(T) __SOFTWARP_NOTHROW, rcbrt##f(T) __SOFTWARP_NOTHROW, rhypot##f(T, T);             \
    T sinpi##f(T) __SOFTWARP_NOTHROW, cospi##f(T) __SOFTWARP_NOTHROW;                              \
    T erfinv##f(T), erfcinv##f(T), erfcx##f(T), normcdf##f(T) __SOFTWARP_NOTHROW, normcdfinv##f(T); \
    T norm3d##f(T, T, T), rnorm3d##f(T, T, T), norm4d##f(T, T, T, T), rnorm4d##f(T, T, T, T);      \
    T norm##f(int, const T *), rnorm##f(int, const T *), cyl_bessel_i0##f(T), cyl_bessel_i1##f(T); \
    void sincospi##f(T, T *, T *);
__SOFTWARP_MORE_MATH(float, f)
__SOFTWARP_MORE_MATH(double, )
