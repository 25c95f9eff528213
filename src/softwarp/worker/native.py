"""Builds softwarp's own C."""

from functools import cache

from softwarp.toolchain import host
from softwarp.toolchain.own_c import PACKAGE, unit_of


@cache
def build_runtime(tools: bool, cpu: str) -> bytes:
    """The core, or else the library of the checks and the profiler, which uses vectors."""
    source = unit_of(["tools/native" if tools else "devices/native"])
    tuning = [f"-march={cpu}"] if cpu else host.FOR_THIS_CPU * tools
    return host.link(host.compile_c(source, PACKAGE, "-O2", *tuning))
