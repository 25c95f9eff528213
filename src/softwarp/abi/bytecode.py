"""The form in which the interpreter runs per-thread IR: 32-bit words, followed by constants.

A *position* counts words from the start. An instruction begins with its opcode in a byte,
a detail in the next, and the number of words that follow in the word's upper half.

Every value is a vector with 32 or 64 bits for each lane. Narrower integers are extended with zeros.
An *operand* is the byte offset of such a vector, with the bits of `Operand` set in it.
"""

from enum import IntEnum, auto

CHUNK_LANES = 32  # a vector has a multiple of so many
NO_OPERAND = 0xFFFF_FFFF
LEAVES = 0  # the position of a block that only exits


class Operand(IntEnum):
    CONSTANT = 1  # it is among the constants, and not in the function's frame
    WIDE = 2  # it has 64 bits
    LASTING = 4  # lanes that are elsewhere may need it, so only the active ones write to it


class Header(IntEnum):
    """The first words of a program."""

    KERNEL = 0  # the position of its `Prologue`
    CONSTANTS = auto()  # their offset in bytes
    WIDTH = auto()  # of its vectors, in lanes
    WAITS = auto()  # or else each warp runs to its end, and all can use one frame
    THREADS_ONLY = auto()  # whether lanes without a thread must be kept from starting
    RESERVED_SHARED = auto()  # bytes before a block's own, where an access does not fault


class Prologue(IntEnum):
    """The first words of a function. Its parameters follow, and then its instructions."""

    FRAME_SIZE = 0
    LASTING_SIZE = auto()  # the part of the frame that starts as zeros
    PARAMETERS = auto()


class Opcode(IntEnum):
    """With the words that follow. Results come first."""

    # result, three operands. The upper half is the `Lanewise` function, and the detail `Direction`.
    LANEWISE = 0
    JUMP = auto()  # position
    BRANCH = auto()  # condition, position if it holds, position otherwise
    EXIT = auto()
    RETURN = auto()  # values
    CALL = auto()  # position of the callee, arguments, results
    CHECK = auto()  # condition; the detail is the `Fault`
    CHECK_BELOW = auto()  # two operands; likewise
    WAIT = auto()  # tag, patience, operands; the detail is the `Wait`
    LOAD = auto()  # `Reach`, results
    STORE = auto()  # `Reach`, values
    ATOMIC = auto()  # `Reach`, result, position of a function or 0, operands; detail: `Update`
    FENCE = auto()
    SERVICE = auto()  # count of results, results, operands; the detail is the `Service`
    TELL_TOOL = auto()  # probe, two results, guard, each value and its size; detail: `Event`
    TALLY = auto()  # amount, which tally
    # These compute one result for all lanes.
    READ_CONTEXT = auto()  # result, byte offset, size
    THREAD_INDEX = auto()  # result, axis
    RECEIVE = auto()  # result, which of the values exchanged
    TABLE = auto()  # result, index, the entries as a constant, their count
    ACTIVE_MASK = auto()  # result
    BALLOT = auto()  # result, opinion
    UNBALLOT = auto()  # result, mask
    SHUFFLE = auto()  # result, value, lane
    MATCH = auto()  # result, value
    REDUCE = auto()  # result, value, members; the detail is the `Update`


class Reach(IntEnum):
    """The first words of an access."""

    ADDRESS = 0
    GUARD = auto()
    OFFSET = auto()  # signed
    MEMORY = auto()  # a `Memory`
    SIZE = auto()  # of each value
    ALIGN = auto()
    IS_BOUNDED = auto()  # whether it faults outside the block's shared memory
    IS_FENCED = auto()  # whether other workers must see it in order
    WHOLE_WARP = auto()


class Direction(IntEnum):
    NEAREST = 0
    ZERO = auto()
    DOWN = auto()
    UP = auto()


Update = IntEnum(
    "Update", "ADD AND OR XOR MIN_S MIN_U MAX_S MAX_U EXCHANGE COMPARE_EXCHANGE", start=0
)

# Most are named after an operation of the IR. A function's number is FORMS times one of these, plus
# 2 if its result is wide, and 1 if its first operand is.
FORMS = 4
Lanewise = IntEnum(
    "Lanewise",
    """MOV SELECT ADD SUB MUL MULHI_S MULHI_U DIV_S DIV_U REM_S REM_U MIN_S MIN_U MAX_S MAX_U
    AND OR XOR SHL LSHR ASHR POPCOUNT CLZ BIT_REVERSE ICMP_EQ ICMP_NE ICMP_SLT ICMP_SLE ICMP_ULT
    ICMP_ULE FADD FSUB FMUL FDIV FMA FSQRT FNEG FABS FMIN FMAX FROUND SATURATE FLUSH CANONICALISE
    FCMP_OEQ FCMP_ONE FCMP_OLT FCMP_OLE FCMP_UEQ FCMP_UNE FCMP_ULT FCMP_ULE FCMP_ORD FCMP_UNO
    ZEXT SEXT TRUNC JOIN FCONVERT S_TO_FLOAT U_TO_FLOAT FLOAT_TO_S FLOAT_TO_U HALF_TO_FLOAT
    FLOAT_TO_HALF""",
    start=0,
)
