"""Where the headers are, and the flags that make Clang use them."""

import importlib.util
import platform
import re
import shutil
from functools import cache
from pathlib import Path
from typing import NamedTuple

from softwarp.errors import SettingsError
from softwarp.toolchain import zig

_HERE = Path(__file__).parent
INCLUDE, MATH_LIBRARY, UNIT = _HERE / "include", _HERE / "math/library.cpp", _HERE / "unit.c"
EVERY_SOURCE, OPENMP = _HERE / "every_source.txt", _HERE / "openmp.c"
HOST_TARGET = f"--target={platform.machine()}-linux-gnu"
_OF_A_TOOLKIT = ("cuda_runtime.h", "cuda_runtime_api.h", "crt/host_defines.h")
_GLIBC_MINOR = 28  # which the wheels of the dependencies need anyway
ZIG_TARGET = f"{platform.machine()}-linux-gnu.2.{_GLIBC_MINOR}"

# As Zig builds its libc++.
_LIBCXX = {
    "ABI_VERSION": 1, "ABI_NAMESPACE": "__1", "HAS_THREADS": 1, "HAS_MONOTONIC_CLOCK": 1,
    "HAS_TERMINAL": 1, "HAS_MUSL_LIBC": 0, "DISABLE_VISIBILITY_ANNOTATIONS": 1,
    "HAS_VENDOR_AVAILABILITY_ANNOTATIONS": 0, "HAS_FILESYSTEM": 1, "HAS_RANDOM_DEVICE": 1,
    "HAS_LOCALIZATION": 1, "HAS_UNICODE": 1, "HAS_WIDE_CHARACTERS": 1, "HAS_NO_STD_MODULES": 1,
    "HAS_TIME_ZONE_DATABASE": 1, "PSTL_BACKEND_SERIAL": 1,
    "HARDENING_MODE": "_LIBCPP_HARDENING_MODE_NONE",
    "ASSERTION_SEMANTIC_DEFAULT": "_LIBCPP_ASSERTION_SEMANTIC_IGNORE",
}  # fmt: skip
# What nvcc lets pass.
_LENIENT = [
    "-Wno-c++11-narrowing", "-Wno-register", "-Wno-writable-strings", "-Wno-unused-result",
    "-Wno-unused-value", "-Wno-vla-cxx-extension", "-Wno-pass-failed", "-fdeclspec",
]  # fmt: skip
# `unit.c` tells why this is HIP. No source may see that.
AS_HOST_OF_CUDA = [
    "-x", "hip", "--cuda-host-only", "-nogpuinc", "-nogpulib", "--offload-arch=gfx803",
    "--rocm-path=/nonexistent", "-Xclang", "-aux-triple", "-Xclang", "nvptx64-nvidia-cuda",
    "-U__HIP__", "-U__HIPCC__", "-D__CUDA__", "-D__SOFTWARP_HOST_PASS", "-fwrapv",
]  # fmt: skip


class Nvidia(NamedTuple):
    include: Path
    libdevice: Path | None
    release: tuple[int, int]


class System(NamedTuple):
    """A C++ compiler, whose library other objects of a build may use."""

    compiler: str


def _release(include: Path) -> tuple[int, int]:
    path = include / "cuda_runtime_api.h"
    found = re.search(rb"#define CUDART_VERSION +(\d+)", path.read_bytes())
    if not found:
        raise SettingsError(f"{path} does not define CUDART_VERSION")
    return divmod(int(found[1]) // 10, 100)


@cache
def find_nvidia(chosen: str) -> Nvidia | None:
    """In the toolkit that is named, or else in the wheels."""
    if chosen == "none":
        return None
    spec = None if chosen else importlib.util.find_spec("nvidia")
    places = (spec and spec.submodule_search_locations) or []
    for home in [Path(chosen)] if chosen else [Path(place, "cu13") for place in places]:
        include = home / "include"
        if all((include / name).exists() for name in _OF_A_TOOLKIT):
            return Nvidia(include, next(home.glob("nvvm/libdevice/*.bc"), None), _release(include))
    if chosen:
        raise SettingsError(f"SOFTWARP_CUDA is {chosen!r}, which has no include/cuda_runtime.h")
    return None


def find_system() -> System | None:
    compiler = shutil.which("g++")
    return System(compiler) if compiler else None


def _searching(*folders: Path) -> list[str]:
    return [word for folder in folders for word in ("-isystem", str(folder))]


def for_host(nvidia: Nvidia | None, system: System | None, cxx: bool) -> list[str]:
    cuda = [INCLUDE / "standalone"]
    if nvidia:
        cuda = [INCLUDE / "before_nvidia", nvidia.include, nvidia.include / "cccl"]
    flags = [*_searching(*cuda, INCLUDE / "extras", INCLUDE), *["-std=gnu++17", *_LENIENT] * cxx]
    library = zig.home() / "lib"
    if system:
        return [*flags, HOST_TARGET, f"-resource-dir={library}"]
    if cxx:
        flags += _searching(library / "libcxx/include", library / "libcxxabi/include")
        flags += [f"-D_LIBCPP_{name}={value}" for name, value in _LIBCXX.items()]
    return [*flags, *zig.host_c_flags(_GLIBC_MINOR)]


def for_cuda(nvidia: Nvidia | None, system: System | None) -> list[str]:
    flags = [*for_host(nvidia, system, cxx=True), "-include", str(INCLUDE / "softwarp/wrapper.h")]
    return flags + ["-D__SOFTWARP_NVIDIA_HEADERS"] * bool(nvidia)


def for_plain_c() -> list[str]:
    folders = _searching(INCLUDE / "c", INCLUDE, zig.home() / "lib/include")
    return ["-nostdinc", *folders, "-include", str(INCLUDE / "softwarp/plain_c.h")]
