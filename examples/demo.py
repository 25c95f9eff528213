"""Runs a PTX kernel on the CPU, checks it against NumPy, and prints its time."""

import time
from pathlib import Path

import numpy as np

import softwarp as sw

n, a, block = 10_000_000, 2.5, 256
rng = np.random.default_rng(0)
x, y = rng.random(n, np.float32), rng.random(n, np.float32)

saxpy = sw.load(Path(__file__).with_name("saxpy.ptx"))["saxpy"]
device_x, device_y = sw.to_device(x), sw.to_device(y)

for label in ("first launch, with compiling or the cache", "second launch"):
    device_y.set(y)
    start = time.perf_counter()
    saxpy[-(-n // block), block](n, a, device_x, device_y)
    print(f"{label}: {1e3 * (time.perf_counter() - start):.1f} ms")
    np.testing.assert_allclose(device_y.get(), a * x + y, rtol=1e-6)

print(f"saxpy on {n:,} threads matches NumPy")
