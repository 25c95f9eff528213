// runtime MEASURE COUNT takes one of runtime.py's measures.
#include "timing.h"

#include <map>
#include <string>

__global__ void nothing() {}

static void finish() { OK(cudaDeviceSynchronize()); }

static void calls(int count) {
    int *device, host = 0;
    void *memory;
    cudaEvent_t event;
    OK(cudaMalloc(&device, 4));
    OK(cudaEventCreate(&event));
    report("an empty launch and a wait", count, [] { nothing<<<1, 1>>>(), finish(); }, finish);
    report("a queued empty launch", count, [] { nothing<<<1, 1>>>(); }, finish);
    report("cudaMalloc and cudaFree", count, [&] { OK(cudaMalloc(&memory, 256)); OK(cudaFree(memory)); }, finish);
    report("cudaEventRecord", count, [&] { OK(cudaEventRecord(event)); }, finish);
    report("cudaMemcpy of 4 bytes to the device", count, [&] { OK(cudaMemcpy(device, &host, 4, cudaMemcpyHostToDevice)); }, finish);
    report("cudaMemcpy of 4 bytes to the host", count, [&] { OK(cudaMemcpy(&host, device, 4, cudaMemcpyDeviceToHost)); }, finish);
}

// All the objects are live at once, which shows any call whose cost grows with their number.
template <class Handle, class Make> static void lifetimes(int count, Make make, cudaError_t (*destroy)(Handle)) {
    std::vector<Handle> handles(count);
    printf("%.9f\n", seconds([&] {
        for (Handle &handle : handles)
            make(handle);
        finish();
        for (Handle handle : handles)
            OK(destroy(handle));
    }));
}

static void streams(int count) {
    lifetimes(count, [](auto &stream) { OK(cudaStreamCreate(&stream)); nothing<<<1, 1, 0, stream>>>(); }, cudaStreamDestroy);
}

static void events(int count) {
    lifetimes(count, [](auto &event) { OK(cudaEventCreate(&event)); OK(cudaEventRecord(event)); }, cudaEventDestroy);
}

static void allocations(int count) {
    lifetimes(count, [](auto &memory) { OK(cudaMalloc(&memory, 256)); }, cudaFree);
}

static void capacity(int most) {
    int count = 0;
    for (void *memory; count < most && !cudaMalloc(&memory, 140000);)
        count++;
    cudaGetLastError();
    printf("%d\n", count);
}

int main(int, char **words) {
    std::map<std::string, void (*)(int)> measures = {
        {"calls", calls}, {"streams", streams}, {"events", events}, {"allocations", allocations}, {"capacity", capacity}};
    nothing<<<1, 1>>>(), finish(); // starting up and compiling are not measured
    measures.at(words[1])(atoi(words[2]));
    OK(cudaGetLastError());
}
