"""The stand-in libraries, as programs built by nvcc see them. The cases are in programs/."""

import re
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
SETTINGS = {
    "devices": {"SOFTWARP_DEVICES": "3", "CUDA_VISIBLE_DEVICES": "2,0,9,1", "SOFTWARP_MEMORY": "4M", "SOFTWARP_ARCH": "sm_86"},
    "no_device": {"CUDA_VISIBLE_DEVICES": ""},
    "timeout": {"flags": ["--timeout", "0.1"]},
}  # fmt: skip
MESSAGES = {
    "sticky": rf"`wild\(int\*\)` failed in block \(0, 0, 0\): an illegal address.*\n  near .*errors.cu:{FAULTY_LINE}",
    "host_pointer": r"`add.*a null, wild or host pointer\n  near .*check.h:\d+",
    "assertion": r"`positive.*errors.cu:\d+.*`n > 0` is false.*",
    "trap": r"`traps.*: a trap\n  near .*errors.cu:\d+",
    "timeout": r"`await.* was stopped .* after its timeout of 0.1 s",
    "unsupported": "cudaGraphicsMapResources is not supported",
    "bad_module": "the module, line 4: .*",
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    @cache
    def build(name):
        program = tmp_path_factory.mktemp("program") / name
        running.build("nvcc", "-w", "-lineinfo", PROGRAMS / f"{name}.cu", "-lcuda", "-o", program)
        return program

    return build


@pytest.mark.parametrize(("program", "case"), CASES)
def test_case(built, program, case):
    done = running.run(built(program), case, **SETTINGS.get(case, {}))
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
    (tmp_path / "a.cu").write_text("__global__ void k() {} int main() { k<<<1, 1>>>(); k<<<1, 1>>>(); return !!cudaGetLastError(); }")  # fmt: skip
    runtime = oracles.from_cuda_wheel("lib/libcudart.so.*")
    (tmp_path / "libcudart.so").symlink_to(runtime)
    libraries = [f"-L{tmp_path}", f"-L{runtime.parent}"]
    nvcc = oracles.from_cuda_wheel("bin/nvcc")
    oracles.run([nvcc, *flags, *libraries, tmp_path / "a.cu", "-o", tmp_path / "a"])
    (message,) = running.run(tmp_path / "a", status=1).stderr.splitlines()
    assert advice in message and "under `softwarp run`" in message
