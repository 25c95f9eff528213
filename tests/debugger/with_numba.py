import numpy as np
from numba import cuda


@cuda.jit(debug=True, opt=False)
def scale(x, out, factor):
    i = cuda.grid(1)
    total = 0.0
    for j in range(3):
        total += x[i] * j
    scaled = 1  # so that it has two types
    total += scaled - 1
    scaled = total * factor
    out[i] = scaled


x = cuda.to_device(np.arange(64, dtype=np.float32))
scale[2, 32](x, out := cuda.device_array_like(x), 2.5)
assert out.copy_to_host()[37] == 277.5
