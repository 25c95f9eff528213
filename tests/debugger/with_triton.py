import torch
import triton
import triton.language as tl


@triton.jit
def row_sums(x, out, WIDTH: tl.constexpr):
    row = tl.program_id(0)
    places = row * WIDTH + tl.arange(0, WIDTH)
    values = tl.load(x + places)
    total = tl.sum(values)
    tl.store(out + row, total)


x, out = torch.ones(4, 256, device="cuda"), torch.zeros(4, device="cuda")
row_sums[(4,)](x, out, 256)
assert out.tolist() == [256] * 4
