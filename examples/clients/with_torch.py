"""softwarp run -- python with_torch.py"""

import torch
import triton
import triton.language as tl


@triton.jit
def add(x, y, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, tl.load(x + i, i < n) + tl.load(y + i, i < n), i < n)


x = torch.arange(1000.0, device="cuda")
out = torch.empty_like(x)
add[(4,)](x, x + 1, out, 1000, BLOCK=256)
print(f"sum: {out.sum():.0f}")
