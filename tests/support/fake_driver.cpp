// A stand-in for NVIDIA's driver, held to the declarations of cuda.h. Memory is the host's.
// A launch takes (out, a 32-bit number), and writes what it was given to `out`.
#include <cuda.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

static int depth;
static CUresult pending;
static char *log_buffer;
static int variable = 42;

#define NEEDS_CONTEXT if (depth != 1) return CUDA_ERROR_INVALID_CONTEXT
#define DONE(statement) { NEEDS_CONTEXT; statement; return CUDA_SUCCESS; }

CUresult cuInit(unsigned) { return getenv("NO_GPU") ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS; }
CUresult cuGetErrorName(CUresult status, const char **name) {
    static char text[32];
    sprintf(text, "error %d", status), *name = text;
    return CUDA_SUCCESS;
}
CUresult cuDriverGetVersion(int *version) { return *version = 12040, CUDA_SUCCESS; }
CUresult cuDeviceGet(CUdevice *device, int) { return *device = 0, CUDA_SUCCESS; }
CUresult cuDeviceGetName(char *name, int, CUdevice) { return strcpy(name, "Fake GPU"), CUDA_SUCCESS; }
CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice) { return *context = (CUcontext)&depth, CUDA_SUCCESS; }
CUresult cuCtxPushCurrent(CUcontext context) { return depth += context == (CUcontext)&depth, CUDA_SUCCESS; }
CUresult cuCtxPopCurrent(CUcontext *) { return depth--, CUDA_SUCCESS; }
CUresult cuCtxSynchronize() { return CUDA_SUCCESS; }

CUresult cuMemAlloc(CUdeviceptr *address, size_t size) {
    if (size > 1 << 30)
        return CUDA_ERROR_OUT_OF_MEMORY;
    DONE(*address = (CUdeviceptr)memset(malloc(size), 0xAB, size))
}
CUresult cuMemFree(CUdeviceptr address) DONE(free((void *)address))
CUresult cuMemsetD8(CUdeviceptr to, unsigned char value, size_t size) DONE(memset((void *)to, value, size))
CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t size) DONE(memcpy((void *)to, from, size))
CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t size) DONE(memcpy(to, (void *)from, size))

static void find_log(unsigned count, CUjit_option *names, void **values) {
    if (count == 2 && names[0] == CU_JIT_ERROR_LOG_BUFFER && names[1] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES)
        log_buffer = (char *)values[0];
}
static char linked[1 << 16];
CUresult cuLinkCreate(unsigned count, CUjit_option *names, void **values, CUlinkState *) DONE(find_log(count, names, values))
CUresult cuLinkAddData(CUlinkState, CUjitInputType type, void *data, size_t, const char *, unsigned, CUjit_option *, void **)
    DONE(if (type == CU_JIT_INPUT_PTX) strcat(linked, (char *)data))
CUresult cuLinkComplete(CUlinkState, void **image, size_t *) DONE(*image = linked)
CUresult cuLinkDestroy(CUlinkState) DONE(*linked = 0)
CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned count, CUjit_option *names, void **values) {
    find_log(count, names, values);
    if (strstr((const char *)image, "nonsense"))
        return strcpy(log_buffer, "ptxas says no"), CUDA_ERROR_INVALID_PTX;
    DONE(*module = (CUmodule)strdup((const char *)image))
}
CUresult cuModuleUnload(CUmodule module) DONE(free(module))
CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
    return (*function = (CUfunction)strstr((char *)module, name)) ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}
CUresult cuModuleGetGlobal(CUdeviceptr *address, size_t *size, CUmodule, const char *)
    DONE((*address = (CUdeviceptr)&variable, *size = sizeof variable))

static unsigned allowed_shared;
CUresult cuFuncSetAttribute(CUfunction, CUfunction_attribute which, int value)
    DONE(if (which == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) allowed_shared = value)
CUresult cuLaunchKernel(CUfunction, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,
                        unsigned shared, CUstream, void **arguments, void **) {
    unsigned number = *(unsigned *)arguments[1], given[] = {gx, gy, gz, bx, by, bz, shared, number};
    if (shared > allowed_shared)
        return CUDA_ERROR_INVALID_VALUE;
    if (number == CUDA_ERROR_NOT_READY || number == CUDA_ERROR_ILLEGAL_ADDRESS)
        pending = (CUresult)number;
    DONE(memcpy(*(void **)arguments[0], given, sizeof given))
}
CUresult cuStreamQuery(CUstream) { return pending; }
CUresult cuStreamSynchronize(CUstream) { return pending; }
