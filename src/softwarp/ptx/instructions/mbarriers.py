"""`mbarrier`: barriers that are words of shared memory. `abi/engines.py` has their fields."""

from functools import cache

from softwarp.abi.engines import MBARRIER_BYTES_AT, MBARRIER_COUNT_BITS, MBARRIER_PHASE_AT
from softwarp.abi.kernels import Service
from softwarp.ir import I32, I64, Access, Atomic, Builder, Const, Function, Order, Scope, Value
from softwarp.ir.library import bits, threads, updates
from softwarp.ptx.instructions.asynchronous import await_copies
from softwarp.ptx.instructions.memory import SCOPES
from softwarp.ptx.instructions.operands import Location, Operands
from softwarp.ptx.instructions.registry import handles
from softwarp.ptx.instructions.services import serve, shared_address, shared_or_generic
from softwarp.ptx.syntax import Operand
from softwarp.ptx.types import B64, PRED, U32

COMPLETION = "mbarrier::complete_tx::bytes"
_FIRST_WITH_ENGINES = 90
_DUE = (1 << MBARRIER_COUNT_BITS) - 1 | -1 << MBARRIER_BYTES_AT


def _barrier(ins: Operands, operand: Operand, may_be_remote: bool = False) -> Location:
    ins.choice("b64")
    spaces = "shared shared::cta" + " shared::cluster" * may_be_remote
    return ins.location(operand, shared_or_generic(ins, spaces))


def _take_scope(ins: Operands, semantics: str) -> Scope:
    """Within a cluster, where every mbarrier lies, the strongest order costs nothing more."""
    ins.option(f"{semantics} relaxed")
    return SCOPES[ins.option("cta cluster") or "cta"]


@handles("mbarrier.init")
def initialise_barrier(ins: Operands) -> None:
    b, (place, count) = ins.b, ins.take(2)
    location, expected = _barrier(ins, place), b.resize(ins.read(count, U32), I64)
    state = b.or_(b.shl(expected, MBARRIER_COUNT_BITS), expected)
    b.store(location.address, [state], location.access)


@handles("mbarrier.inval")
def invalidate_barrier(ins: Operands) -> None:
    _barrier(ins, ins.take(1)[0])


@cache
def _signal() -> Function:
    def signal(b: Builder, old: Value, taken: Value) -> Value:
        new = b.sub(old, taken)
        expected = bits.field(b, new, MBARRIER_COUNT_BITS, MBARRIER_COUNT_BITS, signed=False)
        next_phase = b.xor(b.or_(new, expected), 1 << MBARRIER_PHASE_AT)
        return b.select(b.compare(b.and_(new, _DUE), "eq", 0), next_phase, new)

    return updates.function("signal", I64, signal)


def _take_from(b: Builder, location: Location, taken: Value, scope: Scope = Scope.BLOCK) -> Value:
    access = Atomic(location.space, location.offset, Order.RELEASE, scope, update=_signal())
    return b.update(location.address, [taken], access)


def _as_bytes(b: Builder, count: Value) -> Value:
    return b.shl(b.resize(count, I64), MBARRIER_BYTES_AT)


def complete_bytes(b: Builder, barrier: Location, count: Value) -> None:
    _take_from(b, barrier, _as_bytes(b, count), Scope.DEVICE)


@handles("mbarrier.arrive mbarrier.arrive_drop")
def arrive(ins: Operands) -> None:
    b, scope, expects = ins.b, _take_scope(ins, "release"), ins.flag("expect_tx")
    state, place, *given = ins.take(3) if expects or ins.flag("noComplete") else ins.take(2, 3)
    count = ins.read(given[0], U32) if given else Const(I32, 1)
    each = 1 + (ins.opcode.endswith("drop") << MBARRIER_COUNT_BITS)
    taken = b.sub(each, _as_bytes(b, count)) if expects else b.mul(b.resize(count, I64), each)
    ins.write(state, _take_from(b, _barrier(ins, place, may_be_remote=True), taken, scope), B64)


@handles("mbarrier.expect_tx mbarrier.complete_tx")
def count_bytes(ins: Operands) -> None:
    b, scope, (place, count) = ins.b, _take_scope(ins, "relaxed"), ins.take(2)
    taken = _as_bytes(b, ins.read(count, U32))
    location = _barrier(ins, place, may_be_remote=True)
    _take_from(b, location, b.neg(taken) if "expect" in ins.opcode else taken, scope)


@handles("cp.async.mbarrier.arrive")
def arrive_after_copies(ins: Operands) -> None:
    """Without `.noinc` the arrival only takes back an increment of the pending count."""
    location = _barrier(ins, ins.take(1)[0])
    await_copies(ins.b)
    if ins.flag("noinc"):
        _take_from(ins.b, location, Const(I64, 1))


@handles("mbarrier.test_wait mbarrier.try_wait")
def test_phase(ins: Operands) -> None:
    b = ins.b
    _take_scope(ins, "acquire")
    _, place, phase, *patience = ins.take(3, 3 + ins.opcode.endswith("try_wait"))
    for operand in patience:
        ins.read(operand, U32)
    location = _barrier(ins, place)

    def parity_in(state: Value) -> Value:
        return b.resize(bits.field(b, state, MBARRIER_PHASE_AT, 1, signed=False), I32)

    parity = (
        b.and_(ins.read(phase, U32), 1) if ins.flag("parity") else parity_in(ins.read(phase, B64))
    )
    if ins.env.unit.outline.architecture < _FIRST_WITH_ENGINES:
        access = Access(location.space, location.offset, Order.ACQUIRE, Scope.BLOCK)
        has_ended = b.compare(parity_in(b.load(I64, location.address, access)), "ne", parity)
    else:  # the engines do their work only once it is waited for
        address = shared_address(ins, place, location.space)
        (answer,) = serve(b, Service.POLL_BARRIER, [address, parity], 1, I32)
        has_ended = b.compare(answer, "ne", 0)
        with b.when(b.not_(has_ended)):
            threads.give_way(b)
    ins.result(has_ended, PRED)


@handles("mbarrier.pending_count")
def pending_count(ins: Operands) -> None:
    (state,) = ins.sources(ins.type("b64"))
    ins.result(ins.b.and_(ins.b.resize(state, I32), (1 << MBARRIER_COUNT_BITS) - 1), U32)
