"""softwarp run -- python with_cuda_core.py"""

import numpy as np
from cuda import core

SOURCE = """
extern "C" __global__ void saxpy(int n, float a, const float *x, float *y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}
"""

device = core.Device()
device.set_current()
stream = device.create_stream()
program = core.Program(SOURCE, "c++", core.ProgramOptions(arch=f"sm_{device.arch}"))
saxpy = program.compile("cubin").get_kernel("saxpy")

buffers = [core.LegacyPinnedMemoryResource().allocate(4000) for _ in "xy"]
x, y = (np.from_dlpack(buffer).view(np.float32) for buffer in buffers)
x[:], y[:] = np.arange(1000), 1
shape = core.LaunchConfig(grid=4, block=256)
core.launch(stream, shape, saxpy, np.int32(1000), np.float32(2), *buffers)
stream.sync()
print(f"sum: {y.sum():.0f}")
