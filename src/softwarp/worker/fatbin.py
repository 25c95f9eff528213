"""Takes the PTX out of NVIDIA's container."""

from softwarp.abi.fatbin import LZ4, PTX, ZSTD, Entry, entries_of, versions_in
from softwarp.abi.kernels import GIB
from softwarp.abi.ptxas_options import PtxasOptions
from softwarp.errors import LoadError, NoPortableCode
from softwarp.targets.compatibility import Versions, version_to_run

_BEST_LZ4_RATIO = 255
_LARGEST_ENTRY = 1 * GIB


def ptx_in(name: str, data: bytes, architecture: int) -> tuple[bytes, Versions]:
    """The version for this GPU, or the nearest, and what the fatbin was built for."""
    entries = list(entries_of(name, memoryview(data)))
    # Beside `compute_90`, code for `compute_90a` is taken by that GPU alone.
    ranked = sorted(
        entries, key=lambda e: e.is_specific == (e.architecture // 10 == architecture // 10)
    )
    texts = {entry.architecture: entry for entry in ranked if entry.kind == PTX}
    if not texts:
        built = ", ".join(sorted({f"sm_{entry.architecture}" for entry in entries})) or "nothing"
        raise NoPortableCode(
            f"{name}, offset 0: this fatbin has no PTX, only code for {built};"
            " compile with `-gencode arch=compute_80,code=compute_80`"
        )
    versions = versions_in(entries)
    entry = texts[version_to_run(texts, versions, architecture)]
    text = _unpack(name, entry).rstrip(b"\0")
    return text + PtxasOptions.among([entry.options]).comment, versions


def _unpack(name: str, entry: Entry) -> bytes:
    if not entry.flags & (LZ4 | ZSTD):
        return bytes(entry.payload)
    import cramjam  # most modules are not compressed, and start sooner without these
    import zstandard

    place = f"{name}, offset {entry.offset}"
    if entry.full_size > _LARGEST_ENTRY:
        raise LoadError(f"{place}: the entry is larger than the limit of {_LARGEST_ENTRY:,} bytes")
    try:
        if entry.flags & ZSTD:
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
