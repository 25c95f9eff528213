"""softwarp run -- python3 with_pygpu.py"""

import numpy as np
import pygpu
from pygpu._array import ndgpuarray

context = pygpu.init("cuda0")
x = pygpu.array(np.arange(1000, dtype=np.float32), context=context, cls=ndgpuarray)
print(f"sum: {np.asarray((2 * x + 1).sum()):.0f}")
