"""The fatbins in the object files and libraries that nvcc makes for the host."""

from collections.abc import Iterator

from softwarp.abi.fatbin import MAGIC
from softwarp.errors import LoadError

ARCHIVE_MAGIC = b"!<arch>\n"
_MEMBER_HEADER, _SIZE_FIELD = 60, slice(48, 58)


def members(name: str, archive: bytes) -> Iterator[bytes]:
    at = len(ARCHIVE_MAGIC)
    while at < len(archive):
        size, start = archive[at : at + _MEMBER_HEADER][_SIZE_FIELD].strip(), at + _MEMBER_HEADER
        if not size.isdigit() or start + int(size) > len(archive):
            raise LoadError(f"{name}, offset {at}: the archive is cut short or damaged")
        yield archive[start : start + int(size)]
        at = start + int(size) + int(size) % 2


def fatbins(name: str, content: bytes) -> list[bytes]:
    """None in a program or a shared library, whose modules are not meant to be linked."""
    if content[:4] != b"\x7fELF" or content[16:18] != b"\1\0":
        return []
    from softwarp.worker.elf import Elf, well_formed

    with well_formed(name):
        elf = Elf(content)
        found = elf.section("__nv_relfatbin") or elf.section(".nv_fatbin")
    return [found] if found.startswith(MAGIC) else []
