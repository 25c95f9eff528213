"""The stand-ins for cuBLAS and its like. The files `check_*.py` run in a process under softwarp."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import library_functions, oracles, running

HERE = Path(__file__).parent
WORK = HERE / "work.cu"
LIBRARIES = [f"-l{name}" for name in "cublas cublasLt cufft curand cusolver cusparse nccl".split()]  # noqa: SIM905
FAULTY_LINE = WORK.read_text().partition("the faulty line")[0].count("\n") + 1
MESSAGES = {
    "wrong_leading_dimension": r"`cublasSgemm_v2` failed: a read of 76 bytes, 12 bytes past the end of a 64-byte allocation\n.*",
    "hosts_matrix": r"`cublasSgemm_v2` failed: a write of 64 bytes, .* near no memory of the device\n.*",
    "wild_pivots": "`cusolverDnSgetrs` failed: a pivot is no row of the matrix.*",
    "lacking": "cusparseCreate is not supported",
    "dead_rank": "`ncclAllReduce` failed: another rank has ended.*",
    "dead_rank_and_abort": "NCCL: another rank has ended.*",
}  # fmt: skip
one_build = pytest.mark.xdist_group("libraries")


@pytest.mark.parametrize("checks", sorted(HERE.glob("check_*.py")), ids=lambda path: path.stem)
def test_values(checks):
    settings = {"SOFTWARP_ARCH": "sm_89", "SOFTWARP_DEVICES": "3"}
    if "curand" in checks.name:
        settings["NVIDIAS_CURAND"] = str(oracles.from_cuda_wheel("lib/libcurand.so.*"))
    running.run(sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", checks, **settings)


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    """It is built with none of NVIDIA's headers."""
    oracles.program("g++")
    path = tmp_path_factory.mktemp("libraries") / "work"
    command = [sys.executable, "-m", "softwarp", "cc", "-g", WORK, *LIBRARIES, "-o", path]
    subprocess.run(command, env=os.environ | {"SOFTWARP_CUDA": "none"}, check=True)
    return path


@one_build
@pytest.mark.parametrize("case", re.findall(r"^CASE\((\w+)\)", WORK.read_text(), re.MULTILINE))
def test_case(program, case):
    done = running.run(program, case, SOFTWARP_DEVICES="2")
    assert done.stdout == "passed\n"
    assert re.fullmatch(f"softwarp: {MESSAGES[case]}\n" if case in MESSAGES else "", done.stderr)


@one_build
def test_the_checks_know_what_a_call_touches(program):
    def checked(case):
        command = [sys.executable, "-m", "softwarp", "check", "--only", "out-of-bounds,uninitialized", "--", program, case]  # fmt: skip
        return subprocess.run(command, env=os.environ | {"CHECKED": "1"}, capture_output=True, text=True)  # fmt: skip

    assert checked("results_are_set").returncode == 0
    said = checked("wrong_leading_dimension").stderr
    assert re.search(rf"out-of-bounds: a read of 76 bytes by `cublasSgemm_v2`.*\n.*work.cu:{FAULTY_LINE}", said)  # fmt: skip


DOT = """
#include <cublas_v2.h>
int main() {
    float *x, values[] = {3, 4}, norm = 0;
    cublasHandle_t handle;
    cudaMalloc((void **)&x, sizeof values), cublasCreate(&handle), cublasSetVector(2, 4, values, 1, x, 1);
    return cublasSnrm2(handle, 2, x, 1, &norm) || norm != 5;
}
"""


@pytest.mark.parametrize(
    ("package", "libraries"),
    [("CUDAToolkit", "CUDA::cublas CUDA::cudart_static"), ("CUDA", "${CUDA_LIBRARIES} ${CUDA_CUBLAS_LIBRARIES}")],
)  # fmt: skip
def test_cmake_finds_cublas_and_ours_wins_over_an_rpath(package, libraries, tmp_path):
    (tmp_path / "a.cpp").write_text(DOT)
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.18)
        project(a CXX)
        find_package({package} REQUIRED)
        include_directories(${{CUDA_INCLUDE_DIRS}})
        add_executable(a a.cpp)
        target_link_libraries(a {libraries} -Wl,--disable-new-dtags,-rpath,{tmp_path})
    """)
    running.build(oracles.program("cmake"), ".", cwd=tmp_path)
    running.build("make", cwd=tmp_path)
    (tmp_path / "libcublas.so.13").write_text("This would fail to load.")
    running.run(tmp_path / "a")


def test_the_devices_header_of_curand_compiles_and_agrees_with_the_hosts_generator(tmp_path):
    oracles.from_cuda_wheel("include/curand_kernel.h")
    (tmp_path / "a.cu").write_text("""
        #include <curand.h>
        #include <curand_kernel.h>
        __managed__ float expected[64];
        __managed__ int agreeing;
        __global__ void compare() {
            curandState state;
            curand_init(7, threadIdx.x, 0, &state);
            atomicAdd(&agreeing, curand_uniform(&state) == expected[threadIdx.x] && isfinite(curand_normal(&state)));
        }
        int main() {
            curandGenerator_t generator;
            curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_XORWOW), curandSetPseudoRandomGeneratorSeed(generator, 7);
            curandGenerateUniform(generator, expected, 64);
            compare<<<1, 64>>>();
            return cudaDeviceSynchronize() || agreeing != 64;
        }""")  # fmt: skip
    oracles.run([sys.executable, "-m", "softwarp", "run", "-lcurand", tmp_path / "a.cu"])


def test_the_page_is_current():
    assert library_functions.PAGE.read_text() == library_functions.page(), "run `make docs`"
