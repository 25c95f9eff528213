"""The stand-in libraries, as programs built by nvcc see them. The cases are in programs/."""

import re
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest
from support import oracles, running

PROGRAMS = Path(__file__).with_name("programs")
CASES = [
    pytest.param(source.stem, case, marks=pytest.mark.xdist_group(source.stem))
    for source in sorted(PROGRAMS.glob("*.cu"))
    for case in re.findall(r"^CASE\((\w+)\)", source.read_text(), re.MULTILINE)
]
FAULTY_LINE = (PROGRAMS / "errors.cu").read_text().partition("the faulty line")[0].count("\n") + 1
FLAGS = {"hopper": ["-arch=sm_90"], "families": ["-rdc=true", "-lcudadevrt"]}
SETTINGS = {
    "devices": {"SOFTWARP_DEVICES": "3", "CUDA_VISIBLE_DEVICES": "2,0,9,1", "SOFTWARP_MEMORY": "4M", "SOFTWARP_ARCH": "sm_86"},
    "a_child_that_cannot_run": {"status": 1},
    "no_device": {"CUDA_VISIBLE_DEVICES": ""},
    "timeout": {"flags": ["--timeout", "0.1"]},
}  # fmt: skip
MESSAGES = {
    "sticky": rf"`wild\(int\*\)` failed in block \(0, 0, 0\): an illegal address.*\n  near .*errors.cu:{FAULTY_LINE}",
    "host_pointer": r"`add.*a null, wild or host pointer\n  near .*check.h:\d+",
    "beside_registered": r"`add.*an illegal address.*\n  near .*check.h:\d+",
    "nothing_runs_after_a_fault": r"`traps.*: a trap\n  near .*concurrency.cu:\d+",
    "assertion": r"`positive.*errors.cu:\d+.*`n > 0` is false.*",
    "trap": r"`traps.*: a trap\n  near .*errors.cu:\d+",
    "timeout": r"`await.* was stopped .* after its timeout of 0.1 s",
    "another_devices_memory": r"`add.*cudaDeviceEnablePeerAccess.*\n  near .*check.h:\d+",
    "another_devices_stream": r".*stream.*",
    "unsupported": "cudaGraphicsMapResources is not supported",
    "a_child_that_cannot_run": ".*cannot have the grid, block and shared memory.*\n.*the run fails.*",
    "bad_module": "the module, line 4: .*",
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    @cache
    def build(name):
        program = tmp_path_factory.mktemp("program") / name
        flags = ["-w", "-lineinfo", *FLAGS.get(name, ())]
        running.build("nvcc", *flags, PROGRAMS / f"{name}.cu", "-lcuda", "-o", program)
        return program

    return build


@pytest.mark.parametrize(("program", "case"), CASES)
def test_case(built, program, case):
    settings = {"SOFTWARP_DEVICES": "2"} if program == "devices" else SETTINGS.get(case, {})
    done = running.run(built(program), case, **settings)
    assert done.stdout == "passed\n"
    assert re.fullmatch(f"softwarp: {MESSAGES[case]}\n" if case in MESSAGES else "", done.stderr)


@pytest.mark.heavy
def test_thrust_sorts_and_scans_a_million_elements(built):
    done = running.run(built("thrust"), flags=["--require-launch"])
    assert done.stdout == "sort: right\nscan: right\n"


def test_separate_compilation_and_a_null_stream_for_each_thread(tmp_path):
    (tmp_path / "a.cu").write_text(
        "__device__ int base = 40; __device__ int more(int x) { return base + x; }"
    )
    (tmp_path / "b.cu").write_text("""
        #include <cstdio>
        __device__ int more(int);
        __global__ void show() { printf("%d\\n", more(2)); }
        int main() {
            cudaGraph_t graph; cudaGraphExec_t executable;
            cudaStreamBeginCapture(0, cudaStreamCaptureModeGlobal);
            show<<<1, 1>>>();
            cudaStreamEndCapture(cudaStreamPerThread, &graph);
            cudaGraphInstantiate(&executable, graph);
            puts("before");
            cudaGraphLaunch(executable, 0); cudaGraphLaunch(executable, 0); cudaDeviceSynchronize();
            puts("after");
        }""")  # fmt: skip
    running.build("nvcc", "-rdc=true", "--default-stream=per-thread", "a.cu", "b.cu", cwd=tmp_path)
    assert running.run(tmp_path / "a.out").stdout == "before\n42\n42\nafter\n"


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        ([], "Link it with `-cudart shared`"),
        (["-cudart=shared", "-gencode=arch=compute_80,code=sm_80"], "has no PTX, only code for sm_80"),
    ],
)  # fmt: skip
def test_a_binary_that_cannot_run_says_how_to_rebuild_it(flags, advice, tmp_path):
    (tmp_path / "a.cu").write_text("__global__ void k() {} int main() { k<<<1, 1>>>(); k<<<1, 1>>>(); }")  # fmt: skip
    built_by_nvcc_alone(tmp_path / "a.cu", tmp_path, *flags)
    message, verdict = running.run(tmp_path / "a", status=1).stderr.splitlines()
    assert advice in message and "under `softwarp run`" in message and "the run fails" in verdict


RESOURCES = """
#include <cstdio>
__constant__ char letters[5];
__constant__ double table[100];
__global__ void __launch_bounds__(96) k(int *p) {
    __shared__ int tile[100];
    volatile int own[300];
    own[p[0]] = tile[threadIdx.x] = table[p[1]] + letters[p[2]];
    __syncthreads();
    *p = tile[p[3]] + own[p[4]];
}
int main() {
    cudaFuncAttributes a;
    cudaFuncGetAttributes(&a, k);
    printf("%d %d %d ", a.ptxVersion, a.binaryVersion, a.maxThreadsPerBlock);
    printf("%zu %zu %zu %d\\n", a.constSizeBytes, a.localSizeBytes, a.sharedSizeBytes, a.maxDynamicSharedSizeBytes);
}
"""


def built_by_nvcc_alone(source, folder, *flags):
    oracles.program("g++")
    runtime = oracles.from_cuda_wheel("lib/libcudart.so.*")
    (folder / "libcudart.so").symlink_to(runtime)
    words = [oracles.from_cuda_wheel("bin/nvcc"), *flags, f"-L{folder}", f"-L{runtime.parent}", source, "-o", folder / "a"]  # fmt: skip
    return subprocess.run(words, capture_output=True, text=True, check=True).stderr


def test_a_functions_attributes_are_those_that_ptxas_finds(tmp_path):
    (tmp_path / "a.cu").write_text(RESOURCES)
    said = built_by_nvcc_alone(tmp_path / "a.cu", tmp_path, "-cudart=shared", "-arch=sm_75", "-Xptxas=-v")  # fmt: skip
    sizes = [int(re.search(rf"(\d+) bytes {what}", said)[1]) for what in (r"cmem\[3\]", "stack frame", "smem")]  # fmt: skip
    found = running.run(tmp_path / "a", SOFTWARP_ARCH="sm_86").stdout
    assert list(map(int, found.split())) == [75, 86, 96, *sizes, 48 * 1024 - sizes[-1]]


@pytest.mark.heavy
@pytest.mark.parametrize("compiler", ["nvcc", "softwarp"])
@pytest.mark.parametrize("architecture", ["sm_75", "sm_80", "sm_86"])
def test_cub_for_each_architecture(compiler, architecture, tmp_path):
    source, flag = Path(__file__).parent / "libraries/cub_device.cu", f"-arch={architecture}"
    if compiler == "nvcc":
        built_by_nvcc_alone(source, tmp_path, "-cudart=shared", flag)
    else:
        oracles.run([sys.executable, "-m", "softwarp", "cc", flag, source, "-o", tmp_path / "a"])
    for device in (max(architecture, "sm_80"), "sm_89"):
        assert running.run(tmp_path / "a", SOFTWARP_ARCH=device).stdout == "sort 1 scan 1 sum 1\n"
