// The members that CUDA 13 removed from cudaDeviceProp. They are computed, so that the struct keeps its layout.
#pragma once

#define __SOFTWARP_EACH_FORMER_MEMBER(X)                                                           \
    X(clockRate, cudaDevAttrClockRate) X(memoryClockRate, cudaDevAttrMemoryClockRate)              \
    X(deviceOverlap, cudaDevAttrGpuOverlap) X(computeMode, cudaDevAttrComputeMode)                 \
    X(kernelExecTimeoutEnabled, cudaDevAttrKernelExecTimeout)                                      \
    X(maxTexture1DLinear, cudaDevAttrMaxTexture1DLinearWidth)                                      \
    X(singleToDoublePrecisionPerfRatio, cudaDevAttrSingleToDoublePrecisionPerfRatio)

#define __SOFTWARP_FORMER __attribute__((deprecated("CUDA 13 has removed it")))
#if defined(__cplusplus) && defined(__clang__)
#define __SOFTWARP_FORMER_MEMBER(name, attribute)                                                  \
    inline int __##name() const;                                                                   \
    __SOFTWARP_FORMER __declspec(property(get = __##name)) int name;
#define __SOFTWARP_FORMER_MEMBERS __SOFTWARP_EACH_FORMER_MEMBER(__SOFTWARP_FORMER_MEMBER)
#else
#define __SOFTWARP_FORMER_MEMBERS
#endif
