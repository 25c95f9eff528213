// Each case has a fault that its clean twin lacks. The comment after its name is what must be reported.
// usage: asynchrony NAME faulty|clean
#include <cublas_v2.h>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <unistd.h>

static std::map<std::string, void (*)()> cases;
#define CASE(name) static void name(); static bool name##_ = (cases[#name] = name); static void name()
static bool clean;
static const int N = 2048, BYTES = N * sizeof(int);
static int *x, *y, *pinned, *managed;
static cudaStream_t a, b;
static cudaEvent_t event;
static volatile int sink;

__global__ void fill(int *to, int step = 1) { to[(blockIdx.x * blockDim.x + threadIdx.x) * step] = 1; }
__global__ void move(int *to, const int *from) { to[blockIdx.x * blockDim.x + threadIdx.x] = from[blockIdx.x * blockDim.x + threadIdx.x]; }
__global__ void count(int *total) { atomicAdd(total, 1); }
#define FILL(stream, to) fill<<<N / 256, 256, 0, stream>>>(to)
#define MOVE(stream, to, from) move<<<N / 256, 256, 0, stream>>>(to, from)
static void order(cudaStream_t first, cudaStream_t second) { cudaEventRecord(event, first), cudaStreamWaitEvent(second, event); }
static void order_if_clean(cudaStream_t first, cudaStream_t second) { if (clean) order(first, second); }

CASE(read_after_write) { // race: a read by `move.* races with a write by `fill
    FILL(a, x), order_if_clean(a, b), MOVE(b, y, x);
}
CASE(large_pageable_copy) { // race: a read by `move.* races with a write by `cudaMemcpyAsync
    static int host[1 << 16], *large;
    cudaMalloc(&large, sizeof host), cudaMemcpyAsync(large, host, sizeof host, cudaMemcpyHostToDevice, a);
    order_if_clean(a, b), MOVE(b, y, large), cudaDeviceSynchronize(), cudaFree(large);
}
CASE(write_after_read) { // race: a write by `fill.* races with a read by `move
    MOVE(a, y, x), order_if_clean(a, b), FILL(b, x);
}
CASE(overlapping_halves) { // race: .* at offset 4,092 of
    fill<<<4, 256, 0, a>>>(x), fill<<<4, 256, 0, b>>>(x + N / 2 - !clean);
}
CASE(interleaved_elements) { // race: a write by `fill
    fill<<<4, 256, 0, a>>>(x, 2), fill<<<4, 256, 0, b>>>(x + clean, 2);
}
CASE(event_recorded_too_early) { // race: a read by `move
    if (!clean) cudaEventRecord(event, a);
    FILL(a, x);
    if (clean) cudaEventRecord(event, a);
    cudaStreamWaitEvent(b, event), MOVE(b, y, x);
}
CASE(wrong_stream_awaited) { // race: a read by `move
    FILL(a, x), cudaStreamSynchronize(clean ? a : b), MOVE(b, y, x);
}
CASE(order_through_a_third_stream) { // race: a read by `move
    cudaStream_t c;
    cudaStreamCreateWithFlags(&c, cudaStreamNonBlocking);
    FILL(a, x), order(a, c), order_if_clean(c, b), MOVE(b, y, x);
}
CASE(default_stream_and_a_non_blocking_one) { // race: .*`cudaMemset` in the default stream
    cudaStream_t c;
    cudaStreamCreateWithFlags(&c, clean ? cudaStreamDefault : cudaStreamNonBlocking);
    cudaMemset(x, 0, BYTES), FILL(c, x);
}
CASE(two_blocking_streams) { // race: a read by `move
    cudaStream_t c, d;
    cudaStreamCreate(&c), cudaStreamCreate(&d);
    FILL(c, x);
    if (clean) count<<<1, 1>>>(y);
    MOVE(d, y, x);
}
CASE(upload_in_another_stream) { // race: .*a write by `cudaMemcpyAsync`
    cudaMemcpyAsync(x, pinned, BYTES, cudaMemcpyHostToDevice, a), order_if_clean(a, b), MOVE(b, y, x);
}
CASE(download_in_another_stream) { // race: a read by `cudaMemcpyAsync`
    FILL(a, x), order_if_clean(a, b), cudaMemcpyAsync(pinned, x, BYTES, cudaMemcpyDeviceToHost, b);
}
CASE(blocking_copy_beside_a_stream) { // race: a read by `cudaMemcpy`
    FILL(a, x), order_if_clean(a, 0), cudaMemcpy(pinned, x, BYTES, cudaMemcpyDeviceToHost);
}
CASE(columns_of_one_matrix) { // race: a write by `cudaMemset2DAsync`
    cudaMemset2DAsync(x, 256, 1, 128, 8, a), cudaMemset2DAsync(x + 32 - !clean, 256, 2, 128, 8, b);
}
CASE(counter_cleared_beside_its_updates) { // race: an atomic update by `count
    cudaMemsetAsync(x, 0, 4, a), count<<<1, 32, 0, a>>>(x);
    if (clean) cudaStreamSynchronize(a), count<<<1, 32, 0, a>>>(x);
    count<<<1, 32, 0, b>>>(x);
}
CASE(freed_in_another_stream) { // race: a free by `cudaFreeAsync`
    int *own;
    cudaMallocAsync(&own, BYTES, a), FILL(a, own), order_if_clean(a, b), cudaFreeAsync(own, b);
}
CASE(allocated_in_another_stream) { // race: .*`cudaMallocAsync`
    int *own;
    cudaMallocAsync(&own, BYTES, a), order_if_clean(a, b), FILL(b, own), cudaDeviceSynchronize(), cudaFreeAsync(own, b);
}
CASE(library_call) { // race: a write by `cublasSscal_v2`
    cublasHandle_t handle;
    float two = 2;
    cublasCreate(&handle), cublasSetStream(handle, clean ? a : b);
    FILL(a, x), cublasSscal(handle, N, &two, (float *)x, 1);
    cublasDestroy(handle);
}
static void launch_captured(void (*work)()) {
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    cudaStreamBeginCapture(a, cudaStreamCaptureModeGlobal), work(), cudaStreamEndCapture(a, &graph);
    cudaGraphInstantiate(&executable, graph, 0), cudaGraphLaunch(executable, a);
}
CASE(branches_of_a_graph) { // race: .* in a graph, .* in a graph
    launch_captured([] { order(a, b), FILL(a, x), order_if_clean(a, b), MOVE(b, y, x), order(b, a); });
}
CASE(work_beside_a_graph) { // race: .*`fill.*` in a graph
    launch_captured([] { FILL(a, x); }), order_if_clean(a, b), MOVE(b, y, x);
}
CASE(another_device) { // race: a read by `move
    FILL(0, managed), cudaEventRecord(event, 0), cudaSetDevice(1);
    if (clean) cudaStreamWaitEvent(0, event);
    MOVE(0, pinned, managed), cudaDeviceSynchronize(), cudaSetDevice(0);
}
CASE(polled_event) { // race: a read by `move
    FILL(a, x), cudaEventRecord(event, a), usleep(1000);
    while (clean && cudaEventQuery(event)) {}
    MOVE(b, y, x);
}
__global__ void publish(int *data, volatile int *flag) { data[threadIdx.x] = 1, __threadfence_system(), __syncthreads(); if (flag) *flag = 1; }
__global__ void consume(int *to, const int *data, volatile int *flag) { while (flag && !*flag) {} __threadfence(), to[threadIdx.x] = data[threadIdx.x]; }
CASE(flag_between_kernels) { // race: a read by `consume
    publish<<<1, 32, 0, a>>>(x, clean ? y + 99 : 0), consume<<<1, 32, 0, b>>>(y, x, clean ? y + 99 : 0);
}

CASE(result_read_too_early) { // race: an access by the host, .* a write by `cudaMemcpyAsync`
    cudaMemcpyAsync(pinned, x, BYTES, cudaMemcpyDeviceToHost, a);
    if (clean) cudaStreamSynchronize(a);
    sink = pinned[7];
}
CASE(staging_buffer_reused) { // race: a write by the host, .* a read by `cudaMemcpyAsync`
    cudaMemcpyAsync(x, pinned, BYTES, cudaMemcpyHostToDevice, a), cudaEventRecord(event, a);
    sink = pinned[0];
    if (clean) cudaEventSynchronize(event);
    memset(pinned, 1, BYTES);
}
CASE(managed_result_read_too_early) { // race: an access by the host, .* a write by `fill
    FILL(0, managed);
    if (clean) cudaDeviceSynchronize();
    sink = managed[N - 1];
}
CASE(managed_sum_read_too_early) { // race: an access by the host, .* an atomic update by `count
    int *sum;
    cudaMallocManaged(&sum, 4), *sum = 0, count<<<4, 32>>>(sum);
    if (clean) cudaStreamSynchronize(0);
    sink = *sum, cudaFree(sum);
}
CASE(other_half_of_a_buffer) { // race: an access by the host
    cudaMemcpyAsync(pinned, x, BYTES / 2, cudaMemcpyDeviceToHost, a);
    pinned[clean ? N / 2 : N / 2 - 1] = 1;
}
CASE(registered_memory) { // race: an access by the host
    int *own = (int *)aligned_alloc(1 << 16, 1 << 16);
    cudaHostRegister(own, 1 << 16, 0), cudaMemsetAsync(own, 0, 1 << 16, a);
    if (clean) cudaStreamSynchronize(a);
    sink = own[5], cudaHostUnregister(own);
}
CASE(host_polls_a_flag) { // race: an access by the host
    FILL(a, managed), publish<<<1, 32, 0, a>>>(x, clean ? pinned : 0);
    while (clean && !*(volatile int *)pinned) {}
    sink = managed[3];
}
CASE(callback_tells_the_host) { // race: an access by the host
    FILL(a, managed), cudaLaunchHostFunc(clean ? a : b, [](void *) { sink = 1; }, 0);
    while (!sink) {}
    sink = managed[3];
}

CASE(launch_with_too_many_threads) { // api: a launch failed.*2,048
    for (int i = 0; i < 2; i++) fill<<<1, N>>>(x);
    if (clean) cudaGetLastError();
}
CASE(launch_with_too_much_shared_memory) { // api: a launch failed.*65,536 bytes of dynamic
    fill<<<1, 32, 1 << 16>>>(x);
    if (clean) cudaPeekAtLastError();
}
CASE(failed_allocation) { // api: `cudaMalloc` failed.*out of memory
    int *huge;
    if (!clean) cudaMalloc(&huge, 1ull << 50);
    else if (cudaMalloc(&huge, 1ull << 50) != cudaSuccess) sink = 1;
}

__global__ void stage(int *to, const int *from, int mistake) {
    __shared__ int tiles[2][64];
    for (int i = 0; i < 2; i++) {
        unsigned place = __cvta_generic_to_shared(&tiles[i][threadIdx.x]);
        asm volatile("cp.async.ca.shared.global [%0], [%1], 4; cp.async.commit_group;" ::"r"(place), "l"(from + threadIdx.x) : "memory");
    }
    if (mistake == 1) __syncthreads();
    asm volatile("cp.async.wait_group 1;" ::: "memory");
    if (mistake != 1) __syncthreads();
    to[threadIdx.x] = tiles[mistake == 2][63 - threadIdx.x];
}
CASE(barrier_before_the_wait) { // race: .*`tiles`
    stage<<<1, 64>>>(y, x, clean ? 0 : 1);
}
CASE(group_still_under_way) { // race: .*an asynchronous copy
    stage<<<1, 64>>>(y, x, clean ? 0 : 2);
}
__global__ void add_under_lock(int *lock, int *total, bool acquires) {
    while (atomicCAS(lock, 0, 1)) {}
    if (acquires) __threadfence();
    *total += 1, __threadfence(), atomicExch(lock, 0);
}
CASE(lock_without_a_fence) { // race: .*no fence acquires
    add_under_lock<<<4, 1>>>(x, y, clean);
}
__global__ void pair_up(int *to, bool synchronises) {
    __shared__ volatile int values[32];
    values[threadIdx.x] = threadIdx.x;
    if (synchronises) __syncwarp();
    to[threadIdx.x] = values[threadIdx.x ^ 1];
}
CASE(volatile_lanes) { // warning: race: .*volatile
    pair_up<<<1, 32>>>(x, clean);
}
__global__ void shift(int *to, bool synchronises) {
    __shared__ int values[65];
    values[threadIdx.x + 1] = values[0] = 7;
    if (synchronises) __syncthreads();
    to[threadIdx.x] = values[threadIdx.x];
}
CASE(first_race_within_a_warp) { // hint: put `__syncthreads
    shift<<<1, 64>>>(x, clean);
}
__global__ void claim(int *to, bool agrees) { to[threadIdx.x] = agrees ? 1 : blockIdx.x; }
CASE(many_blocks_write_one_place) { // race: .*another block
    claim<<<4000, 256>>>(x, clean);
}
__global__ void branch_on(int *to, const int *from) { if (from[threadIdx.x]) to[threadIdx.x] = 1; }
static void copy_unset(void (*then)(int *)) {
    int *unset;
    cudaMalloc(&unset, BYTES), MOVE(0, y, unset), then(y), cudaFree(unset);
}
CASE(copied_unset_bytes_decide_a_branch) { // uninitialized: a read
    copy_unset([](int *copy) { branch_on<<<1, 32>>>(pinned, clean ? x : copy); });
}
CASE(copied_unset_bytes_reach_the_host) { // uninitialized: .*`cudaMemcpy`
    copy_unset([](int *copy) { cudaMemcpy(pinned, clean ? x : copy, BYTES, cudaMemcpyDeviceToHost); });
}

int main(int, char **words) {
    clean = !strcmp(words[2], "clean");
    cudaMalloc(&x, BYTES), cudaMalloc(&y, BYTES), cudaMallocHost(&pinned, BYTES), cudaMallocManaged(&managed, BYTES);
    cudaMemset(x, 0, BYTES), cudaMemset(y, 0, BYTES), memset(pinned, 0, BYTES);
    cudaStreamCreateWithFlags(&a, cudaStreamNonBlocking), cudaStreamCreateWithFlags(&b, cudaStreamNonBlocking);
    cudaEventCreate(&event), cudaDeviceSynchronize();
    cases.at(words[1])();
    cudaDeviceSynchronize(), cudaFree(x), cudaFree(y), cudaFreeHost(pinned), cudaFree(managed);
}
