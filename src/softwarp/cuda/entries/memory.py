"""Allocating memory, and asking about pointers."""

import struct

from softwarp.cuda import allocations, raw
from softwarp.cuda.allocations import Allocation, Kind, allocate, containing, starting_at
from softwarp.cuda.api import Int, Triple, UInt, entry
from softwarp.cuda.machine import current, machine, thread
from softwarp.cuda.status import Refusal, Status, require
from softwarp.cuda.streams import finish_all, forbid_while_capturing

_PITCH_ALIGNMENT = 512
_HOST, _DEVICE, _MANAGED = 1, 2, 3
_NO_DEVICE, _DEVICE_POINTER = -2, 3
_FORMATS = dict.fromkeys((1, 3, 4, 7, 11, 12, 14, 17, 18, 19), "Q")
_FORMATS |= dict.fromkeys((2, 6, 8, 9, 10, 13, 15, 16, 21), "i")


def give(out: int, kind: Kind, size: int, flags: int = 0) -> None:
    require(out)
    forbid_while_capturing()
    raw.put(out, "P", allocate(kind, size, flags).address if size else 0)


def release(allocation: Allocation) -> None:
    """As on a GPU, this waits for all work, any of which might use the memory."""
    forbid_while_capturing()
    finish_all()
    current()
    allocation.destroy()


@entry("cuMemAlloc_v2")
def allocate_on_device(out: int, size: int) -> None:
    current()
    require(size)
    give(out, Kind.DEVICE, size)


@entry("cudaMalloc")
def allocate_maybe_nothing(out: int, size: int) -> None:
    give(out, Kind.DEVICE, size)


@entry("cuMemAllocManaged cudaMallocManaged")
def allocate_managed(out: int, size: int, flags: UInt) -> None:
    require(size and flags in (1, 2))
    give(out, Kind.MANAGED, size, flags)


@entry("cuMemAllocHost_v2 cudaMallocHost")
def allocate_pinned(out: int, size: int) -> None:
    give(out, Kind.PINNED, size)


@entry("cuMemHostAlloc cudaHostAlloc")
def allocate_pinned_with_flags(out: int, size: int, flags: UInt) -> None:
    require(flags < 8)
    give(out, Kind.PINNED, size, flags)


def _pitch(width: int) -> int:
    return -(-width // _PITCH_ALIGNMENT) * _PITCH_ALIGNMENT


@entry("cuMemAllocPitch_v2 cudaMallocPitch")
def allocate_pitched(out: int, pitch: int, width: int, height: int) -> None:
    raw.put(pitch, "N", _pitch(width))
    give(out, Kind.DEVICE, _pitch(width) * height)


@entry("cudaMalloc3D")
def allocate_volume(out: int, extent: Triple) -> None:
    width, height, depth = raw.get(extent, "3N")
    give(out, Kind.DEVICE, _pitch(width) * height * depth)
    raw.put(out + 8, "3N", _pitch(width), width, height)


@entry("cuMemFree_v2 cudaFree")
def free(address: int) -> None:
    current()
    if address:
        if not containing(address):
            allocations.report_refusal("free", address, 0)
        release(starting_at(address, Kind.DEVICE, Kind.MANAGED))


@entry("cuMemFreeHost cudaFreeHost")
def free_pinned(address: int) -> None:
    current()
    if address:
        release(starting_at(address, Kind.PINNED))


@entry("cuMemHostRegister cuMemHostRegister_v2 cudaHostRegister")
def register(address: int, size: int, flags: UInt) -> None:
    require(address and size and flags < 16)
    require(not allocations.overlaps_any(address, size), Status.HOST_MEMORY_ALREADY_REGISTERED)
    Allocation(Kind.REGISTERED, address, size, flags=flags)


@entry("cuMemHostUnregister cudaHostUnregister")
def unregister(address: int) -> None:
    release(starting_at(address, Kind.REGISTERED, otherwise=Status.HOST_MEMORY_NOT_REGISTERED))


def _known(address: int) -> Allocation:
    machine()
    found = containing(address)
    if found is None:
        raise Refusal(Status.INVALID_VALUE)
    return found


@entry("cuMemHostGetDevicePointer_v2 cudaHostGetDevicePointer")
def get_device_pointer(out: int, address: int, flags: UInt) -> None:
    require(_known(address).is_host and not flags)
    _known(address).expose()
    raw.put(out, "P", address)


@entry("cuMemHostGetFlags cudaHostGetFlags")
def get_host_flags(out: int, address: int) -> None:
    require(_known(address).is_host)
    raw.put(out, "I", _known(address).flags)


@entry("cuMemGetInfo_v2 cudaMemGetInfo")
def get_usage(free: int, total: int) -> None:
    gpu = current().gpu
    raw.put_if_wanted(free, "N", gpu.capacity - gpu.used)
    raw.put_if_wanted(total, "N", gpu.capacity)


@entry("cuMemGetAddressRange_v2")
def get_range(start: int, size: int, address: int) -> None:
    current()
    require(containing(address), Status.NOT_FOUND)
    raw.put_if_wanted(start, "P", _known(address).address)
    raw.put_if_wanted(size, "N", _known(address).size)


def _attribute(number: int, address: int, found: Allocation | None) -> bytes:
    """By the numbers of CUpointer_attribute. Unknown memory gives zeros."""
    require(number in _FORMATS)
    if found is None:
        return struct.pack(_FORMATS[number], _NO_DEVICE * (number == 9))
    if number == _DEVICE_POINTER:
        found.expose()
    values = {
        1: found.context.handle,
        2: _HOST if found.is_host else _DEVICE,
        _DEVICE_POINTER: address,
        4: address * (found.is_host or found.is_managed),
        7: found.handle,
        8: found.is_managed,
        9: found.context.gpu.ordinal,
        10: found.kind is Kind.DEVICE and not found.pool,
        **dict.fromkeys((11, 19), found.address),
        **dict.fromkeys((12, 18), found.size),
        13: True,
        16: found.access,
        17: found.pool.handle if found.pool else 0,
    }
    return struct.pack(_FORMATS[number], values.get(number, 0))


@entry("cuPointerGetAttribute")
def get_attribute(out: int, number: Int, address: int) -> None:
    if thread.accepts_pageable and number == _DEVICE_POINTER and allocations.is_pageable(address):
        thread.passed_pageable = True
        raw.put(out, "P", address)
    else:
        raw.put_bytes(out, _attribute(number, address, _known(address)))


@entry("cuPointerSetAttribute")
def set_attribute(value: int, number: Int, address: int) -> None:
    """The only one asks that blocking copies really block, which they always do."""
    require(_known(address) and number == 6)


@entry("cuPointerGetAttributes")
def get_attributes(count: UInt, numbers: int, outs: int, address: int) -> None:
    machine()
    for number, out in zip(raw.get(numbers, f"{count}i"), raw.get(outs, f"{count}P"), strict=True):
        raw.put_bytes(out, _attribute(number, address, containing(address)))


@entry("cudaPointerGetAttributes")
def describe_pointer(out: int, address: int) -> None:
    found = containing(address)
    if found is None:
        raw.put(out, "iiPP", 0, _NO_DEVICE, 0, address)
        return
    kind = _HOST if found.is_host else _MANAGED if found.is_managed else _DEVICE
    found.expose()
    raw.put(out, "iiPP", kind, found.context.gpu.ordinal, address, address * (kind != _DEVICE))
