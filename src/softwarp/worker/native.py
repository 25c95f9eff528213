"""Builds softwarp's own C."""

from functools import cache

from softwarp.abi import bytecode, engines
from softwarp.abi.requests import CORE, ENGINES, INTERPRETER
from softwarp.toolchain import host
from softwarp.toolchain.own_c import PACKAGE, unit_of


@cache
def build_library(folder: str, cpu: str) -> bytes:
    """The core suits every CPU. All others use vectors."""
    tuning = [f"-march={cpu}"] if cpu else host.FOR_THIS_CPU * (folder != CORE)
    unit = unit_of([folder], *{INTERPRETER: [bytecode], ENGINES: [engines]}.get(folder, []))
    return host.link(host.compile_c(unit, PACKAGE, "-O2", "-fno-math-errno", *tuning))
