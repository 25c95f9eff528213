"""Addresses and memory that are reserved, made and mapped separately."""

import os

from softwarp.abi.kernels import MIB
from softwarp.host import libc
from softwarp.host.memory_files import memory_file
from softwarp.standins.cuda import raw
from softwarp.standins.cuda.allocations import (
    READ,
    READ_WRITE,
    Allocation,
    Kind,
    overlaps_any,
    starting_at,
)
from softwarp.standins.cuda.api import entry
from softwarp.standins.cuda.handles import Handled
from softwarp.standins.cuda.machine import gpu, machine
from softwarp.standins.cuda.status import Status, require
from softwarp.standins.cuda.streams import finish_all

GRANULARITY = 2 * MIB
_reserved: dict[int, tuple[int, int]] = {}  # the size, and the start of the arena's own range


class Backing(Handled):
    """A file in memory, so that it can be mapped more than once."""

    UNKNOWN = Status.INVALID_VALUE

    def __init__(self, size: int) -> None:
        super().__init__()
        self.size, self.file = size, memory_file()
        os.ftruncate(self.file, size)

    def destroy(self) -> None:
        super().destroy()
        os.close(self.file)


def _mappings(address: int, size: int) -> list[Allocation]:
    found = [starting_at(address, Kind.MAPPED)]
    while (end := found[-1].address + found[-1].size) < address + size:
        found.append(starting_at(end, Kind.MAPPED))
    require(end == address + size)
    return found


@entry("cuMemGetAllocationGranularity")
def get_granularity(out: int) -> None:
    machine()
    raw.put(out, "N", GRANULARITY)


@entry("cuMemAddressReserve")
def reserve(out: int, size: int, alignment: int) -> None:
    """The address that a caller would prefer is only a hint."""
    require(out and size and size % GRANULARITY == 0 and alignment.bit_count() <= 1)
    start = machine().backend.arena.reserve(size + alignment)
    address = start + -start % (alignment or 1)
    _reserved[address] = size, start
    raw.put(out, "P", address)


@entry("cuMemAddressFree")
def unreserve(address: int, size: int) -> None:
    require(_reserved.get(address, (None,))[0] == size and not overlaps_any(address, size))
    start = _reserved.pop(address)[1]
    machine().backend.arena.unreserve(start)


@entry("cuMemCreate")
def create(out: int, size: int, properties: int) -> None:
    _, shareable, location_type, number = raw.get(properties, "4i")
    require(out and size and size % GRANULARITY == 0)
    if shareable:
        raise raw.unsupported("virtual memory that other processes can open")
    require(size <= gpu(number if location_type == 1 else 0).capacity, Status.OUT_OF_MEMORY)
    raw.put(out, "Q", Backing(size).handle)


@entry("cuMemRelease")
def release(backing: Backing) -> None:
    backing.destroy()


@entry("cuMemMap")
def map_(address: int, size: int, offset: int, backing: Backing) -> None:
    require(size and (address | size | offset) % GRANULARITY == 0 and offset + size <= backing.size)
    require(
        any(start <= address <= start + length - size for start, (length, _) in _reserved.items())
    )
    require(not overlaps_any(address, size))
    libc.map_file(address, size, backing.file, offset)
    libc.protect(address, size, 0)
    Allocation(Kind.MAPPED, address, size).access = 0


@entry("cuMemSetAccess")
def set_access(address: int, size: int, descriptions: int, count: int) -> None:
    """Every device gets the most that any is given."""
    access = max(raw.get(descriptions, "8xi" * count), default=0)
    require(access in (0, READ, READ_WRITE))
    for mapping in _mappings(address, size):
        mapping.access = access
    libc.protect(address, size, access)  # mmap has the same numbers


@entry("cuMemGetAccess")
def get_access(out: int, location: int, address: int) -> None:
    raw.put(out, "Q", starting_at(address, Kind.MAPPED).access)


@entry("cuMemUnmap")
def unmap(address: int, size: int) -> None:
    mappings = _mappings(address, size)
    finish_all()
    for mapping in mappings:
        mapping.destroy()
    libc.decommit(address, size)
