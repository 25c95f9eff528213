"""Pools of memory. Allocating from one is native, unless a graph captures the call."""

import ctypes
from collections import defaultdict
from dataclasses import dataclass, field

from softwarp.abi import core as records
from softwarp.abi.core import Handled, Kind
from softwarp.standins.bridge import raw
from softwarp.standins.bridge.entries import Int, entry
from softwarp.standins.cuda.allocations import READ, READ_WRITE
from softwarp.standins.cuda.core import native
from softwarp.standins.cuda.graph_memory import Allocate, Free
from softwarp.standins.cuda.machine import gpu, machine
from softwarp.standins.cuda.status import Status, require
from softwarp.standins.cuda.streams import Stream

_ON_DEVICE, _MANAGED = 1, 2
# By the numbers of CUmemPool_attribute. The first three are policies of reuse, which are only kept.
_POLICIES = (1, 2, 3)
_FIELDS = {4: "threshold", 5: "reserved", 6: "reserved_peak", 7: "used", 8: "used_peak"}
_policies: defaultdict[int, dict[int, int]] = defaultdict(dict)
_other_defaults: dict[tuple[int, Kind], int] = {}


@dataclass(frozen=True)
class Pool:
    handle: int
    record: records.Pool = field(compare=False)

    def is_on(self, device: int) -> bool:
        return (self.record.kind, self.record.device) == (Kind.DEVICE, device)

    @classmethod
    def find(cls, handle: int) -> "Pool":
        require(found := native().object(Handled.POOL, handle))
        return cls(handle, records.Pool.from_address(found))


def _kind(allocation_type: int, location_type: int) -> Kind:
    if allocation_type == _MANAGED:
        return Kind.MANAGED
    return Kind.DEVICE if location_type == _ON_DEVICE else Kind.PINNED


@entry("cuDeviceGetDefaultMemPool cudaDeviceGetDefaultMemPool")
def get_default(out: int, device: Int) -> None:
    raw.put(out, "P", machine().default_pools[gpu(device).ordinal])


@entry("cuDeviceGetMemPool cudaDeviceGetMemPool")
def get_chosen(out: int, device: Int) -> None:
    raw.put(out, "P", machine().states[gpu(device).ordinal].pool)


@entry("cuMemGetDefaultMemPool cuMemGetMemPool cudaMemGetDefaultMemPool cudaMemGetMemPool")
def get_for_location(out: int, location: int, allocation_type: Int) -> None:
    location_type, number = raw.get(location, "ii")
    device = gpu(number if location_type == _ON_DEVICE else 0).ordinal
    if (kind := _kind(allocation_type, location_type)) is Kind.DEVICE:
        get_default(out, device)
        return
    if (device, kind) not in _other_defaults:
        _other_defaults[device, kind] = machine().create_pool(kind, device)
    raw.put(out, "P", _other_defaults[device, kind])


@entry("cuDeviceSetMemPool cudaDeviceSetMemPool")
def choose(device: Int, pool: Pool) -> None:
    require(pool.record.kind != Kind.DEVICE or pool.is_on(gpu(device).ordinal))
    machine().states[gpu(device).ordinal].pool = pool.handle


@entry("cuMemPoolCreate cudaMemPoolCreate")
def create(out: int, properties: int) -> None:
    allocation_type, shareable, location_type, number, _, most = raw.get(properties, "4iPN")
    require(allocation_type and (location_type or allocation_type == _MANAGED))
    device = gpu(number if location_type == _ON_DEVICE else 0).ordinal
    if shareable:
        raise raw.unsupported("a pool that other processes can open")
    raw.put(out, "P", machine().create_pool(_kind(allocation_type, location_type), device, most))


@entry("cuMemPoolDestroy cudaMemPoolDestroy")
def destroy(pool: Pool) -> None:
    """What is still allocated from it stays."""
    require(pool.handle not in (*machine().default_pools, *_other_defaults.values()))
    for state, default in zip(machine().states, machine().default_pools, strict=True):
        state.pool = default if state.pool == pool.handle else state.pool
    native().drop_handle(pool.handle)
    pool.record.threshold = 0
    trim(pool, 0)


@entry("cuMemPoolTrimTo cudaMemPoolTrimTo")
def trim(pool: Pool, kept: int) -> None:
    machine().backend.core.trim_pool(ctypes.byref(pool.record), kept)


@entry("cuMemPoolSetAccess cudaMemPoolSetAccess")
def set_access(pool: Pool, descriptions: int, count: int) -> None:
    words = raw.get(descriptions, "3i" * count)
    for location_type, number, access in zip(words[::3], words[1::3], words[2::3], strict=True):
        require(access in (0, READ, READ_WRITE))
        if location_type == _ON_DEVICE:
            require(access == READ_WRITE or not pool.is_on(number), Status.INVALID_DEVICE)
            bit = 1 << gpu(number).ordinal
            pool.record.peers = pool.record.peers & ~bit | bit * bool(access)


@entry("cuMemPoolGetAccess cudaMemPoolGetAccess")
def get_access(out: int, pool: Pool, location: int) -> None:
    location_type, number = raw.get(location, "2i")
    is_open = pool.record.kind != Kind.DEVICE or (
        location_type == _ON_DEVICE
        and (pool.is_on(number) or pool.record.peers >> gpu(number).ordinal & 1)
    )
    raw.put(out, "i", READ_WRITE if is_open else 0)


@entry("cuMemPoolSetAttribute cudaMemPoolSetAttribute")
def set_attribute(pool: Pool, number: Int, value: int) -> None:
    """A peak can only be set to 0, which starts it anew from the present amount."""
    name = _FIELDS.get(number, "")
    if number in _POLICIES:
        (_policies[pool.handle][number],) = raw.get(value, "i")
    elif name == "threshold":
        (pool.record.threshold,) = raw.get(value, "Q")
    else:
        require(name.endswith("_peak") and raw.get(value, "Q") == (0,))
        setattr(pool.record, name, getattr(pool.record, name.removesuffix("_peak")))


@entry("cuMemPoolGetAttribute cudaMemPoolGetAttribute")
def get_attribute(pool: Pool, number: Int, out: int) -> None:
    if number in _POLICIES:
        raw.put(out, "i", _policies[pool.handle].get(number, 1))
    else:
        require(number in _FIELDS)
        raw.put(out, "Q", getattr(pool.record, _FIELDS[number]))


@entry("cuMemAllocFromPoolAsync cudaMallocFromPoolAsync")
def capture_allocation_from(out: int, size: int, pool: Pool, stream: Stream) -> None:
    raw.put(out, "P", 0)
    if size:
        stream.enqueue(work := Allocate(stream.context, size, pool.record.kind))
        raw.put(out, "P", work.address)


@entry("cuMemAllocAsync cudaMallocAsync")
def capture_allocation(out: int, size: int, stream: Stream) -> None:
    pool = Pool.find(machine().states[stream.context.gpu.ordinal].pool)
    capture_allocation_from(out, size, pool, stream)


@entry("cuMemFreeAsync cudaFreeAsync")
def capture_free(address: int, stream: Stream) -> None:
    stream.enqueue(Free(address))
