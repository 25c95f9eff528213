"""Events: places in a stream, which others can wait for and time."""

import time
from dataclasses import dataclass

from softwarp.standins.cuda.graphs import Node
from softwarp.standins.cuda.machine import Owned
from softwarp.standins.cuda.status import Status, require
from softwarp.standins.cuda.streams import Capture, Command, Stream
from softwarp.standins.cuda.tasks import Task
from softwarp.standins.cuda.work import Work


class Stamp(Work):
    def __init__(self) -> None:
        self.time: float | None = None

    def run(self) -> None:
        self.time = time.perf_counter()


class Event(Owned):
    DISABLE_TIMING, INTERPROCESS = 2, 4

    def __init__(self, flags: int) -> None:
        super().__init__()
        self.flags, self.is_recorded = flags, False
        self.tasks: list[Task] = []
        self.stamp: Stamp | None = None
        self.captured: tuple[Capture, list[Node]] | None = None

    def record(self, stream: Stream) -> None:
        require(stream.context is self.context, Status.INVALID_HANDLE)
        capture = stream.capture
        self.captured = (capture, capture.frontiers[stream]) if capture else None
        if self.captured:
            return
        if self.flags & self.INTERPROCESS:  # so that other processes never have to wait for it
            stream.synchronise()
        if not self.flags & self.DISABLE_TIMING:
            self.stamp = Stamp()
            stream.enqueue(self.stamp)
        self.tasks, self.is_recorded = stream.unfinished(), True


@dataclass
class WaitForEvent(Command):
    NODE_TYPE = 6
    event: Event

    def issue(self, stream: Stream) -> None:
        stream.wait_for(self.event)


@dataclass
class RecordEvent(Command):
    NODE_TYPE = 7
    event: Event

    def issue(self, stream: Stream) -> None:
        self.event.record(stream)
