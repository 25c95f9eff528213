"""Source means with our Clang what it means with nvcc, which runs each case too."""

import re
import subprocess
import sys
from functools import cache
from itertools import permutations

import numpy as np
import pytest
from support import oracles, signatures

import softwarp as sw
from softwarp.building import for_ptx, programs
from softwarp.building.clang import Source
from softwarp.building.options import parse
from softwarp.toolchain import headers

T = np.arange(64)
HELPERS = """
template <class T> __device__ T from_first(T v) { return __shfl_sync(~0u, v, 0, 32); }
__device__ __noinline__ int from_first_apart(int v) { return from_first(v); }
struct Pair { bool flag; int value; };
__device__ int without_return(int *out, int t) { if (t < 5) return 0; *out = 9; }
"""
# Each body has `t`, `in` with 100 + t, `reals`, and `out`.
BODIES = {
    "int v; if (t % 32 == 0) v = in[t]; out[t] = __shfl_sync(~0u, v, 0, 32) + t % 32;": 100 + T,
    "int v; if (t % 32 == 0) v = in[t]; out[t] = from_first(v) + from_first_apart(v);": 2 * (100 + T - T % 32),
    "double v; if (t % 32 == 0) v = in[t] / 2.0; out[t] = from_first(v);": (100 + T - T % 32) // 2,
    "bool v; if (t % 32 == 0) v = in[t] > 100; out[t] = from_first<int>(v);": T >= 32,
    "Pair p; if (t % 32 == 0) p = {in[t] > 100, t}; out[t] = from_first<int>(p.flag) + from_first(p.value);": 33 * (T >= 32),
    "const int *p; if (t % 32 == 0) p = in + t; out[t] = *(const int *)from_first((size_t)p);": 100 + T - T % 32,
    "int v; if (t % 32 == 0) v = in[t] | 1; out[t] = from_first(1000 / v);": 1000 // (101 + T - T % 32),
    "int n = 0; if (t & 1) { n = in[t]; out[t] = 7; } int q = 1000 / n; if (from_first(q) == 12345) out[t] = 0;": 7 * (T & 1),
    "without_return(out + t, t);": 9 * (T >= 5),
    "float big = 1e10f; out[t] = t & 1 ? (int)big : (unsigned)-big;": (2**31 - 1) * (T & 1),
    "out[t] = (unsigned char)reals[t] + 1000 * (short)double(reals[t] * 100);": 20 * T % 256 + 1000 * (2000 * T).astype(np.int16).astype(int),
    "extern __shared__ int a[], b[]; a[in[t] - 100] = 1; b[t] = 2; out[t] = a[in[t] - 100];": 2 + 0 * T,
    "__shared__ int s[64]; s[t] = t; ((float *)s)[in[t] - 100] = 0; out[t] = s[t];": 0 * T,
}  # fmt: skip
ENDLESS = ["while (in[0]) {}", "unsigned i = in[0]; while (i != 7) i += 2;"]
CRASHING = "if (in[0]) *(int *)0 = 1;"
COMPILERS = {
    "nvcc": lambda source: sw.load(oracles.nvcc(source)),
    "ptx": lambda source: sw.compile(source, options=["-w"]),
    "ptx -G": lambda source: sw.compile(source, options=["-w", "-G"]),
    "gcn3": lambda source: sw.compile(source, "gcn3", options=["-w"]),
}


@cache
def kernels(compiler):
    bodies = [*BODIES, *ENDLESS, CRASHING]
    module = COMPILERS[compiler](HELPERS + "".join(
        f"__global__ void k{i}(int *out, const int *in, const float *reals) {{ int t = threadIdx.x; {body} }}\n"
        for i, body in enumerate(bodies)
    ))  # fmt: skip
    return {body: module[f"k{i}"] for i, body in enumerate(bodies)}


def outcome(compiler, body, timeout=20):
    out, given = np.zeros(64, "i4"), [(100 + T).astype("i4"), (20 * T).astype("f4")]
    kernels(compiler)[body].launch(1, 64, out, *given, shared=256, timeout=timeout)
    return out.tolist()


@pytest.mark.xdist_group("undefined")
@pytest.mark.parametrize("compiler", COMPILERS)
def test_what_the_language_leaves_undefined(compiler):
    for body, expected in BODIES.items():
        assert outcome(compiler, body) == expected.astype(int).tolist(), body
    for body in ENDLESS:
        with pytest.raises(sw.KernelTimeout):
            outcome(compiler, body, timeout=0.05)
    with pytest.raises(sw.KernelFault):
        outcome(compiler, CRASHING)


@pytest.mark.parametrize("between", ["__shfl_xor_sync(~0u, t, 1)", "__any_sync(~0u, t)", "clock64()"])  # fmt: skip
def test_memory_is_read_again_after(between):
    source = f"__global__ void k(int *p) {{ int t = p[0]; t += {between}; p[1] = t + p[0]; }}"
    ours = for_ptx.compile_cuda(Source("k.cu", source.encode()), parse([])).content
    assert ours.count(b"ld.global") == oracles.nvcc(source).count(b"ld.global") == 2


@cache
def nvccs_functions():
    return signatures.nvccs()


@pytest.mark.xdist_group("signatures")
@pytest.mark.parametrize("nvidia", ["", "none"], ids=["with the extra", "alone"])
def test_signatures(nvidia):
    theirs, ours = nvccs_functions(), signatures.ours(headers.find_nvidia(nvidia))
    # nvcc has `abs` through namespace std, and the other two have forms that need the extra.
    common = theirs.keys() & ours.keys() - {"abs", "fma", "cudaMallocAsync"}
    common -= {"cudaMemAdvise", "cudaMemPrefetchAsync"}  # we keep the forms of CUDA 12 too
    assert len(common) > 1500 and {"__shfl_up_sync", "atomicAdd", "cudaMemcpy"} < common
    assert {name: ours[name] ^ theirs[name] for name in common if ours[name] != theirs[name]} == {}


@pytest.mark.xdist_group("signatures")
def test_fast_math_flushes_subnormals_in_the_same_intrinsics():
    calls = []
    for name, types in sorted(nvccs_functions().items()):
        parameters = next(iter(types)).rstrip(")").partition(" (")[2]
        is_wanted = re.fullmatch(r"__(f\w+_r[nzud]|double2float_r.|saturatef|fdividef|(sin|exp|log2?)f)", name)  # fmt: skip
        if is_wanted and re.fullmatch(r"(float|double)(, float)*", parameters):
            operands = ", ".join("abc"[: parameters.count(",") + 1])
            calls.append(f"{name}({'wide' if parameters == 'double' else operands})")
    calls += ["a * b", "a / b", "fminf(a, b)", "fabsf(a)", "sqrtf(a)", "ceilf(a)", "(float)wide", "a > 0", "(double)a"]  # fmt: skip
    assert len(calls) > 60
    source = f"""__global__ void k(double *out, float *x, double *wides) {{
        int t = threadIdx.x; float a = x[t], b = x[4 + t], c = x[8 + t]; double wide = wides[t];
        {"".join(f"out[{4 * i} + t] = {call};" for i, call in enumerate(calls))} }}"""
    tiny = 2.0**-130
    x = np.array([[tiny, -tiny, 2**-100, 1], [1, 4, 2**-30, tiny], [0, tiny, 0, 0]], "f4")
    results = []
    for module in sw.load(oracles.nvcc(source, "--use_fast_math")), sw.compile(source, options=["--use_fast_math"]):  # fmt: skip
        out = np.zeros((len(calls), 4))
        module["k"][1, 4](out, x, np.array([tiny, -tiny, 1e-60, 1]))
        results.append(dict(zip(calls, map(repr, out.tolist()), strict=True)))
    assert results[0]["__fmul_rn(a, b)"] == "[0.0, -0.0, 0.0, 0.0]"
    assert results[1] == results[0]


# It promises builtins that Clang lacks.
NOT_DEFINED = {"__CUDACC_DEVICE_ATOMIC_BUILTINS__"}
FLAGS = [
    [],
    ["-G", "-rdc=true", "--extended-lambda", "--expt-relaxed-constexpr", "--use_fast_math"],
    ["-DA=1,B=2", '-DS="a,b",E=a\\,b', "-D", "C,D", "-UC,D", '-DQ=\\"x\\"'],
]
OPTIONAL = ["__CUDACC_RDC__", "__CUDACC_DEBUG__", "__CUDACC_EXTENDED_LAMBDA__", "__CUDACC_RELAXED_CONSTEXPR__", "__CUDACC__", *"ABCDESQ"]  # fmt: skip


@pytest.mark.parametrize("flags", FLAGS, ids=["none", "switches", "lists"])
@pytest.mark.parametrize("file", ["a.cu", "a.cpp"])
def test_macros(flags, file, tmp_path):
    """Each compiler puts every macro's value into a string, on each side."""
    oracles.program("g++")
    nvcc, source = [oracles.from_cuda_wheel("bin/nvcc"), "-arch=sm_75", *flags], tmp_path / file
    source.touch()
    plan = subprocess.run([*nvcc, "--dryrun", "-c", source], capture_output=True, text=True).stderr
    names = {*re.findall(r"-D(\w+)", plan), *OPTIONAL} - NOT_DEFINED - {"__CUDACC_VER_BUILD__"}
    assert "__CUDACC_VER_MAJOR__" in names
    text = "#define TEXT(...) #__VA_ARGS__\n#define VALUE(name) TEXT(name)\n#define ALL "
    text += " ".join(f'"<{name}|" VALUE({name}) ">"' for name in sorted(names))
    text += '\nextern const char on_host[] = "host:" ALL "\\n";\n'
    text += '__device__ char on_device[] = ALL;\n' * (file == "a.cu")  # fmt: skip
    source.write_text(text)
    options = parse(["-arch=sm_75", *flags])
    (unit,) = programs.compile_units([str(source)], options, print)
    oracles.run([*nvcc, "-c", source, "-o", tmp_path / "a.o"])
    ours, theirs = (re.findall(rb"host:.*", code) for code in (unit.host.content, (tmp_path / "a.o").read_bytes()))  # fmt: skip
    assert ours == theirs[:1] != []
    for device in unit.device:
        ours, theirs = (
            sw.load(code).variable("on_device").get().tobytes()
            for code in (device.content, oracles.run([*nvcc, "-ptx", source, "-o", "-"]))
        )
        assert ours == theirs


COMMON_HEADERS = ["cuda_fp16.h", "cuda_bf16.h", "cooperative_groups.h", "mma.h", "cuda_fp8.h"]
MORE_HEADERS = ["cooperative_groups/reduce.h", "cuda/atomic", "cuda_pipeline.h", "cuComplex.h", "cub/block/block_reduce.cuh", "thrust/complex.h", "iostream"]  # fmt: skip


@pytest.mark.parametrize(
    "pair",
    [
        pytest.param(pair, id=" ".join(pair), marks=[pytest.mark.heavy] * (not {*pair} < {*COMMON_HEADERS[:4]}))
        for pair in permutations(COMMON_HEADERS + MORE_HEADERS, 2)
    ],
)  # fmt: skip
def test_headers_in_any_order(pair, tmp_path):
    oracles.program("g++")
    source = tmp_path / "a.cu"
    source.write_text("".join(f"#include <{name}>\n" for name in pair) + "__global__ void k() {}")
    done = subprocess.run([sys.executable, "-m", "softwarp", "cc", "-c", source, "-o", tmp_path / "a.o"], capture_output=True)  # fmt: skip
    assert (done.returncode, done.stderr) == (0, b"")
