"""softwarp run -- python with_cupy.py

The first run rebuilds three of CuPy's modules, which needs `softwarp[cupy]` and g++.
"""

import cupy as cp
import numpy as np

x = cp.arange(1000.0)
print(f"sum: {(2 * x + 1).sum():.0f}")

a = cp.random.default_rng(0).standard_normal((32, 32))
same = a.get()
np.testing.assert_array_equal(cp.sort(a).get(), np.sort(same))
np.testing.assert_allclose((a @ a).get(), same @ same)
np.testing.assert_allclose(cp.fft.fft(a).get(), np.fft.fft(same))
np.testing.assert_allclose(cp.linalg.inv(a).get(), np.linalg.inv(same))
