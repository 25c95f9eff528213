"""Streams, and their capture.

A launch goes straight to the native queue, and other work is done at once if its stream is idle.
Only what has to wait goes to a thread.
"""

import threading
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from softwarp.tools import observers
from softwarp.standins.cuda.graphs import Graph, Node
from softwarp.standins.cuda.launch import Launch
from softwarp.standins.cuda.machine import Context, Owned, current, thread
from softwarp.standins.cuda.status import Refusal, Status, require
from softwarp.standins.cuda.tasks import DeferredTask, Deferrer, NativeTask, Task, guarded
from softwarp.standins.cuda.work import Work

if TYPE_CHECKING:
    from softwarp.standins.cuda.events import Event

NON_BLOCKING = 1
LEGACY, PER_THREAD = 1, 2  # the handles of the default streams
GLOBAL, THREAD_LOCAL, RELAXED = range(3)  # the modes of capture
_busy: dict["Stream", None] = {}  # those that may have unfinished tasks
_captures: list["Capture"] = []
_lock = threading.RLock()


class Capture:
    def __init__(self, origin: "Stream", mode: int, graph: Graph, after: list[Node]) -> None:
        self.graph, self.origin, self.valid = graph, origin, True
        self.mode, self.thread = mode, threading.get_ident()
        self.frontiers: dict[Stream, list[Node]] = {origin: after}
        self.listed: Any = None  # the arrays that the program was last given
        _captures.append(self)

    def spoil(self, status: Status = Status.STREAM_CAPTURE_UNSUPPORTED) -> Refusal:
        self.valid = False
        return Refusal(status)

    def close(self) -> Status:
        _captures.remove(self)
        for stream in self.frontiers:
            stream.capture = None
        if not self.valid:
            return Status.STREAM_CAPTURE_INVALIDATED
        joined = set(self.frontiers[self.origin])
        for node in reversed(self.graph.in_order()):
            joined.update(node.after if node in joined else ())
        forks = (node for nodes in self.frontiers.values() for node in nodes)
        return Status.SUCCESS if joined.issuperset(forks) else Status.STREAM_CAPTURE_UNJOINED


def forbid_while_capturing() -> None:
    """For a call that a graph would not repeat."""
    for capture in _captures if thread.capture_mode != RELAXED else ():
        is_own = capture.thread == threading.get_ident() and capture.mode != RELAXED
        if is_own or capture.mode == thread.capture_mode == GLOBAL:
            raise capture.spoil()


class Stream(Owned):
    def __init__(self, flags: int = 0, priority: int = 0) -> None:
        super().__init__()
        self.flags, self.priority = flags, priority
        self.default = 0  # LEGACY or PER_THREAD, if it is one of those
        self.capture: Capture | None = None
        self.tasks: list[Task] = []  # all that later work must wait for
        self.hints: dict[int, bytes] = {}
        self._deferrer = Deferrer()

    @classmethod
    def find(cls, handle: int) -> "Stream":
        if handle > PER_THREAD:
            return super().find(handle)
        context, default = current(), handle or thread.null_stream
        owner = LEGACY if default == LEGACY else threading.get_ident()
        if owner not in context.default_streams:
            with _lock:
                context.default_streams.setdefault(owner, Stream()).default = default
        found: Stream = context.default_streams[owner]
        return found

    def destroy(self) -> None:
        super().destroy()
        _unfinished(list(_busy))  # forgets the streams that are idle
        if self.capture and self.capture.origin is self:
            self.capture.close()

    def _waits_for(self, other: "Stream") -> bool:
        return other is self or (
            other.context is self.context
            and LEGACY in (self.default, other.default)
            and not (self.flags | other.flags) & NON_BLOCKING
        )

    def unfinished(self) -> list[Task]:
        """What later work must wait for. Some of it may have ended since anyone last asked."""
        for capture in _captures if self.default == LEGACY else ():
            if any(map(self._waits_for, capture.frontiers)):
                raise capture.spoil(Status.STREAM_CAPTURE_IMPLICIT)
        return _unfinished(filter(self._waits_for, list(_busy))) if _busy else []

    def enqueue(self, work: Work) -> None:
        context = self.context
        if context.error:
            raise Refusal(context.error)
        if self.capture:
            require(self.capture.valid, Status.STREAM_CAPTURE_INVALIDATED)
            frontiers = self.capture.frontiers
            frontiers[self] = [Node(self.capture.graph, work, frontiers[self])]
        elif isinstance(work, Command):
            work.issue(self)
        elif work.blocks_host or not self._hand_over(work):
            self.synchronise()
            guarded(context, work.run)
            require(not context.error, context.error)

    def _hand_over(self, work: Work) -> bool:
        """False if the caller may as well do the work itself."""
        with _lock:
            after = self.unfinished()
            task: Task
            if isinstance(work, Launch) and DeferredTask not in map(type, after):
                task = NativeTask(self.context, work.start())
            elif work.needs_thread or not all(earlier.is_done() for earlier in after):
                task = DeferredTask(self.context, work, after)
                self._deferrer.submit(task)
            else:
                return False
            self.tasks, _busy[self] = [task], None
        if observers.current and isinstance(task, NativeTask):
            task.linger()
        return True

    def wait_for(self, event: "Event") -> None:
        if event.captured and event.captured[0] in _captures:
            capture, nodes = event.captured
            if self.capture not in (None, capture):
                raise capture.spoil(Status.STREAM_CAPTURE_MERGE)
            if self.default == LEGACY:
                raise capture.spoil(Status.STREAM_CAPTURE_IMPLICIT)
            self.capture, frontiers = capture, capture.frontiers
            frontiers[self] = list(dict.fromkeys([*frontiers.get(self, ()), *nodes]))
        elif self.capture and event.is_recorded:
            raise self.capture.spoil(Status.STREAM_CAPTURE_ISOLATION)
        else:
            with _lock:
                self.tasks, _busy[self] = [*self.tasks, *event.tasks], None

    def forbid_capture(self) -> None:
        if self.capture:
            raise self.capture.spoil()

    def synchronise(self) -> None:
        self.forbid_capture()
        for task in self.unfinished():
            task.wait()
        require(not self.context.error, self.context.error)


def _unfinished(streams: Iterable[Stream]) -> list[Task]:
    found = []
    with _lock:
        for stream in streams:
            stream.tasks = [task for task in stream.tasks if task.may_be_running]
            found += stream.tasks
            if not stream.tasks:
                _busy.pop(stream, None)
    return found


def finish_all(context: Context | None = None) -> None:
    """Waits for the work of one context, or of all."""
    for stream in list(_busy):
        if context is None or stream.context is context:
            for task in stream.tasks:
                task.wait()


def synchronise_context(context: Context) -> None:
    for capture in _captures:
        if capture.origin.context is context:
            raise capture.spoil()
    finish_all(context)
    require(not context.error, context.error)


class Command(Work):
    """A node of a graph that stands for a call on the stream into which the graph is launched."""

    def issue(self, stream: Stream) -> None:
        raise NotImplementedError
