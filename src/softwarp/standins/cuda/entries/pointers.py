"""What can be asked about a pointer."""

import struct

from softwarp.standins.cuda import allocations, raw
from softwarp.standins.cuda.allocations import Allocation, Kind, containing
from softwarp.standins.cuda.api import Int, UInt, entry
from softwarp.standins.cuda.machine import current, machine, thread
from softwarp.standins.cuda.status import Refusal, Status, require

_HOST, _DEVICE, _MANAGED = 1, 2, 3
_NO_DEVICE, _DEVICE_POINTER = -2, 3
_FORMATS = dict.fromkeys((1, 3, 4, 7, 11, 12, 14, 17, 18, 19), "Q")
_FORMATS |= dict.fromkeys((2, 6, 8, 9, 10, 13, 15, 16, 21), "i")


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
