"""A half-precision matrix product through `wmma`, beside the tiled single-precision workload."""

import time
from pathlib import Path

import numpy as np
from suite import WORKLOADS, ptx_of

import softwarp as sw

N, ROUNDS = 1024, 15
KERNELS = {
    Path(__file__).with_name("matmul_wmma.cu"): (np.float16, (N // 64, N // 64), (128, 4)),
    WORKLOADS / "matmul_tiled.cu": (np.float32, (N // 16, N // 16), (16, 16)),
}

factors = np.random.default_rng(0).uniform(-1, 1, (2, N, N)).astype(np.float16)
launches, best = {}, {}
for source, (dtype, grid, block) in KERNELS.items():
    arrays = [*(sw.to_device(x.astype(dtype)) for x in factors), sw.zeros((N, N), np.float32)]
    launches[source.stem] = sw.load(ptx_of(source))[source.stem][grid, block], arrays
for _ in range(ROUNDS):
    for name, (launch, arrays) in launches.items():
        start = time.perf_counter()
        launch(*arrays, N)
        best[name] = min(best.get(name, np.inf), time.perf_counter() - start)
for name, (_, arrays) in launches.items():
    np.testing.assert_allclose(arrays[2].get(), np.matmul(*factors.astype(float)), atol=1e-3)
    print(f"{name} at {N} x {N}: {1e3 * best[name]:.1f} ms")
