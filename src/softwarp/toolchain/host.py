"""Shared objects for this machine."""

import os
from pathlib import Path

from softwarp.errors import CompileError
from softwarp.host.libc import library_path
from softwarp.toolchain import zig

# libgcc_s has the helpers for halves and for 128-bit integers.
_LIBRARIES = ("libc.so.6", "libm.so.6", "libpthread.so.0", "libdl.so.2", "libgcc_s.so.1")
FOR_THIS_CPU = ["-march=native"] * (os.uname().machine == "x86_64")


def compile_c(source: str, includes: Path, *tuning: str) -> bytes:
    flags = [*tuning, "-std=gnu17", "-D_GNU_SOURCE", "-fPIC", "-fvisibility=hidden"]
    flags += [f"-I{includes}", "-Werror=macro-redefined"]  # all files of a unit share their names
    return zig.run("clang", [*zig.host_c_flags(), *flags, "-xc", source.encode(), "-c", "-o", "-"])


def link(*inputs: str | bytes) -> bytes:
    """An undefined symbol is an error here, not when the result is loaded."""
    return _link([*inputs, *map(library_path, _LIBRARIES)])


def link_kernel(code: bytes) -> bytes:
    """Few kernels call the system's libraries, and reading those is a third of a link's time."""
    try:
        return _link([code])
    except CompileError:
        return link(code)


def _link(inputs: list[str | bytes]) -> bytes:
    flags = ["-shared", "-zdefs", "-znoexecstack", "--threads=1", "--as-needed", "--eh-frame-hdr"]
    return zig.run("ld.lld", [*flags, *inputs, "-o", "-"])
