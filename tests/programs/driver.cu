#include "check.h"

#include <cuda.h>

#define HEADER ".version 7.0\n.target sm_70\n.address_size 64\n"
static char caller[] = HEADER R"(
.extern .global .u32 offset;
.visible .entry store(.param .u64 out, .param .u32 n) {
    .reg .b32 %n, %offset; .reg .b64 %out;
    ld.param.u64 %out, [out]; ld.param.u32 %n, [n]; ld.global.u32 %offset, [offset];
    add.u32 %n, %n, %offset; st.global.u32 [%out], %n; ret;
})", data[] = HEADER ".visible .global .u32 offset = 100;";

static CUcontext start() {
    CUcontext context;
    OK(cuInit(0));
    OK(cuCtxCreate(&context, nullptr, 0, 0));
    return context;
}

CASE(contexts) {
    CUdeviceptr memory;
    CUcontext found;
    EQUAL(cuMemAlloc(&memory, 4), CUDA_ERROR_NOT_INITIALIZED);
    OK(cuInit(0));
    EQUAL(cuMemAlloc(&memory, 4), CUDA_ERROR_INVALID_CONTEXT);
    CUcontext outer = start(), inner = start();
    OK(cuMemAlloc(&memory, 4));
    OK(cuCtxDestroy(inner));
    OK(cuCtxGetCurrent(&found));
    TRUE(found == outer);
    EQUAL(cuMemFree(memory), CUDA_ERROR_INVALID_VALUE);
    EQUAL(cuCtxPushCurrent(inner), CUDA_ERROR_INVALID_CONTEXT);
}

CASE(linking) {
    start();
    CUlinkState linker;
    CUmodule module;
    CUfunction store;
    void *image;
    OK(cuLinkCreate(0, nullptr, nullptr, &linker));
    OK(cuLinkAddData(linker, CU_JIT_INPUT_PTX, caller, sizeof caller, "a", 0, nullptr, nullptr));
    OK(cuLinkAddData(linker, CU_JIT_INPUT_PTX, data, sizeof data, "b", 0, nullptr, nullptr));
    OK(cuLinkComplete(linker, &image, nullptr));
    OK(cuModuleLoadData(&module, image));
    OK(cuLinkDestroy(linker));
    EQUAL(cuModuleGetFunction(&store, module, "absent"), CUDA_ERROR_NOT_FOUND);
    OK(cuModuleGetFunction(&store, module, "store"));

    struct { int *out, n; } arguments = {zeros(), 5};
    size_t size = 12;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &arguments, CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
    OK(cuLaunchKernel(store, 1, 1, 1, 1, 1, 1, 0, 0, nullptr, extra));
    EQUAL(fetch(arguments.out), 105);
    CUdeviceptr offset;
    OK(cuModuleGetGlobal(&offset, &size, module, "offset"));
    OK(cuMemsetD16(offset, 1, 2));
    void *pointers[] = {&arguments.out, &arguments.n};
    OK(cuLaunchKernel(store, 1, 1, 1, 1, 1, 1, 0, 0, pointers, nullptr));
    EQUAL(fetch(arguments.out), 0x10006);
    OK(cuModuleUnload(module));
    EQUAL(cuLaunchKernel(store, 1, 1, 1, 1, 1, 1, 0, 0, pointers, nullptr), CUDA_ERROR_INVALID_HANDLE);
}

CASE(bad_module) {
    start();
    char log[200];
    CUmodule module;
    CUjit_option names[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log, (void *)sizeof log};
    EQUAL(cuModuleLoadDataEx(&module, HEADER "nonsense", 2, names, values), CUDA_ERROR_INVALID_PTX);
    TRUE(strstr(log, "line 4"));
    EQUAL(cuModuleLoad(&module, "/nonexistent"), CUDA_ERROR_FILE_NOT_FOUND);
}

CASE(virtual_memory) {
    start();
    CUmemAllocationProp properties = {CU_MEM_ALLOCATION_TYPE_PINNED, {}, {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
    CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUmemGenericAllocationHandle backing;
    CUdeviceptr start;
    size_t size;
    OK(cuMemGetAllocationGranularity(&size, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
    OK(cuMemAddressReserve(&start, 2 * size, 0, 0, 0));
    OK(cuMemCreate(&backing, size, &properties, 0));
    OK(cuMemMap(start, size, 0, backing, 0));
    OK(cuMemMap(start + size, size, 0, backing, 0));
    OK(cuMemRelease(backing));
    EQUAL(cuMemsetD8(start, 0, 1), CUDA_ERROR_INVALID_VALUE);
    OK(cuMemSetAccess(start, 2 * size, &access, 1));
    OK(cuMemsetD32(start + size - 4, 7, 2));
    twice<<<1, 1>>>((int *)start);
    EQUAL(fetch((int *)(start + size)), 14);
    OK(cuMemUnmap(start, 2 * size));
    OK(cuMemAddressFree(start, 2 * size));
}

CASE(values) {
    start();
    CUstream waiting = new_stream(cudaStreamNonBlocking);
    int *value = pinned();
    OK(cuStreamWaitValue32(waiting, (CUdeviceptr)value, 3, CU_STREAM_WAIT_VALUE_GEQ));
    twice<<<1, 1, 0, waiting>>>(value);
    OK(cuStreamWriteValue32(0, (CUdeviceptr)value, 4, 0));
    OK(cuStreamSynchronize(waiting));
    EQUAL(*value, 8);
}

CASE(entry_points) {
    void *found;
    CUdriverProcAddressQueryResult outcome;
    OK(cuGetProcAddress("cuCtxCreate", &found, 13000, 0, &outcome));
    TRUE(found == (void *)cuCtxCreate);
    OK(cuGetProcAddress("cuCtxCreate", &found, 12000, 0, &outcome));
    TRUE(found && found != (void *)cuCtxCreate);
    OK(cuGetProcAddress("cuUnheardOf", &found, 13000, 0, &outcome));
    TRUE(!found && outcome == CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
}

CASE(properties) {
    cudaDeviceProp p;
    OK(cudaGetDeviceProperties(&p, 0));
    EQUAL(sizeof p, 1008);
    TRUE(strstr(p.name, "softwarp"));
    std::map<cudaDeviceAttr, size_t> fields = {
        {cudaDevAttrMaxSharedMemoryPerBlock, p.sharedMemPerBlock}, {cudaDevAttrWarpSize, p.warpSize},
        {cudaDevAttrMaxGridDimZ, p.maxGridSize[2]}, {cudaDevAttrComputeCapabilityMajor, p.major},
        {cudaDevAttrMultiProcessorCount, p.multiProcessorCount}, {cudaDevAttrMaxTexture2DLinearPitch, p.maxTexture2DLinear[2]},
        {cudaDevAttrSurfaceAlignment, p.surfaceAlignment}, {cudaDevAttrL2CacheSize, p.l2CacheSize},
        {cudaDevAttrMaxThreadsPerMultiProcessor, p.maxThreadsPerMultiProcessor}, {cudaDevAttrManagedMemory, p.managedMemory},
        {cudaDevAttrCooperativeLaunch, p.cooperativeLaunch}, {cudaDevAttrMaxSharedMemoryPerBlockOptin, p.sharedMemPerBlockOptin},
        {cudaDevAttrReservedSharedMemoryPerBlock, p.reservedSharedMemPerBlock}, {cudaDevAttrMemoryPoolsSupported, p.memoryPoolsSupported},
        {cudaDevAttrIpcEventSupport, p.ipcEventSupported}};
    for (auto [attribute, field] : fields) {
        int value;
        OK(cudaDeviceGetAttribute(&value, attribute, 0));
        TRUE(value);
        EQUAL(field, value);
    }
}
