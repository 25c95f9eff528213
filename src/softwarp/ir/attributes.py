"""The compile-time details that operations carry."""

from dataclasses import dataclass, fields
from enum import Enum, StrEnum, auto
from typing import TYPE_CHECKING, Any, NamedTuple

from softwarp.abi.kernels import Wait

if TYPE_CHECKING:
    from softwarp.ir.nodes import Function


class Compare(StrEnum):
    EQ = auto()
    NE = auto()
    SLT = auto()
    SLE = auto()
    SGT = auto()
    SGE = auto()
    ULT = auto()  # on floats, U means "or unordered"
    ULE = auto()
    UGT = auto()
    UGE = auto()
    OEQ = auto()
    ONE = auto()
    OLT = auto()
    OLE = auto()
    OGT = auto()
    OGE = auto()
    UEQ = auto()
    UNE = auto()
    ORD = auto()
    UNO = auto()

    @property
    def swapped(self) -> "Compare":
        """The same test, for operands in the other order."""
        return Compare(self.translate(str.maketrans("lg", "gl")))


class Rounding(StrEnum):
    """A rounding mode other than the default, nearest-even."""

    ZERO = auto()
    DOWN = auto()
    UP = auto()


class Space(StrEnum):
    GENERIC = auto()
    GLOBAL = auto()
    SHARED = auto()
    LOCAL = auto()
    CONSTANT = auto()  # an offset into the module's data
    ARGUMENT = auto()  # an offset into the kernel's arguments
    SCRATCH = auto()  # an offset into the block's local memory, with the lanes interleaved


class Order(StrEnum):
    WEAK = auto()
    RELAXED = auto()  # volatile accesses too
    ACQUIRE = auto()
    RELEASE = auto()
    ACQ_REL = auto()
    SEQ_CST = auto()


class Scope(StrEnum):
    BLOCK = auto()
    DEVICE = auto()
    SYSTEM = auto()


class Query(StrEnum):
    THREAD_X = auto()
    THREAD_Y = auto()
    THREAD_Z = auto()
    BLOCK_X = auto()
    BLOCK_Y = auto()
    BLOCK_Z = auto()
    BLOCK_SIZE_X = auto()
    BLOCK_SIZE_Y = auto()
    BLOCK_SIZE_Z = auto()
    GRID_X = auto()
    GRID_Y = auto()
    GRID_Z = auto()
    LANE = auto()
    WARP = auto()
    STATIC_SHARED = auto()  # where dynamic shared memory begins
    DYNAMIC_SHARED = auto()
    STACK_SIZE = auto()
    MODULE_DATA = auto()  # the global address of the module's variables
    ARGUMENTS = auto()  # the global address of the kernel's arguments
    GRID_WORKSPACE = auto()  # the global address of zeros in a cooperative launch, and else 0
    # What the scheduler tells a warp that it resumes.
    RESUME_POINT = auto()
    RESUME_MASK = auto()
    WAITING_LANES = auto()
    WAIT_RESULT = auto()


class AtomicOp(StrEnum):
    ADD = auto()
    AND = auto()
    OR = auto()
    XOR = auto()
    MIN_S = auto()
    MIN_U = auto()
    MAX_S = auto()
    MAX_U = auto()
    EXCHANGE = auto()
    COMPARE_EXCHANGE = auto()


class _Terse:
    """Prints only the fields that differ from their defaults."""

    def __str__(self) -> str:
        this: Any = self
        shown = [(f.name, getattr(self, f.name), f.default) for f in fields(this)]
        return " ".join(_show(name, value) for name, value, default in shown if value != default)


def _show(name: str, value: object) -> str:
    if isinstance(value, Enum):
        return value.name.lower()
    return name if value is True else f"{name}={value}"


class Watched(NamedTuple):
    """Marks an access of the module's own, for the tools."""

    space: Space  # as the instruction has it
    instruction: int  # a number that the pieces of one share
    piece: int  # as in `Probe`


@dataclass(frozen=True)
class Access(_Terse):
    space: Space
    offset: int = 0
    order: Order = Order.WEAK
    scope: Scope = Scope.SYSTEM
    guarded: bool = False  # a last operand says which threads do it; the others' results are junk
    whole_warp: bool = False  # the instruction does this for every lane, even one that is off
    align: int = 0  # what the instruction set demands, if not the size of all the values
    watched: Watched | None = None
    strides_by_grid: bool = False  # in a loop whose step depends on the grid's size
    # Per warp, by rows: each lane's distance in bytes from its row's base. Each aligned group of
    # `run` lanes lies in one short stretch of memory.
    rows: int = 1
    lane_offsets: tuple[int, ...] = ()
    run: int = 1
    # Per warp, by index: the address is base + scale * index.
    scale: int = 1
    signed: bool = True
    in_loop: bool = False


@dataclass(frozen=True)
class Atomic(Access):
    """A read-modify-write. Its update is built in, or a pure function of (old, operand)."""

    update: "AtomicOp | Function" = AtomicOp.ADD
    # What replaces `update` when the address turns out to be in shared memory.
    shared_update: "Function | None" = None
    deferred: bool = False  # it need only have happened when the launch ends


@dataclass(frozen=True)
class Waiting(_Terse):
    kind: Wait
    tag: str = ""  # only collectives with the same tag meet each other
    patience: int = 1  # a YIELD gives way once in this many times
    orders_memory: bool = False  # among the lanes that meet
    is_aligned: bool = True  # all that meet at a barrier must be at the same one
