"""The details of an operation that are fixed at compile time, such as a load's address space."""

from dataclasses import dataclass
from enum import StrEnum, auto

from softwarp.abi.kernels import Wait
from softwarp.abi.tools import Event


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
    SHARED_SIZE = auto()  # all that the block has, with any gaps for the checks
    CLUSTER_RANK = auto()
    CLUSTER_SHAPE = auto()  # as in `Launch`
    STACK_SIZE = auto()
    MULTIPROCESSORS = auto()
    RESIDENT_THREADS = auto()  # that one multiprocessor holds
    MODULE_DATA = auto()  # the global address of the module's variables
    MANAGED_DATA = auto()  # and of those that all devices share
    ARGUMENTS = auto()  # the global address of the kernel's arguments
    GRID_WORKSPACE = auto()  # the global address of zeros in a cooperative launch, and else 0
    # What the scheduler tells a warp that it resumes.
    GOES_ROUND = auto()
    RESUME_POINT = auto()
    RESUME_MASK = auto()
    WAITING_LANES = auto()
    WAIT_RESULT = auto()


OF_CLUSTER = (Query.CLUSTER_RANK, Query.CLUSTER_SHAPE)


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


@dataclass(frozen=True)
class Access:
    """What a load or a store means. `Marks` holds what passes have noted about it."""

    space: Space
    offset: int = 0  # in bytes, added to the address
    order: Order = Order.WEAK
    scope: Scope = Scope.SYSTEM
    # If guarded, a last operand says which threads take part. The others get arbitrary results.
    guarded: bool = False
    whole_warp: bool = False  # every lane takes part, even an inactive one
    align: int = 0  # the alignment that the instruction set demands; 0 for the size of all values


@dataclass(frozen=True)
class RowAccess:
    """A warp's access whose lanes lie at constant distances from one base for each row."""

    access: Access
    lane_offsets: tuple[int, ...]  # each lane's distance in bytes from its row's base
    rows: int = 1
    run: int = 1  # each aligned group of this many lanes is close enough to be one vector access
    in_loop: bool = False


@dataclass(frozen=True)
class IndexedAccess:
    """A warp's access at the addresses `base + scale * index`, with an index for each lane."""

    access: Access
    scale: int = 1
    signed: bool = True  # how an index of 32 bits is extended
    in_loop: bool = False
    is_fallback: bool = False  # it runs only where a faster form has failed its test


@dataclass(frozen=True)
class Fence:
    order: Order
    scope: Scope


@dataclass(frozen=True)
class Waiting:
    kind: Wait
    tag: str = ""  # only collectives with the same tag meet each other
    patience: int = 1  # a YIELD gives way once in this many times
    orders_memory: bool = False  # it is also a fence among the lanes that meet
    is_aligned: bool = True  # all threads that meet at a barrier must be at the same instruction


@dataclass(frozen=True)
class Parking:
    """What lanes wait for when they are handed to the scheduler, and where they go on."""

    waiting: Waiting
    resume_point: int


@dataclass(frozen=True)
class FrameSlot:
    """Where a suspended warp keeps a register. Each warp has one frame."""

    frame_size: int
    offset: int


@dataclass(frozen=True)
class Span:
    """The bytes that one thread accesses."""

    size: int
    align: int


@dataclass(frozen=True)
class Notice:
    """What a NOTE or a WATCH tells the tools."""

    event: Event
    probe: int
    span: Span | None = None  # given if a range test in the kernel can save the call of the tools
    is_alike: bool = False  # threads with the same address get the same answer
