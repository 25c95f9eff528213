"""Communicators, and the groups in which a thread gathers its calls."""

import ctypes
import os
import socket
import struct
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from softwarp.abi.core import Task
from softwarp.standins.bridge import raw
from softwarp.standins.bridge.entries import Spelt
from softwarp.standins.bridge.refusals import DriverRefusal, Refusal
from softwarp.standins.cuda.core import call, driver, functions
from softwarp.standins.cuda.machine import Context, retire
from softwarp.standins.cuda.streams import Event, Stream
from softwarp.standins.cuda.work import event_work
from softwarp.standins.nccl.meeting import CONTROL, Result, Sockets, Steps, failure, meet, receive
from softwarp.standins.routines.functions import own_functions
from softwarp.standins.routines.parameters import Handle
from softwarp.standins.routines.routine import Routine

NATIVE = own_functions("nccl")
_HEALTH = struct.Struct("5q")  # native/exchange.c has the same fields


def _close(sockets: Sockets) -> None:
    for each in sockets.values():
        each.close()


def _new_event() -> int:
    made = ctypes.c_uint64()
    call("cuEventCreate", ctypes.byref(made), Event.DISABLE_TIMING)
    return made.value


class Communicator(Handle):
    SPELT, UNKNOWN = Spelt("ncclComm_t"), Result.InvalidArgument

    def __init__(self, context: Context) -> None:
        self.context, self.sockets = context, Sockets()
        self.token, self.ranks, self.rank = b"", 0, 0
        self.offspring = 0  # the communicators that have been made from it
        self.factors: dict[
            int, tuple[int, bytes | int]
        ] = {}  # of its own reductions: a type, and a value or an address
        weakref.finalize(self, _close, self.sockets).atexit = False
        _live.add(self)

    def join(self, token: bytes, ranks: int, rank: int) -> Steps[None]:
        self.token, self.ranks, self.rank = token, ranks, rank
        try:
            yield from meet(token, ranks, rank, self.sockets)
            gpus = yield from self.gather("i", self.context.gpu.physical)
            if len({*gpus}) < ranks:
                raise failure(
                    Result.InvalidUsage, "two ranks have one GPU. SOFTWARP_DEVICES gives more"
                )
        except BaseException:
            _close(self.sockets)
            self.destroy()
            raise
        numbers = [each.fileno() for each in self.sockets.values()]
        words = _HEALTH.pack(0, 0, 0, driver().timeout, len(numbers)) + struct.pack(
            f"{len(numbers)}i", *numbers
        )
        self.health = ctypes.create_string_buffer(words)
        with self.current():
            self.event = _new_event()  # its latest operation, for which the next one waits

    def gather(self, format_: str, *own: int) -> Steps[list[tuple[Any, ...]]]:
        """Each rank's values, between the hosts."""
        peers = {peer: each for (peer, channel), each in self.sockets.items() if channel == CONTROL}
        for each in peers.values():
            each.sendall(struct.pack(format_, *own), socket.MSG_NOSIGNAL)
        yield
        size = struct.calcsize(format_)
        return [
            struct.unpack(format_, receive(peers[i], size)) if i in peers else own
            for i in range(self.ranks)
        ]

    @property
    def error(self) -> int:
        error, _, reason, _, _ = _HEALTH.unpack_from(self.health)
        return failure(Result(error), raw.get_text(reason)).status if error else 0

    @contextmanager
    def current(self) -> Iterator[None]:
        """A null stream is that of the communicator's device."""
        functions("").cuCtxPushCurrent_v2(self.context.handle)
        try:
            yield
        except Refusal:
            raise DriverRefusal from None
        finally:
            functions("").cuCtxPopCurrent_v2(0)

    def submit(self, routine: Routine, stream: int, *others: int) -> None:
        """The operation is also ordered in the other streams."""
        with self.current():
            is_chained = not Stream.find(stream).capture
            for other in others:
                _order(other, stream)
            if is_chained:
                event_work(Task.AWAIT, self.event).issue(stream)
            routine.submit(stream, self.context.gpu.ordinal)
            if is_chained:
                event_work(Task.RECORD, self.event).issue(stream)
            for other in others:
                _order(stream, other)

    def finish(self) -> None:
        functions("").cuEventSynchronize(self.event)

    def end(self) -> None:
        self.destroy()
        functions("").cuEventDestroy_v2(self.event)
        retire(self)


def _order(earlier: int, later: int) -> None:
    event = _new_event()
    call("cuEventRecord", event, earlier)
    call("cuStreamWaitEvent", later, event, 0)
    call("cuEventDestroy_v2", event)


_live: "weakref.WeakSet[Communicator]" = weakref.WeakSet()


def _close_in_child() -> None:
    """Or a rank that dies would seem to live for as long as its child does."""
    for each in _live:
        _close(each.sockets)


os.register_at_fork(after_in_child=_close_in_child)


class Group(threading.local):
    def __init__(self) -> None:
        self.depth = 0
        self.meetings: list[Steps[None]] = []
        self.operations: dict[Communicator, list[Callable[[], None]]] = {}  # the collective ones
        self.pairwise: dict[Communicator, Any] = {}

    def end_unless_open(self) -> None:
        if self.depth:
            return
        meetings, operations, pairwise = self.meetings, self.operations, self.pairwise
        self.meetings, self.operations, self.pairwise = [], {}, {}
        try:
            while meetings:
                meetings = [each for each in meetings if next(each, each) is None]
        except ConnectionError:
            raise failure(Result.RemoteError, "another rank has ended or failed") from None
        # Ranks may list a group's calls in different orders, and must run them in one.
        for communicator in sorted({*operations, *pairwise}, key=lambda each: each.token):
            for submit in operations.get(communicator, ()):
                submit()
            if communicator in pairwise:
                pairwise[communicator].finish()


group = Group()
