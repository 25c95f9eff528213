"""Barriers, fbarriers, and what the work-items of a wavefront do together."""

from functools import cache

from softwarp.abi.kernels import Wait
from softwarp.hsail import entries as e
from softwarp.hsail.enumerations import WAVESIZE
from softwarp.hsail.instructions.operation import Operation
from softwarp.hsail.instructions.registry import handles
from softwarp.ir import (
    I1,
    I32,
    I64,
    Access,
    Atomic,
    AtomicOp,
    Builder,
    Const,
    Op,
    Order,
    Query,
    Scope,
    Space,
    Value,
    Waiting,
)  # fmt: skip
from softwarp.ir.library import bits, lanes, threads, updates

# An fbarrier is a word of group memory: its members, those that have arrived, and its round.
_MEMBER, _ARRIVAL, _ROUND = 1, 1 << 16, 1 << 32
_CHANGES = {
    "joinfbar": _MEMBER,
    "leavefbar": -_MEMBER,
    "arrivefbar": _ARRIVAL,
    "waitfbar": _ARRIVAL,
}


@handles("barrier")
def barrier(op: Operation) -> None:
    threads.barrier(op.b)


@handles("wavebarrier")
def rejoin(op: Operation) -> None:
    op.b.emit(Op.WAIT, attr=Waiting(Wait.REJOIN, orders_memory=op.name == "wavebarrier"))


@handles("amd_gcn_sleep")
def sleep(op: Operation) -> None:
    threads.give_way(op.b)


def _fbarrier(op: Operation, index: int) -> Value:
    for target in e.targets(op.operands[index]):
        assert isinstance(target, e.Fbarrier)
        defined = op.kernel.linked.definition(target, op.instruction)
        return Const(I32, op.kernel.group.place(defined, target.name[1:], 8, 8))
    return op.b.copy(op.one(index))


@handles("ldf")
def fbarrier_address(op: Operation) -> None:
    op.write(_fbarrier(op, 1))


@handles("initfbar releasefbar")
def reset_fbarrier(op: Operation) -> None:
    access = Access(Space.SHARED, 0, Order.RELAXED, Scope.BLOCK)
    op.b.store(_fbarrier(op, 0), [Const(I64, 0)], access)


@cache
def _counting() -> updates.Update:
    def count(b: Builder, old: Value, change: Value) -> Value:
        new = b.add(old, change)
        members, arrived = (bits.field(b, new, at, 16, signed=False) for at in (0, 16))
        opened = b.add(b.sub(new, b.mul(arrived, _ARRIVAL)), _ROUND)
        return b.select(b.compare(members, "eq", arrived), opened, new)

    return updates.function("fbarrier", I64, count)


@handles(" ".join(_CHANGES))
def count_at_fbarrier(op: Operation) -> None:
    b, address, change = op.b, _fbarrier(op, 0), Const.of(I64, _CHANGES[op.name])
    rejoin(op)
    access = Atomic(Space.SHARED, 0, Order.ACQ_REL, Scope.BLOCK, update=_counting())
    before = b.update(address, [change], access)
    if op.name != "waitfbar":
        return
    threads.give_way(b)
    again, after = b.new_block("fbarrier"), b.new_block()
    b.jump(again)
    b.block = again
    watch = Access(Space.SHARED, 0, Order.ACQUIRE, Scope.BLOCK)
    now = b.load(I64, address, watch)
    b.leave_if(b.compare(b.xor(now, before), "uge", _ROUND), after)
    b.emit(Op.WAIT, attr=Waiting(Wait.STALL))
    b.jump(again)
    b.block = after


def _active(op: Operation) -> Value:
    rejoin(op)
    return op.b.result(Op.ACTIVE_MASK, I64)


@handles("activelanecount activelanemask")
def vote(op: Operation) -> None:
    b, active = op.b, _active(op)
    mask = b.and_(b.ballot(op.one(1), I64), active)
    if op.name == "activelanecount":
        op.write(b.resize(b.apply(Op.POPCOUNT, mask), I32))
    else:
        op.write(mask, *[Const(I64, 0)] * 3)


@handles("activelaneid")
def rank(op: Operation) -> None:
    b, active = op.b, _active(op)
    earlier = bits.low_mask(b, I64, b.query(Query.LANE))
    op.write(b.resize(b.apply(Op.POPCOUNT, b.and_(active, earlier)), I32))


@handles("activelanepermute")
def permute(op: Operation) -> None:
    b, active = op.b, _active(op)
    lane = b.and_(op.one(2), WAVESIZE - 1)
    receives = b.and_(lanes.is_in(b, active, lane), b.not_(op.one(4)))

    def moved(value: Value) -> Value:
        word = b.resize(value, I32) if value.type is I1 else value
        return b.resize(lanes.from_lane(b, word, lane), value.type)

    op.write(
        *(b.select(receives, moved(x), y) for x, y in zip(op.read(1), op.read(3), strict=True))
    )


@handles("cleardetectexcept setdetectexcept getdetectexcept")
def exception_flags(op: Operation) -> None:
    rejoin(op)
    if op.name.startswith("get"):
        op.write(op.policy.read(op.b))
    elif op.name.startswith("set"):
        op.policy.update(op.b, AtomicOp.OR, Const(I32, op.number(0) & 31))
    else:
        op.policy.update(op.b, AtomicOp.AND, op.b.not_(op.one(0)))
