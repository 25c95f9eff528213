#include "check.h"

#include <cooperative_groups.h>
#include <unistd.h>

static void triple(void *value) { *(int *)value *= 3; }

static cudaEvent_t new_event() {
    cudaEvent_t event;
    OK(cudaEventCreate(&event));
    return event;
}

static void run(cudaGraph_t graph, int times) {
    cudaGraphExec_t executable;
    OK(cudaGraphInstantiate(&executable, graph));
    OK(cudaGraphDestroy(graph));
    while (times--)
        OK(cudaGraphLaunch(executable, cudaStreamPerThread));
    OK(cudaStreamSynchronize(cudaStreamPerThread));
    OK(cudaGraphExecDestroy(executable));
}

CASE(order) {
    auto first = new_stream(cudaStreamNonBlocking), second = new_stream(cudaStreamNonBlocking);
    auto start = new_event(), end = new_event();
    int *flag = pinned(), *value = pinned();
    float milliseconds;
    OK(cudaEventRecord(start, first));
    await<<<1, 1, 0, first>>>(flag);
    add<<<1, 1, 0, first>>>(value, 1);
    OK(cudaLaunchHostFunc(first, triple, value));
    OK(cudaEventRecord(end, first));
    OK(cudaStreamWaitEvent(second, end));
    add<<<1, 1, 0, second>>>(value, 1);
    usleep(20000);
    EQUAL(cudaStreamQuery(second), cudaErrorNotReady);
    EQUAL(cudaEventQuery(end), cudaErrorNotReady);
    EQUAL(cudaEventElapsedTime(&milliseconds, start, end), cudaErrorNotReady);
    OK(cudaStreamQuery(0));
    OK(cudaGetLastError());
    *flag = 1;
    OK(cudaStreamSynchronize(second));
    EQUAL(*value, 4);
    OK(cudaEventElapsedTime(&milliseconds, start, end));
    TRUE(milliseconds >= 20);
}

CASE(legacy_stream_waits) {
    int *value = pinned();
    OK(cudaLaunchHostFunc(new_stream(), [](void *value) { usleep(20000), *(int *)value = 5; }, value));
    twice<<<1, 1>>>(value);
    OK(cudaStreamSynchronize(0));
    EQUAL(*value, 10);
}

CASE(many_launches) {
    int *value = zeros();
    for (int i = 0; i < 3000; i++)
        add<<<1, 1>>>(value, 1);
    EQUAL(fetch(value), 3000);
}

CASE(captured) {
    auto stream = new_stream(), side = new_stream();
    auto fork = new_event(), join = new_event();
    int *value = pinned(), *scratch;
    cudaGraph_t graph;
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    OK(cudaMallocAsync(&scratch, 4, stream));
    OK(cudaMemcpyAsync(scratch, value, 4, cudaMemcpyDefault, stream));
    OK(cudaEventRecord(fork, stream));
    OK(cudaStreamWaitEvent(side, fork));
    add<<<1, 1, 0, side>>>(scratch, 1);
    OK(cudaEventRecord(join, side));
    OK(cudaStreamWaitEvent(stream, join));
    OK(cudaMemcpyAsync(value, scratch, 4, cudaMemcpyDefault, stream));
    OK(cudaLaunchHostFunc(stream, triple, value));
    OK(cudaFreeAsync(scratch, stream));
    OK(cudaStreamEndCapture(stream, &graph));
    size_t nodes;
    OK(cudaGraphGetNodes(graph, nullptr, &nodes));
    TRUE(*value == 0 && nodes == 6);
    run(graph, 3);
    EQUAL(*value, 39);
}

CASE(bad_captures) {
    auto stream = new_stream(), side = new_stream();
    int *value = zeros();
    cudaGraph_t graph;
    auto spoils = [&](auto call, cudaError_t status, cudaError_t outcome = cudaErrorStreamCaptureInvalidated) {
        OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        EQUAL(call(), status);
        EQUAL(cudaStreamEndCapture(stream, &graph), outcome);
    };
    spoils([&] { return cudaStreamSynchronize(stream); }, cudaErrorStreamCaptureUnsupported);
    spoils([&] { return cudaDeviceSynchronize(); }, cudaErrorStreamCaptureUnsupported);
    spoils([&] { return cudaMalloc(&value, 4); }, cudaErrorStreamCaptureUnsupported);
    spoils([&] { return cudaMemsetAsync(value, 0, 4); }, cudaErrorStreamCaptureImplicit);
    auto unjoined = [&, fork = new_event()] {
        cudaEventRecord(fork, stream), cudaStreamWaitEvent(side, fork);
        return cudaMemsetAsync(value, 0, 4, side);
    };
    spoils(unjoined, cudaSuccess, cudaErrorStreamCaptureUnjoined);
    EQUAL(cudaStreamEndCapture(stream, &graph), cudaErrorIllegalState);
}

CASE(built) {
    int *value = pinned(), amount = 1, destroyed = 1;
    void *arguments[] = {&value, &amount};
    cudaGraph_t graph, child;
    cudaGraphNode_t kernel, host, fill, nested;
    OK(cudaGraphCreate(&graph, 0));
    OK(cudaGraphCreate(&child, 0));
    cudaHostNodeParams call = {triple, value};
    OK(cudaGraphAddHostNode(&host, child, nullptr, 0, &call));
    OK(cudaGraphAddChildGraphNode(&nested, graph, nullptr, 0, child));
    cudaGraphNodeParams any = {cudaGraphNodeTypeMemset};
    any.memset = {value, 0, 1000, 4, 1, 1};
    OK(cudaGraphAddNode(&fill, graph, nullptr, nullptr, 0, &any));
    cudaKernelNodeParams launch = {(void *)add, 1, 1, 0, arguments}, found;
    OK(cudaGraphAddKernelNode(&kernel, graph, &fill, 1, &launch));
    OK(cudaGraphAddDependencies(graph, &kernel, &nested, nullptr, 1));
    cudaUserObject_t object;
    OK(cudaUserObjectCreate(&object, &destroyed, triple, 1, cudaUserObjectNoDestructorSync));
    OK(cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove));

    cudaGraphExec_t executable;
    OK(cudaGraphInstantiate(&executable, graph));
    auto result = [&] { return cudaGraphLaunch(executable, 0), cudaDeviceSynchronize(), *value; };
    amount = 2;
    OK(cudaGraphKernelNodeSetParams(kernel, &launch));
    EQUAL(result(), 3003);
    cudaGraphExecUpdateResultInfo outcome;
    OK(cudaGraphExecUpdate(executable, graph, &outcome));
    EQUAL(result(), 3006);
    OK(cudaGraphKernelNodeGetParams(kernel, &found));
    TRUE(found.func == (void *)add && *(int *)found.kernelParams[1] == 2);
    amount = 3;
    OK(cudaGraphExecKernelNodeSetParams(executable, kernel, &launch));
    EQUAL(result(), 3009);
    OK(cudaGraphNodeSetEnabled(executable, kernel, 0));
    EQUAL(result(), 3000);
    cudaGraph_t embedded;
    size_t one = 1;
    cudaHostNodeParams idle = {[](void *) {}, nullptr};
    OK(cudaGraphChildGraphNodeGetGraph(nested, &embedded));
    OK(cudaGraphGetNodes(embedded, &host, &one));
    OK(cudaGraphExecHostNodeSetParams(executable, host, &idle));
    EQUAL(result(), 1000);
    OK(cudaGraphRemoveDependencies(graph, &kernel, &nested, nullptr, 1));
    EQUAL(cudaGraphExecUpdate(executable, graph, &outcome), cudaErrorGraphExecUpdateFailure);
    OK(cudaGraphDestroy(graph));
    EQUAL(destroyed, 1);
    OK(cudaGraphExecDestroy(executable));
    EQUAL(destroyed, 3);
}

CASE(updates) {
    int *value = pinned(), *flag = pinned(), *device = zeros(8);
    auto stream = new_stream();
    auto graph_of = [&](auto work) {
        cudaGraph_t graph;
        OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        await<<<1, 1, 0, stream>>>(flag);
        work();
        OK(cudaStreamEndCapture(stream, &graph));
        return graph;
    };
    auto adds = [&] { add<<<1, 1, 0, stream>>>(value, 3); };
    auto doubles = [&] { twice<<<1, 1, 0, stream>>>(value); };
    cudaGraphExec_t executable;
    cudaGraphExecUpdateResultInfo outcome;
    auto update = [&](cudaGraph_t graph) {
        cudaError_t status = cudaGraphExecUpdate(executable, graph, &outcome);
        EQUAL(status, outcome.result ? cudaErrorGraphExecUpdateFailure : cudaSuccess);
        return outcome.result;
    };
    // The function may change, and a launch that is already queued keeps the old one.
    OK(cudaGraphInstantiate(&executable, graph_of(adds)));
    OK(cudaGraphLaunch(executable, cudaStreamPerThread));
    OK(update(graph_of(doubles)));
    *(volatile int *)flag = 1;

    EQUAL(update(graph_of([&] { adds(), adds(); })), cudaGraphExecUpdateErrorTopologyChanged);
    TRUE(!outcome.errorNode);
    cudaGraphNode_t from, to;
    size_t edges = 1;
    cudaGraph_t graph = graph_of(adds);
    OK(cudaGraphGetEdges(graph, &from, &to, nullptr, &edges));
    OK(cudaGraphRemoveDependencies(graph, &from, &to, nullptr, 1));
    EQUAL(update(graph), cudaGraphExecUpdateErrorTopologyChanged);
    TRUE(outcome.errorNode == from || outcome.errorNode == to);
    graph = graph_of([&] { cudaLaunchHostFunc(stream, triple, value); });
    OK(cudaGraphGetEdges(graph, &from, &to, nullptr, &edges));
    EQUAL(update(graph), cudaGraphExecUpdateErrorNodeTypeChanged);
    TRUE(outcome.errorNode == to);
    OK(cudaGraphLaunch(executable, cudaStreamPerThread));
    OK(cudaDeviceSynchronize());
    EQUAL(*value, 6);

    auto fills = [&](int byte, int rows) { return graph_of([&] { cudaMemset2DAsync(device, 8, byte, 4, rows, stream); }); };
    OK(cudaGraphInstantiate(&executable, fills(1, 2)));
    OK(update(fills(2, 2)));
    EQUAL(update(fills(3, 4)), cudaGraphExecUpdateErrorParametersChanged);
    OK(cudaGraphLaunch(executable, stream));
    TRUE(fetch(device + 2) == 0x02020202 && fetch(device + 4) == 0);
}

__global__ void reverse(int *values) {
    auto grid = cooperative_groups::this_grid();
    values[grid.thread_rank()] = grid.thread_rank();
    grid.sync();
    int opposite = values[grid.size() - 1 - grid.thread_rank()];
    grid.sync();
    values[grid.thread_rank()] = opposite;
}

CASE(cooperative) {
    int *values = zeros(6400), resident;
    void *arguments[] = {&values};
    OK(cudaLaunchCooperativeKernel((void *)reverse, 100, 64, arguments));
    TRUE(fetch(values) == 6399 && fetch(values + 6399) == 0);
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, reverse, 256, 0));
    EQUAL(resident, 8);
    EQUAL(cudaLaunchCooperativeKernel((void *)reverse, 108 * 8 + 1, 256, arguments), cudaErrorCooperativeLaunchTooLarge);
}
