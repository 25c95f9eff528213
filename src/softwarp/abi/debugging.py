"""The contract between the debugger and the C that stops a kernel for it.

Each debugged launch has a socket. Python first sends a `Message` that describes the launch. From
then on the worker sends a `Halt` whenever it stops, and answers each `Ask` until it is told to
resume. All of those are a count of 64-bit words, followed by the words.

A thread is numbered as in its block, with x the fastest.
"""

from enum import IntEnum, auto

NOBODY = 2**32 - 1  # in place of a thread, or of a point
MOST_WATCHPOINTS = 32
STACK_WORDS = 64  # that a formula may use


class Reason(IntEnum):
    STARTED = 0  # no thread has run yet; the detail is the launch's number in its process
    BREAKPOINT = auto()
    ARRIVED = auto()  # at the goal
    EXITED = auto()  # the thread of the goal
    STUCK = auto()  # it waits for threads that are held
    WATCHPOINT = auto()  # the details are its position, the old value and the new
    FINDING = auto()
    FAULT = auto()  # the details are the `Fault`, and then its message
    INTERRUPTED = auto()


class Halt(IntEnum):
    REASON = 0
    BLOCK = auto()
    THREAD = auto()
    DETAILS = auto()


class Ask(IntEnum):
    """With the words that follow, and those of the answer."""

    RESUME = 0  # `Goal`; no answer
    INTERRUPT = auto()  # no answer; it is the only one that a running kernel takes
    MARK = auto()  # a `Mark` for each point, and then the formulas of conditions; no answer
    WATCH = auto()  # the address, size, block and thread of each watchpoint; no answer
    EVALUATE = auto()  # block, thread, depth of the call, formula > `Problem`, value
    CALLS = auto()  # block, thread > the point in each call, outermost first
    THREADS = auto()  # > blocks begun; for each that is resident, its index and threads' points
    WRITER = auto()  # block, thread, address > `Writer`, if there is one


class Goal(IntEnum):
    """While a thread has one, other warps wait at their breakpoints and do not report them."""

    BLOCK = 0
    THREAD = auto()  # or NOBODY
    DEPTH = auto()  # of the call that it is in
    IS_STEP = auto()  # then its own breakpoints count, and warps that it waits for go on
    MAY_COMPILE = auto()  # the launch may change to compiled code, which cannot stop


class Mark(IntEnum):
    """Bits. The upper half of the word says where the condition's formula begins, or is 0."""

    BREAKS = 1
    GOAL_OUTSIDE = 2  # in a caller
    GOAL_LEVEL = 4  # at the goal's depth
    GOAL_INSIDE = 8
    HOLDS = 16  # other warps wait here


class Standing(IntEnum):
    """In place of a thread's point."""

    NOT_STARTED = -1
    EXITED = -2


class Writer(IntEnum):
    LAUNCH = 0
    POINT = auto()
    BLOCK = auto()
    THREAD = auto()
    IS_INTACT = auto()  # the memory still holds what was stored
    COMPILED_LAUNCH = auto()  # the last whose stores were not followed, or 0


class Problem(IntEnum):
    NONE = 0
    UNSET = auto()  # a register or a local variable that the thread has not written
    UNREADABLE = auto()  # the value is the address
    BY_ZERO = auto()
    NO_SUCH_CALL = auto()
    TOO_DEEP = auto()
    NOT_KEPT = auto()  # by the compiler


class Term(IntEnum):
    """A formula is code for a stack of words. Floats are doubles there."""

    END = 0
    # These are followed by a word.
    NUMBER = auto()
    REGISTER = auto()  # its slot
    CONTEXT = auto()  # which `Context`
    INDEX = auto()  # the axis of the thread's index, or 3 more for its block's
    LOAD = auto()  # the size; it takes a generic address
    EXTEND = auto()  # so many low bits, with their sign
    WIDEN = auto()  # the size of the float whose bits it takes
    # So many pairs follow: a point, and how far to skip if the call has passed that one last.
    LATEST = auto()
    FAIL = auto()  # with this `Problem`
    SKIP = auto()  # so many words
    SKIP_IF_ZERO = auto()
    # This stands alone.
    ARGUMENTS = auto()  # their address
    # Of one operand.
    ROUND_TO_SINGLE = auto()
    FROM_SIGNED = auto()
    FROM_UNSIGNED = auto()
    TO_INTEGER = auto()
    # Of two.
    ADD = auto()
    SUB = auto()
    MUL = auto()
    AND = auto()
    OR = auto()
    XOR = auto()
    SHL = auto()
    LSHR = auto()
    ASHR = auto()
    DIV_S = auto()
    DIV_U = auto()
    REM_S = auto()
    REM_U = auto()
    EQUAL = auto()
    LESS_S = auto()
    LESS_U = auto()
    FADD = auto()
    FSUB = auto()
    FMUL = auto()
    FDIV = auto()
    FEQUAL = auto()
    FLESS = auto()
