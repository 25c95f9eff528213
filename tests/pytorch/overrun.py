"""A kernel that writes past a tensor, though not past the block that PyTorch would keep for it."""

import torch
import triton
import triton.language as tl


@triton.jit
def fill(x, SIZE: tl.constexpr):
    tl.store(x + tl.arange(0, SIZE), 1.0)


x = torch.zeros(100, device="cuda")
fill[(1,)](x, SIZE=128)
torch.cuda.synchronize()
