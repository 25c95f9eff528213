/* Complex numbers as pairs, for the host and the device. */
#pragma once

#include <math.h>

#include "vector_types.h"

typedef float2 cuFloatComplex, cuComplex;
typedef double2 cuDoubleComplex;

#define __SOFTWARP_BOTH static __inline__ __host__ __device__
#define __SOFTWARP_COMPLEX(Z, T, f)                                                                \
    __SOFTWARP_BOTH Z make_##Z(T x, T y) { return make_##T##2(x, y); }                             \
    __SOFTWARP_BOTH T cuCreal##f(Z a) { return a.x; }                                              \
    __SOFTWARP_BOTH T cuCimag##f(Z a) { return a.y; }                                              \
    __SOFTWARP_BOTH T cuCabs##f(Z a) { return hypot##f(a.x, a.y); }                                \
    __SOFTWARP_BOTH Z cuConj##f(Z a) { return make_##Z(a.x, -a.y); }                               \
    __SOFTWARP_BOTH Z cuCadd##f(Z a, Z b) { return make_##Z(a.x + b.x, a.y + b.y); }               \
    __SOFTWARP_BOTH Z cuCsub##f(Z a, Z b) { return make_##Z(a.x - b.x, a.y - b.y); }               \
    __SOFTWARP_BOTH Z cuCmul##f(Z a, Z b) { return make_##Z(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); } \
    __SOFTWARP_BOTH Z cuCfma##f(Z a, Z b, Z c) { return cuCadd##f(cuCmul##f(a, b), c); }           \
    __SOFTWARP_BOTH Z cuCdiv##f(Z a, Z b) {                                                        \
        T size = cuCabs##f(b);                                                                     \
        Z turned = cuCmul##f(a, make_##Z(b.x / size, -b.y / size));                                \
        return make_##Z(turned.x / size, turned.y / size);                                         \
    }

__SOFTWARP_COMPLEX(cuFloatComplex, float, f)
__SOFTWARP_COMPLEX(cuDoubleComplex, double, )
__SOFTWARP_BOTH cuComplex make_cuComplex(float x, float y) { return make_float2(x, y); }
__SOFTWARP_BOTH cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex a) { return make_double2(a.x, a.y); }
__SOFTWARP_BOTH cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex a) { return make_float2((float)a.x, (float)a.y); }
