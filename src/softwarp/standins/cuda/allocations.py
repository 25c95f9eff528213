"""The core's regions of memory, as the driver's Python uses them."""

import ctypes
import weakref

from softwarp.abi.core import Kind, Region
from softwarp.standins.cuda.core import check, native
from softwarp.standins.cuda.machine import Context, current, machine
from softwarp.standins.cuda.status import Status, require

READ, READ_WRITE = 1, 3  # of CUmemAccess_flags


def containing(address: int) -> Region | None:
    found = machine().backend.core.region_holding(address)
    return Region.from_address(found) if found else None


def check_range(address: int, size: int) -> None:
    """It must lie within memory that the devices know."""
    check(native().check_range(address, size))


def adopt(address: int, size: int, kind: Kind) -> Region:
    """For memory that Python has mapped within the arena. It lasts until `disown`."""
    context, found = current(), machine().backend.core.adopt(address, size, kind)
    require(found, Status.OUT_OF_MEMORY)
    region = Region.from_address(found)
    region.domain, region.device = context.handle, context.gpu.ordinal
    return region


def disown(region: Region) -> None:
    machine().backend.core.release(ctypes.byref(region))


class KeptMemory:
    """It lasts until `free`, or for as long as this does. A program's own free only hides it."""

    def __init__(self, context: Context, size: int, kind: int = Kind.DEVICE) -> None:
        backend, made = machine().backend, ctypes.c_uint64()
        check(native().allocate(context.domain.address, size, kind, ctypes.byref(made)))
        region = self.region = Region.from_address(made.value)
        self.address = region.address
        backend.ledger.notes_on(region).made = backend.ledger.origin()

        def free() -> None:
            region.is_dormant = True
            backend.core.stop_keeping(made.value)

        self.free = weakref.finalize(self, free)
        self.free.atexit = False
