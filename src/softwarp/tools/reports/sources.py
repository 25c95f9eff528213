"""From places in modules and programs to the user's own lines, with their text."""

import ctypes
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import dropwhile
from pathlib import Path

from softwarp.abi.protocol import Place
from softwarp.errors import Error
from softwarp.host.origins import Origin
from softwarp.loading.binary import Binary, host_lines
from softwarp.tools.reports.findings import Line, Location

_OF_A_LIBRARY = re.compile(
    r"-packages/|/softwarp/toolchain/|^/usr/(include|lib|local/cuda)|/stand-ins/|\.stub\.c$"
    r"|/include/(cccl|crt|cub|cuda|cute|cutlass|thrust|cooperative_groups|sm_\d|device_|surface_|texture_)"
)
_LARGEST_FILE, _LONGEST_LINE = 1 << 22, 240
_CALLERS = 8
_STAND_IN = re.compile(rb"lib(cuda|cudart|cublas|cublasLt|cufft|curand|cusolver|nccl)\.so")


def is_of_library(file: str) -> bool:
    return bool(_OF_A_LIBRARY.search(file))


def split_lines(text: str) -> list[str]:
    return [line[:_LONGEST_LINE] for line in re.split(r"\r\n|\r|\n", text.lstrip("\ufeff"))]


@lru_cache(maxsize=32)
def _read(file: str, _changed: int) -> list[str]:
    return split_lines(Path(file).read_bytes().decode(errors="replace"))


def lines_of(file: str, binary: Binary | None = None) -> list[str]:
    """None, if it cannot be read."""
    if binary and file == "<source>":
        source = binary.source
        return split_lines(source if isinstance(source, str) else source.decode(errors="replace"))
    with suppress(OSError, ValueError):
        if os.path.isfile(file) and (status := os.stat(file)).st_size <= _LARGEST_FILE:
            return _read(file, status.st_mtime_ns)
    return []


def at_calls(chain: Sequence[Sequence[object]], binary: Binary | None = None) -> Location:
    """The innermost that is not in a library."""
    calls = tuple(Line(re.sub(r".*/(<\w+>)$", r"\1", str(f)), int(str(n))) for f, n in chain)
    file, line = next((call for call in calls if not is_of_library(call.file)), calls[0])
    text = "".join(lines_of(file, binary)[line - 1 : line]).strip()
    return Location(file=file, line=line, text=text, calls=calls)


def at_place(place: Place | None, binary: Binary) -> Location:
    if place is None:
        return Location(file=binary.name)
    if place["source"]:
        return replace(at_calls(place["source"], binary), instruction=place["text"])
    position = "" if place["line"] else f"{place['position']}: "
    return Location(file=binary.name, line=place["line"], instruction=position + place["text"])


class _SymbolInfo(ctypes.Structure):
    _fields_ = (("path", ctypes.c_char_p), ("base", ctypes.c_uint64), ("rest", ctypes.c_void_p * 2))


def _file_at(address: int) -> tuple[bytes, int]:
    info = _SymbolInfo()
    ctypes.CDLL(None).dladdr(ctypes.c_void_p(address), ctypes.byref(info))
    return info.path or b"", info.base


def callers_of_stand_ins(addresses: Sequence[int]) -> list[tuple[int, tuple[bytes, int]]]:
    """The return addresses outside them, innermost first, with each one's file and base."""
    files = [_file_at(address) for address in addresses]
    inside = [i for i, (path, _) in enumerate(files) if _STAND_IN.search(path)]
    return list(zip(addresses, files, strict=True))[inside[-1] + 1 :] if inside else []


@lru_cache(maxsize=256)
def _at_native(addresses: tuple[int, ...]) -> Location:
    """The first caller of the stand-in libraries that has a line of the user's."""
    callers = callers_of_stand_ins(addresses)
    # After a fault come the signal's own frame, and perhaps `memcpy`.
    callers = list(dropwhile(lambda caller: b"/libc.so" in caller[1][0], callers))
    chain: list[tuple[str, int]] = []
    for address, (path, base) in callers[:_CALLERS]:
        if b"/libc.so" in path:
            break
        is_library = b".so" in os.path.basename(path)
        with suppress(Error):
            readable = os.fsdecode(path) if is_library else f"/proc/{os.getpid()}/exe"
            chain += host_lines(readable, base, [address - 1])[0]
        if any(not is_of_library(file) for file, _ in chain):
            return at_calls(chain)
    offsets = (f"{os.fsdecode(path)}+{address - base:#x}" for address, (path, base) in callers)
    return Location(instruction=next(offsets, ""))


def at_origin(origin: Origin) -> Location:
    if isinstance(origin, list):
        return _at_native(tuple(origin))
    return at_calls([origin]) if origin else Location()


def note(what: str, where: Location) -> list[str]:
    """Such as "allocated at a.cu:7", if the place is known."""
    place = str(Line(where.file or "", where.line)) if where.line else where.instruction
    return [f"{what} at {place}"] * bool(place)


def advice_on(host: Location) -> list[str]:
    """If the place in a native program has no line."""
    return ["for the host's line, compile the program with -g"] * bool(
        host.instruction and not host.line
    )
