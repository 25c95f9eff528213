// Memory in stream order: pools, and graphs that allocate.
#include "check.h"

#include <cstdint>
#include <set>

constexpr size_t MIB = 1 << 20;

static uint64_t attribute(cudaMemPool_t pool, cudaMemPoolAttr name) {
    uint64_t value = 0;
    OK(cudaMemPoolGetAttribute(pool, name, &value));
    return value;
}

static uint64_t attribute(cudaGraphMemAttributeType name) {
    uint64_t value = -1;
    OK(cudaDeviceGetGraphMemAttribute(0, name, &value));
    return value;
}

static cudaMemPoolProps on_device() {
    cudaMemPoolProps properties = {cudaMemAllocationTypePinned};
    properties.location = {cudaMemLocationTypeDevice, 0};
    return properties;
}

static cudaMemPool_t new_pool() {
    cudaMemPool_t pool;
    auto properties = on_device();
    OK(cudaMemPoolCreate(&pool, &properties));
    return pool;
}

CASE(reuse_in_stream_order) {
    cudaStream_t streams[] = {new_stream(), new_stream()};
    auto pool = new_pool();
    int *flag = pinned(), *results, *values;
    std::set<int *> blocks;
    cudaEvent_t freed;
    OK(cudaEventCreate(&freed));
    OK(cudaMallocHost(&results, 32 * sizeof(int)));
    await<<<1, 1, 0, streams[0]>>>(flag);
    // Nothing has run yet, so only the order can show that a block is free: in one stream, or by an event.
    for (int i = 0; i < 32; i++) {
        auto stream = streams[i / 2 % 2];
        OK(cudaStreamWaitEvent(stream, freed));
        OK(cudaMallocFromPoolAsync(&values, 32 * MIB, pool, stream));
        blocks.insert(values);
        OK(cudaMemsetAsync(values, i, 4, stream));
        OK(cudaMemcpyAsync(results + i, values, 4, cudaMemcpyDefault, stream));
        OK(cudaFreeAsync(values, stream));
        OK(cudaEventRecord(freed, stream));
    }
    TRUE(blocks.size() <= 2 && attribute(pool, cudaMemPoolAttrReservedMemHigh) <= 64 * MIB);
    *(volatile int *)flag = 1;
    OK(cudaDeviceSynchronize());
    for (int i = 0; i < 32; i++)
        EQUAL(results[i], i * 0x01010101);
}

CASE(no_reuse_without_order) {
    auto held = new_stream(), other = new_stream();
    auto pool = new_pool();
    int *flag = pinned(), *first, *second, off = 0;
    OK(cudaMemPoolSetAttribute(pool, cudaMemPoolReuseAllowInternalDependencies, &off));
    OK(cudaMallocFromPoolAsync(&first, MIB, pool, held));
    await<<<1, 1, 0, held>>>(flag);
    OK(cudaFreeAsync(first, held));
    OK(cudaMallocFromPoolAsync(&second, MIB, pool, other));
    TRUE(first != second);
    OK(cudaStreamSynchronize(other));
    *(volatile int *)flag = 1;
    OK(cudaDeviceSynchronize());
}

CASE(pool_attributes) {
    auto pool = new_pool();
    for (auto policy : {cudaMemPoolReuseFollowEventDependencies, cudaMemPoolReuseAllowOpportunistic,
                        cudaMemPoolReuseAllowInternalDependencies})
        EQUAL(attribute(pool, policy), 1);
    EQUAL(attribute(pool, cudaMemPoolAttrReleaseThreshold), 0);
    uint64_t everything = -1, zero = 0;
    OK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &everything));
    void *small, *large;
    OK(cudaMallocFromPoolAsync(&small, MIB, pool, 0));
    OK(cudaMallocFromPoolAsync(&large, 4 * MIB, pool, 0));
    OK(cudaFreeAsync(large, 0));
    OK(cudaStreamSynchronize(0));
    EQUAL(attribute(pool, cudaMemPoolAttrUsedMemCurrent), MIB);
    EQUAL(attribute(pool, cudaMemPoolAttrUsedMemHigh), 5 * MIB);
    TRUE(attribute(pool, cudaMemPoolAttrReservedMemCurrent) >= 5 * MIB);
    EQUAL(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &everything), cudaErrorInvalidValue);
    EQUAL(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &zero), cudaErrorInvalidValue);
    OK(cudaMemPoolTrimTo(pool, 0));
    TRUE(attribute(pool, cudaMemPoolAttrReservedMemCurrent) >= MIB);
    OK(cudaFreeAsync(small, 0));
    OK(cudaStreamSynchronize(0));
    OK(cudaMemPoolTrimTo(pool, 0));
    EQUAL(attribute(pool, cudaMemPoolAttrReservedMemCurrent), 0);
    TRUE(attribute(pool, cudaMemPoolAttrReservedMemHigh) >= 5 * MIB);
    for (auto mark : {cudaMemPoolAttrUsedMemHigh, cudaMemPoolAttrReservedMemHigh}) {
        OK(cudaMemPoolSetAttribute(pool, mark, &zero));
        EQUAL(attribute(pool, mark), 0);
    }
    OK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &zero));
    OK(cudaMallocFromPoolAsync(&small, MIB, pool, 0));
    OK(cudaFreeAsync(small, 0));
    OK(cudaStreamSynchronize(0));
    EQUAL(attribute(pool, cudaMemPoolAttrReservedMemCurrent), 0);
}

CASE(allocation_outlives_its_pool) {
    cudaMemPool_t pool = new_pool(), initial, current;
    int *value;
    OK(cudaDeviceGetDefaultMemPool(&initial, 0));
    EQUAL(cudaMemPoolDestroy(initial), cudaErrorInvalidValue);
    OK(cudaDeviceSetMemPool(0, pool));
    OK(cudaMallocAsync(&value, MIB, 0));
    EQUAL(attribute(pool, cudaMemPoolAttrUsedMemCurrent), MIB);
    OK(cudaMemPoolDestroy(pool));
    OK(cudaDeviceGetMemPool(&current, 0));
    TRUE(current == initial);
    OK(cudaMemset(value, 1, 4));
    EQUAL(fetch(value), 0x01010101);
    OK(cudaFree(value));
}

// A graph that allocates, fills the first word with 7, and does not free.
struct Allocating {
    cudaGraph_t graph;
    cudaGraphNode_t allocation, fill;
    int *value;
    Allocating() {
        cudaMemAllocNodeParams request = {on_device()};
        request.bytesize = 4 * MIB;
        OK(cudaGraphCreate(&graph, 0));
        OK(cudaGraphAddMemAllocNode(&allocation, graph, nullptr, 0, &request));
        cudaMemsetParams seven = {value = (int *)request.dptr, 0, 7, 4, 1, 1};
        OK(cudaGraphAddMemsetNode(&fill, graph, &allocation, 1, &seven));
    }
};

static cudaGraphExec_t instantiate(cudaGraph_t graph, unsigned flags = 0) {
    cudaGraphExec_t executable;
    OK(cudaGraphInstantiate(&executable, graph, flags));
    return executable;
}

CASE(relaunch_needs_a_free) {
    Allocating made;
    auto executable = instantiate(made.graph);
    OK(cudaGraphLaunch(executable, 0));
    EQUAL(cudaGraphLaunch(executable, 0), cudaErrorInvalidValue);
    EQUAL(fetch(made.value), 7);
    OK(cudaFreeAsync(made.value, 0));
    OK(cudaGraphLaunch(executable, 0));
    OK(cudaDeviceSynchronize());
    OK(cudaFree(made.value));

    cudaGraph_t freeing;
    cudaGraphNode_t node;
    OK(cudaGraphCreate(&freeing, 0));
    OK(cudaGraphAddMemFreeNode(&node, freeing, nullptr, 0, made.value));
    EQUAL(cudaGraphAddMemFreeNode(&node, made.graph, &made.fill, 1, made.value), cudaErrorInvalidValue);
    auto release = instantiate(freeing);
    for (int i = 0; i < 3; i++) {
        OK(cudaGraphLaunch(executable, 0));
        EQUAL(fetch(made.value), 7);
        OK(cudaGraphLaunch(release, 0));
    }
    OK(cudaDeviceSynchronize());
}

CASE(freed_on_launch) {
    Allocating made;
    auto executable = instantiate(made.graph, cudaGraphInstantiateFlagAutoFreeOnLaunch);
    for (int i = 0; i < 3; i++)
        OK(cudaGraphLaunch(executable, 0));
    OK(cudaGraphExecDestroy(executable));
    OK(cudaGraphDestroy(made.graph));
    EQUAL(fetch(made.value), 7);
    OK(cudaFree(made.value));
}

// The reference forbids the first five without naming their codes.
CASE(limits_of_graphs_that_allocate) {
    Allocating made;
    cudaGraph_t other;
    cudaGraphNode_t node;
    cudaGraphExec_t first = instantiate(made.graph), second;
    TRUE(cudaGraphInstantiate(&second, made.graph));
    TRUE(cudaGraphClone(&other, made.graph));
    TRUE(cudaGraphDestroyNode(made.fill));
    TRUE(cudaGraphRemoveDependencies(made.graph, &made.allocation, &made.fill, nullptr, 1));
    OK(cudaGraphCreate(&other, 0));
    TRUE(cudaGraphAddChildGraphNode(&node, other, nullptr, 0, made.graph));
    OK(cudaGraphExecDestroy(first));
    EQUAL(cudaGraphAddMemFreeNode(&node, other, nullptr, 0, zeros()), cudaErrorInvalidValue);
    OK(cudaGraphAddMemFreeNode(&node, made.graph, &made.fill, 1, made.value));
    EQUAL(cudaGraphAddMemFreeNode(&node, made.graph, &made.fill, 1, made.value), cudaErrorInvalidValue);
    EQUAL(cudaGraphAddMemFreeNode(&node, other, nullptr, 0, made.value), cudaErrorInvalidValue);
    second = instantiate(made.graph);
    OK(cudaGraphLaunch(second, 0));
    OK(cudaGraphLaunch(second, 0));
    OK(cudaDeviceSynchronize());
}

CASE(graph_memory) {
    Allocating made;
    auto executable = instantiate(made.graph);
    EQUAL(attribute(cudaGraphMemAttrUsedMemCurrent), 0);
    OK(cudaGraphLaunch(executable, 0));
    OK(cudaDeviceSynchronize());
    OK(cudaDeviceGraphMemTrim(0));
    TRUE(attribute(cudaGraphMemAttrUsedMemCurrent) >= 4 * MIB);
    TRUE(attribute(cudaGraphMemAttrReservedMemCurrent) >= attribute(cudaGraphMemAttrUsedMemCurrent));
    EQUAL(fetch(made.value), 7);
    OK(cudaFree(made.value));
    OK(cudaDeviceGraphMemTrim(0));
    EQUAL(attribute(cudaGraphMemAttrUsedMemCurrent), 0);
    EQUAL(attribute(cudaGraphMemAttrReservedMemCurrent), 0);
    uint64_t zero = 0, one = 1;
    for (auto mark : {cudaGraphMemAttrUsedMemHigh, cudaGraphMemAttrReservedMemHigh}) {
        TRUE(attribute(mark) >= 4 * MIB);
        EQUAL(cudaDeviceSetGraphMemAttribute(0, mark, &one), cudaErrorInvalidValue);
        OK(cudaDeviceSetGraphMemAttribute(0, mark, &zero));
        EQUAL(attribute(mark), 0);
    }
    EQUAL(cudaDeviceGraphMemTrim(99), cudaErrorInvalidDevice);
    OK(cudaGraphLaunch(executable, 0));
    EQUAL(fetch(made.value), 7);
}
