"""The core's streams and events as Python sees them, and their capture into graphs."""

import ctypes
import threading
from dataclasses import dataclass, field
from typing import Any

from softwarp.abi import core as records
from softwarp.abi.core import Handled, Role
from softwarp.standins.bridge.refusals import Refusal
from softwarp.standins.cuda.core import caller, check, driver, native
from softwarp.standins.cuda.graphs import Graph, Node
from softwarp.standins.cuda.machine import Context, Owned
from softwarp.standins.cuda.status import Status, require
from softwarp.standins.cuda.work import Work

GLOBAL, THREAD_LOCAL, RELAXED = range(3)  # the modes of capture
captures: list["Capture"] = []
_counting = threading.RLock()


@dataclass(frozen=True)
class Stream:
    handle: int
    record: records.Stream = field(compare=False)

    @classmethod
    def find(cls, handle: int) -> "Stream":
        found = ctypes.c_uint64()
        check(native().find_stream(handle, ctypes.byref(found)))
        record = records.Stream.from_address(found.value)
        return cls(record.handle, record)

    @property
    def context(self) -> Context:
        return Context.find(self.record.domain)

    @property
    def capture(self) -> "Capture | None":
        return next((each for each in tuple(captures) if self in each.frontiers), None)

    def enqueue(self, work: Work) -> None:
        if capture := self.capture:
            require(capture.valid, Status.STREAM_CAPTURE_INVALIDATED)
            capture.frontiers[self] = [Node(capture.graph, work, capture.frontiers[self])]
        else:
            work.issue(self.handle)


@dataclass(frozen=True)
class Event:
    DISABLE_TIMING, INTERPROCESS = 2, 4

    handle: int
    record: records.Event = field(compare=False)

    @classmethod
    def find(cls, handle: int) -> "Event":
        require(found := native().object(Handled.EVENT, handle), Status.INVALID_HANDLE)
        return cls(handle, records.Event.from_address(found))


class Capture(Owned):
    def __init__(self, origin: Stream, mode: int, graph: Graph, after: list[Node]) -> None:
        super().__init__(origin.context)
        self.graph, self.origin, self.valid = graph, origin, True
        self.mode, self.thread = mode, threading.get_ident()
        self.frontiers: dict[Stream, list[Node]] = {}  # what each stream's next node comes after
        self.events: dict[Event, list[Node]] = {}
        self.has_blocking_stream = False  # for which the legacy stream would have to wait
        self.listed: Any = None  # the arrays that the program was last given
        self.take_in(origin, after)
        with _counting:
            captures.append(self)
            driver().captures = len(captures)

    def take_in(self, stream: Stream, after: list[Node]) -> None:
        self.frontiers[stream] = list(dict.fromkeys([*self.frontiers.get(stream, ()), *after]))
        stream.record.is_capturing = True
        self.has_blocking_stream |= stream.record.role == Role.JOINED

    def spoil(self, status: Status = Status.STREAM_CAPTURE_UNSUPPORTED) -> Refusal:
        self.valid = False
        return Refusal(status)

    def destroy(self) -> None:
        super().destroy()
        with _counting:
            captures.remove(self)
            driver().captures = len(captures)
        for stream in tuple(self.frontiers):
            if native().object(Handled.STREAM, stream.handle):
                stream.record.is_capturing = False

    def outcome(self) -> Status:
        if not self.valid:
            return Status.STREAM_CAPTURE_INVALIDATED
        joined = set(self.frontiers[self.origin])
        for node in reversed(self.graph.in_order()):
            joined.update(node.after if node in joined else ())
        forks = (node for nodes in self.frontiers.values() for node in nodes)
        return Status.SUCCESS if joined.issuperset(forks) else Status.STREAM_CAPTURE_UNJOINED


def forbid_while_capturing() -> None:
    """For a call that a graph would not repeat."""
    mode = caller().capture_mode
    for capture in tuple(captures) if mode != RELAXED else ():
        is_own = capture.thread == threading.get_ident() and capture.mode != RELAXED
        if is_own or capture.mode == mode == GLOBAL:
            raise capture.spoil()
