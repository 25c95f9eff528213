"""Code as it lies in the program's memory."""

import ctypes
from collections.abc import Iterator
from contextlib import suppress

from softwarp.abi.fatbin import MAGIC, PTX, entries_of, versions_in
from softwarp.errors import LoadError
from softwarp.standins.bridge import raw
from softwarp.targets.compatibility import Versions

_FATBIN, _WRAPPER, _ELF = int.from_bytes(MAGIC, "little"), 0x466243B1, 0x464C457F
registered: dict[int, list[int]] = {}  # the addresses of each library's fatbins, by its handle


def wrapped_at(wrapper: int) -> list[int]:
    """The addresses of the images that a compiler's wrapper points to."""
    _, version, data, extra = raw.get(wrapper, "IIPP")
    if version != 2 or not extra:
        return [data]
    units: list[int] = []  # with -rdc=true, only the objects from before linking have PTX
    while unit := raw.get(extra + 8 * len(units), "P")[0]:
        units.append(unit)
    return units


def images_at(address: int) -> list[bytes]:
    """Each format tells its own length."""
    first = raw.get_bytes(address, 1)
    (magic,) = raw.get(address, "I") if first in (b"\x50", b"\xb1", b"\x7f") else (0,)
    if magic == _WRAPPER:
        return [image for unit in wrapped_at(address) for image in images_at(unit)]
    if magic == _FATBIN:
        return [raw.get_bytes(address, _size_of(address))]
    if magic == _ELF:
        return [raw.get_bytes(address, 64)]  # enough to say what it is
    return [raw.get_text(address).encode(errors="surrogateescape")]


def _size_of(fatbin: int) -> int:
    return int(sum(raw.get(fatbin + 6, "=HQ")))


def registered_versions() -> Iterator[Versions]:
    """Of those that softwarp can run at all. Only their headers are read."""
    for address in (unit for units in registered.copy().values() for unit in units):
        if raw.get_bytes(address, len(MAGIC)) == MAGIC:
            in_place = (ctypes.c_char * _size_of(address)).from_address(address)
            with suppress(LoadError):  # which is reported if that one is ever used
                entries = list(entries_of("", memoryview(in_place).cast("B")))
                if any(entry.kind == PTX for entry in entries):
                    yield versions_in(entries)
