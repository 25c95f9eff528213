"""The operations. Each is a routine of rounds of messages, with arithmetic between them."""

import ctypes
import zlib
from collections.abc import Sequence
from functools import partial
from typing import Annotated, NamedTuple

from softwarp.abi.routines import Convention
from softwarp.standins.bridge import raw
from softwarp.standins.bridge.entries import Spelt, entry
from softwarp.standins.bridge.headers import Enumeration
from softwarp.standins.bridge.refusals import Refusal
from softwarp.standins.cublas.calls import require
from softwarp.standins.nccl.communicators import NATIVE, Communicator, group
from softwarp.standins.nccl.meeting import COLLECTIVE, PAIRWISE, Result, failure
from softwarp.standins.routines import elements
from softwarp.standins.routines.functions import HELPERS
from softwarp.standins.routines.parameters import AnyIn, AnyOut, Bytes, InStream, Int
from softwarp.standins.routines.routine import Ref, Routine

_MESSAGE_SIZE, _WAIT_SIZE = 64, 8  # of the structs in native/exchange.c


class Type(Enumeration, name="ncclDataType_t", prefix="nccl"):
    Int8, Uint8, Int32, Uint32, Int64, Uint64, Float16, Float32, Float64, Bfloat16 = range(10)
    Float8e4m3, Float8e5m2, Char, Int, Half, Float, Double = 10, 11, 0, 2, 6, 7, 8

    @property
    def element(self) -> elements.Element:
        e = elements
        integers = e.INT8, e.UINT8, e.INT32, e.UINT32, e.INT64, e.UINT64
        return (*integers, e.HALF, e.FLOAT, e.DOUBLE, e.BFLOAT, e.E4M3, e.E5M2)[self]


class Reduction(Enumeration, name="ncclRedOp_t", prefix="nccl"):
    """The numbers from `NumOps` on are a communicator's own."""

    Sum, Prod, Max, Min, Avg, NumOps = range(6)
    MaxRedOp = 0x7FFFFFFF


class Residence(Enumeration, name="ncclScalarResidence_t", prefix="ncclScalar"):
    Device, HostImmediate = range(2)


AnyReduction = Annotated[int, Reduction.SPELT]


class Message(NamedTuple):
    peer: int
    at: Ref
    size: int


class Operation(Routine):
    may_wait = True

    def __init__(self, name: str, communicator: Communicator, channel: int, *agreed: int) -> None:
        super().__init__(name)
        if error := communicator.error:
            raise Refusal(error)
        self.kept = self.communicator = communicator
        self.rank, self.everyone = communicator.rank, range(communicator.ranks)
        self._channel, self._signature = (
            channel,
            zlib.crc32(repr((name, *map(int, agreed))).encode()),
        )

    def buffer(self, address: int, size: int, writes: bool = False) -> Ref:
        return self.rows(address, size, 1, 0, 1, writes)

    def exchange(self, sent: Sequence[Message], received: Sequence[Message]) -> None:
        own = [[each for each in side if each.peer == self.rank] for side in (sent, received)]
        if [each.size for each in own[0]] != [each.size for each in own[1]]:
            raise failure(
                Result.InvalidUsage, "a rank's sends to itself need receives in the same group"
            )
        for source, target in zip(*own, strict=True):
            self.call(HELPERS["copy"], target.at, source.at, source.size)
        sides = ((True, sent), (False, received))
        moved = [
            (is_sent, each) for is_sent, side in sides for each in side if each.peer != self.rank
        ]
        messages, waits = (self.scratch(len(moved) * size) for size in (_MESSAGE_SIZE, _WAIT_SIZE))
        for i, (is_sent, (peer, at, size)) in enumerate(moved):
            socket = self.communicator.sockets[peer, self._channel].fileno()
            self.call(
                NATIVE["post"],
                messages + i * _MESSAGE_SIZE,
                socket,
                is_sent,
                at,
                size,
                self._signature,
            )
        health = ctypes.addressof(self.communicator.health)
        self.call(
            NATIVE["exchange"],
            messages,
            len(moved),
            waits,
            health,
            convention=Convention.GIVES_REASON,
        )


class Collective(Operation):
    def __init__(
        self, name: str, communicator: Communicator, count: int, t: Type, root: int | None = None,
        reduction: int = 0,
    ) -> None:  # fmt: skip
        super().__init__(
            name, communicator, COLLECTIVE, count, t, root or 0, min(reduction, Reduction.NumOps)
        )
        require(root is None or root in self.everyone)
        self.t, self.size, self.reduction = t, count * t.element.size, reduction
        self.roots: Sequence[int] = self.everyone if root is None else [root]
        self.is_root = self.rank in self.roots

    def parts(self, at: Ref, size: int) -> list[Message]:
        """One for each rank."""
        return [Message(peer, at + peer * size, size) for peer in self.everyone]

    def shares(self, at: Ref) -> list[Message]:
        """Of one buffer, as nearly equal as whole elements allow."""
        size = self.t.element.size
        ends = [
            self.size // size * peer // len(self.everyone) * size
            for peer in (*self.everyone, len(self.everyone))
        ]
        return [
            Message(peer, at + ends[peer], ends[peer + 1] - ends[peer]) for peer in self.everyone
        ]

    def addends(self, address: int, size: int) -> Ref:
        """The program's buffer, multiplied by its own factor if the reduction has one."""
        source, element = self.buffer(address, size), self.t.element
        if 0 <= self.reduction < Reduction.NumOps:
            return source
        t, factor = self.communicator.factors.get(self.reduction, (None, 0))
        require(t == self.t)
        scalar = (
            self.constant(factor)
            if isinstance(factor, bytes)
            else self.buffer(factor, element.size)
        )
        products, self.reduction = self.scratch(size), Reduction.Sum
        self.call(NATIVE["multiply"], products, source, scalar, size // element.size, element.code)
        return products

    def reduce(self, sent: Sequence[Message], result: Ref) -> None:
        """Each rank gets one of the messages of every rank, and combines them."""
        size, element, ranks = sent[self.rank].size, self.t.element, len(self.everyone)
        parts = self.scratch(size * ranks)
        self.exchange(sent, self.parts(parts, size))
        self.call(
            NATIVE["reduce"],
            result,
            parts,
            ranks,
            size // element.size,
            element.size,
            element.code,
            self.reduction,
        )

    def enqueue(self, stream: int) -> None:
        submit = partial(self.communicator.submit, self, stream)
        group.operations.setdefault(self.communicator, []).append(submit)
        group.end_unless_open()


class Pairwise(Operation):
    """All of a group's sends and receives in one communicator."""

    def __init__(self, communicator: Communicator) -> None:
        super().__init__("ncclSend and ncclRecv", communicator, PAIRWISE)
        self.sent, self.received, self.streams = list[Message](), list[Message](), dict[int, None]()

    def finish(self) -> None:
        self.exchange(self.sent, self.received)
        self.communicator.submit(self, *self.streams)


def _add_pairwise(
    address: int, size: int, peer: int, communicator: Communicator, stream: int, is_sent: bool
) -> None:
    r: Pairwise = group.pairwise.get(communicator) or Pairwise(communicator)
    require(peer in r.everyone)
    (r.sent if is_sent else r.received).append(
        Message(peer, r.buffer(address, size, not is_sent), size)
    )
    r.streams[stream], group.pairwise[communicator] = None, r
    group.end_unless_open()


@entry("ncclSend")
def send(
    source: AnyIn, count: Bytes, t: Type, peer: Int, communicator: Communicator, stream: InStream
) -> None:
    _add_pairwise(source, count * t.element.size, peer, communicator, stream, is_sent=True)


@entry("ncclRecv")
def receive(
    target: AnyOut, count: Bytes, t: Type, peer: Int, communicator: Communicator, stream: InStream
) -> None:
    _add_pairwise(target, count * t.element.size, peer, communicator, stream, is_sent=False)


def _reduce_to_roots(r: Collective, source: int, target: int, stream: int) -> None:
    shares = r.shares(r.addends(source, r.size))
    size = shares[r.rank].size
    result = r.scratch(size)
    r.reduce(shares, result)
    received = r.shares(r.buffer(target, r.size, True)) if r.is_root else []
    r.exchange([Message(root, result, size) for root in r.roots], received)
    r.enqueue(stream)


@entry("ncclAllReduce")
def all_reduce(
    source: AnyIn, target: AnyOut, count: Bytes, t: Type, reduction: AnyReduction,
    communicator: Communicator, stream: InStream,
) -> None:  # fmt: skip
    _reduce_to_roots(
        Collective("ncclAllReduce", communicator, count, t, None, reduction), source, target, stream
    )


@entry("ncclReduce")
def reduce(
    source: AnyIn, target: AnyOut, count: Bytes, t: Type, reduction: AnyReduction, root: Int,
    communicator: Communicator, stream: InStream,
) -> None:  # fmt: skip
    _reduce_to_roots(
        Collective("ncclReduce", communicator, count, t, root, reduction), source, target, stream
    )


@entry("ncclReduceScatter")
def reduce_scatter(
    source: AnyIn, target: AnyOut, count: Bytes, t: Type, reduction: AnyReduction,
    communicator: Communicator, stream: InStream,
) -> None:  # fmt: skip
    r = Collective("ncclReduceScatter", communicator, count, t, None, reduction)
    r.reduce(
        r.parts(r.addends(source, r.size * communicator.ranks), r.size),
        r.buffer(target, r.size, True),
    )
    r.enqueue(stream)


def _gather_to_roots(r: Collective, source: int, target: int, stream: int) -> None:
    own, whole = r.buffer(source, r.size), r.size * len(r.everyone)
    received = r.parts(r.buffer(target, whole, True), r.size) if r.is_root else []
    r.exchange([Message(root, own, r.size) for root in r.roots], received)
    r.enqueue(stream)


@entry("ncclAllGather")
def all_gather(
    source: AnyIn, target: AnyOut, count: Bytes, t: Type, communicator: Communicator,
    stream: InStream,
) -> None:  # fmt: skip
    _gather_to_roots(Collective("ncclAllGather", communicator, count, t), source, target, stream)


@entry("ncclGather")
def gather(
    source: AnyIn, target: AnyOut, count: Bytes, t: Type, root: Int, communicator: Communicator,
    stream: InStream,
) -> None:  # fmt: skip
    _gather_to_roots(Collective("ncclGather", communicator, count, t, root), source, target, stream)


@entry("ncclBroadcast")
def broadcast(
    source: AnyIn, target: AnyOut, count: Bytes, t: Type, root: Int, communicator: Communicator,
    stream: InStream,
) -> None:  # fmt: skip
    r = Collective("ncclBroadcast", communicator, count, t, root)
    own = r.buffer(source, r.size) if r.is_root else 0
    sent = [Message(peer, own, r.size) for peer in r.everyone if r.is_root]
    r.exchange(sent, [Message(root, r.buffer(target, r.size, True), r.size)])
    r.enqueue(stream)


@entry("ncclBcast")
def broadcast_in_place(
    data: AnyOut, count: Bytes, t: Type, root: Int, communicator: Communicator, stream: InStream
) -> None:
    broadcast(data, data, count, t, root, communicator, stream)


@entry("ncclScatter")
def scatter(
    source: AnyIn, target: AnyOut, count: Bytes, t: Type, root: Int, communicator: Communicator,
    stream: InStream,
) -> None:  # fmt: skip
    r = Collective("ncclScatter", communicator, count, t, root)
    sent = r.parts(r.buffer(source, r.size * communicator.ranks), r.size) if r.is_root else []
    r.exchange(sent, [Message(root, r.buffer(target, r.size, True), r.size)])
    r.enqueue(stream)


@entry("ncclAlltoAll")
def all_to_all(
    source: AnyIn, target: AnyOut, count: Bytes, t: Type, communicator: Communicator,
    stream: InStream,
) -> None:  # fmt: skip
    r = Collective("ncclAlltoAll", communicator, count, t)
    require(source != target or not count)
    whole = r.size * communicator.ranks
    r.exchange(
        r.parts(r.buffer(source, whole), r.size), r.parts(r.buffer(target, whole, True), r.size)
    )
    r.enqueue(stream)


@entry("ncclRedOpCreatePreMulSum")
def create_reduction(
    out: Annotated[int, Spelt("ncclRedOp_t *")], scalar: AnyOut, t: Type, residence: Residence,
    communicator: Communicator,
) -> None:  # fmt: skip
    number = max(communicator.factors, default=Reduction.NumOps) + 1
    factor = raw.get_bytes(scalar, t.element.size) if residence else scalar
    raw.put(out, "i", number)
    communicator.factors[number] = t, factor


@entry("ncclRedOpDestroy")
def destroy_reduction(reduction: AnyReduction, communicator: Communicator) -> None:
    require(communicator.factors.pop(reduction, None))
