"""The type of attribute that each operation takes. The verifier and the reader both follow it."""

from types import NoneType

from softwarp.abi.kernels import Fault, Service
from softwarp.ir.attributes import (
    Access,
    Compare,
    Fence,
    FrameSlot,
    IndexedAccess,
    Notice,
    Parking,
    Query,
    Rounding,
    RowAccess,
    Space,
    Waiting,
)
from softwarp.ir.nodes import Atomic
from softwarp.ir.ops import Op
from softwarp.ir.tracing import Step

_ROUNDING = (
    Op.FADD, Op.FSUB, Op.FMUL, Op.FDIV, Op.FMA, Op.FSQRT, Op.FROUND, Op.FCONVERT,
    Op.S_TO_FLOAT, Op.U_TO_FLOAT,
)  # fmt: skip
_OPS_BY_TYPE: dict[type, tuple[Op, ...]] = {
    Access: (Op.LOAD, Op.STORE, Op.LOAD_ONE, Op.STORE_ONE),
    Atomic: (Op.ATOMIC,),
    RowAccess: (Op.LOAD_ROWS, Op.STORE_ROWS),
    IndexedAccess: (Op.GATHER, Op.SCATTER, Op.ATOMIC_LANES),
    Fence: (Op.FENCE,),
    Waiting: (Op.WAIT,),
    Parking: (Op.PARK,),
    FrameSlot: (Op.SAVE, Op.RESTORE),
    Notice: (Op.NOTE, Op.WATCH, Op.CALL_TOOL),
    Compare: (Op.ICMP, Op.FCMP),
    Rounding: _ROUNDING,
    Space: (Op.TO_GENERIC, Op.FROM_GENERIC, Op.IN_SPACE),
    Query: (Op.QUERY,),
    Step: (Op.STEP,),
    Service: (Op.SERVICE,),
    Fault: (Op.CHECK, Op.CHECK_BELOW, Op.TRAP),
    Op: (Op.REDUCE,),
    bool: (Op.BRANCH,),
    int: (Op.ARGUMENT, Op.ALLOCA, Op.TALLY, Op.TOOL_WORD, Op.RECEIVE),
    str: (Op.CALL,),
    tuple: (Op.TABLE, Op.LANE_CONSTANT, Op.SHUFFLE, Op.SUSPEND),  # of integers
}

ATTRIBUTE_TYPES: dict[Op, type] = dict.fromkeys(Op, NoneType) | {
    op: type_ for type_, ops in _OPS_BY_TYPE.items() for op in ops
}
# These may also have no attribute.
OPTIONAL_ATTRIBUTE = frozenset({*_ROUNDING, Op.BRANCH, Op.SHUFFLE, Op.SUSPEND})
