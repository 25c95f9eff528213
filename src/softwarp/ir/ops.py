"""The operations. All are total: none has undefined behaviour for any operand."""

from enum import Enum, auto
from typing import Self


class Effect(Enum):
    """What an operation does besides giving its results, which decides how it may be moved."""

    PURE = auto()  # a function of its operands, lane by lane
    FIXED = auto()  # constant for each thread throughout a launch
    READS = auto()  # depends on where it stands, but can go if its results are unused
    WRITES = auto()
    ENDS = auto()  # a terminator


PURE, FIXED, READS, WRITES, ENDS = Effect


class Op(Enum):
    """An operation, with the signature `operands>results` that the verifier checks.

    I, F and T stand for one integer, float or any type throughout a signature; i, f and t for any
    such type each time. p, h, w and q are i1, i16, i32 and i64; s is f32; * is any further values.
    """

    signature: str
    effect: Effect

    def __new__(cls, signature: str, effect: Effect = PURE) -> Self:
        op = object.__new__(cls)
        op._value_ = len(cls.__members__)
        op.signature, op.effect = signature, effect
        return op

    __hash__ = object.__hash__

    def __str__(self) -> str:
        return self.name.lower()

    MOV = "T>T"
    SELECT = "pTT>T"

    ADD = "II>I"
    SUB = "II>I"
    MUL = "II>I"
    MULHI_S = "II>I"
    MULHI_U = "II>I"
    DIV_S = "II>I"  # x / 0 is all ones, and the minimum / -1 wraps
    DIV_U = "II>I"
    REM_S = "II>I"  # x % 0 is x
    REM_U = "II>I"
    MIN_S = "II>I"
    MIN_U = "II>I"
    MAX_S = "II>I"
    MAX_U = "II>I"
    AND = "II>I"
    OR = "II>I"
    XOR = "II>I"
    SHL = "II>I"  # shift amounts are taken modulo the width
    LSHR = "II>I"
    ASHR = "II>I"
    POPCOUNT = "I>I"
    CLZ = "I>I"
    BIT_REVERSE = "I>I"
    ICMP = "II>p"  # attribute: Compare
    TABLE = "w>i"  # attribute: a tuple of integers, whose last one serves every larger index too

    # The attribute of an operation that rounds is a Rounding, or None for nearest-even.
    FADD = "FF>F"
    FSUB = "FF>F"
    FMUL = "FF>F"
    FDIV = "FF>F"
    FMA = "FFF>F"
    FSQRT = "F>F"
    FNEG = "F>F"
    FABS = "F>F"
    FMIN = "FF>F"  # IEEE 754's minimumNumber: a NaN is ignored, and -0 is below +0
    FMAX = "FF>F"
    FROUND = "F>F"  # to an integral value
    SATURATE = "F>F"  # to [+0, 1], with +0 for NaN
    FLUSH = "F>F"  # a subnormal becomes zero of the same sign
    CANONICALISE = "s>s"  # a NaN becomes 0x7fffffff; other arithmetic may give any NaN
    FCMP = "FF>p"  # attribute: Compare

    ZEXT = "i>i"
    SEXT = "i>i"
    TRUNC = "i>i"
    JOIN = "ww>q"  # the low half and the high one
    BITCAST = "t>t"
    FCONVERT = "f>f"
    S_TO_FLOAT = "i>f"
    U_TO_FLOAT = "i>f"
    FLOAT_TO_S = "f>i"  # truncates and saturates; NaN gives 0
    FLOAT_TO_U = "f>i"
    HALF_TO_FLOAT = "h>s"
    FLOAT_TO_HALF = "s>h"

    QUERY = (">i", FIXED)  # attribute: Query
    ARGUMENT = (">t", FIXED)  # attribute: the byte offset in the kernel's arguments
    LANE_CONSTANT = (">i", FIXED)  # attribute: a tuple with each lane's value

    # Attribute: Space. An address is i64 in the global and generic spaces, and i32 in the others.
    TO_GENERIC = "w>q"
    FROM_GENERIC = "q>w"
    IN_SPACE = "q>p"

    # Attribute: Access. Several values are consecutive in memory.
    LOAD = ("i*>*", READS)
    STORE = ("i*>", WRITES)
    ATOMIC = ("iT*>T", WRITES)  # attribute: Atomic
    FENCE = (">", WRITES)  # attribute: Fence

    FRAME = (">w", READS)  # the local address of this call's frame
    ALLOCA = ("w>w", WRITES)  # attribute: the alignment
    STACK_SAVE = (">w", READS)
    STACK_RESTORE = ("w>", WRITES)

    # These read every lane of their operands, active or not.
    ACTIVE_MASK = (">i", READS)
    BALLOT = ("p>i", READS)
    UNBALLOT = ("i>p", READS)  # each lane's own bit of a mask, which must be uniform
    SHUFFLE = ("Tw>T", READS)  # from the given lane; per warp, an attribute can list the lanes
    MATCH = ("I>i", READS)  # the mask of the lanes that hold the same value
    REDUCE = ("Ii>I", READS)  # attribute: the Op that combines the lanes of the given mask

    # Attribute: Waiting, whose kind decides on the operands and results.
    #   YIELD, STALL, REJOIN
    #   CONVERGE  members, values... > the lanes that took part, the values as each brought them
    #   BARRIER   id, thread count (0 for all), vote > the true votes, the threads that voted
    #   ARRIVE    as BARRIER, without results
    WAIT = ("*>*", WRITES)

    CALL = ("*>*", WRITES)  # attribute: the callee's name
    SERVICE = ("*>*", WRITES)  # attribute: Service; per warp, a mask comes first
    CHECK = ("p>", WRITES)  # attribute: the Fault that ends the launch unless the operand holds
    CHECK_BELOW = ("ww>", WRITES)  # likewise, unless the first is below the second, unsigned

    # For the tools. The first operand says which threads take part.
    STEP = ("p>", WRITES)  # an instruction of the module begins; attribute: Step
    FORK = ("pi>", WRITES)  # it is a branch, where threads that give different values part
    NOTE = ("p*>", WRITES)  # attribute: Notice
    WATCH = ("pi*>pp", WRITES)  # likewise, with the two answers of `Event.ACCESS`
    TALLY = ("q>", WRITES)  # adds a uniform amount, once for the warp; attribute: which tally

    # Only per warp. A mask is an integer with one bit for each lane.
    UNDEFINED = (">t", FIXED)  # ends the life of a value that no lane will read
    SPREAD = ("*>t", READS)  # each scalar fills an equal share of the lanes
    EXTRACT = ("Tw>T", READS)
    LOAD_ONE = ("pi>*", READS)  # attribute: Access; enabled, address
    STORE_ONE = ("pi*>", WRITES)
    LOAD_ROWS = ("i*>*", READS)  # attribute: RowAccess; mask, one base for each row
    STORE_ROWS = ("i*>", WRITES)  # mask, bases, values
    GATHER = ("iii>*", READS)  # attribute: IndexedAccess; mask, base, index
    SCATTER = ("iii*>", WRITES)
    ATOMIC_LANES = ("iiiT*>T", WRITES)  # mask, base, index, operands
    POLL = (">", WRITES)  # ends the launch if the host has asked for that
    PARK = ("iw*>", WRITES)  # attribute: Parking; mask, warp, values; hands lanes to the scheduler
    RECEIVE = (">w", READS)  # attribute: which of the values exchanged at the last CONVERGE
    CALL_TOOL = ("iw*>*", WRITES)  # attribute: Notice; mask, warp, values > masks
    TOOL_WORD = (">q", READS)  # attribute: which of the worker's words
    SAVE = ("wt>", WRITES)  # attribute: FrameSlot; warp, value
    RESTORE = ("w>t", READS)

    JUMP = (">", ENDS)
    BRANCH = ("p>", ENDS)  # attribute: the likely outcome, if one is
    RETURN = ("*>", ENDS)
    EXIT = (">", ENDS)
    TRAP = (">", ENDS)  # attribute: Fault
    SUSPEND = (">", ENDS)  # per warp: lets other warps run; attribute: its resume points


COMMUTATIVE = frozenset(
    {Op.ADD, Op.MUL, Op.AND, Op.OR, Op.XOR, Op.MIN_S, Op.MIN_U, Op.MAX_S, Op.MAX_U}
)
MEMORY = frozenset({Op.LOAD, Op.STORE, Op.ATOMIC})
CROSS_LANE = frozenset({Op.ACTIVE_MASK, Op.BALLOT, Op.UNBALLOT, Op.SHUFFLE, Op.MATCH, Op.REDUCE})
PER_WARP_ONLY = frozenset(
    {
        Op.UNDEFINED, Op.SPREAD, Op.EXTRACT, Op.LOAD_ONE, Op.STORE_ONE, Op.LOAD_ROWS,
        Op.STORE_ROWS, Op.GATHER, Op.SCATTER, Op.ATOMIC_LANES, Op.POLL, Op.PARK, Op.RECEIVE,
        Op.SAVE, Op.RESTORE, Op.SUSPEND, Op.CALL_TOOL, Op.TOOL_WORD,
    }
)  # fmt: skip
PER_THREAD_ONLY = MEMORY | {
    Op.TO_GENERIC, Op.FROM_GENERIC, Op.IN_SPACE, Op.FRAME, Op.ALLOCA, Op.STACK_SAVE,
    Op.STACK_RESTORE, Op.ACTIVE_MASK, Op.MATCH, Op.WAIT, Op.STEP, Op.FORK, Op.NOTE, Op.WATCH,
    Op.CANONICALISE, Op.CHECK_BELOW,
}  # fmt: skip
