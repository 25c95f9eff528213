"""What a thread can ask about its launch, how it waits, and what it tells the tools."""

from collections.abc import Sequence

from softwarp.abi.kernels import Service, Wait
from softwarp.ir import I1, I32, I64, Builder, Const, Op, Query, Value, Waiting
from softwarp.ir.tracing import Step

_EVERYONE = Const(I1, 1)


def clock(b: Builder) -> Value:
    """Nanoseconds of wall time, as a 1 GHz clock would count."""
    return b.result(Op.SERVICE, I64, attr=Service.CLOCK)


def flat_index(b: Builder, indices: Sequence[Value], sizes: Sequence[Value]) -> Value:
    """Of x, y and z, with x the fastest."""
    return b.add(b.mul(b.add(b.mul(indices[2], sizes[1]), indices[1]), sizes[0]), indices[0])


def block_number(b: Builder) -> Value:
    block, grid = ([b.query(Query[f"{of}_{axis}"]) for axis in "XYZ"] for of in ("BLOCK", "GRID"))
    return flat_index(b, block, grid)


def multiprocessor(b: Builder) -> Value:
    """The one that the block seems to run on."""
    return b.rem_u(block_number(b), b.query(Query.MULTIPROCESSORS))


def barrier(b: Builder) -> None:
    """For the whole block."""
    b.emit(Op.WAIT, (), (Const(I32, 0), Const(I32, 0), Const(I1, 0)), Waiting(Wait.BARRIER))


def give_way(b: Builder) -> None:
    b.emit(Op.WAIT, attr=Waiting(Wait.YIELD))


def step(b: Builder, kind: Step = Step.ISSUED, among: Value = _EVERYONE) -> None:
    b.emit(Op.STEP, (), (among,), kind)


def fork(b: Builder, way: Value | None = None, among: Value = _EVERYONE) -> None:
    """Without a way, all go the same one."""
    b.emit(Op.FORK, (), (among, way or _EVERYONE))
