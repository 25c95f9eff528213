// Reductions over a warp and over a block, whose result every thread gets.
#pragma once

__device__ float warp_sum(float x) {
    for (int gap = 16; gap; gap /= 2)
        x += __shfl_xor_sync(~0u, x, gap);
    return x;
}

__device__ float warp_max(float x) {
    for (int gap = 16; gap; gap /= 2)
        x = fmaxf(x, __shfl_xor_sync(~0u, x, gap));
    return x;
}

__device__ float block_sum(float x) {
    __shared__ float of_warps[32];
    x = warp_sum(x);
    if (threadIdx.x % 32 == 0)
        of_warps[threadIdx.x / 32] = x;
    __syncthreads();
    return warp_sum(threadIdx.x % 32 < blockDim.x / 32 ? of_warps[threadIdx.x % 32] : 0.0f);
}

__device__ float block_max(float x) {
    __shared__ float of_warps[32];
    x = warp_max(x);
    if (threadIdx.x % 32 == 0)
        of_warps[threadIdx.x / 32] = x;
    __syncthreads();
    return warp_max(threadIdx.x % 32 < blockDim.x / 32 ? of_warps[threadIdx.x % 32] : -INFINITY);
}
