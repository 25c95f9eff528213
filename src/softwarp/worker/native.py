"""Builds the runtime's C, with a header that holds the numbers of the contract."""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import cache
from pathlib import Path

import softwarp
from softwarp import _abi, _image_abi
from softwarp.toolchain import host


def _definitions() -> Iterator[str]:
    for name, value in (vars(_abi) | vars(_image_abi)).items():
        if name.isupper() and isinstance(value, int):
            yield f"#define {name} {value}ull"
        elif isinstance(value, type) and issubclass(value, IntEnum) and value is not IntEnum:
            prefix = re.sub(r"\B(?=[A-Z])", "_", name).upper()
            members = "".join(f"{prefix}_{member.name} = {member}, " for member in value)
            yield f"enum {{ {members}{prefix}_COUNT }};"


@cache
def build_runtime() -> bytes:
    sources = sorted((Path(softwarp.__file__).parent / "runtime/native").glob("*.c"))
    return host.link(host.compile_c(sources, "\n".join(_definitions()) + "\n"))
