/* The forms of the runtime API that take typed pointers, variables and kernels. */
#pragma once

#include "cuda_runtime_api.h"

#ifdef __cplusplus
template <class T> cudaError_t cudaMalloc(T **address, size_t size) { return cudaMalloc((void **)address, size); }
template <class T> cudaError_t cudaMallocManaged(T **address, size_t size, unsigned flags = cudaMemAttachGlobal) { return cudaMallocManaged((void **)address, size, flags); }
template <class T> cudaError_t cudaMallocPitch(T **address, size_t *pitch, size_t width, size_t height) { return cudaMallocPitch((void **)address, pitch, width, height); }
template <class T> cudaError_t cudaMallocAsync(T **address, size_t size, cudaStream_t stream) { return cudaMallocAsync((void **)address, size, stream); }
template <class T> cudaError_t cudaHostAlloc(T **address, size_t size, unsigned flags) { return cudaHostAlloc((void **)address, size, flags); }
inline cudaError_t cudaMallocHost(void **address, size_t size, unsigned flags) { return cudaHostAlloc(address, size, flags); }
template <class T> cudaError_t cudaMallocHost(T **address, size_t size, unsigned flags = 0) { return cudaHostAlloc(address, size, flags); }
template <class T> cudaError_t cudaHostGetDevicePointer(T **on_device, void *on_host, unsigned flags) { return cudaHostGetDevicePointer((void **)on_device, on_host, flags); }

template <class T> cudaError_t cudaMemcpyToSymbol(const T &symbol, const void *source, __SOFTWARP_SYMBOL(cudaMemcpyHostToDevice)) {
    return cudaMemcpyToSymbol((const void *)&symbol, source, size, offset, direction);
}
template <class T> cudaError_t cudaMemcpyFromSymbol(void *target, const T &symbol, __SOFTWARP_SYMBOL(cudaMemcpyDeviceToHost)) {
    return cudaMemcpyFromSymbol(target, (const void *)&symbol, size, offset, direction);
}
template <class T> cudaError_t cudaMemcpyToSymbolAsync(const T &symbol, const void *source, __SOFTWARP_SYMBOL(cudaMemcpyHostToDevice), __SOFTWARP_STREAM) {
    return cudaMemcpyToSymbolAsync((const void *)&symbol, source, size, offset, direction, stream);
}
template <class T> cudaError_t cudaMemcpyFromSymbolAsync(void *target, const T &symbol, __SOFTWARP_SYMBOL(cudaMemcpyDeviceToHost), __SOFTWARP_STREAM) {
    return cudaMemcpyFromSymbolAsync(target, (const void *)&symbol, size, offset, direction, stream);
}
template <class T> cudaError_t cudaGetSymbolAddress(void **address, const T &symbol) { return cudaGetSymbolAddress(address, (const void *)&symbol); }
template <class T> cudaError_t cudaGetSymbolSize(size_t *size, const T &symbol) { return cudaGetSymbolSize(size, (const void *)&symbol); }

static inline cudaError_t cudaEventCreate(cudaEvent_t *event, unsigned flags) { return cudaEventCreateWithFlags(event, flags); }
static inline cudaError_t cudaGraphInstantiate(cudaGraphExec_t *executable, cudaGraph_t graph, cudaGraphNode_t *, char *, size_t) {
    return cudaGraphInstantiate(executable, graph);
}

template <class T> cudaError_t cudaLaunchKernel(T *kernel, dim3 grid, dim3 block, void **arguments, size_t shared = 0, __SOFTWARP_STREAM) {
    return cudaLaunchKernel((const void *)kernel, grid, block, arguments, shared, stream);
}
template <class T> cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, T *kernel) { return cudaFuncGetAttributes(attributes, (const void *)kernel); }
template <class T> cudaError_t cudaFuncSetAttribute(T *kernel, cudaFuncAttribute attribute, int value) { return cudaFuncSetAttribute((const void *)kernel, attribute, value); }
template <class T> cudaError_t cudaFuncSetCacheConfig(T *kernel, cudaFuncCache preference) { return cudaFuncSetCacheConfig((const void *)kernel, preference); }
template <class T> cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, T *kernel, int threads, size_t shared) {
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (const void *)kernel, threads, shared);
}

template <class T> cudaError_t cudaOccupancyMaxPotentialBlockSize(int *grid, int *block, T *kernel, size_t shared = 0, int limit = 0) {
    int device = 0, multiprocessors = 0, blocks = 0;
    *grid = *block = 0;
    cudaGetDevice(&device);
    cudaError_t error = cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device);
    for (int threads = limit > 0 && limit < 1024 ? limit : 1024; threads > 0 && !error; threads = (threads - 1) / 32 * 32) {
        error = cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, shared);
        if (blocks * multiprocessors * threads > *grid * *block)
            *grid = blocks * multiprocessors, *block = threads;
    }
    return error;
}
#endif
