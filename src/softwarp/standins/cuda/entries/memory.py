"""Allocating, freeing and registering memory."""

from softwarp.abi.kernels import align_up
from softwarp.standins.cuda import allocations, raw
from softwarp.standins.cuda.allocations import Allocation, Kind, allocate, containing, starting_at
from softwarp.standins.cuda.api import Triple, UInt, entry
from softwarp.standins.cuda.machine import current
from softwarp.standins.cuda.status import Status, require
from softwarp.standins.cuda.streams import finish_all, forbid_while_capturing

_PITCH_ALIGNMENT = 512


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
    return align_up(width, _PITCH_ALIGNMENT)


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


@entry("cuMemGetInfo_v2 cudaMemGetInfo")
def get_usage(free: int, total: int) -> None:
    gpu = current().gpu
    raw.put_if_wanted(free, "N", gpu.capacity - gpu.used)
    raw.put_if_wanted(total, "N", gpu.capacity)
