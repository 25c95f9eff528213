"""Clang's offload bundles, which hold code for several targets."""

import struct
import zlib

import zstandard

from softwarp.abi.kernels import GIB
from softwarp.errors import LoadError
from softwarp.gcn3.chips import SUPPORTED

MAGIC, COMPRESSED_MAGIC = b"__CLANG_OFFLOAD_BUNDLE__", b"CCOB"
_COMPRESSED_HEADERS = {1: 20, 2: 24, 3: 32}  # their sizes, by version
_ZLIB = 0


def code_object_in(name: str, data: bytes) -> bytes:
    """The one for the newest chip that is supported."""
    if data.startswith(COMPRESSED_MAGIC):
        data = _decompressed(name, data)
    at, found = len(MAGIC), {}
    try:
        (count,) = struct.unpack_from("<Q", data, at)
        at += 8
        for _ in range(count):
            start, size, length = struct.unpack_from("<3Q", data, at)
            if max(start + size, at + 24 + length) > len(data):
                raise struct.error
            target = data[at + 24 : at + 24 + length].decode(errors="replace")
            if not target.startswith("host"):
                found[target.split(":")[0].rpartition("-")[2]] = data[start : start + size]
            at += 24 + length
    except struct.error:
        raise LoadError(f"{name}, offset {at:#x}: the bundle is cut short or damaged") from None
    for chip in reversed(SUPPORTED):
        if chip in found:
            return found[chip]
    raise LoadError(
        f"{name}: the bundle has code for {', '.join(found) or 'no GPU'}, and softwarp runs"
        f" {', '.join(SUPPORTED)}"
    )


def _decompressed(name: str, data: bytes) -> bytes:
    try:
        version, method = struct.unpack_from("<HH", data, len(COMPRESSED_MAGIC))
        packed = data[_COMPRESSED_HEADERS[version] :]
        if method == _ZLIB:
            return zlib.decompressobj().decompress(packed, GIB)
        reader = zstandard.ZstdDecompressor().stream_reader(packed)
        return b"".join(reader.read(GIB >> 10) for _ in range(1 << 10))
    except (struct.error, KeyError, zlib.error, zstandard.ZstdError):
        raise LoadError(f"{name}, offset 4: the compressed bundle is damaged") from None
