"""Memory that is allocated and freed in a stream's order. A pool keeps nothing back."""

from softwarp.standins.cuda import raw
from softwarp.standins.cuda.allocations import READ_WRITE, Allocation, Kind, allocate, starting_at
from softwarp.standins.cuda.api import Int, entry
from softwarp.standins.cuda.handles import Handled
from softwarp.standins.cuda.machine import Gpu, gpu
from softwarp.standins.cuda.status import Status, require
from softwarp.standins.cuda.streams import Command, Stream
from softwarp.standins.cuda.work import Hold

_ON_DEVICE, _MANAGED = 1, 2
_KINDS = (Kind.DEVICE, Kind.MANAGED, Kind.PINNED)
_RELEASE_THRESHOLD, _RESERVED, _USED = 4, 5, 7  # each of the last two is followed by its peak


class Pool(Handled):
    UNKNOWN = Status.INVALID_VALUE

    def __init__(self, kind: Kind = Kind.DEVICE) -> None:
        super().__init__()
        self.kind, self.used, self.peak = kind, 0, 0
        self.settings = {1: 1, 2: 1, 3: 1, _RELEASE_THRESHOLD: 0}


_defaults: dict[tuple[Gpu, Kind], Pool] = {}
_chosen: dict[Gpu, Pool] = {}


def _default_pool(device: Gpu, kind: Kind = Kind.DEVICE) -> Pool:
    if (device, kind) not in _defaults:
        _defaults[device, kind] = Pool(kind)
    return _defaults[device, kind]


def _kind(allocation_type: int, location_type: int) -> Kind:
    if allocation_type == _MANAGED:
        return Kind.MANAGED
    return Kind.DEVICE if location_type == _ON_DEVICE else Kind.PINNED


@entry("cuDeviceGetDefaultMemPool cudaDeviceGetDefaultMemPool")
def get_default(out: int, device: Int) -> None:
    raw.put(out, "P", _default_pool(gpu(device)).handle)


@entry("cuDeviceGetMemPool cudaDeviceGetMemPool")
def get_chosen(out: int, device: Int) -> None:
    raw.put(out, "P", (_chosen.get(gpu(device)) or _default_pool(gpu(device))).handle)


@entry("cuMemGetDefaultMemPool cuMemGetMemPool cudaMemGetDefaultMemPool cudaMemGetMemPool")
def get_for_location(out: int, location: int, allocation_type: Int) -> None:
    location_type, number = raw.get(location, "ii")
    device = gpu(number if location_type == _ON_DEVICE else 0)
    raw.put(out, "P", _default_pool(device, _kind(allocation_type, location_type)).handle)


@entry("cuDeviceSetMemPool cudaDeviceSetMemPool")
def choose(device: Int, pool: Pool) -> None:
    _chosen[gpu(device)] = pool


@entry("cuMemPoolCreate cudaMemPoolCreate")
def create(out: int, properties: int) -> None:
    allocation_type, shareable, location_type = raw.get(properties, "3i")
    if shareable:
        raise raw.unsupported("a pool that other processes can open")
    raw.put(out, "P", Pool(_kind(allocation_type, location_type)).handle)


@entry("cuMemPoolDestroy cudaMemPoolDestroy")
def destroy(pool: Pool) -> None:
    require(pool not in _defaults.values())
    pool.destroy()
    for device in [device for device, chosen in _chosen.items() if chosen is pool]:
        del _chosen[device]


@entry("cuMemPoolTrimTo cudaMemPoolTrimTo cuMemPoolSetAccess cudaMemPoolSetAccess")
def adjust(pool: Pool) -> None:
    """There is never anything to trim, and every device can reach every pool."""


@entry("cuMemPoolGetAccess cudaMemPoolGetAccess")
def get_access(out: int, pool: Pool) -> None:
    raw.put(out, "i", READ_WRITE)


@entry("cuMemPoolSetAttribute cudaMemPoolSetAttribute")
def set_attribute(pool: Pool, number: Int, value: int) -> None:
    if number in (_RESERVED + 1, _USED + 1):
        pool.peak = pool.used
        return
    require(number in pool.settings)
    pool.settings[number] = raw.get(value, "Q" if number == _RELEASE_THRESHOLD else "i")[0]


@entry("cuMemPoolGetAttribute cudaMemPoolGetAttribute")
def get_attribute(pool: Pool, number: Int, out: int) -> None:
    values = pool.settings | {
        _RESERVED: pool.used,
        _RESERVED + 1: pool.peak,
        _USED: pool.used,
        _USED + 1: pool.peak,
    }
    require(number in values)
    raw.put(out, "Q" if number >= _RELEASE_THRESHOLD else "i", values[number])


class Allocate(Command):
    """A graph allocates at the same address each time that it runs."""

    NODE_TYPE = 10

    def __init__(self, allocation: Allocation) -> None:
        self.allocation, self.storage = allocation, allocation.storage

    def issue(self, stream: Stream) -> None:
        if not (old := self.allocation).is_live:
            self.allocation = Allocation(old.kind, old.address, old.size, self.storage)


class Free(Command):
    NODE_TYPE = 11

    def __init__(self, address: int) -> None:
        self.address = starting_at(address, *_KINDS).address

    def issue(self, stream: Stream) -> None:
        allocation = starting_at(self.address, *_KINDS)
        stream.enqueue(Hold(allocation.storage))
        if isinstance(allocation.pool, Pool):
            allocation.pool.used -= allocation.size
        allocation.destroy()


@entry("cuMemAllocFromPoolAsync cudaMallocFromPoolAsync")
def allocate_from(out: int, size: int, pool: Pool, stream: Stream) -> None:
    raw.put(out, "P", 0)
    if size:
        allocation = allocate(pool.kind, size)
        allocation.pool, pool.used = pool, pool.used + size
        pool.peak = max(pool.peak, pool.used)
        stream.enqueue(Allocate(allocation))
        raw.put(out, "P", allocation.address)


@entry("cuMemAllocAsync cudaMallocAsync")
def allocate_in_stream(out: int, size: int, stream: Stream) -> None:
    device = stream.context.gpu
    allocate_from(out, size, _chosen.get(device) or _default_pool(device), stream)


@entry("cuMemFreeAsync cudaFreeAsync")
def free_in_stream(address: int, stream: Stream) -> None:
    if address:
        stream.enqueue(Free(address))
