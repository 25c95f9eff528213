"""Each example in examples/clients adds up the first thousand odd numbers in a kernel."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import oracles, running

EXAMPLES = Path(__file__).parents[1] / "examples/clients"
# `make clients` installs each of these in an environment of its own.
HEAVY = ("numba", "cuda_core", "cuda_bindings", "triton", "tinygrad", "pycuda", "torch", "jax", "cupy", "taichi")  # fmt: skip
SYSTEM_PYTHON = "/usr/bin/python3"


def assert_right(*words):
    assert running.run(*words, flags=["--require-launch"]).stdout == "sum: 1000000\n"


@pytest.mark.parametrize(
    ("tool", "script"),
    [
        ("g++", "nvcc saxpy.cu -o saxpy"),
        ("make", "make"),
        ("cmake", "cmake -B build && cmake --build build && mv build/saxpy ."),
    ],
)
def test_a_build_with_nvcc(tool, script, tmp_path):
    oracles.program(tool)
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    running.build("sh", "-c", script, cwd=tmp_path)
    assert_right(tmp_path / "saxpy")


@pytest.mark.parametrize("dialect", ["openmp", "openacc"])
def test_gcc_offloading(dialect, tmp_path):
    compilers = sorted(Path("/usr/bin").glob("*-accel-nvptx-none-gcc-*"))
    if not compilers and os.uname().machine != "x86_64":
        pytest.skip("GCC's offloading is not packaged for this machine")
    gcc = "gcc-" + (compilers or oracles.missing("GCC's nvptx offloading"))[-1].name.split("-")[-1]
    offload = ["-foffload=nvptx-none", "-foffload-options=-latomic -Wa,--no-verify"]
    oracles.run(
        [gcc, "-O2", f"-f{dialect}", *offload, EXAMPLES / f"{dialect}.c", "-o", tmp_path / "a"]
    )
    assert_right(tmp_path / "a")


def test_pygpu():
    oracles.from_cuda_wheel("lib/libnvrtc.so.*")
    if subprocess.run([oracles.program(SYSTEM_PYTHON), "-c", "import pygpu"]).returncode:
        oracles.missing("Debian's python3-pygpu")
    assert_right(SYSTEM_PYTHON, EXAMPLES / "with_pygpu.py")


@pytest.mark.heavy
@pytest.mark.parametrize("client", HEAVY)
def test_python_client(client):
    assert_right(Path(sys.prefix, "clients", client, "bin/python"), EXAMPLES / f"with_{client}.py")


@pytest.mark.heavy
def test_the_oldest_triton():
    assert_right(Path(sys.prefix, "clients/old_triton/bin/python"), EXAMPLES / "with_triton.py")
