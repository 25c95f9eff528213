"""softwarp run -- python with_cuda_bindings.py"""

import ctypes

import numpy as np
from cuda.bindings import driver, nvrtc

SOURCE = b"""
extern "C" __global__ void odd(int n, float *y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = 2 * i + 1;
}
"""


def checked(result):
    status, *values = result
    if int(status):
        raise RuntimeError(status)
    return values[0] if values else None


program = checked(nvrtc.nvrtcCreateProgram(SOURCE, b"odd.cu", 0, [], []))
checked(nvrtc.nvrtcCompileProgram(program, 1, [b"-arch=sm_80"]))
cubin = b" " * checked(nvrtc.nvrtcGetCUBINSize(program))
checked(nvrtc.nvrtcGetCUBIN(program, cubin))

checked(driver.cuInit(0))
checked(driver.cuCtxSetCurrent(checked(driver.cuDevicePrimaryCtxRetain(0))))
odd = checked(driver.cuModuleGetFunction(checked(driver.cuModuleLoadData(cubin)), b"odd"))
y = np.empty(1000, np.float32)
on_device = checked(driver.cuMemAlloc(y.nbytes))
arguments = (y.size, int(on_device)), (ctypes.c_int, ctypes.c_void_p)
checked(driver.cuLaunchKernel(odd, 4, 1, 1, 256, 1, 1, 0, 0, arguments, 0))
checked(driver.cuMemcpyDtoH(y, on_device, y.nbytes))
print(f"sum: {y.sum():.0f}")
