"""Which versions of each framework are served, and how. It imports none of them."""

import re
from dataclasses import dataclass

from softwarp.errors import Error


@dataclass(frozen=True)
class Framework:
    name: str
    distribution: str  # a pattern for the names that it is installed by
    oldest: tuple[int, int]
    tested: str
    how: str

    def require(self, version: str) -> None:
        if tuple(map(int, re.findall(r"\d+", version)[:2])) < self.oldest:
            oldest = ".".join(map(str, self.oldest))
            raise Error(f"softwarp serves {self.name} from {oldest} on, and this is {version}")


PYTORCH = Framework(
    "PyTorch", "torch", (2, 9), "2.10 and 2.14",
    "your kernels run as PTX, and built-in operators on the CPU unless the build has PTX",
)  # fmt: skip
TRITON = Framework("Triton", "triton", (3, 6), "3.6 and 3.8", "its kernels run as PTX")
JAX = Framework("JAX", r"jax.cuda\d+.plugin", (0, 10), "0.10", "XLA's kernels run as PTX")
CUPY = Framework(
    "CuPy", r"cupy(.cuda\d+x)?", (14, 0), "14.2",
    "its kernels run as PTX, once three of its modules have been rebuilt in the cache",
)  # fmt: skip
TAICHI = Framework("Taichi", "taichi", (1, 7), "1.7", "its kernels run as PTX, with `ti.cuda`")
FRAMEWORKS = (PYTORCH, TRITON, JAX, CUPY, TAICHI)
