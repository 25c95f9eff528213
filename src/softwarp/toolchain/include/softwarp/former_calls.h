// What textbooks call and CUDA 13 removed, in terms of what it still has.
#pragma once

#include "former_members.h"

#define __SOFTWARP_FORMER_CALL __SOFTWARP_FORMER static inline cudaError_t
__SOFTWARP_FORMER_CALL cudaThreadSynchronize(void) { return cudaDeviceSynchronize(); }
__SOFTWARP_FORMER_CALL cudaThreadExit(void) { return cudaDeviceReset(); }
__SOFTWARP_FORMER_CALL cudaThreadSetLimit(enum cudaLimit limit, size_t value) { return cudaDeviceSetLimit(limit, value); }
__SOFTWARP_FORMER_CALL cudaThreadGetLimit(size_t *value, enum cudaLimit limit) { return cudaDeviceGetLimit(value, limit); }
__SOFTWARP_FORMER_CALL cudaThreadSetCacheConfig(enum cudaFuncCache preference) { return cudaDeviceSetCacheConfig(preference); }
__SOFTWARP_FORMER_CALL cudaThreadGetCacheConfig(enum cudaFuncCache *preference) { return cudaDeviceGetCacheConfig(preference); }

#ifdef __cplusplus
static inline cudaMemLocation __softwarp_location(int device) {
    cudaMemLocation location = {};
    location.type = device == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice;
    location.id = device == cudaCpuDeviceId ? 0 : device;
    return location;
}
__SOFTWARP_FORMER_CALL cudaMemPrefetchAsync(const void *address, size_t size, int device, cudaStream_t stream = 0) {
    return cudaMemPrefetchAsync(address, size, __softwarp_location(device), 0, stream);
}
__SOFTWARP_FORMER_CALL cudaMemAdvise(const void *address, size_t size, cudaMemoryAdvise advice, int device) {
    return cudaMemAdvise(address, size, advice, __softwarp_location(device));
}
#endif

// All of softwarp's devices are of one model, so the first can answer for any.
#ifdef __SOFTWARP_FORMER_MEMBER
#define __SOFTWARP_ASK(name, attribute)                                                            \
    inline int cudaDeviceProp::__##name() const {                                                  \
        int value = 0;                                                                             \
        return cudaDeviceGetAttribute(&value, attribute, 0), value;                                \
    }
__SOFTWARP_EACH_FORMER_MEMBER(__SOFTWARP_ASK)
#endif
