"""Builds softwarp's own C: the runtime, and the stand-ins for CUDA's libraries."""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import cache
from pathlib import Path

import softwarp
from softwarp.abi import images, kernels, tools
from softwarp.targets import DEFAULT
from softwarp.toolchain import host

_PACKAGE = Path(softwarp.__file__).parent


def _definitions() -> Iterator[str]:
    limits = {name.upper(): value for name, value in vars(DEFAULT).items() if "multi" in name}
    for name, value in (vars(kernels) | vars(images) | vars(tools) | limits).items():
        if name.isupper() and isinstance(value, int):
            yield f"#define {name} {value}ull"
        elif isinstance(value, type) and issubclass(value, IntEnum) and value is not IntEnum:
            prefix = re.sub(r"\B(?=[A-Z])", "_", name).upper()
            members = "".join(f"{prefix}_{member.name} = {member}, " for member in value)
            yield f"enum {{ {members}{prefix}_COUNT }};"


@cache
def build_runtime(tools: bool) -> bytes:
    """The runtime, or else the library of the checks and the profiler, which uses vectors."""
    folder = _PACKAGE / ("tools/native" if tools else "devices/native")
    flags = ["-O2", *host.FOR_THIS_CPU * tools]
    includes = (f'#include "{path.name}"' for path in sorted(folder.glob("*.c")))
    return host.link(host.compile_c("\n".join([*_definitions(), *includes, ""]), folder, *flags))


def build_stand_in(soname: str, source: str, versioned: bool, linked_to: bytes) -> bytes:
    code = host.compile_c(source, _PACKAGE / "standins/cuda/native", "-O0")
    flags: list[str | bytes] = ["-soname", soname, "-rpath", "$ORIGIN", "-Bsymbolic"]
    if versioned:
        flags += ["--version-script", f"{soname} {{ global: *; }};".encode()]
    return host.link(code, *flags, *filter(None, [linked_to]))
