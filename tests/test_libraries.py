"""What nvcc and `sw.compile` make of NVIDIA's libraries, against NumPy."""

import math
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from support import oracles

import softwarp as sw

HERE = Path(__file__).parent
DATA = np.random.default_rng(0).integers(-1000, 1000, 1536, np.int32)
each_build = pytest.mark.parametrize(
    "flags",
    [(), pytest.param(("-G",), marks=pytest.mark.heavy), None],
    ids=["optimised", "debug", "softwarp"],
)


def build(path, flags):
    source = (HERE / path).read_text()
    return sw.compile(source) if flags is None else sw.load(oracles.nvcc(source, *flags))


def after(kernel, grid, array, *others):
    array = array.copy()
    kernel.launch(grid, 128, array, *others, timeout=60)
    return array.reshape(grid, -1)


@each_build
def test_cub(flags):
    module, rows = build("libraries/cub_blocks.cu", flags), DATA.reshape(3, -1)
    np.testing.assert_array_equal(after(module["sort"], 3, DATA), np.sort(rows))
    scans = [name for name in module.kernels if name.startswith("_Z4scan")]
    assert len(scans) == 2
    for name in scans:
        np.testing.assert_array_equal(after(module[name], 3, DATA), rows.cumsum(1))
    sums = np.zeros(12)
    after(module["reduce"], 12, DATA.astype(float), sums, 100)
    np.testing.assert_array_equal(sums, DATA.reshape(12, -1)[:, :100].sum(1))


@each_build
def test_cooperative_groups(flags):
    module = build("libraries/groups.cu", flags)
    eights, sixty_fours, scans = np.zeros((3, len(DATA)), np.int32)
    after(module["tiles"], 12, DATA, eights, sixty_fours, scans)
    for size, found in ((8, eights), (64, sixty_fours)):
        np.testing.assert_array_equal(found, DATA.reshape(-1, size).sum(1).repeat(size))
    np.testing.assert_array_equal(scans, DATA.reshape(-1, 32).cumsum(1).ravel())

    labels = (DATA % 5).reshape(-1, 32)
    ranks = np.tril(labels[:, :, None] == labels[:, None, :], -1).sum(2)
    np.testing.assert_array_equal(after(module["ranks"], 12, labels).ravel(), ranks.ravel())

    odd, count = np.zeros_like(DATA), np.zeros(1, np.int32)
    after(module["compact"], 12, DATA, odd, count)
    np.testing.assert_array_equal(np.sort(odd[: count[0]]), np.sort(DATA[DATA % 2 == 1]))

    for name in ("reverse_by_group", "reverse_by_barrier"):
        np.testing.assert_array_equal(after(module[name], 12, DATA), DATA.reshape(12, -1)[:, ::-1])


@each_build
def test_wmma(flags):
    a, b = np.random.default_rng(0).uniform(-1, 1, (2, 80, 80)).astype(np.float16)
    c = np.zeros((80, 80), np.float32)
    build("../benchmarks/matmul_wmma.cu", flags)["matmul_wmma"][(2, 2), (128, 4)](a, b, c, 80)
    np.testing.assert_allclose(c, a.astype(float) @ b.astype(float), atol=1e-5)


def test_halves_and_libcudacxx_through_our_wrapper():
    module = sw.compile("""
        #include <cuda/atomic>
        #include <cuda/std/complex>
        #include <cuda_bf16.h>
        #include <cuda_fp16.h>
        __global__ void k(half2 *h, nv_bfloat16 *b, int *count) {
            int t = threadIdx.x;
            h[t] = __hfma2(h[t], h[t], __shfl_xor_sync(~0u, __ldg(h + t), 1));
            b[t] = hsqrt(b[t] * b[t]) + __float2bfloat16(abs(cuda::std::complex<float>(3 * t, 4 * t)));
            cuda::atomic_ref<int, cuda::thread_scope_device>(*count) += t;
        }""")
    h, b = DATA[:64].astype(np.float16) % 9, (DATA[:32] % 9 - 4).astype(ml_dtypes.bfloat16)
    expected, count = (
        (h * h + h.reshape(-1, 2, 2)[:, ::-1].ravel(), abs(b) + 5.0 * np.arange(32)),
        np.zeros(1, np.int32),
    )
    module["k"][1, 32](h, b.view(np.uint16), count)
    assert (h == expected[0]).all() and (b == expected[1]).all() and count[0] == 496


# With the range of the argument, and the bound in ulps that CUDA documents for either precision.
FUNCTIONS = {
    "exp": (np.exp, -80, 80, 2), "exp2": (np.exp2, -140, 120, 2), "expm1": (np.expm1, -5, 5, 1),
    "log": (np.log, 1e-9, 99, 1), "log10": (np.log10, 1e-9, 99, 2), "log1p": (np.log1p, -0.9, 9, 1),
    "sin": (np.sin, -1e9, 1e9, 2), "cos": (np.cos, -99, 99, 2), "tan": (np.tan, -1e6, 1e6, 4),
    "asin": (np.arcsin, -1, 1, 2), "atan": (np.arctan, -99, 99, 2), "tanh": (np.tanh, -9, 9, 2),
    "sinh": (np.sinh, -30, 30, 3), "cbrt": (np.cbrt, -99, 99, 1), "sqrt": (np.sqrt, 0, 1e9, 0),
    "rint": (np.rint, -99, 99, 0), "erf": (np.vectorize(math.erf), -4, 4, 2),
    "tgamma": (np.vectorize(math.gamma), 0.1, 30, 10),
    "power": (lambda x: x**1.75, 0, 1e3, 4), "modulo": (lambda x: np.fmod(x, 1.75), -1e9, 1e9, 0),
}  # fmt: skip


def apply_each(names, type_, *flags):
    """Gives each function's arguments and results."""
    lines = "".join(
        f"x[{i} * 512 + threadIdx.x] = {name}(x[{i} * 512 + threadIdx.x]);"
        for i, name in enumerate(names)
    )
    source = f"""typedef {"float" if type_ is np.float32 else "double"} T;
        __device__ T power(T x) {{ return pow(x, T(1.75)); }}
        __device__ T modulo(T x) {{ return fmod(x, T(1.75)); }}
        __global__ void apply(T *x) {{ {lines} }}"""
    generator = np.random.default_rng(0)
    x = np.array([generator.uniform(*FUNCTIONS[name][1:3], 512) for name in names], type_)
    y = x.copy()
    sw.load(oracles.nvcc(source, *flags))["apply"][1, 512](y)
    return zip(names, x, y, strict=True)


@pytest.mark.parametrize("type_", [np.float32, np.float64])
def test_the_math_library(type_):
    for name, x, y in apply_each(FUNCTIONS, type_):
        function, *_, ulps = FUNCTIONS[name]
        true = function(x.astype(float)).astype(type_)
        slack = 2 * (type_ is np.float64 and ulps > 0)  # the reference's own error
        assert (np.abs(y - true) <= (ulps + slack) * np.spacing(np.abs(true))).all(), name


def test_fast_math():
    for name, x, y in apply_each(
        ["exp", "log", "cos", "tanh", "sqrt", "power"], np.float32, "--use_fast_math"
    ):
        np.testing.assert_allclose(
            y, FUNCTIONS[name][0](x.astype(float)), rtol=5e-4, atol=4e-5, err_msg=name
        )
