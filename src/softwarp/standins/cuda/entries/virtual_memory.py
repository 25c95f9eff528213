"""Addresses and memory that are reserved, made and mapped separately."""

import ctypes
import os

from softwarp.abi.core import Kind, Region
from softwarp.abi.kernels import MIB
from softwarp.host import libc
from softwarp.host.memory_files import memory_file
from softwarp.standins.bridge import raw
from softwarp.standins.bridge.entries import entry
from softwarp.standins.bridge.refusals import Refusal
from softwarp.standins.cuda.allocations import READ, READ_WRITE, adopt, containing, disown
from softwarp.standins.cuda.handles import Handled
from softwarp.standins.cuda.machine import finish_all, gpu, machine
from softwarp.standins.cuda.status import Status, require

GRANULARITY = 2 * MIB
_ON_DEVICE = 1  # of CUmemLocationType
_reserved: dict[int, tuple[int, int, int]] = {}  # the size, and the arena's own start and size


class Backing(Handled):
    """A file in memory, so that it can be mapped more than once."""

    UNKNOWN = Status.INVALID_VALUE

    def __init__(self, size: int, is_on_host: bool) -> None:
        super().__init__()
        self.is_on_host = is_on_host
        self.size, self.file = size, memory_file()
        os.ftruncate(self.file, size)

    def destroy(self) -> None:
        super().destroy()
        os.close(self.file)


def _opened(address: int) -> int:
    return machine().backend.arena.opened(address)


def _mapping_at(address: int) -> Region:
    found = containing(address)
    if not found or found.kind != Kind.MAPPED:
        raise Refusal(Status.INVALID_VALUE)
    return found


def _mappings(address: int, size: int) -> list[Region]:
    found = [_mapping_at(address)]
    while (end := found[-1].address + found[-1].size) < address + size:
        found.append(_mapping_at(end))
    require((found[0].address, end) == (address, address + size))
    return found


def _is_unmapped(address: int, size: int) -> bool:
    return not any(map(containing, range(address, address + size, GRANULARITY)))


def _set_access(mapping: Region, readers: int, writers: int) -> None:
    """The pages allow what any device may do, and the core holds the others back."""
    machine().backend.core.set_access(ctypes.byref(mapping), readers, writers, len(machine().gpus))
    libc.protect(
        _opened(mapping.address), mapping.size, READ_WRITE if writers else READ * bool(readers)
    )


@entry("cuMemGetAllocationGranularity")
def get_granularity(out: int) -> None:
    machine()
    raw.put(out, "N", GRANULARITY)


@entry("cuMemAddressReserve")
def reserve(out: int, size: int, alignment: int, wish: int, flags: int) -> None:
    """The address that a caller would prefer is only a hint."""
    require(out and size and size % GRANULARITY == 0 and alignment.bit_count() <= 1 and not flags)
    length = size + max(alignment, GRANULARITY)
    start = length < machine().backend.arena.size and machine().backend.core.reserve(length)
    require(start, Status.OUT_OF_MEMORY)
    address = machine().backend.arena.closed(start)
    address += -address % max(alignment, GRANULARITY)
    _reserved[address] = size, start, length
    raw.put(out, "P", address)


@entry("cuMemAddressFree")
def unreserve(address: int, size: int) -> None:
    require(_reserved.get(address, (None,))[0] == size and _is_unmapped(address, size))
    machine().backend.core.unreserve(*_reserved.pop(address)[1:])


@entry("cuMemCreate")
def create(out: int, size: int, properties: int, flags: int) -> None:
    """XLA asks for memory that could be shared, so only exporting it is refused."""
    kind, _, location_type, number = raw.get(properties, "4i")
    require(out and size and size % GRANULARITY == 0 and kind and location_type and not flags)
    require(size <= gpu(number if location_type == 1 else 0).capacity, Status.OUT_OF_MEMORY)
    raw.put(out, "Q", Backing(size, location_type != _ON_DEVICE).handle)


@entry("cuMemRelease")
def release(backing: Backing) -> None:
    backing.destroy()


@entry("cuMemMap")
def map_(address: int, size: int, offset: int, backing: Backing, flags: int) -> None:
    require(not offset, Status.NOT_SUPPORTED)
    require(size and (address | size) % GRANULARITY == 0 and size <= backing.size and not flags)
    require(
        any(
            start <= address <= start + length - size
            for start, (length, *_) in _reserved.copy().items()
        )
    )
    require(_is_unmapped(address, size))
    libc.map_file(_opened(address), size, backing.file, offset)
    if backing.is_on_host:
        libc.map_file(address, size, backing.file, offset)
    _set_access(adopt(address, size, Kind.MAPPED), 0, 0)


@entry("cuMemSetAccess")
def set_access(address: int, size: int, descriptions: int, count: int) -> None:
    """What a place on the host is given goes to every device."""
    mappings, words = _mappings(address, size), raw.get(descriptions, "3i" * count)
    for location_type, number, access in zip(words[::3], words[1::3], words[2::3], strict=True):
        require(access in (0, READ, READ_WRITE))
        bits = 1 << gpu(number).ordinal if location_type == _ON_DEVICE else 2**64 - 1
        for mapping in mappings:
            readers = mapping.readers & ~bits | bits * bool(access)
            writers = mapping.writers & ~bits | bits * (access == READ_WRITE)
            every = (1 << len(machine().gpus)) - 1
            _set_access(mapping, readers & every, writers & every)


@entry("cuMemGetAccess")
def get_access(out: int, location: int, address: int) -> None:
    mapping, (location_type, number) = _mapping_at(address), raw.get(location, "2i")
    device = gpu(number).ordinal if location_type == _ON_DEVICE else 0
    raw.put(
        out, "Q", READ_WRITE if mapping.writers >> device & 1 else mapping.readers >> device & 1
    )


@entry("cuMemUnmap")
def unmap(address: int, size: int) -> None:
    mappings = _mappings(address, size)
    finish_all()
    for mapping in mappings:
        disown(mapping)
    libc.decommit(_opened(address), size)
    libc.decommit(address, size)
