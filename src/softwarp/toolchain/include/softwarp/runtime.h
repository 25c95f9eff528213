// The runtime API, and what Clang needs for `<<<>>>`.
#pragma once

#include <cuda.h>
#include <cuda_runtime.h>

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
#else
unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared = 0, cudaStream_t stream = 0);
#endif
}
