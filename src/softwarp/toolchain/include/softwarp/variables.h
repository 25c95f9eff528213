// threadIdx and its kin. They are not macros, since programs use their names for variables too.
#pragma once

#ifdef __SOFTWARP_GCN3
#include "gcn3/indices.h"
#else
#include "ptx/indices.h"
#endif

#define __SOFTWARP_AXIS(name, axis)                                                                \
    __SOFTWARP_DEVICE unsigned read_##axis() { return __SOFTWARP_##name(axis); }                   \
    __declspec(property(get = read_##axis)) unsigned axis;

#define __SOFTWARP_VARIABLE(name)                                                                  \
    struct __softwarp_##name {                                                                     \
        __SOFTWARP_AXIS(name, x) __SOFTWARP_AXIS(name, y) __SOFTWARP_AXIS(name, z)                 \
        __device__ __attribute__((always_inline, nodebug)) operator uint3() const { return {x, y, z}; } \
        __device__ __attribute__((always_inline, nodebug)) operator dim3() const { return {x, y, z}; }  \
    };                                                                                             \
    static constexpr __softwarp_##name name = {};

__SOFTWARP_VARIABLE(threadIdx)
__SOFTWARP_VARIABLE(blockIdx)
__SOFTWARP_VARIABLE(blockDim)
__SOFTWARP_VARIABLE(gridDim)
static constexpr int warpSize = __SOFTWARP_WARP_SIZE;
