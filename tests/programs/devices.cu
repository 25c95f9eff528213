// What each of two devices keeps to itself.
#include "check.h"

__device__ int own = 10;
__constant__ int increment = 1;
__managed__ int common = 100;
__global__ void count() { own += increment, common += increment; }
__global__ void use_shared() {}
__global__ void take(size_t size, int *got) { *got = malloc(size) != nullptr; }

__device__ __noinline__ int descend(int depth) {
    volatile int frame[250];
    frame[depth % 250] = 1;
    return depth ? descend(depth - 1) + frame[depth % 250] : 0;
}
__global__ void recurse(int depth, int *reached) { *reached = descend(depth); }

static int own_after_counting(int device) {
    int found;
    OK(cudaSetDevice(device));
    count<<<1, 1>>>();
    OK(cudaMemcpyFromSymbol(&found, own, 4));
    return found;
}

static size_t limit(cudaLimit name) {
    size_t value;
    OK(cudaDeviceGetLimit(&value, name));
    return value;
}

static bool heap_gives(size_t size) {
    int *got = zeros();
    take<<<1, 1>>>(size, got);
    return fetch(got);
}

static bool launches_with_shared(int size) {
    cudaFuncAttributes attributes;
    OK(cudaFuncGetAttributes(&attributes, use_shared));
    use_shared<<<1, 1, size>>>();
    bool launched = !cudaGetLastError();
    EQUAL(launched, size <= attributes.maxDynamicSharedSizeBytes);
    return launched;
}

CASE(variables) {
    int five = 5;
    OK(cudaMemcpyToSymbol(increment, &five, 4));
    EQUAL(own_after_counting(0), 15);
    EQUAL(own_after_counting(1), 11);
    EQUAL(own_after_counting(0), 20);
    EQUAL(common, 111);
}

CASE(function_attributes) {
    OK(cudaFuncSetAttribute(use_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, 60000));
    OK(cudaSetDevice(1));
    TRUE(!launches_with_shared(60000));
    OK(cudaSetDevice(0));
    TRUE(launches_with_shared(60000));
}

CASE(heaps) {
    OK(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 32 << 20));
    TRUE(heap_gives(20 << 20));
    EQUAL(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 64 << 20), cudaErrorInvalidValue);
    OK(cudaSetDevice(1));
    EQUAL(limit(cudaLimitMallocHeapSize), 8 << 20);
    TRUE(!heap_gives(10 << 20) && heap_gives(5 << 20) && !heap_gives(5 << 20));
    OK(cudaSetDevice(0));
    TRUE(heap_gives(5 << 20));
}

CASE(stacks) {
    size_t initial = limit(cudaLimitStackSize);
    int *reached = zeros();
    OK(cudaDeviceSetLimit(cudaLimitStackSize, 128 << 10));
    TRUE(limit(cudaLimitStackSize) >= 128 << 10);
    recurse<<<1, 1>>>(100, reached);
    EQUAL(fetch(reached), 100);
    OK(cudaSetDevice(1));
    EQUAL(limit(cudaLimitStackSize), initial);
}

CASE(one_runs_while_another_waits) {
    int *flag = pinned();
    await<<<1, 1>>>(flag);
    EQUAL(own_after_counting(1), 11);
    OK(cudaDeviceSynchronize());
    *(volatile int *)flag = 1;
    OK(cudaSetDevice(0));
    OK(cudaDeviceSynchronize());
}

CASE(reset) {
    size_t stack = limit(cudaLimitStackSize), before, after, all;
    EQUAL(own_after_counting(1), 11);
    int *kept = zeros();
    add<<<1, 1>>>(kept, 3);
    // The second round must find everything as the first did.
    for (size_t *free : {&before, &after}) {
        EQUAL(own_after_counting(0), 11);
        OK(cudaMemGetInfo(free, &all));
        EQUAL(limit(cudaLimitStackSize), stack);
        EQUAL(limit(cudaLimitMallocHeapSize), 8 << 20);
        TRUE(!launches_with_shared(60000));
        OK(cudaDeviceSetLimit(cudaLimitStackSize, 2 * stack));
        OK(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 32 << 20));
        OK(cudaFuncSetAttribute(use_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, 60000));
        TRUE(heap_gives(20 << 20));
        void *lost;
        OK(cudaMalloc(&lost, 64 << 20));
        OK(cudaDeviceReset());
        cudaPointerAttributes attributes;
        OK(cudaPointerGetAttributes(&attributes, lost));
        EQUAL(attributes.type, cudaMemoryTypeUnregistered);
    }
    EQUAL(after, before);
    EQUAL(own_after_counting(1), 12);
    EQUAL(fetch(kept), 3);
}

CASE(another_devices_memory) {
    int *first = zeros();
    OK(cudaSetDevice(1));
    OK(cudaDeviceEnablePeerAccess(0, 0));
    add<<<1, 1>>>(first, 1);
    OK(cudaDeviceSynchronize());
    OK(cudaDeviceDisablePeerAccess(0));
    add<<<1, 1>>>(first, 1);
    EQUAL(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
    OK(cudaSetDevice(0));
    EQUAL(fetch(first), 1);
}

CASE(another_devices_stream) {
    cudaStream_t stream = new_stream();
    OK(cudaSetDevice(1));
    add<<<1, 1, 0, stream>>>(zeros(), 1);
    EQUAL(cudaGetLastError(), cudaErrorInvalidResourceHandle);
}
