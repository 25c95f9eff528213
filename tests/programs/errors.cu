#include "check.h"

#include <cassert>
#include <thread>

__global__ void wild(int *values) {
    values[threadIdx.x << 22] = 1; // the faulty line
}
__global__ void positive(int n) { assert(n > 0); }
__global__ void traps() { __trap(); }
__global__ void __launch_bounds__(64) bounded() {}

CASE(last_error) {
    add<<<1, 2000>>>(zeros(), 1);
    OK(cudaDeviceSynchronize());
    std::thread([] { OK(cudaGetLastError()); }).join();
    EQUAL(cudaPeekAtLastError(), cudaErrorInvalidConfiguration);
    EQUAL(cudaGetLastError(), cudaErrorInvalidConfiguration);
    OK(cudaGetLastError());
    add<<<0, 1>>>(zeros(), 1);
    EQUAL(cudaGetLastError(), cudaErrorInvalidConfiguration);
    add<<<1, 1, 50000>>>(zeros(), 1);
    EQUAL(cudaGetLastError(), cudaErrorInvalidValue);
    bounded<<<1, 128>>>();
    EQUAL(cudaGetLastError(), cudaErrorInvalidValue);
    OK(strcmp(cudaGetErrorName(cudaErrorIllegalAddress), "cudaErrorIllegalAddress"));
    OK(strcmp(cudaGetErrorString(cudaErrorMemoryAllocation), "out of memory"));
}

CASE(sticky) {
    int *values = zeros();
    wild<<<1, 32>>>(values);
    EQUAL(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
    EQUAL(cudaGetLastError(), cudaErrorIllegalAddress);
    EQUAL(cudaGetLastError(), cudaErrorIllegalAddress);
    EQUAL(cudaMalloc(&values, 4), cudaErrorIllegalAddress);
    EQUAL(cudaMemset(values, 0, 4), cudaErrorIllegalAddress);
    EQUAL(cudaFree(values), cudaErrorIllegalAddress);
    OK(cudaDeviceReset());
    add<<<1, 1>>>(values = zeros(), 3);
    EQUAL(fetch(values), 3);
}

CASE(host_pointer) {
    static int on_host;
    add<<<1, 1>>>(&on_host, 1);
    EQUAL(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
    EQUAL(on_host, 0);
}

CASE(beside_registered) {
    alignas(4096) static int pages[2][1024];
    int *alias;
    OK(cudaHostRegister(pages[0], sizeof pages[0], cudaHostRegisterMapped));
    OK(cudaHostGetDevicePointer(&alias, pages[0], 0));
    add<<<1, 1>>>(alias, 1);
    OK(cudaDeviceSynchronize());
    add<<<1, 1>>>(pages[1], 1);
    EQUAL(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
    TRUE(pages[0][0] == 1 && pages[1][0] == 0);
}

CASE(assertion) {
    positive<<<1, 1>>>(0);
    EQUAL(cudaStreamSynchronize(0), cudaErrorAssert);
}

CASE(trap) {
    int *values = zeros(), found;
    traps<<<1, 1>>>();
    EQUAL(cudaMemcpy(&found, values, 4, cudaMemcpyDeviceToHost), cudaErrorLaunchFailure);
}

CASE(timeout) {
    await<<<1, 1>>>(zeros());
    EQUAL(cudaDeviceSynchronize(), cudaErrorLaunchTimeout);
}

CASE(bad_memory) {
    int *values = zeros(10), host[100] = {};
    EQUAL(cudaMemcpy(values, host, 44, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
    EQUAL(cudaMemcpy(host, values + 1, 40, cudaMemcpyDefault), cudaErrorInvalidValue);
    EQUAL(cudaMemcpy(host, host + 1, 4, cudaMemcpyDeviceToHost), cudaErrorInvalidValue);
    EQUAL(cudaMemcpy(nullptr, values, 4, cudaMemcpyDeviceToHost), cudaErrorInvalidValue);
    EQUAL(cudaMemcpy(host, values, 4, cudaMemcpyKind(9)), cudaErrorInvalidMemcpyDirection);
    EQUAL(cudaMemcpy2D(host, 4, values, 8, 8, 2, cudaMemcpyDefault), cudaErrorInvalidPitchValue);
    EQUAL(cudaMemset(values, 0, 41), cudaErrorInvalidValue);
    EQUAL(cudaMemcpyToSymbol(host, host, 4), cudaErrorInvalidSymbol);
    EQUAL(cudaFree(values + 1), cudaErrorInvalidValue);
    EQUAL(cudaFreeHost(values), cudaErrorInvalidValue);
    OK(cudaFree(values));
    EQUAL(cudaFree(values), cudaErrorInvalidValue);
    EQUAL(cudaMemcpy(host, values, 4, cudaMemcpyDefault), cudaErrorInvalidValue);
    OK(cudaFree(nullptr));
    EQUAL(cudaMalloc(&values, 1ull << 50), cudaErrorMemoryAllocation);
    EQUAL(cudaMallocManaged(&values, -1ull), cudaErrorMemoryAllocation);
    EQUAL(cudaMalloc((void **)nullptr, 4), cudaErrorInvalidValue);
    EQUAL(cudaHostUnregister(host), cudaErrorHostMemoryNotRegistered);
}

CASE(bad_handles) {
    cudaStream_t stream = new_stream();
    OK(cudaStreamDestroy(stream));
    EQUAL(cudaStreamSynchronize(stream), cudaErrorInvalidResourceHandle);
    EQUAL(cudaStreamDestroy(stream), cudaErrorInvalidResourceHandle);
    EQUAL(cudaEventRecord(nullptr), cudaErrorInvalidResourceHandle);
    EQUAL(cudaEventRecord(cudaEvent_t(new_stream())), cudaErrorInvalidResourceHandle);
    EQUAL(cudaGraphLaunch(nullptr, 0), cudaErrorInvalidValue);
    EQUAL(cudaSetDevice(7), cudaErrorInvalidDevice);
    EQUAL(cudaLaunchKernel((void *)puts, 1, 1, nullptr), cudaErrorInvalidDeviceFunction);
}

CASE(unsupported) {
    EQUAL(cudaGraphicsMapResources(0, nullptr), cudaErrorNotSupported);
    EQUAL(cudaGraphicsMapResources(0, nullptr), cudaErrorNotSupported);
    EQUAL(cudaGetLastError(), cudaErrorNotSupported);
}

CASE(no_device) {
    int count = 5, *values;
    EQUAL(cudaGetDeviceCount(&count), cudaErrorNoDevice);
    EQUAL(count, 0);
    EQUAL(cudaMalloc(&values, 4), cudaErrorNoDevice);
    EQUAL(cudaGetLastError(), cudaErrorNoDevice);
}
