"""Atomics, fences, signals and the indices of queues."""

from collections.abc import Sequence
from functools import cache

from softwarp.abi.hsa import NANOSECONDS_PER_TICK, QueueField
from softwarp.hsail.enumerations import MemoryOrder, MemoryScope
from softwarp.hsail.instructions.addresses import location
from softwarp.hsail.instructions.operation import Operation, carrier
from softwarp.hsail.instructions.registry import handles
from softwarp.hsail.spelling import spell
from softwarp.ir import Access, Atomic, Builder, Op, Order, Scope, Space, Type, Value
from softwarp.ir.library import threads, updates

_ORDERS = dict(zip(MemoryOrder, Order, strict=False))
_SCOPES = {MemoryScope.WAVEFRONT: Scope.BLOCK, MemoryScope.WORKGROUP: Scope.BLOCK}
_SCOPES |= {MemoryScope.AGENT: Scope.DEVICE}
_UPDATES = {"exch": "exchange", "cas": "compare_exchange", "wrapinc": "inc", "wrapdec": "dec"}
_CONDITIONS = {"eq": "eq", "ne": "ne", "lt": "slt", "gte": "sge"}
_ON_FLOATS = {"add": Op.FADD, "min": Op.FMIN, "max": Op.FMAX}


def clock(b: Builder) -> Value:
    return b.div_u(threads.clock(b), NANOSECONDS_PER_TICK)


@cache
def _float_update(name: str, type_: Type) -> updates.Update:
    return updates.function(name, type_, lambda b, old, x: b.apply(_ON_FLOATS[name], old, x))


def _access(
    op: Operation, name: str, space: Space, address: Value, operands: Sequence[Value]
) -> Value | None:
    """Acquiring and releasing accesses are sequentially consistent among themselves."""
    b, type_ = op.b, carrier(op.type)
    order, scope = _ORDERS[op.given.order], _SCOPES.get(op.given.scope, Scope.SYSTEM)
    order = Order.SEQ_CST if order is not Order.RELAXED and name in ("ld", "st") else order
    if name == "ld":
        return b.load(type_, address, Access(space, 0, order, scope))
    if name == "st":
        b.store(address, operands, Access(space, 0, order, scope))
        return None
    if type_.is_float:
        update = _float_update(name, type_)
    else:
        sign = f"_{op.type.family}" if name in ("min", "max") else ""
        update = updates.named(_UPDATES.get(name, name + sign), type_)
    access = Atomic(space, 0, order, scope, update=update)
    return b.update(address, operands, access)


def _give(op: Operation, old: Value | None) -> None:
    if old is not None and not op.name.endswith("noret"):
        op.write(old)


@handles("atomic atomicnoret amd_gcn_atomic amd_gcn_atomicnoret")
def atomic(op: Operation) -> None:
    assert op.given.operation is not None
    _give(op, _access(op, spell(op.given.operation), *location(op, op.type.size), op.sources()))


@handles("signal signalnoret")
def signal(op: Operation) -> None:
    assert op.given.operation is not None
    b, (handle, *operands) = op.b, op.sources()
    name, _, condition = spell(op.given.operation).partition("_")
    if not condition:
        _give(op, _access(op, name, Space.GLOBAL, handle, operands))
        return
    wanted, *patience = operands
    start, again = [clock(b) for _ in patience], b.new_block("wait")
    b.jump(again)
    b.block = again
    seen = _access(op, "ld", Space.GLOBAL, handle, ())
    assert seen is not None
    is_over = b.compare(seen, _CONDITIONS[condition], wanted)
    if patience:
        is_over = b.or_(is_over, b.compare(b.sub(clock(b), *start), "uge", *patience))
    b.leave_if(b.not_(is_over), again)
    op.write(seen)


@handles("addqueuewriteindex casqueuewriteindex ldqueuewriteindex stqueuewriteindex")
@handles("ldqueuereadindex stqueuereadindex")
def queue_index(op: Operation) -> None:
    name, _, which = op.name.partition("queue")
    space, queue = location(op, QueueField.END)
    offset = QueueField.READ_INDEX if which == "readindex" else QueueField.WRITE_INDEX
    _give(op, _access(op, name, space, op.b.add(queue, offset), op.sources()))


@handles("memfence")
def fence(op: Operation) -> None:
    op.b.fence(Order.SEQ_CST, _SCOPES.get(op.given.scope, Scope.SYSTEM))
