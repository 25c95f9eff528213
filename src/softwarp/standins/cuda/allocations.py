"""Every range of memory that the devices know, so that copies and frees can be checked."""

import bisect
import threading
from enum import Enum, auto

from softwarp.tools import observers
from softwarp.devices.ledger import Region
from softwarp.standins.cuda.handles import Handled
from softwarp.standins.cuda.machine import Owned, current, machine
from softwarp.standins.cuda.status import Refusal, Status, require

READ, READ_WRITE = 1, 3  # of CUmemAccess_flags


class Kind(Enum):
    DEVICE = auto()
    MANAGED = auto()
    PINNED = auto()
    REGISTERED = auto()  # the host's own memory
    VARIABLE = auto()
    MANAGED_VARIABLE = auto()
    MAPPED = auto()  # by the calls for virtual memory
    IMPORTED = auto()  # from another process


_NOT_FROM_THE_ARENA = (Kind.REGISTERED, Kind.MAPPED, Kind.IMPORTED)
_starts: list[int] = []
_by_start: dict[int, "Allocation"] = {}
_lock = threading.RLock()
# Each registered range, and whether the program has asked for its address on the device.
registered: dict["Allocation", bool] = {}


class Allocation(Owned):
    def __init__(
        self, kind: Kind, address: int, size: int, storage: object = None, flags: int = 0
    ) -> None:
        super().__init__()
        self.kind, self.address, self.size, self.flags = kind, address, size, flags
        self.storage, self.access = storage, READ_WRITE
        self.pool: Handled | None = None
        self.advice: dict[int, list[int]] = {}
        with _lock:
            self.context.gpu.used += size * (kind is Kind.DEVICE)
            bisect.insort(_starts, address)
            _by_start[address] = self
        if kind is Kind.REGISTERED:
            registered[self] = False
        if kind in _NOT_FROM_THE_ARENA:
            machine().backend.ledger.put(Region(address, size))

    def destroy(self) -> None:
        with _lock:
            if not self.is_live:
                return
            super().destroy()
            del _starts[bisect.bisect_left(_starts, self.address)], _by_start[self.address]
            self.context.gpu.used -= self.size * (self.kind is Kind.DEVICE)
        if self.kind in _NOT_FROM_THE_ARENA:
            machine().backend.ledger.remove(self.address)
        self.storage = None
        registered.pop(self, None)

    @property
    def is_host(self) -> bool:
        return self.kind in (Kind.PINNED, Kind.REGISTERED)

    @property
    def is_managed(self) -> bool:
        return self.kind in (Kind.MANAGED, Kind.MANAGED_VARIABLE)

    def expose(self) -> None:
        """From now on, any kernel may have a pointer to it."""
        if self.kind is Kind.REGISTERED:
            registered[self] = True


def allocate(kind: Kind, size: int, flags: int = 0) -> Allocation:
    gpu = current().gpu
    require(kind is not Kind.DEVICE or gpu.used + size <= gpu.capacity, Status.OUT_OF_MEMORY)
    memory = machine().backend.allocate(size, is_set=kind is not Kind.DEVICE)
    return Allocation(kind, memory.address, size, memory, flags)


def containing(address: int) -> Allocation | None:
    with _lock:
        index = bisect.bisect(_starts, address)
        found = _by_start[_starts[index - 1]] if index else None
    return found if found and address < found.address + found.size else None


def overlaps_any(address: int, size: int) -> bool:
    with _lock:
        first, last = bisect.bisect(_starts, address), bisect.bisect_left(_starts, address + size)
        return first < last or bool(containing(address))


def starting_at(address: int, *kinds: Kind, otherwise: Status = Status.INVALID_VALUE) -> Allocation:
    found = _by_start.get(address)
    if found is None or found.kind not in kinds:
        raise Refusal(otherwise)
    return found


def is_pageable(address: int) -> bool:
    """Whether it can be the host's memory, and is unknown to the devices."""
    arena = machine().backend.arena
    in_arena = 0 <= address - arena.window < arena.window_size
    return 4096 <= address < 1 << 57 and not in_arena and containing(address) is None


def report_refusal(action: str, address: int, size: int) -> None:
    """Tells the checks of a call that gets an error for its address."""
    if observers.current and observers.current.checker:
        ledger = machine().backend.ledger
        observers.current.checker.refused_to_host(ledger, action, address, size)


def unfreed() -> list[Region]:
    regions = machine().backend.ledger.regions
    kinds = (Kind.DEVICE, Kind.MANAGED, Kind.PINNED)
    return [regions[start] for start, each in _by_start.copy().items() if each.kind in kinds]


def check_range(address: int, size: int, *, on_device: bool, access: int = READ) -> bool:
    """Refuses a range that leaves its allocation. Returns whether it is pageable."""
    found = containing(address)
    if found is None and not on_device and is_pageable(address):
        return True
    while found:
        require(found.access >= access)
        if address + size <= found.address + found.size:
            return False
        after = _by_start.get(found.address + found.size)
        adjoins = (
            found.kind in (Kind.MAPPED, Kind.REGISTERED) and after and after.kind is found.kind
        )
        found = after if adjoins else None
    report_refusal("write" if access == READ_WRITE else "read", address, size)
    raise Refusal(Status.INVALID_VALUE)


def needs_host_memory(arguments: bytes) -> bool:
    """Whether a launch may use registered memory, the only kind that lies outside the arena."""
    if any(registered.values()):
        return True
    words = memoryview(arguments[: len(arguments) // 8 * 8]).cast("Q")
    return any(containing(word) in registered for word in words)
