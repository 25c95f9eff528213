"""softwarp run -- python with_taichi.py"""

import contextlib
import sys

with contextlib.redirect_stdout(sys.stderr):  # it introduces itself
    import taichi as ti

    ti.init(arch=ti.cuda, enable_fallback=False)


@ti.kernel
def add_odd_numbers(count: int) -> int:
    total = 0
    for i in range(count):
        total += 2 * i + 1
    return total


print(f"sum: {add_odd_numbers(1000)}")
