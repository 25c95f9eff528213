"""Atomic updates and fences."""

from dataclasses import replace
from functools import cache

from softwarp.abi.kernels import Fault
from softwarp.ir import Atomic, AtomicOp, Builder, Function, Op, Order, Scope, Space, Value
from softwarp.ir.library import formats, updates
from softwarp.ptx.instructions.caches import take_with_cache_policy
from softwarp.ptx.instructions.floating import pack, unpack
from softwarp.ptx.instructions.memory import SCOPES, SPACES
from softwarp.ptx.instructions.operands import Location, Operands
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
_IN_VECTORS = {"add": "f32 " + HALVES, "min": HALVES, "max": HALVES}
_FLOAT_OPS = {"add": Op.FADD, "min": Op.FMIN, "max": Op.FMAX}
_RESTRICTIONS = "mbarrier_init sync_restrict::shared::cta sync_restrict::shared::cluster"
_BUILT_IN = {"exch": AtomicOp.EXCHANGE, "cas": AtomicOp.COMPARE_EXCHANGE}


@handles("atom red")
def atomic(ins: Operands) -> None:
    returns = ins.opcode == "atom"
    order = Order(ins.option("relaxed release" + " acquire acq_rel" * returns) or "relaxed")
    scope = SCOPES[ins.option(" ".join(SCOPES)) or "gpu"]
    space = SPACES.get(ins.option("global shared shared::cta shared::cluster"), Space.GENERIC)
    name = ins.choice(" ".join(name for name in _TYPES if returns or name not in _BUILT_IN))
    count = int(ins.option("v2 v4 v8")[1:] or 1)
    type_ = ins.type(_TYPES[name] if count == 1 else _IN_VECTORS.get(name, ""))
    if count * type_.size > 16:
        raise ins.error("a vector cannot be larger than 16 bytes")
    if type_.format:
        ins.choice("noftz")
    place, *operands = take_with_cache_policy(ins, 2 + returns + (name == "cas"))[returns:]
    space, address, offset = ins.location(place, space)
    # Global memory's adder flushes subnormals, and shared memory's does not.
    update = _update(name, type_, flush=type_ is FLOAT)
    in_shared = _float_update("add", type_, flush=False) if type_ is FLOAT else None
    access = Atomic(space, offset, order, scope, update=update, shared_update=in_shared)
    if count > 1:
        low_bits = ins.b.and_(ins.b.add(address, offset), count * type_.size - 1)
        ins.b.check(ins.b.compare(low_bits, "eq", 0), Fault.MISALIGNED_ADDRESS)
    elements = zip(*(ins.read_vector(operand, count, type_) for operand in operands), strict=True)
    old = [
        ins.b.update(address, given, replace(access, offset=offset + i * type_.size))
        for i, given in enumerate(elements)
    ]
    if returns:
        ins.write_vector(ins.all[0], old, type_)


def integer_update(location: Location, name: str, type_: PtxType) -> Atomic:
    update = _update(name, type_, flush=False)
    return Atomic(location.space, location.offset, Order.RELAXED, Scope.DEVICE, update=update)


def _update(name: str, type_: PtxType, flush: bool) -> AtomicOp | Function:
    if type_.is_float:
        return _float_update(name, type_, flush)
    if name in ("inc", "dec"):
        return updates.named(name, type_.storage)
    if name in ("min", "max"):
        name += "_s" if type_.signed else "_u"
    return _BUILT_IN.get(name) or AtomicOp(name)


@cache
def _float_update(name: str, type_: PtxType, flush: bool) -> Function:
    def update(b: Builder, old: Value, operand: Value) -> Value:
        pairs = zip(unpack(b, old, type_, flush), unpack(b, operand, type_, flush), strict=True)
        sums = [b.apply(_FLOAT_OPS[name], x, y) for x, y in pairs]
        if type_ is FLOAT:  # no pass looks into an update
            return formats.with_canonical_nan(b, b.flush(*sums) if flush else sums[0])
        return pack(b, sums, type_, flush)

    return updates.function(f"{name}{'.ftz' * flush}{type_}", type_.storage, update)


@handles("membar")
def memory_barrier(ins: Operands) -> None:
    ins.take(0)
    scope = SCOPES.get(ins.choice("cta gl sys"), Scope.DEVICE)
    ins.b.fence(Order.SEQ_CST, scope)


@handles("fence")
def fence(ins: Operands) -> None:
    ins.take(0)
    ins.option(_RESTRICTIONS)
    semantics = ins.option("sc acq_rel acquire release") or "acq_rel"
    order = Order.SEQ_CST if semantics == "sc" else Order(semantics)
    ins.b.fence(order, SCOPES[ins.choice(" ".join(SCOPES))])


@handles("fence.proxy.alias membar.proxy.alias")
def alias_fence(ins: Operands) -> None:
    ins.take(0)
    ins.b.fence(Order.SEQ_CST, Scope.SYSTEM)


@handles("fence.proxy.async fence.proxy.async::generic fence.proxy.tensormap::generic")
def proxy_fence(ins: Operands) -> None:
    """The engines see memory as threads do."""
    if ins.opcode == "fence.proxy.async":
        ins.option("global shared::cta shared::cluster")
        ins.take(0)
        return
    acquires = ins.choice("acquire release") == "acquire"
    ins.option(_RESTRICTIONS)
    ins.choice(" ".join(SCOPES))
    if acquires and "tensormap" in ins.opcode:
        ins.location(ins.take(2)[0], Space.GENERIC)
    else:
        ins.take(0)
