// What the hardware does with a kernel's mistakes.
#include "expect.h"

template <class T> __global__ void load_global(char *p, int at) { *(T *)(p + 1024) = *(T *)(p + at); }
template <class T> __global__ void store_global(char *p, int at) { *(T *)(p + at) = *(T *)(p + 1024); }
template <class T> __global__ void load_row(char *p, int at, int step) {
    ((T *)(p + 8192))[threadIdx.x] = *(T *)(p + at + threadIdx.x * step);
}
__global__ void load_if(char *p, int at, int lane) {
    if (threadIdx.x == lane) ((int *)p)[256] = *(int *)(p + at + threadIdx.x);
}
template <class T> __global__ void add_global(char *p, int at) { atomicAdd((T *)(p + at), T(1)); }
template <class T> __global__ void load_shared(char *p, int at) {
    extern __shared__ __align__(16) char bytes[];
    *(T *)p = *(T *)(bytes + at);
}
__global__ void store_shared(int at) {
    extern __shared__ __align__(16) char bytes[];
    *(volatile int *)(bytes + at) = 1;
}
__global__ void add_shared(int at) {
    extern __shared__ __align__(16) char bytes[];
    atomicAdd((int *)(bytes + at), 1);
}
__global__ void store_static(int *p, int at) {
    __shared__ volatile int words[25];
    words[at] = 1, *p = words[p[1]];
}
__device__ __noinline__ int load_any(const char *p) { return *(const volatile int *)p; }
__device__ __noinline__ void store_any(char *p) { *(volatile int *)p = 1; }
__device__ __noinline__ void add_any(char *p) { atomicAdd((int *)p, 1); }
__device__ __noinline__ void swap_any(char *p) { atomicCAS((int *)p, 0, 1); }
__constant__ int constants[16];
enum Space { GLOBAL, SHARED, LOCAL, CONSTANT };
enum Use { LOAD, STORE, ADD, SWAP };
__global__ void generic(char *p, Space space, Use use, int at) {
    __shared__ __align__(16) char shared[256];
    __align__(16) char local[64];
    char *place = (space == GLOBAL ? p : space == SHARED ? shared : space == LOCAL ? local : (char *)constants) + at;
    if (use == LOAD) ((int *)p)[256] = load_any(place);
    if (use == STORE) store_any(place);
    if (use == ADD) add_any(place);
    if (use == SWAP) swap_any(place);
}
__global__ void load_constant(int *p, int at) { *p = *(int *)((char *)constants + at); }
__global__ void store_local(int *p, int at) {
    volatile int words[16];
    *(volatile int *)((char *)words + at) = 1, *p = words[p[1]];
}
template <int N> __global__ void copy_async(char *p, int from, int to) {
    __shared__ __align__(16) char bytes[256];
    unsigned place = __cvta_generic_to_shared(bytes + to);
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2; cp.async.wait_all;" ::"r"(place), "l"(p + from), "n"(N) : "memory");
    p[1024] = bytes[p[1025]];
}
__global__ void load_matrix(int *p, int at) {
    __shared__ __align__(16) char bytes[1024];
    unsigned place = __cvta_generic_to_shared(bytes + at + threadIdx.x % 8 * 16);
    asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(p[threadIdx.x]) : "r"(place));
}
__global__ void barrier(int id, int threads) { asm volatile("bar.sync %0, %1;" ::"r"(id), "r"(threads)); }
__global__ void shuffle(int *p, unsigned mask) { p[threadIdx.x] = __shfl_sync(mask, threadIdx.x + 1, 0); }
__device__ __noinline__ int depth(int n, volatile int *p) { volatile int own[16]; own[n % 16] = n; return n ? depth(n - 1, p) + own[*p] : 0; }
__global__ void recurse(int *p, int n) { p[1] = depth(n, p); }
__global__ void allocate(void **p, size_t size) { *p = malloc(size); }

GIVES(cudaErrorMisalignedAddress, load_global<short><<<1, 1>>>(device, 1); finished())
GIVES(cudaErrorMisalignedAddress, load_global<int><<<1, 1>>>(device, 2); finished())
GIVES(cudaErrorMisalignedAddress, load_global<long><<<1, 1>>>(device, 4); finished())
GIVES(cudaErrorMisalignedAddress, load_global<int2><<<1, 1>>>(device, 4); finished())
GIVES(cudaErrorMisalignedAddress, load_global<int4><<<1, 1>>>(device, 8); finished())
GIVES(cudaSuccess, load_global<int4><<<1, 1>>>(device, 16); finished())
GIVES(cudaSuccess, load_global<int3><<<1, 1>>>(device, 4); finished())
GIVES(cudaErrorMisalignedAddress, store_global<int><<<1, 1>>>(device, 1); finished())
GIVES(cudaErrorMisalignedAddress, store_global<int4><<<1, 1>>>(managed, 4); finished())
GIVES(cudaErrorMisalignedAddress, store_global<int><<<1, 1>>>(pinned, 2); finished())
GIVES(cudaErrorMisalignedAddress, store_global<int><<<1, 1>>>(device, 1 << 30 | 1); finished())
GIVES(cudaErrorMisalignedAddress, load_row<int><<<1, 64>>>(device, 2, 4); finished())
GIVES(cudaErrorMisalignedAddress, load_row<int><<<1, 64>>>(device, 0, 6); finished())
GIVES(cudaSuccess, load_row<int><<<1, 1>>>(device, 0, 6); finished())
GIVES(cudaSuccess, load_if<<<1, 32>>>(device, 1, 3); finished())
GIVES(cudaErrorMisalignedAddress, load_if<<<1, 32>>>(device, 1, 4); finished())
GIVES(cudaErrorMisalignedAddress, add_global<int><<<1, 1>>>(device, 2); finished())
GIVES(cudaErrorMisalignedAddress, add_global<double><<<1, 1>>>(device, 4); finished())
GIVES(cudaErrorMisalignedAddress, load_shared<int><<<1, 1, 256>>>(device, 2); finished())
GIVES(cudaErrorMisalignedAddress, load_shared<int4><<<1, 1, 256>>>(device, 8); finished())
GIVES(cudaErrorMisalignedAddress, store_shared<<<1, 1, 256>>>(1); finished())
GIVES(cudaErrorMisalignedAddress, add_shared<<<1, 1, 256>>>(2); finished())
GIVES(cudaErrorMisalignedAddress, store_local<<<1, 1>>>((int *)device, 2); finished())
GIVES(cudaErrorMisalignedAddress, load_constant<<<1, 1>>>((int *)device, 2); finished())
GIVES(cudaErrorMisalignedAddress, generic<<<1, 1>>>(device, GLOBAL, LOAD, 2); finished())
GIVES(cudaErrorMisalignedAddress, generic<<<1, 1>>>(device, SHARED, LOAD, 2); finished())
GIVES(cudaErrorMisalignedAddress, generic<<<1, 1>>>(device, LOCAL, LOAD, 2); finished())
GIVES(cudaErrorMisalignedAddress, copy_async<16><<<1, 1>>>(device, 8, 0); finished())
GIVES(cudaErrorMisalignedAddress, copy_async<16><<<1, 1>>>(device, 0, 8); finished())
GIVES(cudaSuccess, copy_async<8><<<1, 1>>>(device, 8, 8); finished())
GIVES(cudaErrorMisalignedAddress, load_matrix<<<1, 32>>>((int *)device, 8); finished())
GIVES(cudaSuccess, load_matrix<<<1, 32>>>((int *)device, 16); finished())

GIVES(cudaErrorInvalidAddressSpace, generic<<<1, 1>>>(device, LOCAL, ADD, 0); finished())
GIVES(cudaErrorInvalidAddressSpace, generic<<<1, 1>>>(device, LOCAL, SWAP, 0); finished())
GIVES(cudaSuccess, generic<<<1, 1>>>(device, SHARED, ADD, 0); finished())
GIVES(cudaSuccess, generic<<<1, 1>>>(device, CONSTANT, LOAD, 0); finished())

GIVES(cudaErrorIllegalAddress, store_shared<<<1, 1, 0>>>(0); finished())
GIVES(cudaErrorIllegalAddress, store_shared<<<1, 1, 4>>>(128); finished())
GIVES(cudaErrorIllegalAddress, store_shared<<<1, 1, 4>>>(256); finished())
GIVES(cudaErrorIllegalAddress, store_shared<<<1, 1, 4>>>(1024); finished())
GIVES(cudaSuccess, store_shared<<<1, 1, 1024>>>(1020); finished())
GIVES(cudaErrorIllegalAddress, store_shared<<<1, 1, 1024>>>(1024); finished())
GIVES(cudaErrorIllegalAddress, store_shared<<<1, 1, 1024>>>(1152); finished())
GIVES(cudaErrorIllegalAddress, store_shared<<<1, 1, 1024>>>(2048); finished())
GIVES(cudaErrorIllegalAddress, store_shared<<<1, 1, 1024>>>(40000); finished())
GIVES(cudaErrorIllegalAddress, store_shared<<<1, 1, 1024>>>(-1028); finished())
GIVES(cudaErrorIllegalAddress, store_shared<<<1, 1, 1024>>>(1 << 24); finished())
GIVES(cudaErrorIllegalAddress, load_shared<int><<<1, 1, 0>>>(device, 0); finished())
GIVES(cudaErrorIllegalAddress, load_shared<int><<<1, 1, 1024>>>(device, 1024); finished())
GIVES(cudaErrorIllegalAddress, load_shared<int><<<1, 1, 1024>>>(device, 8192); finished())
GIVES(cudaErrorIllegalAddress, add_shared<<<1, 1, 1024>>>(1024); finished())
GIVES(cudaErrorIllegalAddress, store_static<<<1, 1>>>((int *)device, 32); finished())
GIVES(cudaErrorIllegalAddress, store_static<<<1, 1>>>((int *)device, 64); finished())
GIVES(cudaErrorIllegalAddress, generic<<<1, 1>>>(device, SHARED, STORE, 256); finished())
GIVES(cudaErrorIllegalAddress, generic<<<1, 1>>>(device, SHARED, STORE, 8192); finished())
GIVES(cudaErrorIllegalAddress, store_local<<<1, 1>>>((int *)device, 1 << 20); finished())
GIVES(cudaErrorIllegalAddress, store_local<<<1, 1>>>((int *)device, -(1 << 20)); finished())

GIVES(cudaErrorIllegalAddress, store<<<1, 1>>>(nullptr, 1); finished())
GIVES(cudaErrorIllegalAddress, store<<<1, 1>>>((int *)pageable, 1); finished())
GIVES(cudaErrorIllegalAddress, cudaMalloc(&pointer, 8 << 20); cudaFree(pointer); store<<<1, 1>>>((int *)pointer, 1); finished())
GIVES(cudaErrorIllegalAddress, cudaMallocHost(&pointer, 8 << 20); cudaFreeHost(pointer); store<<<1, 1>>>((int *)pointer, 1); finished())
CRASHES(*(volatile char *)device)
CRASHES(*(volatile char *)device = 1)
CRASHES(cudaMallocAsync(&pointer, 64, stream); cudaDeviceSynchronize(); *(volatile char *)pointer)
CRASHES(cudaGetSymbolAddress(&pointer, constants); *(volatile char *)pointer)
CRASHES(allocate<<<1, 1>>>((void **)managed, 64); finished(); **(volatile char **)managed)
INVALID(allocate<<<1, 1>>>((void **)managed, 64); finished(); cudaMemcpy(pinned, *(void **)managed, 4, cudaMemcpyDeviceToHost))
INVALID(allocate<<<1, 1>>>((void **)managed, 64); finished(); cudaFree(*(void **)managed))
GIVES(-1, write(pipe((int *)pinned) + ((int *)pinned)[1], device, 4))

GIVES(cudaSuccess, barrier<<<1, 64>>>(1, 64); finished())
GIVES(cudaSuccess, shuffle<<<1, 16>>>((int *)device, ~0u); finished())
GIVES(cudaSuccess, recurse<<<1, 1>>>((int *)device, 4); finished())
GIVES(cudaSuccess, is_spent = true; cudaDeviceSetLimit(cudaLimitStackSize, 1 << 16); recurse<<<1, 1>>>((int *)device, 500); finished())
