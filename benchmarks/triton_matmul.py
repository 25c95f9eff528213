"""A Triton kernel multiplies halves, by `mma`, `wgmma` or `tcgen05` as SOFTWARP_ARCH decides.

Run it under `softwarp run`, with PyTorch.
"""

import time

import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor

N, TILE, DEPTH, ROUNDS = 1024, 128, 64, 7


@triton.jit
def matmul(a, b, out, n: tl.constexpr, tile: tl.constexpr, depth: tl.constexpr):
    row, column = tl.program_id(0) * tile, tl.program_id(1) * tile
    total = tl.zeros((tile, tile), tl.float32)
    for k in range(0, n, depth):
        total = tl.dot(a.load([row, k]), b.load([k, column]), total)
    out.store([row, column], total)


a, b = torch.randn(2, N, N, device="cuda").half()
out, times = torch.empty(N, N, device="cuda"), []
tiles = [
    *map(TensorDescriptor.from_tensor, (a, b, out), ([TILE, DEPTH], [DEPTH, TILE], [TILE, TILE]))
]
for _ in range(ROUNDS):
    start = time.perf_counter()
    matmul[N // TILE, N // TILE](*tiles, N, TILE, DEPTH, num_warps=8, num_stages=2)
    torch.cuda.synchronize()
    times.append(time.perf_counter() - start)
torch.testing.assert_close(out, a.float() @ b.float(), atol=1e-2, rtol=0)
print(f"sm_{''.join(map(str, torch.cuda.get_device_capability()))}: {1e3 * min(times):.1f} ms")
