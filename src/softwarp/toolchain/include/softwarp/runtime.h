// The runtime API, and what Clang needs for `<<<>>>`.
#pragma once

#include <cuda.h>
#if defined(__SOFTWARP_NVIDIA_HEADERS) && __CUDACC_VER_MAJOR__ >= 13
// This name is only in cudaDeviceProp, which so gets back what textbooks use.
#include "former_members.h"
#define hostNumaMultinodeIpcSupported hostNumaMultinodeIpcSupported; __SOFTWARP_FORMER_MEMBERS
#include <cuda_runtime.h>
#undef hostNumaMultinodeIpcSupported
#include "former_calls.h"
#else
#include <cuda_runtime.h>
#endif

// Sources are told that the compiler is nvcc, but CCCL must know better to choose its builtins.
#if defined(__SOFTWARP_NVIDIA_HEADERS) && __has_include(<cuda/std/__cccl/compiler.h>)
#pragma push_macro("__NVCC__")
#undef __NVCC__
#include <cuda/std/__cccl/compiler.h>
#pragma pop_macro("__NVCC__")
#endif

extern "C" {
#if defined(__SOFTWARP_HOST_PASS) || defined(__SOFTWARP_GCN3)
unsigned __hipPushCallConfiguration(dim3 grid, dim3 block, size_t shared = 0, cudaStream_t stream = 0) asm("__cudaPushCallConfiguration");
cudaError_t hipLaunchKernel(const void *, dim3, dim3, void **, size_t, cudaStream_t);
cudaError_t hipLaunchKernel_spt(const void *, dim3, dim3, void **, size_t, cudaStream_t); // for a default stream per thread
#else
unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared = 0, cudaStream_t stream = 0);
#endif
}
