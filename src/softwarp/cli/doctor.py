"""Shows what is installed, what is missing and how to get it. Fails if kernels cannot run."""

import argparse
import os
import platform
import re
import shutil
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from importlib import metadata
from importlib.util import find_spec

from softwarp import settings
from softwarp._version import __version__
from softwarp.abi.kernels import GIB, MIB
from softwarp.api.nvidia_driver import Driver
from softwarp.building.clang import nvidia_headers
from softwarp.building.diagnostics import EXTRA
from softwarp.cli.output import printable
from softwarp.clients.cupy import rebuilding
from softwarp.clients.frameworks import CUPY, FRAMEWORKS, Framework
from softwarp.errors import DeviceError, Error
from softwarp.host import nvidia
from softwarp.loading.binary import current_cache
from softwarp.standins.bridge import embedding

_TRIAL = b"""
.version 7.0
.target sm_70
.address_size 64
.visible .entry trial(.param .u64 out) {
    .reg .b64 %out;
    .reg .b32 %id;
    ld.param.u64 %out, [out];
    mov.u32 %id, %tid.x;
    red.global.add.u32 [%out], %id;
}
"""

_PACKAGES = (
    "numpy",
    "llvmlite",
    "ziglang",
    "capstone",
    "cramjam",
    "zstandard",
    "pyelftools",
    "msgpack",
    "pyyaml",
    "ml_dtypes",
)


class _Absent(Exception):
    """Something that softwarp can do without."""


def configure(parser: argparse.ArgumentParser) -> None:
    """There are no options."""


def run(options: argparse.Namespace) -> int:
    print(f"softwarp {__version__}, Python {platform.python_version()}")
    checks: dict[str, Callable[[], str]] = {
        "system": _system,
        **{name: partial(_package, name) for name in _PACKAGES},
        "threads": lambda: str(settings.threads()),
        "memory": lambda: f"{settings.memory_size() / GIB:.1f} GiB",
        "cache": _cache,
        "a kernel": _trial,
        "libpython": _libpython,
        "real GPU": _real_gpu,
        "headers": _headers,
        "ptxas": _ptxas,
        "g++": _system_compiler,
        **{each.name: partial(_framework, each) for each in FRAMEWORKS},
    }
    healthy = True
    for name, check in checks.items():
        try:
            verdict, detail = "ok", check()
        except _Absent as absent:
            verdict, detail = "missing", str(absent)
        except (Error, ImportError) as error:
            verdict, detail, healthy = "FAILED", str(error), False
        print(printable(f"{verdict:8} {name:10} {detail}"))
    return 0 if healthy else 1


def _system() -> str:
    description = f"{platform.system()} on {platform.machine()}"
    if sys.platform != "linux" or platform.machine() not in ("x86_64", "aarch64"):
        raise Error(f"{description}; softwarp needs Linux on x86_64 or aarch64")
    return description


def _package(name: str) -> str:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        raise Error(f"not installed: pip install {name}") from None


def _cache() -> str:
    cache = current_cache()
    try:
        os.makedirs(cache.folder, 0o700, exist_ok=True)
        tempfile.TemporaryFile(dir=cache.folder).close()
    except OSError as error:
        raise _Absent(
            f"{cache.folder}: {error.strerror}, so every run compiles again; set SOFTWARP_CACHE"
        ) from None
    used = sum(size for _, size, _ in cache.entries())
    return f"{cache.folder}, {used / MIB:,.1f} of {cache.bound / MIB:,.0f} MiB used"


def _trial() -> str:
    from softwarp.api.device import device  # NumPy may be what is missing

    total, threads = device().zeros(1, "uint32"), 100
    device().load(_TRIAL)["trial"].launch(1, threads, total, timeout=10)
    if total.get()[0] != sum(range(threads)):
        raise Error(f"it gave {total.get()[0]}, not {sum(range(threads))}")
    return f"ran on {device().name!r} and gave the right answer"


def _libpython() -> str:
    path = embedding.find().library
    if not path.is_absolute():
        raise _Absent(f"`softwarp run` needs it for native programs: {embedding.ADVICE}")
    return str(path)


def _real_gpu() -> str:
    try:
        return Driver().description
    except DeviceError as error:
        raise _Absent(f"optional; {error}") from None


def _headers() -> str:
    found = nvidia_headers()
    if not found:
        raise _Absent(f"optional, for fp16, cooperative groups, CUB and Thrust: {EXTRA}")
    return str(found.include)


def _ptxas() -> str:
    path = nvidia.program("ptxas")
    if not path:
        raise _Absent("optional, for counts of registers: pip install nvidia-cuda-nvcc")
    return str(path)


def _system_compiler() -> str:
    path = shutil.which("g++")
    if not path:
        raise _Absent("optional; without it, the first C++ program waits while libc++ is built")
    return path


def _framework(framework: Framework) -> str:
    installed = (each for each in metadata.distributions() if each.name)
    found = next((e for e in installed if re.fullmatch(framework.distribution, e.name)), None)
    if not found:
        raise _Absent("optional; it may be in another environment than softwarp")
    try:
        framework.require(found.version)
    except Error as error:
        raise _Absent(str(error)) from None
    if found.version.endswith("+cpu"):
        return f"{found.version}: it has no `cuda`, but Triton's kernels take its tensors"
    if framework is CUPY and not all(
        [*map(find_spec, ("Cython", "unearth")), nvidia.program("nvcc")]
    ):
        raise _Absent(f"{found.version} is there, but needs {rebuilding.EXTRA}")
    return f"{found.version} (tested: {framework.tested}): {framework.how}"
