"""Loads and stores."""

from softwarp.ir import Access, Op, Order, Reg, Scope, Space
from softwarp.ptx.instructions.caches import EVICTION_HINTS, PREFETCH_SIZES, take_with_cache_policy
from softwarp.ptx.instructions.operands import Location, Operands
from softwarp.ptx.instructions.registry import handles
from softwarp.ptx.storage import CallBuffer
from softwarp.ptx.syntax import Address, Operand
from softwarp.ptx.types import B64, BITS, BYTES, FLOATS, INTEGERS, PtxType

SPACES = {
    "global": Space.GLOBAL,
    "shared": Space.SHARED,
    "shared::cta": Space.SHARED,
    "shared::cluster": Space.SHARED,
    "local": Space.LOCAL,
    "const": Space.CONSTANT,
    "param": Space.ARGUMENT,
    "param::entry": Space.ARGUMENT,
    "param::func": Space.ARGUMENT,
}
SCOPES = {"cta": Scope.BLOCK, "cluster": Scope.DEVICE, "gpu": Scope.DEVICE, "sys": Scope.SYSTEM}


def load(ins: Operands, location: Location, type_: PtxType, count: int = 1) -> list[Reg]:
    dests = [Reg(type_.storage) for _ in range(count)]
    ins.b.emit(Op.LOAD, dests, (location.address,), location.access)
    return dests


@handles("ld ldu st")
def load_or_store(ins: Operands) -> None:
    b, storing = ins.b, ins.opcode == "st"
    if ins.opcode == "ldu":
        space_name, order, scope = ins.option("global"), Order.WEAK, Scope.SYSTEM
    else:
        space_name, (order, scope) = ins.option(" ".join(SPACES)), _ordering(ins, storing)
        for hints in EVICTION_HINTS if storing else (*EVICTION_HINTS, PREFETCH_SIZES, "nc"):
            ins.option(hints)
    count = int(ins.option("v2 v4 v8")[1:] or 1)
    type_ = ins.type(BYTES + BITS + INTEGERS + FLOATS + "b128")
    if type_.words > 1:
        count, type_ = count * type_.words, B64
    if count * type_.size > 32:
        raise ins.error("a vector cannot be larger than 32 bytes")
    data, place = take_with_cache_policy(ins, 2)[:: -1 if storing else 1]
    values = ins.read_vector(data, count, type_, wider=True) if storing else []

    if found := _call_buffer(ins, space_name, place, type_, count):
        buffer, offsets = found
        for offset, value in zip(offsets, values, strict=False):
            buffer.write(b, offset, value)
        loaded = [buffer.read(b, offset, type_.storage) for offset in offsets if not storing]
    else:
        location = ins.location(place, _space(ins, space_name))
        access = Access(location.space, location.offset, order, scope)
        if storing and location.space in (Space.CONSTANT, Space.ARGUMENT):
            raise ins.error(f"the {location.space} space is read-only")
        dests = [Reg(type_.storage) for _ in range(0 if storing else count)]
        b.emit(Op.STORE if storing else Op.LOAD, dests, (location.address, *values), access)
        loaded = [*dests]
    if not storing:
        ins.write_vector(data, loaded, type_, wider=True)


def _ordering(ins: Operands, storing: bool) -> tuple[Order, Scope]:
    ins.flag("mmio")  # it comes with .relaxed.sys, which is all that it can mean here
    semantics = ins.option("weak volatile relaxed " + ("release" if storing else "acquire"))
    if semantics == "volatile":
        return Order.RELAXED, Scope.SYSTEM
    if semantics not in ("", "weak"):
        return Order(semantics), SCOPES[ins.choice(" ".join(SCOPES))]
    # Code from before the memory model polls with the operators that bypass a cache.
    operator = ins.option("wb cg cs wt" if storing else "ca cg cs lu cv")
    return Order.RELAXED if operator in ("cv", "cg") and not storing else Order.WEAK, Scope.SYSTEM


def _space(ins: Operands, name: str) -> Space:
    if name in ("param", "param::func") and not ins.env.is_kernel:
        return Space.LOCAL  # where a device function's parameter lies once its address is taken
    return SPACES.get(name, Space.GENERIC)


def _call_buffer(
    ins: Operands, space: str, place: Operand, type_: PtxType, count: int
) -> tuple[CallBuffer, range] | None:
    """The parameter that the operand names, and the offset of each element in it."""
    if not (space.startswith("param") and isinstance(place, Address) and place.base):
        return None
    buffer = ins.lookup(place.base)
    if not isinstance(buffer, CallBuffer):
        return None
    end = place.offset + count * type_.size
    if place.offset < 0 or place.offset % type_.size or end > sum(r.type.size for r in buffer.regs):
        raise ins.error(f"the access is misaligned or outside `{buffer.variable.name}`")
    return buffer, range(place.offset, end, type_.size)
