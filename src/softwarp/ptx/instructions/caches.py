"""Hints to caches, which are checked, and of no use to the CPU."""

from softwarp.ir import I64, Const, Space
from softwarp.ptx.instructions.operands import Operands
from softwarp.ptx.instructions.registry import handles
from softwarp.ptx.syntax import Operand
from softwarp.ptx.types import B64, FLOAT

_EVICTIONS = "evict_normal evict_unchanged evict_first evict_last"
_L2_EVICTIONS = " ".join(f"L2::{name}" for name in _EVICTIONS.split())
EVICTION_HINTS = (
    " ".join(f"L1::{name}" for name in [*_EVICTIONS.split(), "no_allocate"]),
    _L2_EVICTIONS,
)
PREFETCH_SIZES = "L2::64B L2::128B L2::256B"


def take_with_cache_policy(ins: Operands, *counts: int) -> list[Operand]:
    """The operands, less the cache policy that `.L2::cache_hint` adds to them."""
    if not ins.flag("L2::cache_hint"):
        return ins.take(*counts)
    *operands, policy = ins.take(*(count + 1 for count in counts))
    ins.read(policy, B64)
    return operands


@handles("prefetch prefetchu applypriority discard")
def cache_hint(ins: Operands) -> None:
    if ins.opcode == "prefetch" and ins.flag("tensormap"):
        space = {"const": Space.CONSTANT, "param": Space.ARGUMENT}.get(
            ins.option("const param"), Space.GENERIC
        )
    else:
        space = Space(ins.option("global local") or "generic")
        ins.choice("L1 L2 " + _L2_EVICTIONS)
    place, *size = ins.take(1 if ins.opcode.startswith("prefetch") else 2)
    ins.location(place, space)
    for operand in size:
        ins.literal(operand)


@handles("createpolicy")
def create_cache_policy(ins: Operands) -> None:
    kind, type_ = ins.choice("range fractional cvt"), ins.type("b64")
    if kind == "cvt":
        ins.choice("L2")
        ins.sources(B64)
    else:
        ins.choice(_L2_EVICTIONS)
        ins.option(_L2_EVICTIONS)
    if kind == "range":
        ins.flag("global")
        ins.location(ins.take(4)[1], Space.GLOBAL)
    elif kind == "fractional":
        for fraction in ins.take(1, 2)[1:]:
            ins.read(fraction, FLOAT)
    ins.result(Const(I64, 0), type_)
