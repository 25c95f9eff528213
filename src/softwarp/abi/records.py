"""Structs of 64-bit words that Python and C both use, and the C text for all of the ABI."""

import ctypes
import re
from collections.abc import Iterator
from enum import IntEnum
from types import ModuleType
from typing import TypeVar

Record = ctypes.Structure
SomeRecord = TypeVar("SomeRecord", bound=type[Record])


def record(cls: SomeRecord) -> SomeRecord:
    """Each annotation becomes a word. A C struct begins with them, and may add its own members."""
    cls._fields_ = [(name, ctypes.c_uint64) for name in cls.__annotations__]
    return cls


def c_definitions(*modules: ModuleType) -> Iterator[str]:
    """The modules' numbers, enumerations and records."""
    named = {(name, id(v)): v for module in modules for name, v in vars(module).items()}
    for (name, _), value in named.items():
        prefix = re.sub(r"\B(?=[A-Z])", "_", name).upper()
        if name.isupper() and isinstance(value, int):
            yield f"#define {name} {value}ull"
        elif isinstance(value, type) and issubclass(value, IntEnum) and value is not IntEnum:
            members = "".join(f"{prefix}_{member.name} = {member}, " for member in value)
            yield f"enum {{ {members}{prefix}_COUNT }};"
        elif isinstance(value, type) and issubclass(value, Record) and value is not Record:
            yield f"#define {prefix}_FIELDS word {', '.join(value.__annotations__)}"
