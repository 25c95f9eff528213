"""The intermediate representation that every front end produces and the compiler consumes.

It has two levels that share their operations. A *per-thread* function says what one thread does.
A *per-warp* function has vector registers, scalar branches, and lane masks held as integers.
Registers may be assigned more than once at both levels. Internal: see docs/architecture.md.
"""

from softwarp.ir.attributes import (
    Access,
    AtomicOp,
    Compare,
    Fence,
    FrameSlot,
    IndexedAccess,
    Notice,
    Order,
    Parking,
    Query,
    Rounding,
    RowAccess,
    Scope,
    Space,
    Span,
    Waiting,
)
from softwarp.ir.builder import Builder, Operand
from softwarp.ir.nodes import (
    Atomic,
    Attribute,
    Block,
    Const,
    Function,
    Inst,
    Program,
    Reg,
    Site,
    Value,
)
from softwarp.ir.ops import Effect, Op
from softwarp.ir.types import F32, F64, I1, I8, I16, I32, I64, Type

__all__ = [
    "F32", "F64", "I1", "I8", "I16", "I32", "I64",
    "Access", "Atomic", "AtomicOp", "Attribute", "Block", "Builder", "Compare", "Const", "Effect",
    "Fence", "FrameSlot", "Function", "IndexedAccess", "Inst", "Notice", "Op", "Operand", "Order",
    "Parking", "Program", "Query", "Reg", "Rounding", "RowAccess", "Scope", "Site", "Space", "Span",
    "Type", "Value", "Waiting",
]  # fmt: skip
