#pragma once

#ifndef __CUDACC__
#define __host__
#define __device__
#define __global__
#define __shared__
#define __constant__
#define __forceinline__ __inline__ __attribute__((always_inline))
#define __align__(n) __attribute__((aligned(n)))
#endif

#define __SOFTWARP_VECTOR(name, alignment, parameters, T, ...)                                     \
    typedef struct __attribute__((aligned(alignment))) name { T __VA_ARGS__; } name;               \
    static __inline__ __host__ __device__ __attribute__((always_inline)) name make_##name parameters { \
        name made = {__VA_ARGS__};                                                                 \
        return made;                                                                               \
    }
#define __SOFTWARP_VECTORS(name, T)                                                                \
    __SOFTWARP_VECTOR(name##1, sizeof(T), (T x), T, x)                                             \
    __SOFTWARP_VECTOR(name##2, 2 * sizeof(T), (T x, T y), T, x, y)                                 \
    __SOFTWARP_VECTOR(name##3, sizeof(T), (T x, T y, T z), T, x, y, z)                             \
    __SOFTWARP_VECTOR(name##4, sizeof(T) < 4 ? 4 * sizeof(T) : 16, (T x, T y, T z, T w), T, x, y, z, w)

__SOFTWARP_VECTORS(char, signed char) __SOFTWARP_VECTORS(uchar, unsigned char)
__SOFTWARP_VECTORS(short, short) __SOFTWARP_VECTORS(ushort, unsigned short)
__SOFTWARP_VECTORS(int, int) __SOFTWARP_VECTORS(uint, unsigned)
__SOFTWARP_VECTORS(long, long) __SOFTWARP_VECTORS(ulong, unsigned long)
__SOFTWARP_VECTORS(longlong, long long) __SOFTWARP_VECTORS(ulonglong, unsigned long long)
__SOFTWARP_VECTORS(float, float) __SOFTWARP_VECTORS(double, double)

typedef struct dim3 {
    unsigned x, y, z;
#ifdef __cplusplus
    __host__ __device__ constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
    __host__ __device__ constexpr dim3(uint3 sizes) : x(sizes.x), y(sizes.y), z(sizes.z) {}
    __host__ __device__ constexpr operator uint3() const { return {x, y, z}; }
#endif
} dim3;
