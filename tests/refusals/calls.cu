// Which calls CUDA refuses, and with what.
#include "expect.h"

__device__ int variable[4];
__global__ void __launch_bounds__(64) bounded() {}
__global__ void with_shared(int *p) { __shared__ volatile int words[1024]; words[*p] = 1, *p = words[1]; }
static void CUDART_CB call_inside(void *status) { *(int *)status = cudaDeviceSynchronize(); }
static void CUDART_CB do_nothing(void *) {}
static const auto TO_DEVICE = cudaMemcpyHostToDevice, TO_HOST = cudaMemcpyDeviceToHost, WITHIN = cudaMemcpyDeviceToDevice;
static const auto DYNAMIC = cudaFuncAttributeMaxDynamicSharedMemorySize;
static const cudaMemLocation GPU = {cudaMemLocationTypeDevice, 0}, NO_GPU = {cudaMemLocationTypeDevice, 9};

// Launches
GIVES(cudaErrorInvalidConfiguration, nothing<<<1, 1025>>>(); launched())
GIVES(cudaErrorInvalidConfiguration, nothing<<<1, dim3(1, 1, 65)>>>(); launched())
GIVES(cudaErrorInvalidConfiguration, nothing<<<1, dim3(32, 32, 2)>>>(); launched())
GIVES(cudaErrorInvalidConfiguration, nothing<<<0, 1>>>(); launched())
GIVES(cudaErrorInvalidConfiguration, nothing<<<1, 0>>>(); launched())
GIVES(cudaErrorInvalidConfiguration, nothing<<<dim3(1, 65536), 1>>>(); launched())
GIVES(cudaErrorInvalidConfiguration, nothing<<<1u << 31, 1>>>(); launched())
INVALID(nothing<<<1, 1, 49153>>>(); launched())
FAILS(bounded<<<1, 65>>>(); launched())
INVALID(with_shared<<<1, 1, 45057>>>((int *)device); launched())
FAILS(cudaLaunchKernel((void *)store, 1, 1, nullptr))
FAILS(cudaLaunchKernel((void *)puts, 1, 1, nullptr))
GIVES(cudaErrorCooperativeLaunchTooLarge, cudaLaunchCooperativeKernel((void *)nothing, 100000, 1024, nullptr))
INVALID(cudaFuncSetAttribute(nothing, DYNAMIC, 1 << 20))
INVALID(cudaFuncSetAttribute(nothing, DYNAMIC, -1))
INVALID(is_spent = true; cudaFuncSetAttribute(nothing, DYNAMIC, 100); nothing<<<1, 1, 200>>>(); launched())
INVALID(cudaFuncSetAttribute(nothing, cudaFuncAttributePreferredSharedMemoryCarveout, 101))
INVALID(cudaFuncSetCacheConfig(nothing, cudaFuncCache(7)))
FAILS(cudaFuncGetAttributes(nullptr, nothing))
INVALID(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&number, nothing, 0, 0))
INVALID(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&number, nothing, 32, 0, 8))

// Devices and limits
GIVES(cudaErrorInvalidDevice, cudaSetDevice(-1))
FAILS(cudaGetDevice(nullptr))
INVALID(cudaDeviceGetAttribute(&number, cudaDeviceAttr(0), 0))
INVALID(cudaDeviceGetAttribute(&number, cudaDeviceAttr(999), 0))
GIVES(cudaErrorInvalidDevice, cudaDeviceGetAttribute(&number, cudaDevAttrWarpSize, 9))
FAILS(cudaGetDeviceProperties(nullptr, 0))
INVALID(cudaSetDeviceFlags(0x1000))
INVALID(cudaDeviceSetCacheConfig(cudaFuncCache(7)))
FAILS(cudaDeviceSetLimit(cudaLimit(99), 1))
FAILS(cudaDeviceGetLimit(&size, cudaLimit(99)))
GIVES(1024, cudaDeviceGetLimit(&size, cudaLimitStackSize); size)
GIVES(8388608, cudaDeviceGetLimit(&size, cudaLimitMallocHeapSize); size)
INVALID(cudaDeviceSetLimit(cudaLimitStackSize, 1 << 20))
FAILS(cudaDeviceEnablePeerAccess(0, 0))
FAILS(cudaDeviceDisablePeerAccess(0))
FAILS(cudaDeviceCanAccessPeer(&number, 0, 9))

// Allocation
GIVES(-1, pointer = device; cudaMalloc(&pointer, 0) ?: -!pointer)
GIVES(-1, pointer = device; cudaMallocHost(&pointer, 0) ?: -!pointer)
GIVES(-1, pointer = device; cudaMallocAsync(&pointer, 0, stream) ?: -!pointer)
INVALID(cuMemAlloc(&address, 0))
INVALID(cuMemAllocManaged(&address, 0, 1))
INVALID(cudaMallocManaged(&pointer, 4, 0))
INVALID(cudaMallocManaged(&pointer, 4, 4))
INVALID(cudaHostAlloc(&pointer, 4, 64))
GIVES(512, cudaMallocPitch(&pointer, &size, 1, 2); size)
GIVES(1024, cudaMallocPitch(&pointer, &size, 513, 2); size)
FAILS(cudaMallocPitch(&pointer, nullptr, 4, 2))
INVALID(cuMemAllocPitch(&address, &size, 4, 2, 3))
INVALID(cudaFree(pinned))
INVALID(cudaFree(pageable))
INVALID(cudaFree(device + 4))
INVALID(cudaFreeHost(managed))
INVALID(cudaFreeHost(pageable))
INVALID(cudaFreeHost(pinned + 4))
INVALID(cudaFreeAsync(pinned, stream))
INVALID(cudaGetSymbolAddress(&pointer, variable); cudaFree(pointer))
INVALID(cudaMallocAsync(&pointer, 64, stream); cudaFreeAsync(pointer, stream); cudaFreeAsync(pointer, stream))
INVALID(cudaHostRegister(pageable, 0, 0))
INVALID(cudaHostRegister(nullptr, 4096, 0))
INVALID(cudaHostRegister(pageable, 4096, 64))
GIVES(cudaErrorHostMemoryAlreadyRegistered, cudaHostRegister(pinned, 4096, 0))
INVALID(is_spent = true; munmap(pageable, SIZE); cudaHostRegister(pageable, 4096, 0))
INVALID(is_spent = true; mprotect(pageable, SIZE, PROT_READ); cudaHostRegister(pageable, 4096, 0))
GIVES(cudaErrorHostMemoryAlreadyRegistered, is_spent = true; cudaHostRegister(pageable, 8192, 0); cudaHostRegister(pageable + 4096, 8192, 0))
FAILS(is_spent = true; cudaHostRegister(pageable, 8192, 0); cudaHostUnregister(pageable + 4096))
INVALID(is_spent = true; cudaHostRegister(pageable, 8192, 0); cudaFreeHost(pageable))
INVALID(is_spent = true; cudaHostRegister(pageable, 4096, 0); cudaMemcpy(device, pageable, 8192, TO_DEVICE))
FAILS(cudaHostUnregister(pinned))
INVALID(cudaHostGetDevicePointer(&pointer, pageable, 0))
INVALID(cudaHostGetDevicePointer(&pointer, device, 0))
INVALID(cudaHostGetDevicePointer(&pointer, managed, 0))
INVALID(cudaHostGetDevicePointer(&pointer, pinned, 1))
INVALID(unsigned flags; cudaHostGetFlags(&flags, device))
GIVES(-2, cudaPointerAttributes a; cudaPointerGetAttributes(&a, pageable) ?: a.device)
GIVES(3, cudaPointerAttributes a; cudaPointerGetAttributes(&a, device + 4); !a.hostPointer + 2 * (a.devicePointer == device + 4))
INVALID(cuPointerGetAttribute(&pointer, CU_POINTER_ATTRIBUTE_HOST_POINTER, (CUdeviceptr)device))
INVALID(cuPointerGetAttribute(&number, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, (CUdeviceptr)pageable))
FAILS(cuMemGetAddressRange(&address, &size, (CUdeviceptr)pageable))
GIVES(1, cudaMalloc(&pointer, 64); cudaMemset(pointer, 7, 64); cudaFree(pointer); cudaMalloc(&pointer, 64); fetch(pointer) != 0)
GIVES(1, cudaMallocManaged(&pointer, 64); memset(pointer, 7, 64); cudaFree(pointer); cudaMallocManaged(&pointer, 64); fetch(pointer) != 0)
GIVES(1, cudaMallocHost(&pointer, 64); memset(pointer, 7, 64); cudaFreeHost(pointer); cudaMallocHost(&pointer, 64); fetch(pointer) != 0)
GIVES(1, cudaMalloc(&pointer, 8 << 20); cudaMemset(pointer, 7, 64); cudaFree(pointer); cudaMalloc(&pointer, 8 << 20); fetch(pointer) != 0)

// Copies and fills
INVALID(cudaMemcpy(device, pageable, 4, TO_HOST))
INVALID(cudaMemcpy(pageable, device, 4, TO_DEVICE))
INVALID(cudaMemcpy(device, pageable, 4, WITHIN))
INVALID(cudaMemcpy(pageable, device, 4, WITHIN))
INVALID(cudaMemcpy(pageable, pageable + 8, 4, WITHIN))
INVALID(cudaMemcpy(pageable, pageable + 8, 4, TO_DEVICE))
GIVES(cudaSuccess, cudaMemcpy(device, nullptr, 0, TO_DEVICE))
INVALID(cudaMemcpy(device, nullptr, 4, TO_DEVICE))
GIVES(cudaErrorInvalidMemcpyDirection, cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyKind(9)))
INVALID(cudaMemcpy(device + SIZE - 2, pageable, 4, TO_DEVICE))
INVALID(cudaMemcpy(device, pinned + SIZE - 2, 4, TO_DEVICE))
INVALID(cudaMalloc(&pointer, 10); cudaMemcpy(pointer, pageable, 11, TO_DEVICE))
INVALID(cuMemcpyDtoD((CUdeviceptr)device, (CUdeviceptr)pageable, 4))
FAILS(cudaMemcpyPeer(device, 0, device + 8, 9, 4))
GIVES(cudaErrorInvalidPitchValue, cudaMemcpy2D(device, 4, pageable, 8, 8, 2, TO_DEVICE))
INVALID(cudaMemcpy2D(device, SIZE, pageable, 8, 8, 2, TO_DEVICE))
INVALID(cudaMemcpy2D(pageable, 8, device, 8, 8, 2, TO_DEVICE))
INVALID(cudaMemcpyToSymbol(variable, pageable, 17))
INVALID(cudaMemcpyToSymbol(variable, pageable, 4, 16))
GIVES(cudaErrorInvalidMemcpyDirection, cudaMemcpyToSymbol(variable, pageable, 4, 0, TO_HOST))
GIVES(cudaErrorInvalidMemcpyDirection, cudaMemcpyFromSymbol(pageable, variable, 4, 0, TO_DEVICE))
GIVES(cudaErrorInvalidSymbol, cudaMemcpyToSymbol("variable", pageable, 4))
INVALID(cudaMemcpy(variable, pageable, 4, TO_DEVICE))
INVALID(cudaMemset(variable, 0, 4))
INVALID(cudaMemset(pageable, 0, 4))
GIVES(cudaSuccess, cudaMemset(nullptr, 0, 0))
INVALID(cudaMemset(nullptr, 0, 4))
FAILS(cudaMemset2D(device, 4, 0, 8, 2))
INVALID(cuMemsetD32((CUdeviceptr)device + 2, 0, 1))
INVALID(cuMemsetD16((CUdeviceptr)device + 1, 0, 1))
INVALID(cuMemsetD2D32((CUdeviceptr)device, 6, 0, 1, 2))
INVALID(cuStreamWriteValue32(stream, (CUdeviceptr)device + 2, 0, 0))
INVALID(cuStreamWriteValue64(stream, (CUdeviceptr)device + 4, 0, 0))
INVALID(cuStreamWriteValue32(stream, (CUdeviceptr)pageable, 0, 0))

// Hints
INVALID(cudaMemPrefetchAsync(device, 4, GPU, 0, stream))
INVALID(cudaMemPrefetchAsync(pinned, 4, GPU, 0, stream))
INVALID(cudaMemPrefetchAsync(managed, 0, GPU, 0, stream))
FAILS(cudaMemPrefetchAsync(managed, 4, NO_GPU, 0, stream))
INVALID(cudaMemPrefetchAsync(managed, 4, GPU, 1, stream))
INVALID(cudaMemPrefetchAsync(managed, 8 << 20, GPU, 0, stream))
INVALID(cudaMemAdvise(device, 4, cudaMemAdviseSetReadMostly, GPU))
INVALID(cudaMemAdvise(managed, 4, cudaMemoryAdvise(99), GPU))
FAILS(cudaMemAdvise(managed, 4, cudaMemAdviseSetPreferredLocation, NO_GPU))
INVALID(cudaMemRangeGetAttribute(&size, 8, cudaMemRangeAttributeReadMostly, managed, 4))
INVALID(cudaStreamAttachMemAsync(stream, device))
INVALID(cudaStreamAttachMemAsync(stream, managed + 4))
INVALID(cudaStreamAttachMemAsync(stream, managed, 4))
INVALID(cudaStreamAttachMemAsync(stream, managed, 0, 99))
INVALID(cudaStreamAttachMemAsync(0, managed, 0, cudaMemAttachSingle))

// Streams and events
INVALID(cudaStreamCreateWithFlags(&stream, 2))
FAILS(cudaStreamCreate(nullptr))
GIVES(0, cudaStreamCreateWithPriority(&stream, 0, 100); cudaStreamGetPriority(stream, &number); number)
FAILS(cudaStreamDestroy(0))
INVALID(cudaStreamWaitEvent(stream, event, 8))
GIVES(cudaErrorInvalidResourceHandle, cudaStreamWaitEvent(stream, nullptr))
INVALID(cudaStreamAddCallback(stream, nullptr, nullptr, 0))
INVALID(cudaStreamAddCallback(stream, (cudaStreamCallback_t)do_nothing, nullptr, 1))
INVALID(cudaLaunchHostFunc(stream, nullptr, nullptr))
GIVES(cudaErrorNotPermitted, cudaLaunchHostFunc(stream, call_inside, &number); finished(); number)
INVALID(cudaEventCreateWithFlags(&event, 64))
INVALID(cudaEventCreateWithFlags(&event, cudaEventInterprocess))
INVALID(cudaEventRecordWithFlags(event, stream, 8))
GIVES(cudaErrorInvalidResourceHandle, cudaEventDestroy(nullptr))
GIVES(cudaSuccess, cudaEventQuery(event))
GIVES(cudaErrorInvalidResourceHandle, float time; cudaEventElapsedTime(&time, event, event))
FAILS(cudaEventRecord(event); finished(); cudaEventElapsedTime(nullptr, event, event))
GIVES(cudaErrorInvalidResourceHandle, float time; cudaEventCreateWithFlags(&event, cudaEventDisableTiming); cudaEventRecord(event); finished(); cudaEventElapsedTime(&time, event, event))
FAILS(cudaIpcEventHandle_t handle; cudaIpcGetEventHandle(&handle, event))
INVALID(cudaIpcMemHandle_t handle; cudaIpcGetMemHandle(&handle, managed))
INVALID(cudaIpcMemHandle_t handle; cudaIpcGetMemHandle(&handle, pinned))
FAILS(cudaIpcMemHandle_t handle; cudaIpcGetMemHandle(&handle, device); cudaIpcOpenMemHandle(&pointer, handle, 1))
INVALID(cudaIpcCloseMemHandle(device))

// Capture and graphs
struct Graphs : Scene {
    cudaGraph_t graph, other;
    cudaGraphExec_t executable, second;
    cudaGraphNode_t a, b;
    Graphs() { cudaGraphCreate(&graph, 0), cudaGraphAddEmptyNode(&a, graph, 0, 0), cudaGraphAddEmptyNode(&b, graph, &a, 1); }
    ~Graphs() { cudaStreamEndCapture(stream, &other); }
    int begin() { return cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal); }
    int end() { return cudaStreamEndCapture(stream, &graph); }
    int fill(void *target, size_t pitch, unsigned element, size_t width, size_t height) {
        cudaMemsetParams parameters = {target, pitch, 0, element, width, height};
        return cudaGraphAddMemsetNode(&a, graph, 0, 0, &parameters);
    }
};
#undef SCENE
#define SCENE Graphs
GIVES(cudaErrorStreamCaptureUnsupported, cudaStreamBeginCapture(cudaStreamLegacy, cudaStreamCaptureModeGlobal))
INVALID(cudaStreamBeginCapture(stream, cudaStreamCaptureMode(9)))
FAILS(begin(); begin())
FAILS(end())
GIVES(cudaErrorStreamCaptureUnsupported, begin(); cudaStreamSynchronize(stream))
GIVES(cudaErrorStreamCaptureUnsupported, begin(); cudaStreamQuery(stream))
GIVES(cudaErrorStreamCaptureInvalidated, begin(); cudaStreamQuery(stream); end())
GIVES(cudaErrorStreamCaptureUnsupported, begin(); cudaDeviceSynchronize())
GIVES(cudaErrorStreamCaptureUnsupported, begin(); cudaMalloc(&pointer, 4))
GIVES(cudaErrorStreamCaptureInvalidated, begin(); cudaMalloc(&pointer, 4); end())
GIVES(cudaErrorStreamCaptureUnsupported, begin(); cudaMallocHost(&pointer, 4))
GIVES(cudaErrorStreamCaptureUnsupported, begin(); cudaMallocManaged(&pointer, 4))
GIVES(cudaErrorStreamCaptureUnsupported, begin(); cudaFree(device))
GIVES(cudaErrorStreamCaptureUnsupported, begin(); cudaFreeHost(pinned))
GIVES(cudaErrorStreamCaptureUnsupported, begin(); cudaHostRegister(pageable, 4, 0))
GIVES(cudaErrorStreamCaptureImplicit, begin(); cudaMemcpy(device, pinned, 4, TO_DEVICE))
GIVES(cudaErrorStreamCaptureImplicit, begin(); cudaMemset(device, 0, 4))
GIVES(cudaErrorStreamCaptureImplicit, begin(); nothing<<<1, 1>>>(); launched())
GIVES(cudaErrorStreamCaptureUnsupported, begin(); cudaStreamAddCallback(stream, (cudaStreamCallback_t)do_nothing, nullptr, 0))
FAILS(begin(); cudaFreeAsync(device, stream))
GIVES(cudaErrorCapturedEvent, begin(); cudaEventRecord(event, stream); cudaEventQuery(event))
GIVES(cudaErrorCapturedEvent, begin(); cudaEventRecord(event, stream); cudaEventSynchronize(event))
FAILS(cudaEventRecord(event, stream); begin(); cudaStreamWaitEvent(stream, event))
INVALID(cudaGraphCreate(&other, 1))
INVALID(cudaGraphAddDependencies(graph, &a, &b, 0, 1))
INVALID(cudaGraphAddDependencies(graph, &a, &a, 0, 1))
GIVES(-1, cudaGraphAddDependencies(graph, &b, &a, 0, 1) ?: -cudaGraphInstantiate(&executable, graph))
INVALID(cudaGraphRemoveDependencies(graph, &b, &a, 0, 1))
INVALID(cudaGraphCreate(&other, 0); cudaGraphAddEmptyNode(&b, other, &a, 1))
INVALID(cudaGraphNode_t twice[] = {a, a}; cudaGraphAddEmptyNode(&b, graph, twice, 2))
INVALID(cudaGraphInstantiate(&executable, graph, 64))
INVALID(cudaGraphInstantiate(&executable, graph); cudaGraphNodeSetEnabled(executable, a, 0))
INVALID(cudaKernelNodeParams parameters; cudaGraphKernelNodeGetParams(a, &parameters))
FAILS(cudaKernelNodeParams parameters = {(void *)nothing, 1, 2000}; cudaGraphAddKernelNode(&a, graph, 0, 0, &parameters))
INVALID(fill(device, 0, 3, 1, 1))
INVALID(fill(device, 0, 4, 0, 1))
FAILS(fill(device, 4, 4, 2, 2))
INVALID(fill(device + 2, 0, 4, 1, 1))
INVALID(fill(pageable, 0, 4, 1, 1))
INVALID(cudaGraphAddMemFreeNode(&a, graph, 0, 0, device))
GIVES(cudaErrorNotSupported, begin(); cudaMallocAsync(&pointer, 4, stream); end(); cudaGraphClone(&other, graph))
GIVES(cudaErrorNotSupported, begin(); cudaMallocAsync(&pointer, 4, stream); end(); cudaGraphInstantiate(&executable, graph); cudaGraphInstantiate(&second, graph))
FAILS(begin(); cudaMallocAsync(&pointer, 4, stream); end(); cudaGraphInstantiate(&executable, graph); cudaGraphLaunch(executable, stream); cudaGraphLaunch(executable, stream))

// Pools and virtual memory
struct Mappings : Scene {
    static const size_t PAGE = 2 << 20;
    cudaMemPool_t pool;
    cudaMemPoolProps properties = {cudaMemAllocationTypePinned, cudaMemHandleTypeNone, GPU};
    CUmemAllocationProp kind = {CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_NONE, {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
    CUmemAccessDesc access = {kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUmemGenericAllocationHandle handle;
    Mappings() { cudaDeviceGetDefaultMemPool(&pool, 0), cuMemAddressReserve(&address, 4 * PAGE, 0, 0, 0), cuMemCreate(&handle, 2 * PAGE, &kind, 0); }
    int map() { return cuMemMap(address, 2 * PAGE, 0, handle, 0); }
    int open() { return map() ?: cuMemSetAccess(address, 2 * PAGE, &access, 1); }
};
#undef SCENE
#define SCENE Mappings
INVALID(cudaMemPoolDestroy(pool))
FAILS(properties.location = NO_GPU; cudaMemPoolCreate(&pool, &properties))
INVALID(properties.allocType = cudaMemAllocationTypeInvalid; cudaMemPoolCreate(&pool, &properties))
GIVES(cudaErrorMemoryAllocation, properties.maxSize = 32 << 20; cudaMemPoolCreate(&pool, &properties); cudaMallocFromPoolAsync(&pointer, 128 << 20, pool, stream))
INVALID(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &size))
INVALID(size = 1; cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &size))
FAILS(cudaMemAccessDesc none = {GPU, cudaMemAccessFlagsProtNone}; cudaMemPoolSetAccess(pool, &none, 1))
GIVES(2097152, cuMemGetAllocationGranularity(&size, &kind, CU_MEM_ALLOC_GRANULARITY_MINIMUM); size)
INVALID(cuMemCreate(&handle, 4096, &kind, 0))
INVALID(cuMemCreate(&handle, PAGE, &kind, 1))
INVALID(cuMemAddressReserve(&address, 4096, 0, 0, 0))
INVALID(cuMemAddressReserve(&address, PAGE, 3, 0, 0))
INVALID(cuMemAddressReserve(&address, PAGE, 0, 0, 1))
INVALID(cuMemAddressFree(address, PAGE))
INVALID(map(); cuMemAddressFree(address, 4 * PAGE))
INVALID(map(); map())
FAILS(cuMemMap(address, PAGE, PAGE, handle, 0))
INVALID(cuMemMap(address, 4 * PAGE, 0, handle, 0))
INVALID(cuMemMap(address + 4096, 2 * PAGE, 0, handle, 0))
INVALID(cuMemSetAccess(address, 2 * PAGE, &access, 1))
INVALID(map(); cuMemSetAccess(address, PAGE, &access, 1))
INVALID(map(); cuMemUnmap(address, PAGE))
INVALID(cuMemUnmap(address, 2 * PAGE))
INVALID(map(); cuMemsetD8(address, 0, 4))
FAILS(map(); store<<<1, 1>>>((int *)address, 1); finished())
FAILS(access.flags = CU_MEM_ACCESS_FLAGS_PROT_READ; open(); store<<<1, 1>>>((int *)address, 1); finished())
INVALID(open(); cuMemFree(address))
CRASHES(open(); *(volatile char *)address)

// Arrays, textures and surfaces
struct Images : Scene {
    cudaChannelFormatDesc floats = cudaCreateChannelDesc<float>(), ints = cudaCreateChannelDesc<int>(), bytes = cudaCreateChannelDesc<unsigned char>();
    cudaArray_t array;
    cudaMipmappedArray_t mipmap;
    cudaResourceDesc resource = {};
    cudaTextureDesc sampling = {};
    cudaTextureObject_t object;
    int volume(size_t x, size_t y, size_t z, unsigned flags = 0) { return cudaMalloc3DArray(&array, &floats, {x, y, z}, flags); }
    int texture() { return cudaCreateTextureObject(&object, &resource, &sampling, 0); }
    int of_array(cudaChannelFormatDesc format) { return cudaMallocArray(&resource.res.array.array, &format, 8, 8), texture(); }
    int linear(void *start, cudaChannelFormatDesc format, size_t length) {
        return resource.resType = cudaResourceTypeLinear, resource.res.linear = {start, format, length}, texture();
    }
    int pitched(void *start, cudaChannelFormatDesc format, size_t width, size_t height, size_t pitch) {
        return resource.resType = cudaResourceTypePitch2D, resource.res.pitch2D = {start, format, width, height, pitch}, texture();
    }
};
#undef SCENE
#define SCENE Images
INVALID(volume(0, 0, 0))
INVALID(volume(8, 0, 8))
GIVES(cudaSuccess, volume(131072, 0, 0))
INVALID(volume(131073, 0, 0))
INVALID(volume(8, 65537, 0))
INVALID(volume(16385, 8, 8))
INVALID(volume(8, 8, 32769))
INVALID(volume(8, 8, 2049, cudaArrayLayered))
INVALID(volume(32769, 8, 2, cudaArrayLayered))
INVALID(volume(8, 8, 0, cudaArrayLayered))
INVALID(volume(8, 8, 12, cudaArrayCubemap))
INVALID(volume(8, 4, 6, cudaArrayCubemap))
INVALID(volume(8, 8, 8, cudaArrayTextureGather))
INVALID(volume(32769, 8, 0, cudaArrayTextureGather))
INVALID(volume(32769, 0, 0, cudaArraySurfaceLoadStore))
INVALID(volume(8, 8, 0, 1 << 12))
INVALID(cudaMallocArray(&array, &floats, 8, 8, cudaArrayLayered))
GIVES(cudaErrorInvalidChannelDescriptor, floats = cudaCreateChannelDesc(32, 32, 32, 0, cudaChannelFormatKindFloat); volume(8, 8, 0))
GIVES(cudaErrorInvalidChannelDescriptor, floats = cudaCreateChannelDesc(64, 0, 0, 0, cudaChannelFormatKindFloat); volume(8, 8, 0))
GIVES(cudaErrorInvalidChannelDescriptor, floats = cudaCreateChannelDesc(8, 0, 0, 0, cudaChannelFormatKindFloat); volume(8, 8, 0))
INVALID(cudaMallocMipmappedArray(&mipmap, &floats, {8, 8, 0}, 9); cudaGetMipmappedArrayLevel(&array, mipmap, 4))
INVALID(volume(8, 8, 0); cudaMemcpy2DToArray(array, 0, 0, pageable, 64, 36, 8, TO_DEVICE))
INVALID(volume(8, 8, 0); cudaMemcpy2DToArray(array, 0, 0, pageable, 64, 32, 8, TO_HOST))
INVALID(volume(8, 8, 0); cudaMemcpy2DFromArray(pageable, 64, array, 0, 0, 32, 8, TO_DEVICE))
INVALID(volume(8, 8, 0); resource.res.array.array = array; cudaCreateSurfaceObject(&object, &resource))
INVALID(linear(device, floats, 64); cudaCreateSurfaceObject(&object, &resource))
INVALID(linear(device + 4, floats, 64))
INVALID(linear(device + 16, floats, 64))
INVALID(linear(device + 256, floats, 64))
GIVES(cudaSuccess, linear(device + 512, floats, 64))
GIVES(cudaSuccess, linear(device, floats, 2 * SIZE))
INVALID(linear(pageable, floats, 64))
INVALID(linear(nullptr, floats, 64))
INVALID(pitched(device + 4, floats, 8, 2, 32))
INVALID(pitched(device + 32, floats, 8, 2, 32))
INVALID(pitched(device + 256, floats, 8, 2, 32))
INVALID(pitched(device, floats, 5, 2, 20))
INVALID(pitched(device, floats, 5, 1, 20))
INVALID(pitched(device, floats, 16, 2, 32))
INVALID(pitched(device, floats, 0, 2, 32))
INVALID(pitched(device, floats, 8, 0, 32))
INVALID(cudaMalloc(&pointer, 4 << 20); pitched(pointer, floats, 8, 65001, 32))
INVALID(cudaMalloc(&pointer, 4 << 20); pitched(pointer, floats, 8, 65537, 32))
INVALID(cudaMalloc(&pointer, 4 << 20); pitched(pointer, floats, 131073, 1, 1 << 20))
INVALID(cudaMalloc(&pointer, 4 << 20); pitched(pointer, floats, 8, 2, 2 << 20))
GIVES(cudaErrorInvalidFilterSetting, sampling.filterMode = cudaFilterModeLinear; pitched(device, ints, 8, 2, 32))
GIVES(cudaErrorInvalidFilterSetting, sampling.filterMode = cudaFilterModeLinear; of_array(ints))
GIVES(cudaErrorInvalidFilterSetting, sampling.filterMode = cudaFilterModeLinear; of_array(bytes))
GIVES(cudaSuccess, sampling.filterMode = cudaFilterModeLinear; sampling.readMode = cudaReadModeNormalizedFloat; of_array(bytes))
GIVES(cudaErrorInvalidNormSetting, sampling.readMode = cudaReadModeNormalizedFloat; of_array(ints))
INVALID(sampling.filterMode = cudaTextureFilterMode(5); of_array(floats))
INVALID(sampling.addressMode[0] = cudaTextureAddressMode(5); of_array(floats))
INVALID(cudaCreateTextureObject(&object, &resource, nullptr, 0))

// Modules
struct Modules : Scene {
    CUmodule module;
    CUfunction function;
    int load(const char *head, const char *body = "", const char *parameters = "") {
        snprintf(pageable, SIZE, "%s\n.address_size 64\n.entry k(%s) { .reg .b32 r; .reg .b64 d; %s ret; }", head, parameters, body);
        return cuModuleLoadData(&module, pageable) ?: cuModuleGetFunction(&function, module, "k");
    }
    int launch(int threads, void **extra = nullptr) { return cuLaunchKernel(function, 1, 1, 1, threads, 1, 1, 0, 0, 0, extra); }
};
#undef SCENE
#define SCENE Modules
GIVES(cudaSuccess, load(".version 8.0 .target sm_80"))
GIVES(cudaErrorInvalidPtx, load(".version 6.0 .target sm_80"))
FAILS(load(".version 19.0 .target sm_80"))
GIVES(cudaErrorInvalidPtx, load(".version 8.0 .target sm_75", "redux.sync.add.s32 r, r, -1;"))
GIVES(cudaErrorInvalidPtx, load(".version 8.0 .target sm_80", "shfl.idx.b32 r, r, 0, 31;"))
GIVES(cudaSuccess, load(".version 6.0 .target sm_60", "shfl.idx.b32 r, r, 0, 31;"))
GIVES(cudaErrorInvalidPtx, load(".version 8.0 .target sm_80", ".shared .b32 s[16384]; mov.u32 r, s; st.volatile.shared.b32 [r], r;"))
GIVES(cudaErrorInvalidPtx, load(".version 8.0 .target sm_80", "", ".param .b8 p[5000]"))
GIVES(cudaSuccess, load(".version 8.1 .target sm_80", "", ".param .b8 p[5000]"))
GIVES(cudaErrorSymbolNotFound, load(".version 8.0 .target sm_80"); cuModuleGetFunction(&function, module, "other"))
GIVES(cudaErrorSymbolNotFound, load(".version 8.0 .target sm_80"); cuModuleGetGlobal(&address, &size, module, "other"))
INVALID(load(".version 8.0 .target sm_80"); launch(2000))
INVALID(load(".version 8.0 .target sm_80", "", ".param .b64 p"); launch(1))
FAILS(cuModuleLoadData(&module, "nonsense"))
FAILS(cuModuleLoadData(&module, ""))
GIVES(cudaErrorFileNotFound, cuModuleLoad(&module, "/nonexistent"))
