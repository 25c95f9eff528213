// Work that kernels decide on: their own launches, and conditional nodes.
#include "check.h"

__global__ void count_down(int *total, int depth) {
    atomicAdd(total, 1);
    if (depth)
        count_down<<<1, 2, 0, cudaStreamFireAndForget>>>(total, depth - 1);
}

__global__ void with_tail(int *total, int *copy) {
    twice<<<1, 1, 0, cudaStreamTailLaunch>>>(total);
    count_down<<<1, 1>>>(total, 3);
    cudaMemcpyAsync(copy, total, sizeof *total, cudaMemcpyDeviceToDevice);
}

CASE(a_tail_follows_all_descendants) {
    int *total = zeros(), *copy = zeros();
    with_tail<<<1, 1>>>(total, copy);
    add<<<1, 1>>>(total, 1);
    EQUAL(fetch(total), 2 * 15 + 1);
    EQUAL(fetch(copy), 15);
}

__global__ void too_large(int *total) { add<<<1, 2048>>>(total, 1); }

CASE(a_child_that_cannot_run) {
    too_large<<<1, 1>>>(zeros());
    TRUE(cudaDeviceSynchronize());
}

__global__ void decide(cudaGraphConditionalHandle handle, const int *value, int limit) { cudaGraphSetConditional(handle, *value < limit); }

// Each of its bodies captures `fill`.
template <class Fill> static void run_conditional(cudaGraphConditionalNodeType type, int bodies, int value, Fill fill) {
    cudaGraph_t graph;
    cudaGraphNode_t node;
    cudaGraphExec_t executable;
    cudaGraphNodeParams parameters = {cudaGraphNodeTypeConditional};
    OK(cudaGraphCreate(&graph, 0));
    OK(cudaGraphConditionalHandleCreate(&parameters.conditional.handle, graph, value, cudaGraphCondAssignDefault));
    parameters.conditional.type = type, parameters.conditional.size = bodies;
    OK(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &parameters));
    for (int i = 0; i < bodies; i++) {
        OK(cudaStreamBeginCaptureToGraph(cudaStreamPerThread, parameters.conditional.phGraph_out[i], nullptr, nullptr, 0, cudaStreamCaptureModeGlobal));
        fill(i, parameters.conditional.handle);
        OK(cudaStreamEndCapture(cudaStreamPerThread, nullptr));
    }
    OK(cudaGraphInstantiate(&executable, graph));
    OK(cudaGraphLaunch(executable, 0));
    OK(cudaGraphLaunch(executable, 0));
}

CASE(a_loop_starts_from_its_default) {
    int *value = zeros();
    run_conditional(cudaGraphCondTypeWhile, 1, 1, [&](int, cudaGraphConditionalHandle handle) {
        add<<<1, 1, 0, cudaStreamPerThread>>>(value, 3);
        decide<<<1, 1, 0, cudaStreamPerThread>>>(handle, value, 10);
    });
    EQUAL(fetch(value), 12 + 3);
}

CASE(branches) {
    auto taken = [](cudaGraphConditionalNodeType type, int bodies, int value) {
        int *total = zeros();
        run_conditional(type, bodies, value, [&](int body, cudaGraphConditionalHandle) { add<<<1, 1, 0, cudaStreamPerThread>>>(total, body + 1); });
        return fetch(total) / 2 - 1;
    };
    EQUAL(taken(cudaGraphCondTypeIf, 1, 0), -1);
    EQUAL(taken(cudaGraphCondTypeIf, 2, 7), 0);
    EQUAL(taken(cudaGraphCondTypeIf, 2, 0), 1);
    EQUAL(taken(cudaGraphCondTypeSwitch, 3, 2), 2);
    EQUAL(taken(cudaGraphCondTypeSwitch, 3, 3), -1);
}
