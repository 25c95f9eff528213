"""Making, asking about and ending communicators; groups; and memory."""

import hashlib
import secrets
from typing import Annotated

from softwarp.standins.bridge import raw
from softwarp.standins.bridge.entries import Spelt, entry
from softwarp.standins.bridge.refusals import DriverRefusal
from softwarp.standins.cublas.calls import require
from softwarp.standins.cuda.core import functions, native
from softwarp.standins.cuda.machine import Context, machine, primary
from softwarp.standins.nccl import meeting
from softwarp.standins.nccl.communicators import NATIVE, Communicator, group
from softwarp.standins.nccl.meeting import Result, Steps, failure
from softwarp.standins.routines.parameters import TEXT, AnyOut, Bytes, Int, IntOut
from softwarp.standins.routines.routine import working_context

VERSION = 22803
_MARK, _TOKEN_SIZE, _ID_SIZE = b"softwarp", 16, 128
_NO_COLOUR = -1
CommunicatorOut = Annotated[int, Spelt("ncclComm_t *")]
MaybeCommunicator = Annotated[int, Communicator.SPELT]
Id = Annotated[int, Spelt("ncclUniqueId", like="char[128]")]
IdOut = Annotated[int, Spelt("ncclUniqueId *")]
Tuning = Annotated[int, Spelt("ncclConfig_t *")]  # which changes nothing, since every call blocks
PointerOut = Annotated[int, Spelt("void **")]
_DESCRIPTIONS = (
    "no error",
    "unhandled cuda error",
    "unhandled system error",
    "internal error",
    "invalid argument",
    "invalid usage",
    "remote process exited or there was a network error",
    "NCCL operation in progress",
)


@entry("ncclGetVersion")
def get_version(out: IntOut) -> None:
    raw.put(out, "i", VERSION)


@entry("ncclGetErrorString", result=TEXT)
def describe(result: Annotated[int, Result.SPELT]) -> int:
    return raw.lasting_text(dict(enumerate(_DESCRIPTIONS)).get(result, "unknown result code"))


@entry("ncclGetLastError", result=TEXT)
def get_last_error(communicator: MaybeCommunicator) -> int:
    return raw.lasting_text(meeting.last_error)


@entry("ncclGetUniqueId")
def make_id(out: IdOut) -> None:
    raw.put_bytes(out, (_MARK + secrets.token_bytes(_TOKEN_SIZE)).ljust(_ID_SIZE, b"\0"))


def _published(out: int, context: Context) -> Communicator:
    made = Communicator(context)
    made.publish(out)
    return made


def _start(*meetings: Steps[None]) -> None:
    group.meetings += meetings
    group.end_unless_open()


@entry("ncclCommInitRank")
def create(out: CommunicatorOut, ranks: Int, id_: Id, rank: Int) -> None:
    mark, token = raw.get(id_, f"{len(_MARK)}s{_TOKEN_SIZE}s")
    if mark != _MARK:
        raise failure(Result.InvalidArgument, "the id did not come from ncclGetUniqueId")
    require(0 <= rank < ranks)
    _start(_published(out, working_context()).join(token, ranks, rank))


@entry("ncclCommInitRankConfig")
def create_tuned(out: CommunicatorOut, ranks: Int, id_: Id, rank: Int, tuning: Tuning) -> None:
    create(out, ranks, id_, rank)


@entry("ncclCommInitRankScalable")
def create_scalable(
    out: CommunicatorOut, ranks: Int, rank: Int, count: Int, ids: IdOut, tuning: Tuning
) -> None:
    require(count > 0)
    create(out, ranks, ids, rank)


@entry("ncclCommInitAll")
def create_all(
    out: CommunicatorOut, ranks: Int, devices: Annotated[int, Spelt("const int *")]
) -> None:
    require(out and ranks > 0)
    working_context()
    ordinals = raw.get(devices, f"{ranks}i") if devices else range(ranks)
    if not all(0 <= each < len(machine().gpus) for each in ordinals):
        raise failure(
            Result.InvalidArgument, "a device does not exist. SOFTWARP_DEVICES gives more"
        )
    token, contexts = secrets.token_bytes(_TOKEN_SIZE), [*map(primary, ordinals)]
    for context in contexts:
        native().activate(context.domain.address)
    _start(
        *(
            _published(out + 8 * rank, each).join(token, ranks, rank)
            for rank, each in enumerate(contexts)
        )
    )


def _descend(parent: Communicator, members: list[int], out: int, *name: object) -> Steps[None]:
    """The members are ranks of the parent, and all know the same name."""
    token = hashlib.sha256(repr((parent.token, members, name)).encode()).digest()[:_TOKEN_SIZE]
    return _published(out, parent.context).join(token, len(members), members.index(parent.rank))


@entry("ncclCommSplit")
def split(
    parent: Communicator, colour: Int, key: Int, out: CommunicatorOut, tuning: Tuning
) -> None:
    require(colour >= _NO_COLOUR)
    raw.put(out, "P", 0)
    number = parent.offspring = parent.offspring + 1

    def steps() -> Steps[None]:
        wishes = yield from parent.gather("2i", colour, key)
        members = sorted(
            (rank for rank, wish in enumerate(wishes) if wish[0] == colour), key=wishes.__getitem__
        )
        if colour != _NO_COLOUR:
            yield from _descend(parent, members, out, number)

    _start(steps())


@entry("ncclCommShrink")
def shrink(
    parent: Communicator, excluded: IntOut, count: Int, out: CommunicatorOut, tuning: Tuning,
    aborts: Int,
) -> None:  # fmt: skip
    require(count > 0)
    members = sorted({*range(parent.ranks)} - {*raw.get(excluded, f"{count}i")})
    require(parent.rank in members)
    if aborts:
        NATIVE.now().abort(parent.health)
    _start(_descend(parent, members, out, "shrunk"))


@entry("ncclCommFinalize")
def finish(communicator: Communicator) -> None:
    if not group.depth:
        communicator.finish()


@entry("ncclCommDestroy")
def destroy(handle: MaybeCommunicator) -> None:
    if handle:
        finish(communicator := Communicator.find(handle))
        communicator.end()


@entry("ncclCommAbort")
def abort(handle: MaybeCommunicator) -> None:
    if handle:
        NATIVE.now().abort((communicator := Communicator.find(handle)).health)
        communicator.end()


@entry("ncclCommGetAsyncError")
def get_error(communicator: Communicator, out: Annotated[int, Spelt("ncclResult_t *")]) -> None:
    raw.put(out, "i", communicator.error)


@entry("ncclCommCount")
def count_ranks(communicator: Communicator, out: IntOut) -> None:
    raw.put(out, "i", communicator.ranks)


@entry("ncclCommUserRank")
def get_rank(communicator: Communicator, out: IntOut) -> None:
    raw.put(out, "i", communicator.rank)


@entry("ncclCommCuDevice")
def get_device(communicator: Communicator, out: IntOut) -> None:
    raw.put(out, "i", communicator.context.gpu.ordinal)


@entry("ncclGroupStart")
def open_group() -> None:
    group.depth += 1


@entry("ncclGroupEnd")
def close_group() -> None:
    if not group.depth:
        raise failure(Result.InvalidUsage, "ncclGroupEnd has no ncclGroupStart")
    group.depth -= 1
    group.end_unless_open()


@entry("ncclCommRegister")
def register(communicator: Communicator, buffer: AnyOut, size: Bytes, out: PointerOut) -> None:
    """All buffers are used in the same way."""
    raw.put(out, "P", buffer)


@entry("ncclCommDeregister")
def deregister(communicator: Communicator, handle: AnyOut) -> None:
    """Registering has changed nothing."""


@entry("ncclMemAlloc")
def allocate(out: PointerOut, size: Bytes) -> None:
    working_context()
    if functions("").cuMemAlloc_v2(out, size):
        raise DriverRefusal


@entry("ncclMemFree")
def free(address: AnyOut) -> None:
    working_context()
    if functions("").cuMemFree_v2(address):
        raise DriverRefusal
