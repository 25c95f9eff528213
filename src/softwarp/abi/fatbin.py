"""NVIDIA's container for the versions of a module, as far as its headers go."""

import re
import struct
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from softwarp.errors import LoadError
from softwarp.targets.compatibility import Versions

MAGIC = b"\x50\xed\x55\xba"
PTX, MACHINE_CODE = 1, 2
LZ4, ZSTD = 0x2000, 0x8000
HEADER = struct.Struct("<4sHHQ")  # the magic, a version, its own size, and that of the entries
_ENTRY = struct.Struct("<HHIQIIHHIIIQ8xQ")
_PLACE = struct.Struct("<II")  # of a string in an entry's header: its offset and size
_FOR_64_BIT_LINUX = 0x11
# softwarp needs PTX even where a build asks only for machine code. Then each entry's name lists
# what was asked for, so that the program runs on no more GPUs than it otherwise would.
_FOR_ONE_GPU_OR_FAMILY = 3 << 20
_ASKED = "softwarp-asked"


class Entry(NamedTuple):
    offset: int
    kind: int
    architecture: int
    flags: int
    name: str
    options: str  # for ptxas
    payload: memoryview
    full_size: int

    @property
    def is_specific(self) -> bool:
        return bool(self.flags & _FOR_ONE_GPU_OR_FAMILY)


def entries_of(name: str, data: memoryview) -> Iterator[Entry]:
    def require(condition: bool, offset: int) -> None:
        if not condition:
            raise LoadError(f"{name}, offset {offset}: the fatbin is cut short or damaged")

    require(len(data) >= HEADER.size, 0)
    _, _, at, size = HEADER.unpack_from(data)
    end = at + size
    require(HEADER.size <= at <= end <= len(data), 0)
    while at < end:
        require(at + _ENTRY.size <= end, at)
        fields = _ENTRY.unpack_from(data, at)
        kind, _, header_size, size, packed, options_at, _, _, architecture = fields[:9]
        name_at, name_size, flags, full_size = fields[9:]
        start = at + header_size
        require(header_size >= _ENTRY.size and start + size <= end and packed <= size, at)
        header = data[at:start]
        has_options = kind == PTX and 0 < options_at <= header_size - _PLACE.size
        options = _string(header, *_PLACE.unpack_from(header, options_at)) if has_options else ""
        payload = data[start : start + (packed if flags & (LZ4 | ZSTD) else size)]
        title = _string(header, name_at, name_size)
        yield Entry(at, kind, architecture, flags, title, options, payload, full_size)
        at = start + size


def _string(header: memoryview, offset: int, size: int) -> str:
    return bytes(header[offset : offset + size]).decode(errors="replace")


def name_for(asked: Versions) -> str:
    return "-".join([_ASKED, *str(asked).split(", ")])


def versions_in(entries: Sequence[Entry]) -> Versions:
    """Those that its build asked for."""
    for name in (entry.name for entry in entries if entry.name.startswith(_ASKED)):
        portable, native = (re.findall(rf"-{kind}_(\d{{2,3}})", name) for kind in ("compute", "sm"))
        return Versions({*map(int, portable)}, {*map(int, native)})
    return Versions(
        *({e.architecture for e in entries if e.kind == kind} for kind in (PTX, MACHINE_CODE))
    )


def fatbin_of(texts: Mapping[int, bytes], asked: Versions) -> bytes:
    """With the PTX for each architecture, not compressed."""

    def padded(string: bytes) -> bytes:
        return string + bytes(8 - len(string) % 8)

    name, body = name_for(asked).encode(), b""
    options_at = _ENTRY.size + len(padded(name))
    header_size = options_at + 2 * _PLACE.size
    for architecture, text in texts.items():
        major, minor = re.findall(rb"\.version (\d+)\.(\d+)", text)[0]
        body += _ENTRY.pack(
            PTX, 0x101, header_size, len(padded(text)), 0, options_at, int(minor), int(major),
            architecture, _ENTRY.size, len(name), _FOR_64_BIT_LINUX, 0,
        )  # fmt: skip
        body += padded(name) + padded(_PLACE.pack(options_at + _PLACE.size, 0)) + padded(text)
    return HEADER.pack(MAGIC, 1, HEADER.size, len(body)) + body
