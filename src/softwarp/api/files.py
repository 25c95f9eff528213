"""Reads what users give as a module."""

import os
from collections.abc import Sequence

from softwarp.abi.kernels import GIB
from softwarp.errors import LoadError

Input = str | os.PathLike[str] | bytes | bytearray | memoryview

MAX_MODULE_SIZE = 1 * GIB
_SOURCES = (".cu", ".CU", ".c")


def read_input(source: Input | Sequence[Input]) -> list[tuple[str, bytes]]:
    """The name and the content of each file."""
    sources = source if isinstance(source, list | tuple) else [source]
    if not sources:
        raise LoadError("there is nothing to load: the list is empty")
    names = [f"<bytes {i}>" for i in range(len(sources))] if len(sources) > 1 else ["<bytes>"]
    return list(map(_read, sources, names))


def _read(source: object, fallback_name: str) -> tuple[str, bytes]:
    if isinstance(source, bytes | bytearray | memoryview):
        name, data = fallback_name, bytes(source)
    elif isinstance(source, str | os.PathLike):
        name = os.fsdecode(source)
        data = _read_file(name)
        if name.endswith(_SOURCES):
            from softwarp.building.modules import compile_file

            data = compile_file(name)
    else:
        raise LoadError(
            f"a module is loaded from a path or from bytes, not {type(source).__name__}"
        )
    if len(data) > MAX_MODULE_SIZE:
        raise _too_large(name)
    return name, data


def _read_file(name: str) -> bytes:
    if ".version" in name and "\n" in name:
        raise LoadError("a string is taken for a path; to load PTX text, pass `text.encode()`")
    try:
        with open(name, "rb") as file:
            size = os.fstat(file.fileno()).st_size
            if size > MAX_MODULE_SIZE:
                raise _too_large(name)
            return file.read(size or MAX_MODULE_SIZE + 1)  # a pipe has no size, and maybe no end
    except OSError as error:
        raise LoadError(f"{name}: {error.strerror}") from None
    except ValueError as error:
        raise LoadError(f"{name!r}: {error}") from None


def _too_large(name: str) -> LoadError:
    return LoadError(f"{name}: the file is larger than the limit of {MAX_MODULE_SIZE:,} bytes")
