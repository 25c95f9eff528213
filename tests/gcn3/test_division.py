"""Integer division from source, where LLVM could take the operands for small."""

import numpy as np
import pytest
from support import oracles

import softwarp as sw

NARROWINGS = [
    "(signed char){}", "(unsigned char){}", "(short){}", "(unsigned short){}", "(unsigned)(signed char){}",
    "({} & 0xffffff)", "((int){} << 8 >> 8)", "((int){} >> 9)", "(long long)({} & 0xffffff)",
    "(unsigned long long)({} & 0x7fffff)", "(long long)((int){} >> 8)", "(unsigned long long)(short){}",
]  # fmt: skip
DIVISORS = ["3", "-1", "0x1fb3b3", "0x1fb3b3ll", "255u"]
EXPRESSIONS = [
    f"{form.format('x')} {operator} {divisor}"
    for i, form in enumerate(NARROWINGS)
    for operator in "/%"
    for divisor in (f"({form.format('y')} | 1)", "((y & 1023) + 1)", DIVISORS[i % len(DIVISORS)])
]
EXPRESSIONS += [
    "(Shorts{short(x), short(y)} / Shorts{short((y | 1) & 0x7fff), 3})[x & 1]",
    "(Words{x & 0xffffff, y >> 8} % Words{(y | 1) & 0xffffff, x >> 12 | 1})[x & 1]",
]
TYPES = "typedef short Shorts __attribute__((vector_size(4))); typedef unsigned Words __attribute__((vector_size(8)));"
COUNT = 4096
BODY = "unsigned x = xs[t], y = ys[t];" + "".join(
    f"out[{i * COUNT} + t] = {expression};\n" for i, expression in enumerate(EXPRESSIONS)
)


def operands():
    """Most dividends lie beside a multiple of the divisor, where a rounded quotient errs."""
    random = np.random.default_rng(17)
    y = random.integers(0, 2 ** random.integers(1, 25, COUNT)) | 1
    x = random.integers(2**23, 2**24, COUNT) // y * y + random.integers(-1, 2, COUNT)
    x[::4], y[::8] = random.integers(0, 2**32, COUNT // 4), random.integers(0, 2**32, COUNT // 8)
    x[:3], y[:3] = [0xFD9D97, 0x80, 0xFFFFFFF0], [0x1FB3B3, 0xFF, 270]
    return x.astype(np.uint32), y.astype(np.uint32)


@pytest.mark.parametrize("options", [[], pytest.param(["-G"], marks=pytest.mark.heavy)])
def test_every_width_and_sign_agrees_with_the_host(options):
    parameters, (x, y) = "long long *out, unsigned *xs, unsigned *ys", operands()
    expected, found = np.zeros((2, len(EXPRESSIONS), COUNT), np.int64)
    host = f'{TYPES} extern "C" void k({parameters}) {{ for (int t = 0; t < {COUNT}; t++) {{ {BODY} }} }}'
    oracles.host_library(host, "-fwrapv").k(expected.ctypes, x.ctypes, y.ctypes)
    device = f"{TYPES} __global__ void k({parameters}) {{ int t = blockIdx.x * 64 + threadIdx.x; {BODY} }}"
    sw.compile(device, "gcn3", options=options)["k"][COUNT // 64, 64](found, x, y)
    assert [e for e, a, b in zip(EXPRESSIONS, found, expected, strict=True) if (a != b).any()] == []
