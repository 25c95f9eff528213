// The runtime API, and what Clang needs for `<<<>>>`.
#pragma once

#include <cuda.h>
#include <cuda_runtime.h>

extern "C" {
#if defined(__SOFTWARP_HOST_PASS) || defined(__SOFTWARP_GCN3)
unsigned __hipPushCallConfiguration(dim3 grid, dim3 block, size_t shared = 0, cudaStream_t stream = 0) asm("__cudaPushCallConfiguration");
cudaError_t hipLaunchKernel(const void *, dim3, dim3, void **, size_t, cudaStream_t);
#else
unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared = 0, cudaStream_t stream = 0);
#endif
}
