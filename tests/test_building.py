"""`softwarp run FILE.cu` and `softwarp cc`."""

import os
import sys
from pathlib import Path

import numpy as np
import pytest
from support import oracles, running
from support.running import softwarp

import softwarp as sw

ROOT = Path(__file__).parent.parent
DOT = sum(i % 7 * (i % 11) for i in range(10**6))
FILES = {
    "kernels.cu": """
        #include "shared.h"
        __managed__ int total = 30;
        __constant__ int step;
        template <int N> __global__ void add() { atomicAdd(&total, N * twice(step)); }
        int launch() { int one = AMOUNT; cudaMemcpyToSymbol(step, &one, 4); add<2><<<1, 3>>>(); cudaDeviceSynchronize(); return total; }""",
    "twice.cu": '#include "shared.h"\n__device__ int twice(int x) { return 2 * x; }',
    "main.cpp": """
        #include <cuda_runtime.h>
        #include <iostream>
        int launch();
        extern "C" int in_c(void);
        int main() { std::cout << launch() << " " << in_c() << " " << cudaGetLastError() << "\\n"; }""",
    "plain.c": "#include <stdlib.h>\nint in_c(void) { int *class = calloc(1, 4); return *class + HOST; }",
    "include/shared.h": "__device__ int twice(int);",
    "Makefile": """
FLAGS = -O2 -g -lineinfo -std=c++17 -Iinclude -DAMOUNT=1 -Xcompiler -Wall,-DHOST=7 -rdc=true -gencode arch=compute_75,code=sm_75
app: kernels.o twice.o main.o plain.c
\t$(NVCC) $(FLAGS) $^ -L. -lm -o $@
%.o: %.cu
\t$(NVCC) $(FLAGS) --use_fast_math -arch=sm_80 -c $<
%.o: %.cpp
\t$(NVCC) $(FLAGS) -c $< -o $@
""",
}  # fmt: skip


@pytest.fixture
def project(tmp_path):
    oracles.program("g++")  # without it, libc++ would take minutes
    folder = tmp_path / "mein größtes"
    (folder / "include").mkdir(parents=True)
    for name, text in FILES.items():
        (folder / name).write_text(text)
    return folder


@pytest.mark.parametrize("settings", [{"PATH": ""}, {"SOFTWARP_CUDA": ""}], ids=["no compiler", "with the extra"])  # fmt: skip
def test_the_example(settings):
    done = softwarp("run", ROOT / "examples/dot.cu", **settings)
    assert done.stdout == f"device: {DOT}, host: {DOT}, they agree\n"


def test_a_makefile(project):
    compiler = f"NVCC={sys.executable} -m softwarp cc"
    oracles.run([oracles.program("make"), "-C", project, compiler])
    assert running.run(project / "app").stdout == "42 7 0\n"


def test_several_sources_run_again_after_a_header_changes(project):
    words = ["run", "-Iinclude", "-DHOST=7", "kernels.cu", "twice.cu", "main.cpp", "plain.c"]
    for amount in (1, 2):
        (project / "include/shared.h").write_text(
            f"#define AMOUNT {amount}\n{FILES['include/shared.h']}"
        )
        assert softwarp(*words, cwd=project).stdout == f"{30 + 12 * amount} 7 0\n"


def test_libraries_may_come_before_what_needs_them(tmp_path):
    (tmp_path / "a.cu").write_text("int first(); int main() { return first(); }")
    for name, text in {"first": "int second(); int first() { return second(); }", "second": "int second() { return 5; }"}.items():  # fmt: skip
        oracles.run([oracles.program("g++"), "-xc++", "-c", "-", "-o", tmp_path / f"{name}.o"], text.encode())  # fmt: skip
        oracles.run([oracles.program("ar"), "rc", tmp_path / f"lib{name}.a", tmp_path / f"{name}.o"])  # fmt: skip
    softwarp("cc", "-L.", "-lsecond", "libfirst.a", "a.cu", cwd=tmp_path)
    running.run(tmp_path / "a.out", status=5)


def test_arguments_and_the_status_pass_through(tmp_path):
    (tmp_path / "a.cu").write_text("int main(int n, char **words) { puts(words[2]); return n; }")
    assert softwarp("run", "a.cu", "--", "-o", "b c", status=3, cwd=tmp_path).stdout == "b c\n"


@pytest.mark.parametrize("kind", ["ptx", "fatbin"])
def test_device_code_alone(kind, tmp_path):
    (tmp_path / "a.cu").write_text("__global__ void k(int *x) { *x = __CUDA_ARCH__; }")
    softwarp("cc", f"-{kind}", "-arch=sm_75", "a.cu", cwd=tmp_path)
    found = np.zeros(1, np.int32)
    sw.load(tmp_path / f"a.{kind}")["k"][1, 1](found)
    assert found[0] == 750
    if kind == "ptx":
        oracles.run(
            [
                oracles.from_cuda_wheel("bin/ptxas"),
                "-arch=sm_80",
                tmp_path / "a.ptx",
                "-o",
                os.devnull,
            ]
        )


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("cc --maxwell twice.cu", "the flag --maxwell is not supported"),
        ("cc twice.cu -o", "-o needs a value"),
        ("cc absent.cu", "absent.cu: there is no such file"),
        ("cc Makefile", "must end in one of"),
        ("cc -c twice.cu", "twice.cu:1:10: fatal error: 'shared.h' file not found"),
        ("cc -c -Iinclude -DAMOUNT=1 kernels.cu", "use -rdc=true"),
        ("cc -c -Iinclude twice.cu -o twice.cu", "both an input and the output"),
        ("cc -c -Iinclude twice.cu -o absent/a.o", "cannot write absent/a.o"),
        ("cc -Iinclude twice.cu", "linking failed"),
        ("run ./app", "softwarp run -- ./app"),
    ],
)
def test_bad_input_writes_nothing(words, message, project):
    assert message in softwarp(*words.split(), status=2, cwd=project).stderr
    assert {
        str(p.relative_to(project)): p.read_text() for p in project.rglob("*") if p.is_file()
    } == FILES


@pytest.mark.heavy
def test_thrust_sorts_and_scans():
    oracles.program("g++")
    done = softwarp("run", "--require-launch", ROOT / "tests/programs/thrust.cu", SOFTWARP_CUDA="")
    assert (done.stdout, done.stderr) == ("sort: right\nscan: right\n", "")
