"""Advice on caches and placement. Like hardware, softwarp may ignore it, and only keeps it."""

import ctypes
import struct
from collections import defaultdict

from softwarp.abi.core import Kind, Role
from softwarp.standins.bridge import raw
from softwarp.standins.bridge.entries import Int, UInt, entry
from softwarp.standins.bridge.refusals import Refusal
from softwarp.standins.cuda.allocations import check_range, containing
from softwarp.standins.cuda.libraries import Function
from softwarp.standins.cuda.machine import current, gpu
from softwarp.standins.cuda.status import Status, require
from softwarp.standins.cuda.streams import Stream

_READ_MOSTLY, _PREFERRED, _ACCESSED_BY, _PREFETCHED = range(1, 5)  # of CUmem_range_attribute
_WITHOUT_DEVICE = (1, 2, 4)  # of CUmem_advise
_ATTACH_GLOBAL, _ATTACH_HOST, _ATTACH_SINGLE = 1, 2, 4
_HOST, _NOWHERE = -1, -2
_ATTRIBUTE_SIZE, _PRIORITY = 64, 8
_hints: defaultdict[int, dict[int, bytes]] = defaultdict(dict)  # by stream
_advice: defaultdict[int, dict[int, list[int]]] = defaultdict(dict)  # by the region's identity


@entry("cuCtxSetCacheConfig cudaDeviceSetCacheConfig cudaThreadSetCacheConfig")
def set_cache_preference(preference: UInt) -> None:
    require(preference <= 3)
    current().cache_preference = preference


@entry("cuCtxGetCacheConfig cudaDeviceGetCacheConfig cudaThreadGetCacheConfig")
def get_cache_preference(out: int) -> None:
    raw.put(out, "i", current().cache_preference)


@entry("cuCtxSetSharedMemConfig cudaDeviceSetSharedMemConfig")
def set_bank_size(size: UInt) -> None:
    require(current() and size <= 2)


@entry("cuCtxGetSharedMemConfig cudaDeviceGetSharedMemConfig")
def get_bank_size(out: int) -> None:
    current()
    raw.put(out, "i", 1)  # always four bytes


@entry(
    "cuFuncSetCacheConfig cuKernelSetCacheConfig cudaFuncSetCacheConfig cuFuncSetSharedMemConfig"
    " cudaFuncSetSharedMemConfig"
)
def set_function_preference(function: Function, preference: UInt) -> None:
    require(preference <= 3)


@entry("cuCtxResetPersistingL2Cache cudaCtxResetPersistingL2Cache")
def reset_persisting_lines() -> None:
    current()


@entry("cuStreamSetAttribute cudaStreamSetAttribute")
def set_stream_attribute(stream: Stream, number: Int, value: int) -> None:
    _hints[stream.handle][number] = raw.get_bytes(value, _ATTRIBUTE_SIZE)


@entry("cuStreamGetAttribute cudaStreamGetAttribute")
def get_stream_attribute(stream: Stream, number: Int, out: int) -> None:
    unset = struct.pack("i", ctypes.c_int(stream.record.priority).value * (number == _PRIORITY))
    raw.put(out, f"{_ATTRIBUTE_SIZE}s", _hints[stream.handle].get(number, unset))


@entry("cuStreamCopyAttributes cudaStreamCopyAttributes")
def copy_stream_attributes(target: Stream, source: Stream) -> None:
    _hints[target.handle] = dict(_hints[source.handle])


def _advice_on(address: int, size: int) -> dict[int, list[int]]:
    """Advice is kept for the whole allocation."""
    current()
    found = containing(address)
    if found is None or found.kind not in (Kind.MANAGED, Kind.MANAGED_VARIABLE):
        raise Refusal(Status.INVALID_VALUE)
    check_range(address, size)
    return _advice[found.identity]


def _device_of(location: int) -> int:
    kind, number = location & 0xFFFF_FFFF, location >> 32
    return number if kind == 1 else _HOST


@entry("cuMemPrefetchAsync cudaMemPrefetchAsync")
def prefetch(address: int, size: int, device: Int, stream: Stream) -> None:
    require(size and (device == _HOST or gpu(device)))
    _advice_on(address, size)[_PREFETCHED] = [device]


@entry("cuMemPrefetchAsync_v2 cudaMemPrefetchAsync_v2")
def prefetch_to_location(
    address: int, size: int, location: int, flags: UInt, stream: Stream
) -> None:
    require(not flags)
    prefetch(address, size, _device_of(location), stream)


@entry("cuMemAdvise cudaMemAdvise")
def advise(address: int, size: int, advice: Int, device: Int) -> None:
    """Each kind of advice is followed by the one that takes it back."""
    require(1 <= advice <= 6)
    kind, sets = (advice + 1) // 2, advice % 2
    require(size and (advice in _WITHOUT_DEVICE or device == _HOST or gpu(device)))
    known = _advice_on(address, size)
    others = [other for other in known.get(kind, ()) if kind == _ACCESSED_BY and other != device]
    known[kind] = others + [1 if kind == _READ_MOSTLY else device] * sets


@entry("cuMemAdvise_v2 cudaMemAdvise_v2")
def advise_of_location(address: int, size: int, advice: Int, location: int) -> None:
    advise(address, size, advice, _device_of(location))


@entry("cuMemRangeGetAttribute cudaMemRangeGetAttribute")
def get_advice(out: int, room: int, number: Int, address: int, size: int) -> None:
    """The later attributes ask for the type and the number of a location."""
    require(1 <= number <= 8 and room and room % 4 == 0 and (room == 4 or number == _ACCESSED_BY))
    kind = number if number <= _PREFETCHED else _PREFERRED if number <= 6 else _PREFETCHED
    values = _advice_on(address, size).get(kind, [])
    values = [*values, *[0 if kind == _READ_MOSTLY else _NOWHERE] * (room // 4)][: room // 4]
    if number in (5, 7):
        values = [{_NOWHERE: 0, _HOST: 2}.get(values[0], 1)]
    raw.put(out, f"{len(values)}i", *values)


@entry("cuMemRangeGetAttributes cudaMemRangeGetAttributes")
def get_all_advice(
    outs: int, rooms: int, numbers: int, count: int, address: int, size: int
) -> None:
    lists = raw.get(outs, f"{count}P"), raw.get(rooms, f"{count}N"), raw.get(numbers, f"{count}i")
    for out, room, number in zip(*lists, strict=True):
        get_advice(out, room, number, address, size)


@entry("cuStreamAttachMemAsync cudaStreamAttachMemAsync")
def attach_to_stream(stream: Stream, address: int, size: int, flags: UInt) -> None:
    """Only a whole allocation can be attached."""
    _advice_on(address, size)
    found = containing(address)
    require(found and found.address == address and size in (0, found.size))
    require(flags in (_ATTACH_GLOBAL, _ATTACH_HOST, _ATTACH_SINGLE))
    require(flags != _ATTACH_SINGLE or stream.record.role != Role.HUB)
