"""CUDA C++ and plain C for the target gcn3."""

import numpy as np
import pytest

import softwarp as sw

T = np.arange(128)
INTEGERS = {
    "warpSize + __lane_id()": 64 + T % 64,
    "__shfl_xor_sync(~0u, t, 37) + __shfl_up_sync(~0u, t * 1e10, 1, 8) / 1e8": (T ^ 37) + 100 * (T - (T % 8 > 0)),
    "__shfl_sync(~0u, t, 63) + 1000 * __shfl_down_sync(~0ull, 1ll * t, 32)": (T | 63) + 1000 * (T | 32),
    "__popcll(__ballot_sync(~0ull, t % 3 == 0)) + __all_sync(~0ull, t < 70)": np.where(T < 64, 23, 21),
    "__syncthreads_count(t % 4 == 0) + __syncthreads_or(t == 99)": T * 0 + 33,
    "__popc(t * 37) + 100 * __clz(t)": [(t * 37).bit_count() + 100 * (32 - t.bit_length()) for t in range(128)],
    "__float2int_rd(t / -4.0f) + 100 * __float2int_rn(t / 2.0f)": np.floor(T / -4) + 100 * np.rint(T / 2),
    "(1ll << 40) / (t + 3) % 1000 + -t / 7": 2**40 // (T + 3) % 1000 - T // 7,
    "(s = 0, __syncthreads(), atomicAdd(&s, t), __threadfence(), atomicSub(&s, 2), __syncthreads(), s)": T * 0 + T.sum() - 256,
    "(f = 0, __syncthreads(), atomicAdd(&f, t * 0.5f), __syncwarp(), __syncthreads(), f)": T * 0 + T.sum() // 2,
    "fibonacci(t % 10)": np.array([0, 1, 1, 2, 3, 5, 8, 13, 21, 34])[T % 10],
    "choices[t % 2](t % 5)": np.where(T % 2, -(T % 5), np.array([0, 1, 1, 2, 3])[T % 5]),
}  # fmt: skip
HELPERS = """
__device__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__device__ int negated(int n) { return -n; }
__device__ int (*choices[])(int) = {fibonacci, negated};
"""
FUNCTIONS = {
    "sin": np.sin, "tan": np.tan, "exp": np.exp, "log": np.log, "sqrt": np.sqrt, "atan": np.arctan,
    "tanh": np.tanh, "cbrt": np.cbrt, "rsqrt": lambda x: x**-0.5, "floor": np.floor,
}  # fmt: skip


def test_intrinsics_on_waves_of_64():
    kernels = "".join(
        f"__global__ void k{i}(int *out) {{ __shared__ int s; __shared__ float f; int t = threadIdx.x; out[t] = {expression}; }}\n"
        for i, expression in enumerate(INTEGERS)
    )
    module = sw.compile(HELPERS + kernels, "gcn3")
    for i, (expression, expected) in enumerate(INTEGERS.items()):
        out = np.zeros(128, np.int32)
        module[f"k{i}"].launch(1, 128, out, timeout=20)
        assert out.tolist() == list(expected), expression


@pytest.mark.parametrize(("type_", "dtype"), [("float", np.float32), ("double", np.float64)])
def test_math(type_, dtype):
    calls = "".join(f"out[{64 * i} + t] = {name}(x[t]);" for i, name in enumerate(FUNCTIONS))
    source = f"__global__ void k({type_} *out, {type_} *x) {{ int t = threadIdx.x; {calls} }}"
    x, out = np.geomspace(1e-3, 80, 64, dtype=dtype), np.zeros((len(FUNCTIONS), 64), dtype)
    sw.compile(source, "gcn3")["k"][1, 64](out, x)
    for found, (name, function) in zip(out, FUNCTIONS.items(), strict=True):
        expected = function(x.astype(np.longdouble))
        np.testing.assert_allclose(found, expected, 4 * np.finfo(dtype).eps, err_msg=name)


def test_plain_c():
    source = """
    __attribute__((kernel)) void k(int *out) {
        static __attribute__((shared)) int row[70];
        row[threadIdx.x] = blockIdx.x * blockDim.x + threadIdx.x;
        __syncthreads();
        out[row[threadIdx.x]] = row[69 - threadIdx.x];
    }"""
    out = np.zeros((2, 70), np.int32)
    sw.compile(source, "gcn3", "c")["k"][2, 70](out)
    np.testing.assert_array_equal(out, np.arange(140).reshape(2, 70)[:, ::-1])


FAULTY = """__device__ void put(int *p, long at) {
    p[at] = 1;
}
__global__ void store(int *p, long at) {
    put(p, at * blockIdx.x);
}
__global__ void spin(volatile int *p) { while (!*p) {} }
__global__ void insist(int n) {
    assert(n > 1);
}
"""


def test_faults_and_timeouts():
    module, data = sw.compile(FAULTY, "gcn3"), np.zeros(1, np.int32)
    with pytest.raises(sw.KernelFault, match=r"(?s)block \(1, 0, 0\).*<source>:2.*<source>:5"):
        module["store"][2, 1](data, 1 << 33)
    with pytest.raises(sw.KernelTimeout):
        module["spin"].launch(1, 64, data, timeout=0.05)
    with pytest.raises(sw.KernelFault, match="<source>:9"):
        module["insist"][1, 1](1)
    module["store"][1, 1](data, 0)
    assert data[0] == 1


def test_what_only_ptx_has_is_named():
    with pytest.raises(sw.CompileError, match="`printf`, which is only for the target 'ptx'"):
        sw.compile('__global__ void k(int n) { printf("%d", n); }', "gcn3")


def test_a_changed_header_is_seen(tmp_path):
    source = '#include "value.h"\n__global__ void k(int *out) { *out = VALUE; }'
    for value in (1, 22):
        (tmp_path / "value.h").write_text(f"#define VALUE {value}\n")
        out = np.zeros(1, np.int32)
        sw.compile(source, "gcn3", options=[f"-I{tmp_path}"])["k"][1, 1](out)
        assert out[0] == value
