"""`mbarrier`: barriers that are words of shared memory."""

from functools import cache

from softwarp.ir import (
    I32,
    I64,
    Access,
    Atomic,
    Builder,
    Const,
    Function,
    Order,
    Scope,
    Space,
    Value,
)
from softwarp.ir.library import bits, updates
from softwarp.ptx.instructions.asynchronous import await_copies
from softwarp.ptx.instructions.operands import Location, Operands
from softwarp.ptx.instructions.registry import handles
from softwarp.ptx.syntax import Operand
from softwarp.ptx.types import B64, PRED, U32

# An mbarrier holds its pending count, its expected count, and its phase in the top bit.
_COUNT_BITS, _PHASE = 20, 63


def _barrier(ins: Operands, operand: Operand) -> Location:
    ins.choice("b64")
    return ins.location(
        operand, Space.SHARED if ins.option("shared shared::cta") else Space.GENERIC
    )


def _take_ordering(ins: Operands, semantics: str) -> None:
    """Within a block, where every mbarrier lies, the strongest order costs nothing more."""
    ins.option(f"{semantics} relaxed")
    ins.option("cta")


@handles("mbarrier.init")
def initialise_barrier(ins: Operands) -> None:
    b, (place, count) = ins.b, ins.take(2)
    location, expected = _barrier(ins, place), b.resize(ins.read(count, U32), I64)
    state = b.or_(b.shl(expected, _COUNT_BITS), expected)
    b.store(location.address, [state], location.access)


@handles("mbarrier.inval")
def invalidate_barrier(ins: Operands) -> None:
    _barrier(ins, ins.take(1)[0])


@cache
def _arrival(drops: bool) -> Function:
    def arrive(b: Builder, old: Value, count: Value) -> Value:
        new = b.sub(old, b.mul(count, 1 + (drops << _COUNT_BITS)))
        pending = bits.field(b, new, 0, _COUNT_BITS, signed=False)
        expected = bits.field(b, new, _COUNT_BITS, _COUNT_BITS, signed=False)
        next_phase = b.xor(b.or_(new, expected), 1 << _PHASE)
        return b.select(b.compare(pending, "eq", 0), next_phase, new)

    return updates.function("arrive_drop" if drops else "arrive", I64, arrive)


def _arrive(ins: Operands, location: Location, count: Value, drops: bool = False) -> Value:
    access = Atomic(
        location.space, location.offset, Order.RELEASE, Scope.BLOCK, update=_arrival(drops)
    )
    return ins.b.update(location.address, [ins.b.resize(count, I64)], access)


@handles("mbarrier.arrive mbarrier.arrive_drop")
def arrive(ins: Operands) -> None:
    _take_ordering(ins, "release")
    state, place, *count = ins.take(3) if ins.flag("noComplete") else ins.take(2, 3)
    amount = ins.read(count[0], U32) if count else Const(I32, 1)
    ins.write(state, _arrive(ins, _barrier(ins, place), amount, ins.opcode.endswith("drop")), B64)


@handles("cp.async.mbarrier.arrive")
def arrive_after_copies(ins: Operands) -> None:
    """Without `.noinc` the arrival only takes back an increment of the pending count."""
    location = _barrier(ins, ins.take(1)[0])
    await_copies(ins.b)
    if ins.flag("noinc"):
        _arrive(ins, location, Const(I32, 1))


@handles("mbarrier.test_wait mbarrier.try_wait")
def test_phase(ins: Operands) -> None:
    b = ins.b
    _take_ordering(ins, "acquire")
    _, place, phase, *patience = ins.take(3, 3 + ins.opcode.endswith("try_wait"))
    for operand in patience:
        ins.read(operand, U32)
    location = _barrier(ins, place)
    awaited = (
        b.shl(b.resize(ins.read(phase, U32), I64), _PHASE)
        if ins.flag("parity")
        else ins.read(phase, B64)
    )
    access = Access(location.space, location.offset, Order.ACQUIRE, Scope.BLOCK)
    current = b.load(I64, location.address, access)
    ins.result(b.compare(b.xor(current, awaited), "slt", 0), PRED)


@handles("mbarrier.pending_count")
def pending_count(ins: Operands) -> None:
    (state,) = ins.sources(ins.type("b64"))
    ins.result(ins.b.and_(ins.b.resize(state, I32), (1 << _COUNT_BITS) - 1), U32)
