"""softwarp run -- python with_triton.py

PyTorch's tensors on the CPU work too. This needs only NumPy.
"""

import numpy as np
import triton
import triton.language as tl


class Tensor:
    """All that Triton asks of an array."""

    def __init__(self, array):
        self.array, self.dtype = array, array.dtype.name

    def data_ptr(self):
        return self.array.ctypes.data


@triton.jit
def add(x, y, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, tl.load(x + i, i < n) + tl.load(y + i, i < n), i < n)


@triton.jit
def softmax(x, out, width, BLOCK: tl.constexpr):
    column = tl.arange(0, BLOCK)
    i = tl.program_id(0) * width + column
    row = tl.load(x + i, column < width, -float("inf"))
    powers = tl.exp(row - tl.max(row))
    tl.store(out + i, powers / tl.sum(powers), column < width)


@triton.autotune([triton.Config({"TILE": 32}), triton.Config({"TILE": 64})], key=["n"])
@triton.jit
def matmul(a, b, out, n, TILE: tl.constexpr):
    rows = (tl.program_id(0) * TILE + tl.arange(0, TILE))[:, None]
    columns = (tl.program_id(1) * TILE + tl.arange(0, TILE))[None, :]
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, n, 32):
        k = start + tl.arange(0, 32)
        total += tl.dot(tl.load(a + rows * n + k[None, :]), tl.load(b + k[:, None] * n + columns))
    tl.store(out + rows * n + columns, total)


x = np.arange(1000, dtype=np.float32)
out = np.empty_like(x)
add[(4,)](Tensor(x), Tensor(x + 1), Tensor(out), x.size, BLOCK=256)
np.testing.assert_array_equal(out, 2 * x + 1)
print(f"sum: {out.sum():.0f}")

random = np.random.default_rng(0)
x = random.normal(size=(50, 777)).astype(np.float32)
out = np.empty_like(x)
softmax[(50,)](Tensor(x), Tensor(out), 777, BLOCK=1024)
np.testing.assert_allclose(out, np.exp(x) / np.exp(x).sum(1, keepdims=True), rtol=1e-5)

a, b = random.normal(size=(2, 256, 256)).astype(np.float16)
out = np.empty((256, 256), np.float32)
matmul[lambda meta: (256 // meta["TILE"],) * 2](Tensor(a), Tensor(b), Tensor(out), 256)
np.testing.assert_allclose(out, a.astype(np.float64) @ b, atol=1e-3)
