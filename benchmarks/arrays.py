"""A fused elementwise kernel and a sum on 16 million floats, beside NumPy."""

import time

import numpy as np

import softwarp as sw

N, ROUNDS = 1 << 24, 15

x, y = np.random.default_rng(0).random((2, N), np.float32)
dx, dy = sw.to_device(x), sw.to_device(y)
axpby = sw.ElementwiseKernel("T a, T x, T b, T y", "T z", "z = a * x + b * y")
CASES = {
    "a * x + b * y": (lambda: axpby(2, dx, 3, dy), lambda: 2 * x + 3 * y),
    "sum": (dx.sum, x.sum),
}

arena = dx._backend.arena
for name, runners in CASES.items():
    before = arena.peak = arena.used
    result = runners[0]()
    temporary = arena.peak - before - result.nbytes
    np.testing.assert_allclose(result.get(), runners[1](), rtol=1e-6)
    best = [np.inf, np.inf]
    for _ in range(ROUNDS):
        for i, runner in enumerate(runners):
            start = time.perf_counter()
            runner()
            best[i] = min(best[i], time.perf_counter() - start)
    print(
        f"{name}: {1e3 * best[0]:.1f} ms, NumPy {1e3 * best[1]:.1f} ms, {best[1] / best[0]:.2f}x;"
        f" {temporary:,} bytes of temporaries"
    )
    del result
