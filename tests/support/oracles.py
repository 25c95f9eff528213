"""Outside tools. A test that lacks one skips, except in CI, where it fails."""

import ctypes
import importlib.util
import os
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import pytest


def missing(what):
    if os.environ.get("CI"):
        pytest.fail(f"{what} is missing, and CI must have every oracle")
    pytest.skip(f"{what} is missing")


def program(*names):
    return next(filter(None, map(shutil.which, names)), None) or missing(names[0])


def from_cuda_wheel(pattern):
    spec = importlib.util.find_spec("nvidia")
    folders = spec.submodule_search_locations if spec else []
    found = [path for folder in folders for path in sorted(Path(folder).glob(f"cu*/{pattern}"))]
    return found[-1] if found else missing(f"{pattern} from NVIDIA's wheels")


def run(command, source=None):
    done = subprocess.run(list(map(str, command)), input=source, capture_output=True)
    assert done.returncode == 0, (done.stderr or done.stdout).decode()
    return done.stdout


@cache
def nvcc(source, *flags, output="-ptx"):
    program("g++")  # nvcc preprocesses with it
    architecture = (
        () if any(flag.startswith(("-arch", "-gencode")) for flag in flags) else ("-arch=sm_80",)
    )
    with tempfile.TemporaryDirectory() as folder:
        given, made = Path(folder, "kernel.cu"), Path(folder, "kernel.out")
        given.write_text(source)
        run([from_cuda_wheel("bin/nvcc"), output, "-w", *architecture, *flags, given, "-o", made])
        return made.read_bytes()


@cache
def _nvrtc():
    ctypes.CDLL(from_cuda_wheel("lib/libnvrtc-builtins.so.*"))
    return ctypes.CDLL(from_cuda_wheel("lib/libnvrtc.so.*"))


@cache
def nvrtc(source, *flags):
    library, handle = _nvrtc(), ctypes.c_void_p()

    def fetch(what):
        size = ctypes.c_size_t()
        getattr(library, f"nvrtcGet{what}Size")(handle, ctypes.byref(size))
        text = ctypes.create_string_buffer(size.value)
        getattr(library, f"nvrtcGet{what}")(handle, text)
        return text.value

    library.nvrtcCreateProgram(ctypes.byref(handle), source.encode(), b"kernel.cu", 0, None, None)
    options = [flag.encode() for flag in ("-arch=compute_80", "-w", *flags)]
    failed = library.nvrtcCompileProgram(
        handle, len(options), (ctypes.c_char_p * len(options))(*options)
    )
    assert not failed, fetch("ProgramLog").decode()
    ptx = fetch("PTX")
    library.nvrtcDestroyProgram(ctypes.byref(handle))
    return ptx


@cache
def clang(source, *flags):
    """With no CUDA headers at all."""
    language = ["-xcuda", "--cuda-device-only", "-nocudainc", "-nocudalib"]
    target = ["--cuda-gpu-arch=sm_80", "--cuda-feature=+ptx70"]
    command = [program("clang-19", "clang"), *language, *target, "-O2", "-w", *flags]
    return run([*command, "-S", "-o", "-", "-"], source.encode())


def host_library(source, *flags):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "library.so")
        command = [
            program("g++", "c++"),
            "-x",
            "c++",
            "-shared",
            "-fPIC",
            "-w",
            *flags,
            "-",
            "-o",
            path,
        ]
        run(command, source.encode())
        return ctypes.CDLL(str(path))
