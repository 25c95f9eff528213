#pragma once

#ifdef __SOFTWARP_NVIDIA_HEADERS
// NVIDIA's host API and types suit any compiler. Its device functions are built into nvcc, so
// their headers are marked as already read, and ours take their place.
#define __COMMON_FUNCTIONS_H__
#define __MATH_FUNCTIONS_H__
#define __DEVICE_FUNCTIONS_H__
#define __DEVICE_LAUNCH_PARAMETERS_H__
#define __TEXTURE_INDIRECT_FUNCTIONS_H__
#define __SURFACE_INDIRECT_FUNCTIONS_H__
#define __NV_NO_HOST_COMPILER_CHECK 1
#define _ALLOW_UNSUPPORTED_LIBCPP
#define __CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__
#include <crt/host_defines.h>
#undef __CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__
#undef __managed__
#else
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __grid_constant__ __attribute__((grid_constant))
#define __forceinline__ __inline__ __attribute__((always_inline))
#ifdef __SOFTWARP_GCN3
#define __launch_bounds__(threads, ...) __attribute__((amdgpu_flat_work_group_size(1, threads)))
#else
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#endif
#define __align__(n) __attribute__((aligned(n)))
#define __builtin_align__(n) __align__(n)
#endif

#ifdef __SOFTWARP_HOST_PASS
#define __managed__ __attribute__((managed))
#elif defined(__SOFTWARP_GCN3)
#define __managed__ __device__
#else
// Clang has this attribute only for HIP. building/managed.py finds the variables by their section.
#define __managed__ __device__ __attribute__((section("softwarp.managed")))
#endif

// With no lines of their own, our functions count as the line that calls them.
#define __SOFTWARP_INLINE static inline __attribute__((always_inline, nodebug))
#define __SOFTWARP_DEVICE __SOFTWARP_INLINE __device__
#define __SOFTWARP_BOTH __SOFTWARP_INLINE __host__ __device__

// nvcc keeps loads and stores on their side of a warp's collectives and of a look at the clock.
template <class T> __SOFTWARP_DEVICE T __softwarp_in_order(T result) {
    asm volatile("" ::: "memory");
    return result;
}
