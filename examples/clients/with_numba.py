"""softwarp run -- python with_numba.py"""

import numpy as np
from numba import cuda


@cuda.jit
def saxpy(a, x, y):
    i = cuda.grid(1)
    if i < x.size:
        y[i] += a * x[i]


x = cuda.to_device(np.arange(1000, dtype=np.float32))
y = cuda.to_device(np.ones(1000, np.float32))
saxpy[4, 256](2, x, y)
print(f"sum: {y.copy_to_host().sum():.0f}")
