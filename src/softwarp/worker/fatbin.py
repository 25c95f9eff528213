"""Takes the PTX out of NVIDIA's container."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from softwarp import targets
from softwarp.abi.kernels import GIB
from softwarp.errors import LoadError, NoPortableCode

MAGIC = b"\x50\xed\x55\xba"
_HEADER = struct.Struct("<4s2xHQ")
_ENTRY = struct.Struct("<H2xIQI8xI8xQ8xQ")
_PTX = 1
_LZ4, _ZSTD = 0x2000, 0x8000
_BEST_LZ4_RATIO = 255
_LARGEST_ENTRY = 1 * GIB


class _Entry(NamedTuple):
    offset: int
    kind: int
    architecture: int
    flags: int
    payload: memoryview
    full_size: int


def ptx_in(name: str, data: bytes) -> bytes:
    """The newest that softwarp runs in full, or else the oldest."""
    entries = list(_entries(name, memoryview(data)))
    texts = [entry for entry in entries if entry.kind == _PTX]
    if not texts:
        built = ", ".join(sorted({f"sm_{entry.architecture}" for entry in entries})) or "nothing"
        raise NoPortableCode(
            f"{name}, offset 0: this fatbin has no PTX, only code for {built};"
            " compile with `-gencode arch=compute_80,code=compute_80`"
        )
    known = [entry for entry in texts if entry.architecture <= targets.NEWEST]
    choose = max if known else min
    return _unpack(name, choose(known or texts, key=lambda entry: entry.architecture))


def _entries(name: str, data: memoryview) -> Iterator[_Entry]:
    def require(condition: bool, offset: int) -> None:
        if not condition:
            raise LoadError(f"{name}, offset {offset}: the fatbin is cut short or damaged")

    require(len(data) >= _HEADER.size, 0)
    _, at, size = _HEADER.unpack_from(data)
    end = at + size
    require(_HEADER.size <= at <= end <= len(data), 0)
    while at < end:
        require(at + _ENTRY.size <= end, at)
        kind, header, size, packed, architecture, flags, full_size = _ENTRY.unpack_from(data, at)
        start = at + header
        require(header >= _ENTRY.size and start + size <= end and packed <= size, at)
        compressed = flags & (_LZ4 | _ZSTD)
        yield _Entry(
            at,
            kind,
            architecture,
            flags,
            data[start : start + (packed if compressed else size)],
            full_size,
        )
        at = start + size


def _unpack(name: str, entry: _Entry) -> bytes:
    if not entry.flags & (_LZ4 | _ZSTD):
        return bytes(entry.payload)
    import cramjam  # most modules are not compressed, and start sooner without these
    import zstandard

    place = f"{name}, offset {entry.offset}"
    if entry.full_size > _LARGEST_ENTRY:
        raise LoadError(f"{place}: the entry is larger than the limit of {_LARGEST_ENTRY:,} bytes")
    try:
        if entry.flags & _ZSTD:
            text = (
                zstandard.ZstdDecompressor()
                .stream_reader(bytes(entry.payload))
                .read(entry.full_size + 1)
            )
        else:
            room = bytearray(min(entry.full_size, _BEST_LZ4_RATIO * len(entry.payload)))
            size = cramjam.lz4.decompress_block_into(bytes(entry.payload), room, len(room))
            text = bytes(room[:size])
    except (zstandard.ZstdError, cramjam.DecompressionError, ValueError) as error:
        raise LoadError(f"{place}: the compressed PTX is damaged: {error}") from None
    if len(text) != entry.full_size:
        raise LoadError(f"{place}: the compressed PTX is damaged: it has the wrong length")
    return text
