"""Atomic updates and fences."""

from functools import cache

from softwarp.ir import Atomic, AtomicOp, Builder, Function, Order, Scope, Space, Value
from softwarp.ir.library import formats, updates
from softwarp.ptx.instructions.caches import take_with_cache_policy
from softwarp.ptx.instructions.floating import pack, unpack
from softwarp.ptx.instructions.memory import SCOPES, SPACES
from softwarp.ptx.instructions.operands import Operands
from softwarp.ptx.instructions.registry import handles
from softwarp.ptx.types import FLOAT, FLOATS, HALVES, PtxType

_TYPES = {
    "add": "u32 s32 u64 s64 " + FLOATS + HALVES,
    "inc": "u32",
    "dec": "u32",
    "cas": "b16 b32 b64",
    **dict.fromkeys(("and", "or", "xor", "exch"), "b32 b64"),
    **dict.fromkeys(("min", "max"), "u32 s32 u64 s64"),
}
_BUILT_IN = {"exch": AtomicOp.EXCHANGE, "cas": AtomicOp.COMPARE_EXCHANGE}


@handles("atom red")
def atomic(ins: Operands) -> None:
    returns = ins.opcode == "atom"
    order = Order(ins.option("relaxed release" + " acquire acq_rel" * returns) or "relaxed")
    scope = SCOPES[ins.option(" ".join(SCOPES)) or "gpu"]
    space = SPACES.get(ins.option("global shared shared::cta"), Space.GENERIC)
    name = ins.choice(" ".join(name for name in _TYPES if returns or name not in _BUILT_IN))
    type_ = ins.type(_TYPES[name])
    if type_.format:
        ins.choice("noftz")
    place, *operands = take_with_cache_policy(ins, 2 + returns + (name == "cas"))[returns:]
    space, address, offset = ins.location(place, space)
    # Global memory's adder flushes subnormals, and shared memory's does not.
    update = _update(name, type_, flush=type_ is FLOAT)
    in_shared = _float_adder(type_, flush=False) if type_ is FLOAT else None
    access = Atomic(space, offset, order, scope, update=update, shared_update=in_shared)
    old = ins.b.update(address, [ins.read(operand, type_) for operand in operands], access)
    if returns:
        ins.result(old, type_)


def _update(name: str, type_: PtxType, flush: bool) -> AtomicOp | Function:
    if type_.is_float:
        return _float_adder(type_, flush)
    if name in ("inc", "dec"):
        return updates.named(name, type_.storage)
    if name in ("min", "max"):
        name += "_s" if type_.signed else "_u"
    return _BUILT_IN.get(name) or AtomicOp(name)


@cache
def _float_adder(type_: PtxType, flush: bool) -> Function:
    def add(b: Builder, old: Value, operand: Value) -> Value:
        pairs = zip(unpack(b, old, type_, flush), unpack(b, operand, type_, flush), strict=True)
        sums = [b.fadd(x, y) for x, y in pairs]
        if type_ is FLOAT:  # no pass looks into an update
            return formats.with_canonical_nan(b, b.flush(*sums) if flush else sums[0])
        return pack(b, sums, type_, flush)

    return updates.function(f"add{'.ftz' * flush}{type_}", type_.storage, add)


@handles("membar")
def memory_barrier(ins: Operands) -> None:
    ins.take(0)
    scope = SCOPES.get(ins.choice("cta gl sys"), Scope.DEVICE)
    ins.b.fence(Order.SEQ_CST, scope)


@handles("fence")
def fence(ins: Operands) -> None:
    ins.take(0)
    semantics = ins.option("sc acq_rel acquire release") or "acq_rel"
    order = Order.SEQ_CST if semantics == "sc" else Order(semantics)
    ins.b.fence(order, SCOPES[ins.choice(" ".join(SCOPES))])


@handles("fence.proxy.alias membar.proxy.alias")
def alias_fence(ins: Operands) -> None:
    ins.take(0)
    ins.b.fence(Order.SEQ_CST, Scope.SYSTEM)
