"""Device memory that lasts for as long as Python refers to it."""

import ctypes
import weakref

from softwarp.abi.core import Arena, Region
from softwarp.abi.tools import State
from softwarp.devices.ledger import Ledger
from softwarp.errors import OutOfMemory
from softwarp.host.word_functions import WordFunctions


class CpuMemory:
    def __init__(self, arena: Arena, ledger: Ledger, region: Region, owner: object = None) -> None:
        self.region, self.size, self._ledger, self._owner = region, region.size, ledger, owner
        self._opened = arena.opened(region.address)

    @property
    def address(self) -> int:
        self.region.is_addressed = True
        return self.region.address

    def write(self, offset: int, host_address: int, size: int) -> None:
        ctypes.memmove(self._opened + offset, host_address, size)
        self._ledger.written(self.address + offset, size)

    def read(self, offset: int, host_address: int, size: int) -> None:
        ctypes.memmove(host_address, self._opened + offset, size)


def allocate(
    core: WordFunctions, arena: Arena, ledger: Ledger, size: int, state: State, is_closed: bool
) -> CpuMemory:
    """Its bytes are zeros."""
    record = size <= arena.capacity and core.allocate(size, state, is_closed)
    if not record:
        cause = "the process has no addresses or mappings left"
        if arena.used + size > arena.capacity - arena.capacity // 1024:
            cause = f"{arena.used:,} of the device's {arena.capacity:,} are in use"
        raise OutOfMemory(f"cannot allocate {size:,} bytes: {cause}. SOFTWARP_MEMORY sets its size")
    memory = CpuMemory(arena, ledger, Region.from_address(record))
    notes = ledger.notes_on(memory.region)
    notes.made = ledger.origin()

    def free() -> None:
        notes.freed = ledger.origin()
        core.release(record)

    weakref.finalize(memory, free).atexit = False
    return memory
