#include "check.h"

#include <sys/wait.h>
#include <unistd.h>

__device__ int table[4] = {1, 2, 3, 4};
__constant__ int scale;
__managed__ int total = 5;
__global__ void use_symbols() { atomicAdd(&total, scale * table[threadIdx.x]++); }

CASE(symbols) {
    int ten = 10, found[2];
    OK(cudaMemcpyToSymbol(scale, &ten, 4));
    total += 1;
    use_symbols<<<1, 4>>>();
    OK(cudaMemcpyFromSymbol(found, table, 8, 8));
    TRUE(total == 106 && found[0] == 4 && found[1] == 5);
    EQUAL(cudaMemcpyFromSymbol(found, table, 8, 12), cudaErrorInvalidValue);
}

CASE(kinds) {
    int *managed, *mapped = pinned(), *alias, unknown;
    OK(cudaMallocManaged(&managed, 4));
    OK(cudaHostGetDevicePointer(&alias, mapped, 0));
    *managed = *mapped = 1;
    add<<<1, 1>>>(managed, 2);
    add<<<1, 1>>>(alias, 3);
    OK(cudaDeviceSynchronize());
    TRUE(*managed == 3 && *mapped == 4);
    std::map<int *, int> types = {{managed, cudaMemoryTypeManaged}, {mapped, cudaMemoryTypeHost},
                                  {zeros(8) + 7, cudaMemoryTypeDevice}, {&unknown, cudaMemoryTypeUnregistered}};
    for (auto [pointer, type] : types) {
        cudaPointerAttributes attributes;
        OK(cudaPointerGetAttributes(&attributes, pointer));
        EQUAL(attributes.type, type);
    }
    OK(cudaMemAdvise(managed, 4, cudaMemAdviseSetPreferredLocation, {cudaMemLocationTypeHost}));
    OK(cudaMemPrefetchAsync(managed, 4, {cudaMemLocationTypeDevice, 0}, 0));
    OK(cudaMemRangeGetAttribute(&unknown, 4, cudaMemRangeAttributePreferredLocation, managed, 4));
    EQUAL(unknown, cudaCpuDeviceId);
}

CASE(registered) {
    static int host[2], *alias;
    OK(cudaHostRegister(host, sizeof host, cudaHostRegisterMapped));
    EQUAL(cudaHostRegister(host + 1, 4, 0), cudaErrorHostMemoryAlreadyRegistered);
    add<<<1, 1>>>(host + 1, 1);
    OK(cudaHostGetDevicePointer(&alias, host, 0));
    await<<<1, 1>>>(alias);
    add<<<1, 1>>>(alias + 1, 2);
    *(volatile int *)host = 1;
    EQUAL(fetch(alias + 1), 3);
    OK(cudaHostUnregister(host));
    EQUAL(host[1], 3);
}

__global__ void add_through(int **pointer) { **pointer += 1; }

CASE(registered_behind_a_pointer) {
    alignas(4096) static int page[1024];
    int *alias, **stored = (int **)zeros(2), same;
    OK(cudaHostRegister(page, sizeof page, cudaHostRegisterMapped));
    OK(cudaHostGetDevicePointer(&alias, page + 1023, 0));
    OK(cudaDeviceGetAttribute(&same, cudaDevAttrCanUseHostPointerForRegisteredMem, 0));
    for (int *pointer : {alias, same ? page + 1023 : alias}) {
        OK(cudaMemcpy(stored, &pointer, sizeof pointer, cudaMemcpyHostToDevice));
        add_through<<<1, 1>>>(stored);
    }
    OK(cudaDeviceSynchronize());
    EQUAL(page[1023], 2);
}

CASE(volumes) {
    char host[4][3][5], back[2][2][3];
    for (int i = 0; i < 60; i++)
        host[i / 15][i / 5 % 3][i % 5] = i;
    cudaPitchedPtr volume;
    OK(cudaMalloc3D(&volume, {5, 3, 4}));
    cudaMemcpy3DParms in = {}, out = {};
    in.srcPtr = {host, 5, 5, 3}, in.dstPtr = volume, in.extent = {5, 3, 4}, in.kind = cudaMemcpyHostToDevice;
    OK(cudaMemcpy3D(&in));
    OK(cudaMemset3D(volume, 99, {3, 2, 2}));
    out.srcPtr = volume, out.srcPos = {2, 1, 1}, out.dstPtr = {back, 3, 3, 2}, out.extent = {3, 2, 2};
    out.kind = cudaMemcpyDefault;
    OK(cudaMemcpy3D(&out));
    for (int i = 0; i < 12; i++)
        EQUAL(back[i / 6][i / 3 % 2][i % 3], i ? host[1 + i / 6][1 + i / 3 % 2][2 + i % 3] : 99);
    OK(cudaMemset2D(volume.ptr, volume.pitch, 7, 1, 3));
    OK(cudaMemcpy2D(back, 3, volume.ptr, volume.pitch, 2, 3, cudaMemcpyDeviceToHost));
    TRUE(back[1][0][0] == 7 && back[1][0][1] == 11);
}

CASE(pooled) {
    cudaStream_t stream = new_stream();
    cudaMemPool_t pool;
    int *values, *flag = pinned(), *result = pinned();
    size_t used;
    await<<<1, 1, 0, stream>>>(flag);
    OK(cudaMallocAsync(&values, 1 << 20, stream));
    OK(cudaDeviceGetDefaultMemPool(&pool, 0));
    OK(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &used));
    EQUAL(used, 1 << 20);
    OK(cudaMemsetAsync(values, 1, 4, stream));
    OK(cudaMemcpyAsync(result, values, 4, cudaMemcpyDefault, stream));
    OK(cudaFreeAsync(values, stream));
    *flag = 1;
    OK(cudaStreamSynchronize(stream));
    EQUAL(*result, 0x01010101);
}

CASE(devices) {
    int count, can, *first = zeros(), *second;
    size_t free, all;
    OK(cudaGetDeviceCount(&count));
    EQUAL(count, 2);
    add<<<1, 1>>>(first, 4);
    OK(cudaDeviceSynchronize());
    OK(cudaSetDevice(1));
    OK(cudaMalloc(&second, 3 << 20));
    OK(cudaMemGetInfo(&free, &all));
    TRUE(all == 4 << 20 && free == 1 << 20);
    EQUAL(cudaMalloc(&second, 2 << 20), cudaErrorMemoryAllocation);
    OK(cudaDeviceCanAccessPeer(&can, 1, 0));
    TRUE(can);
    OK(cudaDeviceEnablePeerAccess(0, 0));
    EQUAL(cudaDeviceEnablePeerAccess(0, 0), cudaErrorPeerAccessAlreadyEnabled);
    OK(cudaMemcpyPeer(second, 1, first, 0, 4));
    EQUAL(fetch(second), 4);
    cudaDeviceProp properties;
    OK(cudaGetDeviceProperties(&properties, 1));
    TRUE(properties.major == 8 && properties.minor == 6 && properties.pciBusID == 1);
}

CASE(between_processes) {
    int channel[2], status;
    OK(pipe(channel));
    cudaIpcMemHandle_t handles[2];
    if (!fork()) {
        EQUAL(read(channel[0], handles, sizeof handles), sizeof handles);
        for (auto handle : handles) {
            int *theirs;
            OK(cudaIpcOpenMemHandle((void **)&theirs, handle, cudaIpcMemLazyEnablePeerAccess));
            twice<<<1, 1>>>(theirs);
            OK(cudaIpcCloseMemHandle(theirs));
        }
        _exit(0);
    }
    int *own[] = {zeros(), zeros(100001)};
    for (int i = 0; i < 2; i++) {
        add<<<1, 1>>>(own[i], 21 + i);
        OK(cudaIpcGetMemHandle(&handles[i], own[i]));
    }
    EQUAL(write(channel[1], handles, sizeof handles), sizeof handles);
    wait(&status);
    TRUE(status == 0 && fetch(own[0]) == 42 && fetch(own[1]) == 44);
}

CASE(forked) {
    int *values = zeros(), status;
    if (!fork())
        _exit(cudaMemset(values, 0, 4));
    wait(&status);
    EQUAL(WEXITSTATUS(status), cudaErrorInitializationError);
}

__global__ void sample(cudaTextureObject_t texture, float *out) {
    out[0] = tex2D<float>(texture, 1.0f, 0.5f);
    out[1] = tex2D<float>(texture, 9.0f, 9.0f);
}
__global__ void paint(cudaSurfaceObject_t surface) { surf2Dwrite(40.0f, surface, 4, 1); }
__global__ void look_up(cudaTextureObject_t texture, float *out) { *out = tex1Dfetch<float>(texture, 1); }

CASE(textures) {
    float texels[] = {1, 2, 3, 4}, *out;
    OK(cudaMallocManaged(&out, 8));
    cudaResourceDesc resource = {};
    auto channels = cudaCreateChannelDesc<float>();
    OK(cudaMallocArray(&resource.res.array.array, &channels, 2, 2, cudaArraySurfaceLoadStore));
    OK(cudaMemcpy2DToArray(resource.res.array.array, 0, 0, texels, 8, 8, 2, cudaMemcpyHostToDevice));
    cudaTextureDesc sampling = {{cudaAddressModeClamp, cudaAddressModeClamp}, cudaFilterModeLinear};
    cudaTextureObject_t texture;
    cudaSurfaceObject_t surface;
    OK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    OK(cudaCreateSurfaceObject(&surface, &resource));
    paint<<<1, 1>>>(surface);
    sample<<<1, 1>>>(texture, out);
    OK(cudaDestroyTextureObject(texture));
    TRUE(out[0] == 1.5f && out[1] == 40);

    int *bytes = zeros();
    add<<<1, 1>>>(bytes, 51 << 8);
    resource = {cudaResourceTypeLinear};
    resource.res.linear = {bytes, cudaCreateChannelDesc<unsigned char>(), 4};
    sampling = {};
    sampling.readMode = cudaReadModeNormalizedFloat;
    OK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    look_up<<<1, 1>>>(texture, out);
    OK(cudaDeviceSynchronize());
    EQUAL(*out, 0.2f);
}
