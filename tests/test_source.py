"""`sw.compile` and `sw.load` of CUDA C++ and plain C."""

import ctypes
import os
import re
from pathlib import Path

import numpy as np
import pytest
from support import oracles

import softwarp as sw
from softwarp.building import for_ptx
from softwarp.building.clang import Source
from softwarp.building.options import parse
from softwarp.toolchain import headers, zig

FILL = 'extern "C" __global__ void fill(int *out) { out[threadIdx.x] = VALUE; }\n'


@pytest.fixture(params=["none", ""], ids=["alone", "with the extra"])
def either_set_up(request, monkeypatch):
    monkeypatch.setenv("SOFTWARP_CUDA", request.param)


@pytest.fixture
def alone(monkeypatch):
    monkeypatch.setenv("SOFTWARP_CUDA", "none")


def filled(module, threads=1, name="fill"):
    out = np.zeros(threads, np.int32)
    module[name].launch(1, threads, out, timeout=20)
    return out.tolist()


LANES = np.arange(64)
EXPRESSIONS = {
    "__popc(t * 37) + 100 * __clz(t) + 10000 * __ffs(t)": [(t * 37).bit_count() + 100 * (32 - t.bit_length()) + 10000 * (t & -t).bit_length() for t in range(64)],
    "__brev(t) >> 26": [int(f"{t:06b}"[::-1], 2) for t in range(64)],
    "__byte_perm(0x03020100, 0x07060504, t % 8) & 255": LANES % 8,
    "__funnelshift_r(0, 1, t % 31 + 1) >> 1": 2 ** (30 - LANES % 31),
    "__mulhi(-t, 1 << 30) + __mul24(t + (1 << 24), -3)": -LANES // 4 - 3 * LANES,
    "__shfl_xor_sync(~0u, t, 5) + __shfl_up_sync(~0u, t * 1e10, 1, 8) / 1e8": (LANES ^ 5) + 100 * (LANES - (LANES % 8 > 0)),
    "__ballot_sync(~0u, t % 32 < 3) + __all_sync(~0u, t < 40)": 7 + (LANES < 32),
    "__syncthreads_count(t % 4 == 0) + __reduce_add_sync(~0u, t)": 16 + LANES.reshape(2, 32).sum(1).repeat(32),
    "__float2int_rd(t / -4.0f) + 100 * __float2int_rn(t / 2.0f)": np.floor(LANES / -4) + 100 * np.rint(LANES / 2),
    "__vaddus4(t << 2, 0x80) + __dp4a(t, 0x0102, 0)": np.minimum(4 * LANES + 128, 255) + 2 * LANES,
    "make_int3(1, t, 3).y + alignof(float4) + sizeof(double3) + warpSize + dim3(blockDim).x": LANES + 16 + 24 + 32 + 64,
    "min(t, 9u) + max(t * 1.0, 2.5f) * 2 + abs(-t) + std::abs(-1.0)": np.minimum(LANES, 9) + np.maximum(LANES, 2.5) * 2 + LANES + 1,
    "[=] { int *p = new int[2]{t, 1}, v = p[0] + p[1]; delete[] p; return v; }()": LANES + 1,
    "(s = 0, __syncthreads(), atomicAdd(&s, t), atomicAdd_block(&s, 1), atomicSub_system(&s, 2), __syncthreads(), s)": [LANES.sum() - 64] * 64,
    "(s = 0, __syncthreads(), atomicInc((unsigned *)&s, 9), __syncthreads(), atomicCAS(&s, 4, 70), atomicMax(&s, t), __syncthreads(), s)": [70] * 64,
}  # fmt: skip


def test_intrinsics(either_set_up):
    module = sw.compile("".join(
        f"__global__ void k{i}(int *out) {{ __shared__ int s; int t = threadIdx.x; out[t] = {expression}; }}\n"
        for i, expression in enumerate(EXPRESSIONS)
    ))  # fmt: skip
    for i, (expression, expected) in enumerate(EXPRESSIONS.items()):
        assert filled(module, 64, f"k{i}") == list(expected), expression


@pytest.mark.parametrize(
    "header", ["cuda_runtime.h", "cuda.h", "device_launch_parameters.h", "cmath"]
)
def test_the_usual_headers_may_be_included(header, either_set_up):
    assert filled(sw.compile(f"#include <{header}>\n{FILL}", options=["-DVALUE=4"])) == [4]


def test_printf_and_assert(either_set_up, capfd):
    module = sw.compile(
        '__global__ void k(int n) {\n printf("%d %.1f\\n", n, 0.5f);\n assert(n > 1); }'
    )
    with pytest.raises(sw.KernelFault, match=r"(?s)<source>:3.*n > 1"):
        module["k"][1, 1](1)
    assert capfd.readouterr().out == "1 0.5\n"


def test_our_types_and_constants_are_nvidias():
    text = (headers.INCLUDE / "standalone/driver_types.h").read_text()
    names = set(
        re.findall(
            r"\bcuda(?:Error|Memcpy|DevAttr|Limit|Func|Stream|Event|Host|Mem)[A-Z]\w+(?= = )", text
        )
    )
    fields = re.findall(
        r"(\w+)(?:\[\d+\])?[,;]", re.search(r"struct cudaDeviceProp \{(.*?)\n\}", text, re.S)[1]
    )
    questions = [
        *sorted(names),
        *(
            f"offsetof(cudaDeviceProp, {name})"
            for name in fields
            if not name.startswith(("unnamed", "bytes"))
        ),
    ]
    questions += [
        f"sizeof({name})"
        for name in ("cudaDeviceProp", "cudaFuncAttributes", "cudaPointerAttributes")
    ]
    questions += [
        f"{what}({name}{n})"
        for what in ("sizeof", "alignof")
        for name in ("char", "ushort", "int", "float", "longlong", "double")
        for n in "1234"
    ]
    assert len(names) > 50 and len(fields) > 30
    source = f'#include <stddef.h>\n#include <cuda_runtime.h>\nextern "C" {{ long answers[] = {{{", ".join(f"(long){q}" for q in questions)}}}; }}'
    ours, theirs = (
        dict(zip(questions, (ctypes.c_long * len(questions)).in_dll(oracles.host_library(source, f"-I{folder}"), "answers"), strict=True))
        for folder in (headers.INCLUDE / "standalone", oracles.from_cuda_wheel("include"))
    )  # fmt: skip
    assert ours == theirs


@pytest.mark.parametrize("header", ["cuda_fp16.h", "cooperative_groups.h", "mma.h", "cub/cub.cuh", "thrust/sort.h", "cuda/atomic"])  # fmt: skip
def test_without_the_extra_a_library_says_what_to_install(header, alone):
    with pytest.raises(sw.CompileError, match=r"pip install 'softwarp\[cuda\]'"):
        sw.compile(f"#include <{header}>")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("\n__global__ void k() { nothing(); }", r"<source>:2:\d+: error: use of undeclared identifier 'nothing'"),
        ("__global__ void k(char *p) {\n\n atomicAdd(p, 1); }", r"<source>:3:\d+: error: no matching function"),
        ("struct S { char c[3]; };\n__global__ void k(const S *p) { __stcs(p, *p); }", r"<source>:2:\d+: error"),
        ("__device__ int f(); __global__ void k(int *p) { *p = f(); }", "`_Z1fv`, which is not defined"),
        ("#pragma clang __debug crash", "Clang crashed on <source>"),
        ("#include <softwarp/wrapper.h>", "do not include softwarp's wrapper"),
    ],
)  # fmt: skip
def test_errors_name_the_users_line(source, message, alone):
    with pytest.raises(sw.CompileError, match=message) as caught:
        sw.compile(source)
    assert "wrapper" in source or str(headers.INCLUDE) not in str(caught.value)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"target": "spirv"}, "'spirv', which is none of: ptx"),
        ({"language": "rust"}, "'rust', which is none of: cuda, c"),
        (
            {"options": ["-use_fastmath"]},
            "-use_fastmath is not supported; the nearest is -use_fast_math",
        ),
        ({"options": ["--frobnicate"]}, "--frobnicate is not supported"),
        ({"options": "-DN=1"}, "a list of strings"),
        ({"options": ["-o", "x"]}, "cannot name files"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(sw.CompileError, match=message):
        sw.compile("", **arguments)


def test_odd_paths_and_line_ends(tmp_path, alone):
    folder = tmp_path / "my größe $x #1"
    folder.mkdir()
    (folder / "value é.h").write_bytes(b"\xef\xbb\xbf#define VALUE \\\r\n 6\r\n")
    text = f'\ufeff#include "value é.h"\r\n{FILL}\r\n__global__ void k() {{ __trap(); }}'
    (folder / "a b.cu").write_bytes(text.encode())
    module = sw.load(folder / "a b.cu")
    assert filled(module) == filled(sw.compile(text, options=["-I", folder])) == [6]
    with pytest.raises(sw.KernelFault, match=re.escape(f"{folder}/a b.cu:4")):
        module["k"][1, 1]()
    (folder / "value é.h").write_text("#define VALUE 7")
    assert filled(sw.load(folder / "a b.cu")) == [7]


def test_the_cache_follows_headers(tmp_path, alone, monkeypatch):
    first, second = tmp_path / "first", tmp_path / "second"
    first.mkdir(), second.mkdir()

    def value():
        return filled(
            sw.compile(f"#include <value.h>\n{FILL}", options=[f"-I{first}", f"-I{second}"])
        )[0]

    (second / "value.h").write_text("#define VALUE 1")
    assert value() == 1
    with monkeypatch.context() as patch:
        patch.delattr(zig, "attempt")
        assert value() == 1
    before = (second / "value.h").stat()
    (second / "value.h").write_text("#define VALUE 2")
    os.utime(second / "value.h", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert value() == 2
    (first / "value.h").write_text("#define VALUE 3")
    assert value() == 3


OPTIONAL = "#if {}\n#define VALUE 2\n#else\n#define VALUE 1\n#endif"
# The text of src/main.cu, the files beside it, the flags, and the file that then defines VALUE as 2.
CHANGES = {
    "behind a linked folder": ('#include "../value.h"', ["real/value.h"], [], "real/value.h"),
    "in a subfolder that shadows": ("#include <lib/value.h>", ["b/lib/value.h", "a/lib/other.h"], ["-Ia,b"], "a/lib/value.h"),
    "in a new subfolder": ("#include <x/y/value.h>", ["b/x/y/value.h", "a/other.h"], ["-Ia,b"], "a/x/y/value.h"),
    "in a new folder": ("#include <value.h>", ["b/value.h"], ["-Ia", "-isystem", "b"], "a/value.h"),
    "in a system folder": ("#include <value.h>", ["b/value.h", "a/other.h"], ["-isystem", "a,b"], "a/value.h"),
    "beside the source": ('#include "lib/value.h"', ["b/lib/value.h"], ["-Ib"], "src/lib/value.h"),
    "named by a macro": ('#define NAME "value.h"\n#include NAME', ["b/value.h"], ["-Ib"], "src/value.h"),
    "included by a flag": ("", ["b/value.h"], ["-Ib", "-include", "value.h"], "value.h"),
    "in CPATH": ("#include <value.h>", ["b/value.h"], ["-isystem", "b"], "cpath/value.h"),
    "probed": (OPTIONAL.format('__has_include("local.h")'), [], [], "src/local.h"),
    "probed in a folder": (OPTIONAL.format("__has_include(<x/local.h>)"), ["a/x/other.h"], ["-Ia"], "a/x/local.h"),
    "probed by a wrapper": ("#define MY_HAS_INCLUDE(x) __has_include(x)\n" + OPTIONAL.format("MY_HAS_INCLUDE(<local.h>)"), [], ["-Ia"], "a/local.h"),
    "probed by any macro": ("#define EXISTS(x) __has_include(<x.h>)\n" + OPTIONAL.format("EXISTS(local)"), [], ["-Ia"], "a/local.h"),
    "probed under a computed name": ("#define TEXT(x) #x\n" + OPTIONAL.format("__has_include(TEXT(local.h))"), [], [], "src/local.h"),
    "probed by a flag": (OPTIONAL.format("FOUND"), [], ["-Ia", "-DFOUND=__has_include(<local.h>)"], "a/local.h"),
}  # fmt: skip


@pytest.mark.parametrize("change", CHANGES)
def test_the_cache_is_never_stale(change, tmp_path, alone, monkeypatch):
    text, files, flags, changed = CHANGES[change]
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CPATH", "cpath")

    def write(path, content):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(content)

    def value():
        ptx = for_ptx.compile_cuda(Source("src/main.cu"), parse(flags)).content
        return re.findall(rb"value = (\d)", ptx)

    write("real/src/main.cu", f"{text}\n__device__ int value = VALUE;")
    os.symlink("real/src", "src")
    for path in files:
        write(path, "#define VALUE 1")
    assert value() == [b"1"]
    write(changed, "#define VALUE 2")
    assert value() == [b"2"]


def test_what_uses_nvidias_libraries_is_cached(monkeypatch):
    source = Source(
        "a.cu", b"#include <cuda/std/version>\n#include <cuda_fp16.h>\n#include <vector>"
    )
    first = for_ptx.compile_cuda(source, parse([]), headers.find_system())
    monkeypatch.delattr(zig, "attempt")
    assert for_ptx.compile_cuda(source, parse([]), headers.find_system()) == first


DECLARED = """
typedef float real;
struct Own { int x; };
template <class T> __global__ void mangled(T *x, int *n, Own *own, void *any) {}
template __global__ void mangled(float *, int *, Own *, void *);
extern "C" __global__ void plain(const real *__restrict__ x, int *n, Own *own, void *any) {}
extern "C" __global__ void vectors(float4 *x, volatile uint2 *n, float scale) { x->y = scale; }
"""


@pytest.mark.parametrize("way", ["ptx", "gcn3", "nvcc", "c"])
def test_an_array_must_have_the_declared_type(way, alone):
    in_c = "__attribute__((kernel)) void plain(const float *x, int *n, char *own, void *any) {}"
    module, names = {
        "nvcc": lambda: (sw.load(oracles.nvcc(DECLARED)), ["mangled"]),
        "c": lambda: (sw.compile(in_c, language="c"), ["plain"]),
    }.get(way, lambda: (sw.compile(DECLARED, way), ["mangled", "plain"]))()
    floats, words, anything = np.zeros(4, "f4"), np.zeros(4, "i4"), np.zeros(4)
    for name in names:
        kernel = module[name][1, 1]
        for fitting in [(floats, words), (np.zeros(2, "c8"), words.view("u4")), (floats.view("u1"), sw.to_device(words))]:  # fmt: skip
            kernel(*fitting, anything, anything)
        with pytest.raises(
            sw.LaunchError, match=r"argument 1 .*`float( const)?\*`.* float64.*float32"
        ):
            kernel(np.zeros(4), words, anything, anything)
        with pytest.raises(sw.LaunchError, match=r"argument 2 .*`int\*`.* int64.*int32"):
            kernel(floats, sw.to_device(np.arange(4)), anything, anything)
        with pytest.raises(sw.LaunchError, match=r"argument 1 .* is int32"):
            kernel(words, words, anything, anything)


@pytest.mark.parametrize("target", ["ptx", "gcn3"])
def test_vectors_and_scalars_have_the_declared_type(target, alone):
    kernel, x, n = (
        sw.compile(DECLARED, target)["vectors"][1, 1],
        np.zeros(4, "f4"),
        np.zeros(2, "u4"),
    )
    kernel(x, n, 2)
    assert x.tolist() == [0, 2, 0, 0]
    for arguments in [(np.zeros(4), n, 2), (x, np.arange(2), 2), (x, n, np.int32(2))]:
        with pytest.raises(sw.LaunchError, match="astype"):
            kernel(*arguments)


PLAIN_C = """
#include <math.h>
#include <stdio.h>
#define ENTRY __attribute__((noinline, kernel))
static int tile[64] __attribute__((shared));
struct filter { int kernel, shared; };

int helper(const int *values, int kernel) { return values[63 - kernel]; }
ENTRY void fill(int *out) {
    static float scale __attribute__((__shared__));
    struct filter f = {.kernel = threadIdx.x, .shared = sizeof "__attribute__((kernel))"};
    tile[f.kernel] = f.kernel;
    if (f.kernel == 5) scale = expf(logf(f.kernel + 0.25f));
    __syncthreads();
    out[f.kernel] = helper(tile, f.kernel) + (int)scale * f.shared;
}
__attribute__((kernel)) void greet(int n) { printf("hello %d\\n", n); }
"""


def test_plain_c(tmp_path, capfd, either_set_up):
    (tmp_path / "a.c").write_text(PLAIN_C)
    for module in (sw.compile(PLAIN_C, language="c"), sw.load(tmp_path / "a.c")):
        assert sorted(module.kernels) == ["fill", "greet"]
        assert filled(module, 64) == list(63 - LANES + 5 * 24)
        module["greet"][1, 1](3)
        assert capfd.readouterr().out == "hello 3\n"
        with pytest.raises(sw.LaunchError, match=r"`helper`.*device code"):
            module["helper"][1, 1]()


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("\n__attribute__((kernel)) int k(void) { return 1; }", r"<source>:2:.*void"),
        ("int x __attribute__((kernel));", r"<source>:1:.*'kernel'.*functions"),
        ("int x __attribute__((shared)) = 3;", "`x` cannot have an initial value"),
        ("void f(void) { int x __attribute__((shared)); }", "'shared' only applies to static variables"),
        ("__attribute__((kernal)) void k(void) {}", "unknown attribute 'kernal'"),
    ],
)  # fmt: skip
def test_errors_in_plain_c(source, message):
    with pytest.raises(sw.CompileError, match=message):
        sw.compile(source, language="c")
