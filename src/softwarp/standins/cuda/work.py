"""Things that a stream or a graph can do, other than launching."""

import ctypes
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from softwarp.standins.cuda.allocations import READ, READ_WRITE, check_range
from softwarp.standins.cuda.machine import machine
from softwarp.standins.cuda.status import Status, require

Extent = tuple[int, int, int]  # bytes in a row, rows, and slices


class Work:
    NODE_TYPE = 5  # of CUgraphNodeType: an empty node
    blocks_host = False  # whether the call must not return before it is done
    needs_thread = False  # whether the call must return before it is done

    def run(self) -> None:
        """An empty node does nothing."""


class Box(NamedTuple):
    """Where rows of memory lie."""

    address: int
    pitch: int = 0
    rows_per_slice: int = 1
    on_device: bool = False  # whether the call says so

    def at(self, x: int, y: int, z: int) -> "Box":
        return self._replace(address=self.address + (z * self.rows_per_slice + y) * self.pitch + x)

    def check(self, extent: Extent, access: int) -> bool:
        """Returns whether it is pageable."""
        width, height, depth = extent
        require(height * depth == 1 or width <= self.pitch, Status.INVALID_PITCH)
        require(depth == 1 or height <= self.rows_per_slice)
        size = self.at(width, height - 1, depth - 1).address - self.address
        return check_range(self.address, size, on_device=self.on_device, access=access)

    def rows(self, extent: Extent) -> Iterator[int]:
        return (self.at(0, y, z).address for z in range(extent[2]) for y in range(extent[1]))


class Copy(Work):
    NODE_TYPE = 1

    def __init__(self, target: Box, source: Box, extent: Extent) -> None:
        self.target, self.source, self.extent = target, source, extent
        if all(extent):
            self.blocks_host = target.check(extent, READ_WRITE) | source.check(extent, READ)

    def run(self) -> None:
        written = machine().backend.ledger.written
        for target, source in zip(
            self.target.rows(self.extent), self.source.rows(self.extent), strict=True
        ):
            ctypes.memmove(target, source, self.extent[0])
            written(target, self.extent[0], source)


class Fill(Work):
    NODE_TYPE = 2

    def __init__(self, target: Box, value: int, size: int, extent: Extent) -> None:
        """The extent's width counts elements of `size` bytes."""
        require(size in (1, 2, 4) and target.address % size == 0)
        self.target, self.extent = target._replace(on_device=True), (extent[0] * size, *extent[1:])
        self.pattern = (value % (1 << 8 * size)).to_bytes(size, "little")
        if all(extent):
            self.target.check(self.extent, READ_WRITE)

    def run(self) -> None:
        width = self.extent[0]
        for row in self.target.rows(self.extent) if width else ():
            machine().backend.ledger.written(row, width)
            if len(set(self.pattern)) == 1:
                ctypes.memset(row, self.pattern[0], width)
                continue
            done = len(self.pattern)
            ctypes.memmove(row, self.pattern, done)
            while done < width:
                ctypes.memmove(row + done, row, min(done, width - done))
                done *= 2


class HostCall(Work):
    NODE_TYPE = 3
    needs_thread = True

    def __init__(self, function: int, *args: int) -> None:
        require(function)
        self.function, self.args = function, args

    def run(self) -> None:
        ctypes.CFUNCTYPE(None, *[ctypes.c_uint64] * len(self.args))(self.function)(*self.args)


@dataclass
class Action(Work):
    """A step of softwarp's own."""

    action: Callable[[], object]
    needs_thread: bool = False

    def run(self) -> None:
        self.action()


@dataclass
class Hold(Work):
    """Keeps memory until the work before it is done."""

    storage: object
