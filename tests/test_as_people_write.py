"""Sources and flags that nvcc takes, as Visual Studio, textbooks and Makefiles have them."""

import os
import random
import re
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from support import oracles, running
from support.running import softwarp

import softwarp as sw
from softwarp.building import chevrons, dialect
from softwarp.building.modules import compile_text
from softwarp.building.options import parse

SOURCES = Path(__file__).with_name("sources")
ON_A_DECLARATION = """#include <stdio.h>
struct Counter { int n; __host__ __device__ int next(); };
inline int Counter::next() { return ++n; }
extern "C" __global__ void count(int *out) { Counter c{4}; *out = c.next(); }
int main() { int *out; cudaMallocManaged(&out, 4); count<<<1, 1>>>(out); cudaDeviceSynchronize(); printf("%d", *out); }
"""


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    oracles.program("g++")
    monkeypatch.chdir(tmp_path)


def test_spaced_chevrons_in_a_source_and_its_header():
    Path("launch.cuh").write_text("#define LAUNCH(k, n) k << < 1, n >> >\r\n")
    Path("MAIN.CU").write_text("""#include <stdio.h>
        #include "launch.cuh"
        template <class T> struct Box { T inside; };
        template <class T> int operator<< (Box<T>, int) { return 1; }
        template <int N> __global__ void show(const char *) { printf("%d << <%d>> >\\n", N, threadIdx.x); }
        int main() {
            Box<Box<Box<int> > > boxes;  // it's no launch: << <
            show<1> << <1'0 / 10, (4 >> 2) * operator<< <Box<Box<int> > >(boxes, 0) >> > ("<< <");
            LAUNCH(show<2>, 1)(0);
            return cudaDeviceSynchronize();
        }""")
    done = softwarp("run", "MAIN.CU")
    assert (done.stdout, done.stderr) == ("1 << <0>> >\n2 << <0>> >\n", "")
    Path("launch.cuh").write_text("#define LAUNCH(k, n) k << < 1, 2 >> >\r\n")
    assert softwarp("run", "MAIN.CU").stdout.endswith("2 << <1>> >\n")


def test_an_error_after_spaced_chevrons_keeps_its_column():
    line = "int main() { k << <1, 4 >> > (absent); }"
    Path("a.cu").write_text(f"__global__ void k(int) {{}}\n{line}\n")
    said = softwarp("cc", "-c", "a.cu", status=2).stderr
    assert f"a.cu:2:{line.index('absent') + 1}: error" in said
    assert said.count("error") == 1 and "nvcc" not in said


def test_mending_moves_nothing_but_chevrons():
    generator = random.Random(0)
    for _ in range(2000):
        text = bytes(generator.choices(b"<<<>>>  \n\"'/*();aR1", k=40))
        mended = chevrons.closed_up(text)
        assert re.sub(rb"[<>\s]", b" ", mended) == re.sub(rb"[<>\s]", b" ", text)
        assert sorted(mended) == sorted(text)


@pytest.mark.parametrize("headers", ["none", ""], ids=["ours", "NVIDIA's"])
def test_what_cuda_13_removed(headers):
    Path("a.cu").write_text("""#include <stdio.h>
        int attribute(cudaDeviceAttr which) { int value; cudaDeviceGetAttribute(&value, which, 0); return value; }
        int main() {
            cudaDeviceProp p; int *x, clockRate = attribute(cudaDevAttrClockRate);
            cudaGetDeviceProperties(&p, 0), cudaMallocManaged(&x, 64);
            printf("%d %d %d %d ", p.clockRate == clockRate && clockRate, (&p)->memoryClockRate == attribute(cudaDevAttrMemoryClockRate), p.deviceOverlap, p.computeMode);
            printf("%d %d ", cudaMemPrefetchAsync(x, 64, 0), cudaMemPrefetchAsync(x, 64, cudaCpuDeviceId, 0));
            printf("%d %d ", cudaMemAdvise(x, 64, cudaMemAdviseSetReadMostly, 0), cudaThreadSynchronize());
            printf("%d", cudaThreadExit());
        }""")
    done = softwarp("run", "a.cu", SOFTWARP_CUDA=headers)
    assert done.stdout == "1 1 1 0 0 0 0 0 0" and "with nvcc" not in done.stderr


def test_collectives_without_a_mask_are_for_old_gpus():
    source = """extern "C" __global__ void k(unsigned *x) {
        unsigned t = threadIdx.x;
        if (t < 16) x[t] = __shfl_xor(t, 1) + __ballot(t % 2) + __any(t == 20) + 2 * __all(t < 16);
    }"""
    x = np.zeros(16, np.uint32)
    sw.compile(source, options=["-arch=sm_60"])["k"][1, 32](x)
    assert x.tolist() == [(t ^ 1) + 0xAAAA + 2 for t in range(16)]
    with pytest.raises(sw.CompileError, match="Use `__shfl_xor_sync`, or -arch=sm_60"):
        sw.compile(source)


def test_openmp_agrees_with_gcc():
    oracles.run(["g++", "-fopenmp", "-std=c++17", SOURCES / "openmp.cpp", "-o", "by_gcc"])
    softwarp("cc", "-x", "cu", "-Xcompiler", "-fopenmp", "-c", SOURCES / "openmp.cpp", "-o", "a.o")
    softwarp("cc", "a.o", "-lgomp", "-o", "ours")
    assert running.run("./ours").stdout == oracles.run(["./by_gcc"]).decode()


def test_openmp_without_gcc():
    """It is in C, since libc++ takes minutes to build."""
    Path("a.c").write_text("""#include <omp.h>
        int main() {
            int sum = 0;
            #pragma omp parallel num_threads(4) reduction(+ : sum)
            sum += omp_get_thread_num();
            return sum;
        }""")
    softwarp("run", "-Xcompiler", "-fopenmp", "a.c", PATH="", status=6)


@pytest.mark.parametrize(
    ("flag", "headers", "status"),
    [("--default-stream=per-thread", "none", 0), ("-DCUDA_API_PER_THREAD_DEFAULT_STREAM", "", 0), ("--default-stream=legacy", "none", 1)],
)  # fmt: skip
def test_the_default_stream(flag, headers, status):
    """Only a thread's own stream can be captured."""
    Path("a.cu").write_text("""__global__ void set(int *x) { x[0] = 1; }
        int main() {
            int *x; cudaGraph_t graph; cudaGraphExec_t ready;
            cudaMallocManaged(&x, 8), x[0] = x[1] = 0;
            if (cudaStreamBeginCapture(0, cudaStreamCaptureModeGlobal)) return 1;
            set<<<1, 1>>>(x), cudaMemsetAsync(x + 1, 1, 1);
            cudaStreamEndCapture(cudaStreamPerThread, &graph), cudaDeviceSynchronize();
            if (x[0] || x[1]) return 2;
            cudaGraphInstantiate(&ready, graph, 0), cudaGraphLaunch(ready, 0), cudaStreamSynchronize(0);
            return x[0] && x[1] ? 0 : 3;
        }""")
    softwarp("run", flag, "a.cu", SOFTWARP_CUDA=headers, status=status)


@pytest.mark.parametrize(
    "flags",
    ["-ftz=true", "-prec-div=false", "-prec-sqrt=false", "-prec-div=true --use_fast_math", "--use_fast_math -ftz=false"],
)  # fmt: skip
def test_flags_for_floats_choose_nvccs_instructions(flags):
    source = "__global__ void k(float *x) { x[0] = x[1] / x[2], x[3] = sqrtf(x[4]), x[5] += x[6]; }"
    ours, theirs = (
        sorted(re.findall(rb"\b(?:div|sqrt|add)[.\w]*\.f32", ptx.replace(b"add.rn", b"add")))
        for ptx in (compile_text(source, "ptx", "cuda", flags.split()), oracles.nvcc(source, *flags.split()))
    )  # fmt: skip
    assert ours == theirs


@pytest.mark.parametrize("flags", ["-maxrregcount=24", "-Xptxas -v,-maxrregcount=24"])
def test_a_limit_on_registers_reaches_ptxas(flags):
    oracles.from_cuda_wheel("bin/ptxas")
    Path("a.cu").write_text("""__global__ void k(float *x) {
            float kept[40];
            for (int i = 0; i < 40; i++) kept[i] = ((volatile float *)x)[i];
            for (int i = 0; i < 40; i++) ((volatile float *)x)[i] = kept[39 - i];
        }
        int main() { cudaFuncAttributes a; cudaFuncGetAttributes(&a, k); return a.numRegs; }""")
    softwarp("run", *flags.split(), "a.cu", status=24)


def test_make_rebuilds_by_the_rules():
    Path("a.cu").write_text('#include <stdio.h>\n#ifdef __CUDA_ARCH__\n#include "on device.h"\n#endif\n#include "b.h"\n')  # fmt: skip
    Path("on device.h").touch(), Path("b.h").touch()
    Path("Makefile").write_text("a.o:\n\t@echo stale\n-include a.d\n")
    softwarp("cc", "-MMD", "-MP", "-c", "a.cu")
    assert "stdio" not in Path("a.d").read_text()
    assert "stdio" in softwarp("cc", "-M", "a.cu").stdout
    make = [oracles.program("make"), "-s"]
    assert oracles.run(make) == b""
    Path("on device.h").unlink()
    assert oracles.run(make) == b"stale\n"


def test_a_static_library_and_a_file_of_options():
    Path("a.cu").write_text("int answer() { return ANSWER; }")
    Path("main.cpp").write_text(
        "int answer(); int main(int count, char **) { return answer() + count; }"
    )
    Path("flags").write_text('-D"ANSWER=40"\r\n-Xcudafe --diag_suppress=1 -Wno-deprecated-gpu-targets\r\n-ccbin g++ -t 0')  # fmt: skip
    softwarp("cc", "--options-file", "flags", "-lib", "a.cu", "-o", "liba.a")
    softwarp("cc", "main.cpp", "-L.", "-la", "-run", "-run-args", "x", status=42)
    assert "return 40" in softwarp("cc", "-optf=flags", "-E", "a.cu").stdout


def test_unknown_flags_go_to_the_host_on_request():
    forwarded = parse(["-forward-unknown-to-host-compiler", "-Wl,-rpath,/a b", "-fPIC"]).for_host
    assert forwarded == ["-Wl,-rpath,/a b", "-fPIC"]
    with pytest.raises(sw.CompileError, match="goes after -Xcompiler"):
        parse(["-Wall"])


@pytest.fixture
def nvcc(monkeypatch):
    monkeypatch.setenv("PATH", f"{oracles.from_cuda_wheel('bin/nvcc').parent}:{os.environ['PATH']}")
    return partial(softwarp, SOFTWARP_CUDA="")


def test_nvcc_builds_what_clang_cannot(nvcc, capsys):
    Path("a.cu").write_text(ON_A_DECLARATION)
    done = nvcc("run", "a.cu")
    assert done.stdout == "5"
    assert re.fullmatch(r"softwarp: built with nvcc, since Clang refuses a.cu:3: .*\n", done.stderr)
    out = np.zeros(1, np.int32)
    sw.compile(ON_A_DECLARATION)["count"][1, 1](out)
    assert out[0] == 5 and "built with nvcc" in capsys.readouterr().err


def test_a_mistake_is_reported_by_one_compiler(nvcc):
    Path("a.cu").write_text(ON_A_DECLARATION + "int wrong = absent;")
    said = nvcc("cc", "-c", "a.cu", status=2).stderr
    assert said.count('"absent"') == 1 and "__host__" not in said
    Path("a.cu").write_text('int wrong = "text";')
    assert nvcc("cc", "-c", "a.cu", status=2).stderr.count("error") == 1


def test_without_nvcc_the_error_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr(dialect.nvidia, "program", lambda name: None)
    with pytest.raises(sw.CompileError, match=r"nvcc may accept this.*softwarp\[nvcc\]"):
        sw.compile(ON_A_DECLARATION)


@pytest.mark.parametrize(
    ("file", "advice"),
    [("app", "Link it with"), ("libmine.so", "Link that library"), ("libnppc.so.13", "no stand-in"), ("site-packages/warp/bin/warp.so", "For `warp`")],
)  # fmt: skip
def test_nvidias_runtime_is_traced_to_its_file(file, advice):
    """This asks the driver what NVIDIA's runtime asks first."""
    Path(file).parent.mkdir(parents=True, exist_ok=True)
    Path("ask.c").write_text("int cuGetExportTable(void *, void *); int ask() { char id[16] = {1}; cuGetExportTable(id, id); return 0; }")  # fmt: skip
    Path("main.c").write_text("int ask(); int main() { return ask(); }")
    build = f"gcc -shared -fPIC ask.c -lcuda -o {file} && gcc main.c ./{file} -o app"
    build = "gcc main.c ask.c -lcuda -o app" if file == "app" else build
    said = running.run("sh", "-c", f"{build} && ./app", status=1).stderr
    assert f"{file} contains NVIDIA's own CUDA runtime" in said and advice in said


def test_the_summary_counts_every_launch_even_after_a_crash():
    Path(
        "a.cu"
    ).write_text("""__global__ void often() {} __global__ void once(int) {} __global__ void never() {}
        int main() { for (int i = 0; i < 1500; i++) often<<<1, 1>>>(); once<<<2, 2>>>(0); cudaDeviceSynchronize(); abort(); }""")
    said = softwarp("run", "--summary", "a.cu", status=-6, SOFTWARP_TIER="interpreter").stderr
    rows = {line.split()[0]: line.split()[1:3] for line in said.splitlines() if "(" in line}
    assert rows == {"often()": ["1,500", "1,500"], "once(int)": ["1", "1"]}
    assert "building the program" in said
