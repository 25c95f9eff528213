"""softwarp run -- python with_pycuda.py"""

import numpy as np
import pycuda.autoinit  # noqa: F401
from pycuda import gpuarray

x = gpuarray.to_gpu(np.arange(1000, dtype=np.float32))
print(f"sum: {gpuarray.sum(2 * x + 1).get():.0f}")
