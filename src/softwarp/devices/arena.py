"""Device memory: one reservation, in which all that is not allocated faults when touched."""

import bisect
import ctypes
import mmap
import os
import threading
from collections import defaultdict, deque

from softwarp.abi.kernels import GIB, KIB, MIB, REACH, align_up
from softwarp.abi.tools import State
from softwarp.devices.ledger import Ledger, Region
from softwarp.errors import NoAddressSpace, OutOfMemory
from softwarp.host import libc
from softwarp.host.memory_files import memory_file

ALIGNMENT = 256  # as CUDA gives
_HUGE_PAGE = 2 * MIB
# Each guarded allocation costs two of the process's 65,530 mappings, so small ones share slabs.
_LARGEST_IN_SLAB = 128 * KIB
_SLAB = 2 * MIB
_GAP = 1 * KIB  # at least, after each of those, so that the checks can see an overrun
# So many freed allocations keep their addresses, usually and while checks are on.
_QUARANTINED, _QUARANTINED_FOR_CHECKS, _QUARANTINED_BYTES = 32, 4096, 1 * GIB


def _rounded(size: int) -> int:
    return align_up(max(size, 1), ALIGNMENT)


def _slot_size(size: int) -> int:
    return 1 << (size + _GAP - 1).bit_length()


class Arena:
    def __init__(self, capacity: int) -> None:
        self.capacity, self.used, self.peak = capacity, 0, 0
        span = align_up(2 * capacity + 64 * GIB, _HUGE_PAGE)  # with room for guards and holes
        try:
            # So that the low half of an address serves HSAIL's small machine model.
            self.base = align_up(libc.reserve(span + 4 * REACH + 5 * GIB), 4 * GIB) + 2 * REACH
            start = self.base + _HUGE_PAGE
        except (OSError, ctypes.ArgumentError):
            raise NoAddressSpace(
                f"cannot reserve {(span + 4 * REACH) // GIB:,} GiB of addresses for the device and"
                " its guards. They take no memory: lift `ulimit -v`, or lower SOFTWARP_MEMORY"
            ) from None
        self.window, self.window_size = start - REACH, span + 2 * REACH
        self._holes = [(start, start + span)]
        self._reserved: dict[int, int] = {}
        self._files: dict[int, int] = {}  # behind the ranges that other processes may map
        self._slots: dict[int, list[int]] = defaultdict(list)
        self._freed: deque[Region] = deque()
        self._quarantine: deque[Region] = deque()
        self.ledger, self._quarantined_bytes = Ledger(), 0
        self._renew_lock()
        os.register_at_fork(after_in_child=self._renew_lock)

    def holds(self, address: int) -> bool:
        return REACH <= address - self.window < self.window_size - REACH

    def _renew_lock(self) -> None:
        self._lock = threading.Lock()

    def allocate(self, wanted: int, state: State) -> Region:
        """Its bytes are zeros."""
        size = _rounded(wanted)
        with self._lock:
            self._reclaim()
            if self.used + size > self.capacity:
                raise OutOfMemory(
                    f"cannot allocate {size:,} bytes: {self.used:,} of the device's"
                    f" {self.capacity:,} are in use. SOFTWARP_MEMORY sets its size"
                )
            address = self._take_slot(size) if size <= _LARGEST_IN_SLAB else self._map(size)
            self.used += size
            self.peak = max(self.peak, self.used)
            region = Region(address, wanted, state, made=self.ledger.origin())
            self.ledger.put(region)
        return region

    def free(self, region: Region) -> None:
        """The garbage collector may call this at any time, even in the middle of `allocate`."""
        region.freed = self.ledger.origin()
        self._freed.append(region)
        if self._lock.acquire(blocking=False):
            try:
                self._reclaim()
            finally:
                self._lock.release()

    def _reclaim(self) -> None:
        while self._freed:
            region = self._freed.popleft()
            region.state, region.parts, size = State.FREED, None, _rounded(region.size)
            self.ledger.put(region)
            if size > _LARGEST_IN_SLAB:
                libc.decommit(region.address - region.address % _HUGE_PAGE, _extent(size))
            self.used, self._quarantined_bytes = self.used - size, self._quarantined_bytes + size
            self._quarantine.append(region)
            most = _QUARANTINED_FOR_CHECKS if self.ledger.mirror else _QUARANTINED
            while len(self._quarantine) > (
                1 if self._quarantined_bytes > _QUARANTINED_BYTES else most
            ):
                self._reuse(self._quarantine.popleft())

    def _reuse(self, region: Region) -> None:
        size = _rounded(region.size)
        self.ledger.remove(region.address)
        self._quarantined_bytes -= size
        if size <= _LARGEST_IN_SLAB:
            self._slots[_slot_size(size)].append(region.address)
        else:
            self._unmap(region.address, size)

    def _take_slot(self, size: int) -> int:
        slots = self._slots[_slot_size(size)]
        if not slots:
            slab = self._map(_SLAB)
            slots += reversed(range(slab, slab + _SLAB, _slot_size(size)))
        return ctypes.memset(slots.pop(), 0, size)

    def reserve(self, size: int) -> int:
        """Addresses for the caller to map."""
        with self._lock:
            start = self._take_hole(size)
            self._reserved[start] = size
        return start

    def unreserve(self, start: int) -> None:
        with self._lock:
            self._unmap(start, self._reserved.pop(start))

    def share(self, address: int, size: int) -> tuple[int, int]:
        """A file that holds the allocation from now on, and its offset there. It must be idle."""
        start = address - address % _HUGE_PAGE
        in_slab = align_up(size, ALIGNMENT) <= _LARGEST_IN_SLAB
        length = _SLAB if in_slab else align_up(address + size - start, mmap.PAGESIZE)
        with self._lock:
            if start not in self._files:
                with open(memory_file(), "wb") as file:
                    file.write((ctypes.c_char * length).from_address(start))
                    file.flush()
                    libc.map_file(start, length, file.fileno(), 0)
                    self._files[start] = os.dup(file.fileno())
            return self._files[start], address - start

    def _take_hole(self, size: int) -> int:
        extent = _extent(size)
        for i, (start, end) in enumerate(self._holes):
            if end - start >= extent:
                self._holes[i : i + 1] = [(start + extent, end)] * (end - start > extent)
                return start
        raise OutOfMemory(f"cannot allocate {size:,} bytes: no range of addresses is that long")

    def _map(self, size: int) -> int:
        """The allocation ends where its pages do, so that running off its end faults."""
        pages, start = align_up(size, mmap.PAGESIZE), self._take_hole(size)
        try:
            libc.commit(start, pages)
        except OSError as error:
            self._unmap(start, size)
            raise OutOfMemory(f"cannot allocate {size:,} bytes: {error.strerror}") from None
        return start + pages - size

    def _unmap(self, address: int, size: int) -> None:
        start = address - address % _HUGE_PAGE
        end = start + _extent(size)
        libc.decommit(start, end - start)
        if start in self._files:
            os.close(self._files.pop(start))
        i = bisect.bisect(self._holes, (start, end))
        if i < len(self._holes) and self._holes[i][0] == end:
            end = self._holes.pop(i)[1]
        if i and self._holes[i - 1][1] == start:
            i, start = i - 1, self._holes.pop(i - 1)[0]
        self._holes.insert(i, (start, end))


def _extent(size: int) -> int:
    """With the guard that follows."""
    return align_up(size, _HUGE_PAGE) + _HUGE_PAGE
