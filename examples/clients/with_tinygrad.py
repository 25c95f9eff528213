"""softwarp run -- python with_tinygrad.py"""

from tinygrad import Tensor

x = Tensor(list(range(1000)), device="CUDA")
print(f"sum: {(2 * x + 1).sum().item()}")
