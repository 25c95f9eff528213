"""Triton kernels in the style of its tutorials, against PyTorch's operators on the CPU.

Run it under `softwarp run`. Each time is the best of several, with the two taking turns.
"""

import sys
import time

import torch
import triton
import triton.language as tl
from torch.nn import functional

ROUNDS = 5


@triton.jit
def matmul(a, b, out, n, TILE: tl.constexpr, DEPTH: tl.constexpr):
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None]
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)[None, :]
    steps = tl.arange(0, DEPTH)
    left, right = a + rows * n + steps[None, :], b + steps[:, None] * n + columns
    total = tl.zeros((TILE, TILE), tl.float32)
    for _ in range(0, n, DEPTH):
        total = tl.dot(tl.load(left), tl.load(right), total)
        left, right = left + DEPTH, right + DEPTH * n
    tl.store(out + rows * n + columns, total.to(tl.float16))


@triton.jit
def softmax(x, y, width, BLOCK: tl.constexpr):
    columns = tl.arange(0, BLOCK)
    places = tl.program_id(0) * width + columns
    row = tl.load(x + places, mask=columns < width, other=-float("inf"))
    powers = tl.exp(row - tl.max(row))
    tl.store(y + places, powers / tl.sum(powers), mask=columns < width)


@triton.jit
def layer_norm(x, weight, bias, y, width, BLOCK: tl.constexpr):
    columns = tl.arange(0, BLOCK)
    places, inside = tl.program_id(0) * width + columns, columns < width
    row = tl.load(x + places, mask=inside, other=0.0)
    centred = tl.where(inside, row - tl.sum(row) / width, 0.0)
    scaled = centred / tl.sqrt(tl.sum(centred * centred) / width + 1e-5)
    result = scaled * tl.load(weight + columns, mask=inside) + tl.load(bias + columns, mask=inside)
    tl.store(y + places, result, mask=inside)


def compare(name, ours, out, theirs, tolerance):
    if name not in sys.argv[1:] and sys.argv[1:]:
        return
    best = [float("inf")] * 2
    for _ in range(1 + ROUNDS):
        for i, run in enumerate((ours, theirs)):
            time.sleep(0.02)  # lets the other's idle threads stop spinning
            start = time.perf_counter()
            expected = run()
            torch.cuda.synchronize()
            best[i] = min(best[i], 1e3 * (time.perf_counter() - start))
    torch.testing.assert_close(out.cpu().float(), expected, atol=tolerance, rtol=tolerance)
    print(f"{name}: {best[0]:.1f} ms against {best[1]:.1f} ms, {best[0] / best[1]:.2f}x")


N = 2048
factors = torch.randn(2, N, N).half()
(a, b), singles, product = factors.cuda(), factors.float(), factors[0].cuda()
compare(
    "matmul",
    lambda: matmul[N // 128, N // 128](a, b, product, N, 128, 32, num_warps=4, num_stages=4),
    product,
    lambda: singles[0] @ singles[1],
    1e-2,
)

ROWS, WIDTH = 4096, 2000
on_host = torch.randn(ROWS, WIDTH), torch.randn(WIDTH), torch.randn(WIDTH)
(x, weight, bias), y = (each.cuda() for each in on_host), torch.empty(ROWS, WIDTH, device="cuda")
compare(
    "softmax",
    lambda: softmax[(ROWS,)](x, y, WIDTH, 2048, num_warps=8),
    y,
    lambda: on_host[0].softmax(1),
    1e-5,
)
compare(
    "layer_norm",
    lambda: layer_norm[(ROWS,)](x, weight, bias, y, WIDTH, 2048, num_warps=8),
    y,
    lambda: functional.layer_norm(on_host[0], (WIDTH,), *on_host[1:]),
    1e-4,
)
