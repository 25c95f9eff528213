"""Things that a stream or a graph can do, other than launching."""

import ctypes
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from softwarp.abi import core as records
from softwarp.abi.core import Task
from softwarp.standins.cuda.core import check, native
from softwarp.standins.cuda.records import FROM_DEVICE, TO_DEVICE
from softwarp.standins.cuda.status import require

if TYPE_CHECKING:
    from softwarp.standins.cuda.graphs import Graph

Extent = tuple[int, int, int]  # bytes in a row, rows, and slices
# The numbers of CUgraphNodeType.
KERNEL, COPY, FILL, HOST_CALL, CHILD, EMPTY, EVENT_WAIT, EVENT_RECORD = range(8)
ALLOCATE, FREE, MEMORY_OPERATION, CONDITIONAL = 10, 11, 12, 13
_node_typeS: dict[int, int] = {
    Task.COPY: COPY,
    Task.FILL: FILL,
    Task.CALL: HOST_CALL,
    Task.AWAIT: EVENT_WAIT,
    Task.RECORD: EVENT_RECORD,
    Task.POLL: MEMORY_OPERATION,
}


class Work:
    """By itself, it is an empty node."""

    node_type = EMPTY
    bodies: "Sequence[Graph]" = ()  # of a conditional node

    def step(self) -> records.Work:
        """For the core."""
        return records.Work(Task.MARK)

    def issue(self, stream: int) -> None:
        check(native().submit(stream, ctypes.byref(self.step()), 0))

    def as_it_is_now(self) -> "Work":
        """For an executable graph, which later changes must not reach."""
        return self

    def join(self, graph: "Graph") -> None:
        """It is about to become one of the graph's nodes."""


class Described(Work):
    """Work that the core's record says all about."""

    def __init__(self, record: records.Work) -> None:
        self.record, self.node_type = record, _node_typeS[record.task]

    def step(self) -> records.Work:
        return self.record


class Box(NamedTuple):
    """Where rows of memory lie."""

    address: int
    pitch: int = 0
    rows_per_slice: int = 1
    on_device: bool = False  # whether the call says so

    def at(self, x: int, y: int, z: int) -> "Box":
        return self._replace(address=self.address + (z * self.rows_per_slice + y) * self.pitch + x)

    @property
    def words(self) -> tuple[int, int, int]:
        return self.address, self.pitch, self.pitch * self.rows_per_slice


class Transfer(Described):
    def __init__(self, record: records.Work, declared: int) -> None:
        super().__init__(record)
        self._declared = declared
        check(native().check_transfer(ctypes.byref(record), declared))

    def perform(self, stream: int) -> None:
        """As a call of its own, which may block the host or be captured."""
        check(native().transfer(ctypes.byref(self.record), self._declared, stream))


def copy_of(target: Box, source: Box, extent: Extent) -> Transfer:
    declared = TO_DEVICE * target.on_device | FROM_DEVICE * source.on_device
    return Transfer(records.Work(Task.COPY, *target.words, *source.words, *extent), declared)


def fill_of(target: Box, value: int, size: int, extent: Extent) -> Transfer:
    """The extent's width counts elements of `size` bytes."""
    require(size in (1, 2, 4) and extent[0] * size < 2**64)
    record = records.Work(Task.FILL, *target.words, value=value % 256**size, value_size=size)
    record.width, record.height, record.depth = extent[0] * size, *extent[1:]
    return Transfer(record, TO_DEVICE)


def host_call(function: int, data: int) -> Described:
    require(function)
    return Described(records.Work(Task.CALL, function=function, value=data))


def event_work(task: Task, event: int) -> Described:
    return Described(records.Work(task, event=event))
