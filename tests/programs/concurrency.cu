#include "check.h"

#include <atomic>
#include <thread>
#include <unistd.h>

__global__ void traps() { __trap(); }

static void hold(void *gate) {
    while (!*(std::atomic<bool> *)gate)
        usleep(100);
}

// A GPU loads a kernel at its first use, and may wait for running kernels to do so.
static void load_kernels() {
    cudaFuncAttributes attributes;
    for (void *kernel : {(void *)add, (void *)await, (void *)traps})
        OK(cudaFuncGetAttributes(&attributes, kernel));
}

CASE(waits_for_a_later_kernel) {
    load_kernels();
    for (unsigned kind : {cudaStreamDefault, cudaStreamNonBlocking}) {
        auto first = new_stream(kind), second = new_stream(kind);
        int *flags = zeros(2);
        OK(cudaDeviceSynchronize());
        await<<<1, 1, 0, first>>>(flags);
        add<<<1, 1, 0, second>>>(flags, 1);
        await<<<1, 1, 0, second>>>(flags + 1);
        add<<<1, 1, 0, first>>>(flags + 1, 1);
        OK(cudaDeviceSynchronize());
    }
}

CASE(host_function_holds_one_stream) {
    load_kernels();
    auto held = new_stream(), other = new_stream();
    int *behind = pinned(), *beside = pinned();
    std::atomic<bool> gate = false;
    OK(cudaLaunchHostFunc(held, hold, &gate));
    add<<<1, 1, 0, held>>>(behind, 1);
    add<<<1, 1, 0, other>>>(beside, 1);
    OK(cudaStreamSynchronize(other));
    TRUE(*beside == 1 && *behind == 0);
    EQUAL(cudaStreamQuery(held), cudaErrorNotReady);
    gate = true;
    OK(cudaStreamSynchronize(held));
    EQUAL(*behind, 1);
}

CASE(calls_that_return_at_once) {
    load_kernels();
    auto stream = new_stream(), apart = new_stream(cudaStreamNonBlocking);
    int *flag = pinned(), *host = pinned(), *values = zeros(4), *scratch;
    cudaEvent_t event;
    OK(cudaEventCreate(&event));
    OK(cudaDeviceSynchronize());
    await<<<1, 1>>>(flag);
    OK(cudaMemset(values, 1, 4));
    OK(cudaMemcpy(values + 1, values, 4, cudaMemcpyDeviceToDevice));
    OK(cudaMemsetAsync(host, 2, 4, stream));
    OK(cudaMemcpyAsync(values + 2, host, 4, cudaMemcpyHostToDevice, stream));
    OK(cudaMemcpyAsync(host, values + 1, 4, cudaMemcpyDeviceToHost, stream));
    OK(cudaMallocAsync(&scratch, 4, stream));
    OK(cudaFreeAsync(scratch, stream));
    OK(cudaEventRecord(event, stream));
    OK(cudaStreamSynchronize(apart));
    OK(cudaStreamWaitEvent(apart, event));
    OK(cudaEventDestroy(event));
    OK(cudaStreamDestroy(stream));
    EQUAL(*host, 0);
    *(volatile int *)flag = 1;
    OK(cudaStreamSynchronize(apart));
    TRUE(*host == 0x01010101 && fetch(values + 2) == 0x02020202);
}

CASE(calls_that_wait) {
    load_kernels();
    int *flag = pinned(), *ran = pinned(), *host = pinned(), *device = zeros(), pageable = 0, other;
    auto waits = [&](auto call) {
        *flag = *ran = 0;
        await<<<1, 1>>>(flag);
        add<<<1, 1>>>(ran, 1);
        std::thread opener([=] { usleep(20000), *(volatile int *)flag = 1; });
        OK(call());
        bool waited = *(volatile int *)ran;
        opener.join();
        OK(cudaDeviceSynchronize());
        return waited;
    };
    TRUE(waits([&] { return cudaMemcpy(device, &pageable, 4, cudaMemcpyHostToDevice); }));
    TRUE(waits([&] { return cudaMemcpy(device, host, 4, cudaMemcpyHostToDevice); }));
    TRUE(waits([&] { return cudaMemcpy(&pageable, device, 4, cudaMemcpyDeviceToHost); }));
    TRUE(waits([&] { return cudaMemcpy(host, device, 4, cudaMemcpyDeviceToHost); }));
    TRUE(waits([&] { return cudaMemcpy(&other, &pageable, 4, cudaMemcpyHostToHost); }));
    TRUE(waits([&] { return cudaMemcpyAsync(&other, &pageable, 4, cudaMemcpyHostToHost); }));
    TRUE(waits([&] { return cudaMemset(host, 0, 4); }));
    TRUE(waits([&] { return cudaFree(device); }));
}

CASE(nothing_runs_after_a_fault) {
    load_kernels();
    auto stream = new_stream(), later = new_stream();
    int *flag = pinned(), *touched = pinned(), *values = zeros();
    static std::atomic<int> calls, status = -1;
    cudaEvent_t event;
    OK(cudaEventCreate(&event));
    add<<<1, 1>>>(values, 1);
    await<<<1, 1, 0, stream>>>(flag);
    traps<<<1, 1, 0, stream>>>();
    add<<<1, 1, 0, stream>>>(touched, 1);
    OK(cudaMemsetAsync(touched, 1, 4, stream));
    OK(cudaMemcpyAsync(touched, values, 4, cudaMemcpyDeviceToHost, stream));
    OK(cudaLaunchHostFunc(stream, [](void *) { calls++; }, nullptr));
    OK(cudaStreamAddCallback(stream, [](cudaStream_t, cudaError_t given, void *) { status = given; }, nullptr, 0));
    OK(cudaEventRecord(event, stream));
    OK(cudaStreamWaitEvent(later, event));
    add<<<1, 1, 0, later>>>(touched, 1);
    *(volatile int *)flag = 1;
    EQUAL(cudaStreamSynchronize(later), cudaErrorLaunchFailure);
    EQUAL(cudaEventQuery(event), cudaErrorLaunchFailure);
    // A synchronise that fails need not have waited for the callback.
    for (int i = 0; i < 5000 && status < 0; i++)
        usleep(1000);
    EQUAL(status, cudaErrorLaunchFailure);
    EQUAL(calls, 0);
    EQUAL(*touched, 0);
}
