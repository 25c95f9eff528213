"""Builds softwarp's own C."""

from functools import cache

from softwarp.abi import bytecode, debugging, engines
from softwarp.abi.requests import CORE, DEBUGGER, ENGINES, INTERPRETER
from softwarp.toolchain import host
from softwarp.toolchain.own_c import PACKAGE, unit_of

_OWN_DEFINITIONS = {INTERPRETER: [bytecode], ENGINES: [engines], DEBUGGER: [debugging]}


@cache
def build_library(folder: str, cpu: str) -> bytes:
    """The core suits every CPU. All others use vectors."""
    tuning = [f"-march={cpu}"] if cpu else host.FOR_THIS_CPU * (folder != CORE)
    unit = unit_of([folder], *_OWN_DEFINITIONS.get(folder, []))
    return host.link(host.compile_c(unit, PACKAGE, "-O2", "-fno-math-errno", *tuning))
