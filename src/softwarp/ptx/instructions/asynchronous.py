"""`cp.async` and `mbarrier`. A copy is complete at once, which is one of the allowed timings."""

from functools import cache

from softwarp.ir import (
    I8,
    I32,
    I64,
    Access,
    Atomic,
    Builder,
    Const,
    Function,
    Op,
    Order,
    Reg,
    Scope,
    Space,
    Value,
)
from softwarp.ir.library import bits
from softwarp.ptx.instructions.memory import PREFETCH_SIZES, take_with_cache_policy
from softwarp.ptx.instructions.operands import Location, Operands
from softwarp.ptx.instructions.registry import handles
from softwarp.ptx.storage import Register
from softwarp.ptx.syntax import Name, Operand
from softwarp.ptx.types import B64, PRED, U32

# An mbarrier holds its pending count, its expected count, and its phase in the top bit.
_COUNT_BITS, _PHASE = 20, 63


def _access(location: Location) -> Access:
    return Access(location.space, location.offset)


@handles("cp.async")
def copy(ins: Operands) -> None:
    b, sizes = ins.b, (16,) if ins.choice("ca cg") == "cg" else (4, 8, 16)
    ins.choice("shared shared::cta")
    ins.choice("global")
    ins.option(PREFETCH_SIZES)
    to, from_, amount, *limit = take_with_cache_policy(ins, 3, 4)
    target, source, size = (
        ins.location(to, Space.SHARED),
        ins.location(from_, Space.GLOBAL),
        ins.literal(amount),
    )
    if size not in sizes:
        raise ins.error(f"it copies {' or '.join(map(str, sizes))} bytes, not {size}")
    wanted = _source_size(ins, limit[0], size) if limit else Const(I32, size)
    words = [b.copy(Const(I32, 0)) for _ in range(size // 4)]
    with b.when(b.compare(wanted, "uge", size)):
        b.emit(Op.LOAD, words, (source.address,), _access(source))
    b.emit(Op.STORE, (), (target.address, *words), _access(target))
    _copy_bytes(b, target, source, b.select(b.compare(wanted, "ult", size), wanted, 0))


def _source_size(ins: Operands, operand: Operand, size: int) -> Value:
    register = ins.env.lookup(operand.text) if isinstance(operand, Name) else None
    if isinstance(register, Register) and register.type is PRED:
        return ins.b.select(ins.read(operand, PRED), Const(I32, 0), size)
    return ins.read(operand, U32)


def _copy_bytes(b: Builder, target: Location, source: Location, count: Value) -> None:
    left, again, done = b.copy(count), b.new_block(), b.new_block()
    b.branch(b.compare(count, "ne", 0), again, done, likely=False)
    b.block = again
    b.assign(left, b.sub(left, 1))
    address = b.add(source.address, b.resize(left, I64))
    byte = b.result(Op.LOAD, I8, (address,), _access(source), vector=False)
    b.emit(Op.STORE, (), (b.add(target.address, left), byte), _access(target))
    b.branch(b.compare(left, "ne", 0), again, done)
    b.block = done


@handles("cp.async.commit_group cp.async.wait_group cp.async.wait_all")
def group_of_copies(ins: Operands) -> None:
    for operand in ins.take(int(ins.opcode == "cp.async.wait_group")):
        ins.literal(operand)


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
    b.emit(Op.STORE, (), (location.address, state), _access(location))


@handles("mbarrier.inval")
def invalidate_barrier(ins: Operands) -> None:
    _barrier(ins, ins.take(1)[0])


@cache
def _arrival(drops: bool) -> Function:
    old, count = Reg(I64, "old"), Reg(I64, "count")
    b = Builder(Function("arrive_drop" if drops else "arrive", (old, count), (old,)))
    new = b.sub(old, b.mul(count, 1 + (drops << _COUNT_BITS)))
    pending, expected = (
        bits.field(b, new, at, _COUNT_BITS, signed=False) for at in (0, _COUNT_BITS)
    )
    next_phase = b.xor(b.or_(new, expected), 1 << _PHASE)
    b.end(Op.RETURN, (b.select(b.compare(pending, "eq", 0), next_phase, new),))
    return b.function


def _arrive(ins: Operands, location: Location, count: Value, drops: bool = False) -> Value:
    access = Atomic(
        location.space, location.offset, Order.RELEASE, Scope.BLOCK, update=_arrival(drops)
    )
    return ins.b.result(
        Op.ATOMIC, I64, (location.address, ins.b.resize(count, I64)), access, vector=False
    )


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
    current = b.result(Op.LOAD, I64, (location.address,), access, vector=False)
    ins.result(b.compare(b.xor(current, awaited), "slt", 0), PRED)


@handles("mbarrier.pending_count")
def pending_count(ins: Operands) -> None:
    (state,) = ins.sources(ins.type("b64"))
    ins.result(ins.b.and_(ins.b.resize(state, I32), (1 << _COUNT_BITS) - 1), U32)
