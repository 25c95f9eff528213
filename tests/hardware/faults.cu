// What the hardware does with a kernel's mistakes.
#include "ask.h"

#include <cassert>
#include <mma.h>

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
__global__ void load_fragment(char *p, int at, int stride) {
    using namespace nvcuda::wmma;
    fragment<matrix_a, 16, 16, 16, half, row_major> a;
    load_matrix_sync(a, (half *)(p + at), stride);
    for (int i = 0; i < 8; i++) ((half *)(p + 8192))[threadIdx.x * 8 + i] = a.x[i];
}
__global__ void barrier(int id, int threads) { asm volatile("bar.sync %0, %1;" ::"r"(id), "r"(threads)); }
__global__ void shuffle(int *p, unsigned mask) { p[threadIdx.x] = __shfl_sync(mask, threadIdx.x + 1, 0); }
__global__ void sync_warp(int *p, unsigned mask) { p[threadIdx.x] = 1, __syncwarp(mask), p[32 + threadIdx.x] = p[0]; }
__global__ void vote(int *p, unsigned mask) { p[threadIdx.x] = __ballot_sync(mask, 1); }
__device__ __noinline__ int depth(int n, volatile int *p) { volatile int own[16]; own[n % 16] = n; return n ? depth(n - 1, p) + own[*p] : 0; }
__global__ void recurse(int *p, int n) { p[1] = depth(n, p); }
__global__ void call(void (*function)()) { function(); }
__global__ void free_it(void *p) { free(p); }
__global__ void allocate(void **p, size_t size) { *p = malloc(size); }
__global__ void divide(int *p, int a, int b) { p[0] = a / b, p[1] = a % b, p[2] = (unsigned)a / b, p[3] = (unsigned)a % b; }
__global__ void divide_wide(long *p, long a, long b) { p[0] = a / b, p[1] = a % b; }
__global__ void sample(float *p, cudaTextureObject_t texture) { *p = tex2D<float>(texture, 0, 0); }
__global__ void breakpoint() { __brkpt(); }
__global__ void write_float(float *p) { *p = 1; }

ASK(load_global<short><<<1, 1>>>(device, 1); finished())
ASK(load_global<int><<<1, 1>>>(device, 2); finished())
ASK(load_global<long><<<1, 1>>>(device, 4); finished())
ASK(load_global<int2><<<1, 1>>>(device, 4); finished())
ASK(load_global<int4><<<1, 1>>>(device, 8); finished())
ASK(load_global<int4><<<1, 1>>>(device, 16); finished())
ASK(load_global<int3><<<1, 1>>>(device, 4); finished())
ASK(store_global<int><<<1, 1>>>(device, 1); finished())
ASK(store_global<int4><<<1, 1>>>(managed, 4); finished())
ASK(store_global<int><<<1, 1>>>(pinned, 2); finished())
ASK(store_global<int><<<1, 1>>>(device, 1 << 30 | 1); finished())
ASK(load_row<int><<<1, 64>>>(device, 2, 4); finished())
ASK(load_row<int><<<1, 64>>>(device, 0, 6); finished())
ASK(load_row<int><<<1, 1>>>(device, 0, 6); finished())
ASK(load_if<<<1, 32>>>(device, 1, 3); finished())
ASK(load_if<<<1, 32>>>(device, 1, 4); finished())
ASK(add_global<int><<<1, 1>>>(device, 2); finished())
ASK(add_global<double><<<1, 1>>>(device, 4); finished())
ASK(load_shared<int><<<1, 1, 256>>>(device, 2); finished())
ASK(load_shared<int4><<<1, 1, 256>>>(device, 8); finished())
ASK(store_shared<<<1, 1, 256>>>(1); finished())
ASK(add_shared<<<1, 1, 256>>>(2); finished())
ASK(store_local<<<1, 1>>>((int *)device, 2); finished())
ASK(load_constant<<<1, 1>>>((int *)device, 2); finished())
ASK(generic<<<1, 1>>>(device, GLOBAL, LOAD, 2); finished())
ASK(generic<<<1, 1>>>(device, SHARED, LOAD, 2); finished())
ASK(generic<<<1, 1>>>(device, LOCAL, LOAD, 2); finished())
ASK(copy_async<16><<<1, 1>>>(device, 8, 0); finished())
ASK(copy_async<16><<<1, 1>>>(device, 0, 8); finished())
ASK(copy_async<8><<<1, 1>>>(device, 8, 8); finished())
ASK(load_matrix<<<1, 32>>>((int *)device, 8); finished())
ASK(load_matrix<<<1, 32>>>((int *)device, 16); finished())
ASK(load_fragment<<<1, 32>>>(device, 2, 16); finished())
ASK(load_fragment<<<1, 32>>>(device, 4, 16); finished())
ASK(load_fragment<<<1, 32>>>(device, 16, 16); finished())
ASK(load_fragment<<<1, 32>>>(device, 0, 18); finished())

ASK(generic<<<1, 1>>>(device, LOCAL, ADD, 0); finished())
ASK(generic<<<1, 1>>>(device, LOCAL, SWAP, 0); finished())
ASK(generic<<<1, 1>>>(device, SHARED, ADD, 0); finished())
ASK(generic<<<1, 1>>>(device, CONSTANT, LOAD, 0); finished())
ASK(generic<<<1, 1>>>(device, CONSTANT, STORE, 0); finished())

ASK(store_shared<<<1, 1, 0>>>(0); finished())
ASK(store_shared<<<1, 1, 4>>>(4); finished())
ASK(store_shared<<<1, 1, 4>>>(124); finished())
ASK(store_shared<<<1, 1, 4>>>(128); finished())
ASK(store_shared<<<1, 1, 4>>>(256); finished())
ASK(store_shared<<<1, 1, 4>>>(1024); finished())
ASK(store_shared<<<1, 1, 1024>>>(1020); finished())
ASK(store_shared<<<1, 1, 1024>>>(1024); finished())
ASK(store_shared<<<1, 1, 1024>>>(1152); finished())
ASK(store_shared<<<1, 1, 1024>>>(2048); finished())
ASK(store_shared<<<1, 1, 1024>>>(40000); finished())
ASK(store_shared<<<1, 1, 1024>>>(-4); finished())
ASK(store_shared<<<1, 1, 1024>>>(-1028); finished())
ASK(store_shared<<<1, 1, 1024>>>(1 << 24); finished())
ASK(load_shared<int><<<1, 1, 0>>>(device, 0); finished())
ASK(load_shared<int><<<1, 1, 1024>>>(device, 1024); finished())
ASK(load_shared<int><<<1, 1, 1024>>>(device, 8192); finished())
ASK(load_shared<int><<<1, 1, 1024>>>(device, -4); finished())
ASK(add_shared<<<1, 1, 1024>>>(1024); finished())
ASK(store_static<<<1, 1>>>((int *)device, 31); finished())
ASK(store_static<<<1, 1>>>((int *)device, 32); finished())
ASK(store_static<<<1, 1>>>((int *)device, 64); finished())
ASK(generic<<<1, 1>>>(device, SHARED, STORE, 256); finished())
ASK(generic<<<1, 1>>>(device, SHARED, STORE, 8192); finished())
ASK(store_local<<<1, 1>>>((int *)device, 1 << 20); finished())
ASK(store_local<<<1, 1>>>((int *)device, -(1 << 20)); finished())
ASK(load_constant<<<1, 1>>>((int *)device, 1024); finished())

ASK(store<<<1, 1>>>(nullptr, 1); finished())
ASK(store<<<1, 1>>>((int *)pageable, 1); finished())
ASK(cudaMalloc(&pointer, 8 << 20); cudaFree(pointer); store<<<1, 1>>>((int *)pointer, 1); finished())
ASK(cudaMallocHost(&pointer, 8 << 20); cudaFreeHost(pointer); store<<<1, 1>>>((int *)pointer, 1); finished())
ASK(cudaHostRegister(pageable, SIZE, cudaHostRegisterReadOnly); store<<<1, 1>>>((int *)pageable, 1); finished())
ASK(*(volatile char *)device)
ASK(*(volatile char *)device = 1)
ASK(cudaMallocAsync(&pointer, 64, stream); cudaDeviceSynchronize(); *(volatile char *)pointer)
ASK(cudaGetSymbolAddress(&pointer, constants); *(volatile char *)pointer)
ASK(allocate<<<1, 1>>>((void **)managed, 64); finished(); **(volatile char **)managed)
ASK(allocate<<<1, 1>>>((void **)managed, 64); finished(); cudaMemcpy(pinned, *(void **)managed, 4, cudaMemcpyDeviceToHost))
ASK(allocate<<<1, 1>>>((void **)managed, 64); finished(); cudaFree(*(void **)managed))
ASK(write(pipe((int *)pinned) + ((int *)pinned)[1], device, 4))

ASK(barrier<<<1, 64>>>(1, 64); finished())
ASK(barrier<<<1, 64>>>(16, 64); finished())
ASK(barrier<<<1, 64>>>(1, 33); finished())
ASK(shuffle<<<1, 32>>>((int *)device, 0xffff); finished())
ASK(shuffle<<<1, 32>>>((int *)device, 0); finished())
ASK(shuffle<<<1, 16>>>((int *)device, ~0u); finished())
ASK(sync_warp<<<1, 32>>>((int *)device, 0xffff); finished())
ASK(vote<<<1, 32>>>((int *)device, 0xffff); finished())
ASK(recurse<<<1, 1>>>((int *)device, 4); finished())
ASK(recurse<<<1, 1>>>((int *)device, 30); finished())
ASK(recurse<<<1, 1>>>((int *)device, 500); finished())
ASK_ALONE(cudaDeviceSetLimit(cudaLimitStackSize, 1 << 16); recurse<<<1, 1>>>((int *)device, 500); finished())
ASK(call<<<1, 1>>>(nullptr); finished())
ASK(free_it<<<1, 1>>>(device); finished())
ASK(sample<<<1, 1>>>((float *)device, 0); finished())
ASK(breakpoint<<<1, 1>>>(); finished())
ASK(divide<<<1, 1>>>((int *)device, 7, 0); fetch(device))
ASK(divide<<<1, 1>>>((int *)device, 7, 0); fetch(device + 4))
ASK(divide<<<1, 1>>>((int *)device, -7, 0); fetch(device))
ASK(divide<<<1, 1>>>((int *)device, 7, 0); fetch(device + 12))
