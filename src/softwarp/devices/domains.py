"""Domains: work that fails together, and that shares a heap, a stack limit and its output."""

import ctypes
import weakref
from collections.abc import Iterator
from typing import TYPE_CHECKING

from softwarp.abi import core as records
from softwarp.abi.kernels import KIB, MIB
from softwarp.abi.tools import State
from softwarp.devices.ledger import Part
from softwarp.errors import OutOfMemory
from softwarp.host import libc
from softwarp.host.once import Once

if TYPE_CHECKING:
    from softwarp.devices.cpu import CpuBackend

DEFAULT_HEAP_SIZE, DEFAULT_STACK_LIMIT = 8 * MIB, 1 * KIB  # as in CUDA


class Heap:
    """Behind the kernels' `malloc`."""

    def __init__(self, backend: "CpuBackend", size: int) -> None:
        self._core, self.memory = backend.core, backend.allocate_for_kernels(size)
        self.handle = backend.core.create_heap(self.memory.address, size)
        if not self.handle:
            raise OutOfMemory("cannot set up the device's heap")
        weakref.finalize(self, libc.free, self.handle).atexit = False
        backend.ledger.describe(self.memory.region, State.HEAP, [])
        backend.heaps.add(self)

    def objects(self) -> Iterator[Part]:
        start, size = 0, ctypes.c_uint64()
        while start := self._core.next_on_heap(self.handle, start + size.value, ctypes.byref(size)):
            yield Part("", start, size.value)


class Domain:
    def __init__(self, backend: "CpuBackend", device: int = 0, *, is_sticky: bool = False) -> None:
        """Unless it is sticky, a fault ends only the launch that has it."""
        self.backend, self.address = backend, backend.core.create_domain(device, is_sticky)
        if not self.address:
            raise OutOfMemory("the host has no memory left")
        self.record = records.Domain.from_address(self.address)
        self.restore_defaults()

    def restore_defaults(self) -> None:
        self.heap_size, self.stack_limit = DEFAULT_HEAP_SIZE, DEFAULT_STACK_LIMIT
        self.heap = Once(lambda: Heap(self.backend, self.heap_size))
