"""The contract between compiled kernels and the runtime.

The compiler and the runtime's Python import this module, and the runtime's C includes the header
that the worker generates from it, so that each number is written once.
"""

from enum import IntEnum, auto

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30

ENTRY_SYMBOL = "softwarp_kernel"

# A global access clamps its scalar base to a window around the arena, and may then add at most
# REACH bytes, in either direction. The window ends REACH beyond the arena, so the unmapped margin
# on each side is twice that.
REACH = 72 * GIB
# A shared or scratch access adds at most this to a signed 32-bit offset.
MAX_DISPLACEMENT = 1 * GIB
MAX_SCALE = 16  # of a 32-bit index that is added to a clamped base
# Shared and scratch memory have this many usable bytes on each side, so that a vector access may
# touch more than its active lanes ask for.
PADDING = 4 * KIB

# Generic addresses within 2 GiB of these belong to other spaces. No host address is among them.
SHARED_WINDOW = 0x8002 << 32
LOCAL_WINDOW = 0x8004 << 32
FUNCTION_WINDOW = 0x8006 << 32

VARIABLE_GAP = 256  # between a module's variables, so that the checks can see an overrun
MAX_STATIC_STACK = 512 * KIB  # for each thread, as on a GPU
DYNAMIC_STACK = 128 * KIB  # more, for kernels that recurse or use alloca

MAX_LANES = 64
MOST_RIVALS = 2  # other widths of a kernel, against which the first is measured
WAIT_WORDS = 3  # 32-bit operands that each lane can bring to a wait
SERVICE_WORDS = 24  # 64-bit ones, to a service
ENGINE_WORDS = 144  # or to an engine, which takes whole matrices
MAX_ARGUMENT_SIZE = 32764
DEFERRED_SUMS = 1024
BARRIERS = 16
TRACE_DEPTH = 12
RANK_AT = 24  # in a shared address, the bit from which it says which block of the cluster it is in
LARGEST_CLUSTER = 16
# Kernels with guards remember so many ranges. The last two are for shared memory and the services.
RANGE_SLOTS = 64
SHARED_SLOT, SERVICE_SLOT = RANGE_SLOTS - 1, RANGE_SLOTS - 2


class Guards(IntEnum):
    """Which accesses a kernel tests. Otherwise it only clamps global addresses to the arena."""

    NONE = 0
    GLOBAL = auto()  # since some of the host's memory is open, or some of the device's is not
    ALL = auto()  # since there are no margins


class Scheduling(IntEnum):
    """When the runtime's scheduler runs the warps. Otherwise the kernel goes round them itself."""

    NEVER = 0
    ALWAYS = auto()
    AT_NEED = auto()  # from when some lanes park, until all warps are at a plain barrier again


class Resume(IntEnum):
    """The first i32 of a warp's frame, unless it is always scheduled. Others are plain barriers."""

    NONE = -1  # it has exited, or its lanes are parked
    FIRST = 0


class Context(IntEnum):
    """The 64-bit words that a kernel receives a pointer to. Its arguments follow them."""

    BLOCK_X = 0
    BLOCK_Y = auto()
    BLOCK_Z = auto()
    GRID_X = auto()
    GRID_Y = auto()
    GRID_Z = auto()
    BLOCK_SIZE_X = auto()
    BLOCK_SIZE_Y = auto()
    BLOCK_SIZE_Z = auto()
    DYNAMIC_SHARED = auto()
    CLUSTER_RANK = auto()
    CLUSTER_SHAPE = auto()
    ARGUMENTS = auto()
    GRID_WORKSPACE = auto()
    MODULE_DATA = auto()
    MANAGED_DATA = auto()
    WINDOW = auto()
    WINDOW_SIZE = auto()
    CLOSED_OFFSET = auto()  # as in `Arena`
    RANGES = auto()  # RANGE_SLOTS pairs of a start and a size
    SHARED = auto()
    SHARED_SIZE = auto()
    SCRATCH = auto()
    FRAMES = auto()
    STOP = auto()  # set when the launch must end
    SUMS = auto()  # DEFERRED_SUMS pairs of an address and what is to be added, then their size or 0
    # Only for scheduled kernels, where a call runs one warp from one wait to the next.
    GOES_ROUND = auto()  # unless this is set: the number of live warps, until some lanes park
    WARP = auto()
    RESUME_POINT = auto()
    RESUME_MASK = auto()
    WAITING_LANES = auto()
    WAIT_RESULT = auto()
    EXCHANGE = auto()
    # Only for instrumented kernels.
    EVENTS = auto()  # a function for each
    SLOTS = auto()
    TALLIES = auto()
    # Functions of the runtime.
    FAIL = auto()
    WAIT = auto()
    SERVICE = auto()
    REQUIRE_REACHABLE = auto()


class Launch(IntEnum):
    """The 64-bit words that describe a launch to the native runtime. Its arguments follow them."""

    # The first belong to the code, and change when compiled code replaces the interpreter.
    ENTRY = 0
    PROGRAM = auto()  # the interpreter's bytecode, or 0
    SCHEDULING = auto()
    WARPS = auto()
    LANES = auto()
    FULL_MASK = auto()
    STACK_SIZE = auto()
    SCRATCH_SIZE = auto()
    FRAME_SIZE = auto()
    CONTEST = auto()  # a `Promotion` whose code is the entries of rival widths, or 0
    # These stay.
    STATIC_SHARED = auto()
    BLOCK_SIZE_X = auto()
    BLOCK_SIZE_Y = auto()
    BLOCK_SIZE_Z = auto()
    # How many blocks the GPU holds at once.
    MULTIPROCESSORS = auto()
    BLOCKS_ON_EACH = auto()  # if shared memory is no limit
    SHARED_ON_EACH = auto()
    SHARED_TAKEN = auto()  # by a block, besides its dynamic shared memory
    SHARED_UNIT = auto()
    ARGUMENT_SIZE = auto()
    MODULE_DATA = auto()
    MANAGED_DATA = auto()
    HEAP = auto()
    GUARDS = auto()
    SERIAL = auto()  # whether it runs beside no other such launch, and mostly on one worker
    SHUFFLE = auto()  # a key for the order of blocks and warps, or 0
    MAY_GET_STUCK = auto()  # a deadlock is a finding, and need not fail the domain
    ENGINES = auto()  # a `struct engines`, if it needs them
    ARCHITECTURE = auto()
    HARDWARE_SUMS = auto()  # whether all tensor cores' sums are a GPU's own
    TAG = auto()  # by which Python knows the code
    USAGE = auto()  # its `Usage`, or 0
    PROMOTION = auto()  # a `Promotion`, if the code is interpreted and may be compiled
    ARGUMENTS = auto()  # whether it needs them in global memory; the core puts their address here
    # Those from here on differ between launches of the same code.
    GRID_X = auto()
    GRID_Y = auto()
    GRID_Z = auto()
    DYNAMIC_SHARED = auto()
    CLUSTER_SHAPE = auto()  # a byte for each of x, y and z, or 0 if it has no clusters
    GRID_WORKSPACE = auto()  # whether it is cooperative; the core puts an address here
    TOOL = auto()  # a `struct tool`, or 0
    DEBUGGER = auto()  # a `struct debugger`, or 0


class Outcome(IntEnum):
    """The 64-bit words that tell how a launch ended."""

    FAULT = 0
    BLOCK = auto()  # the linear index of the one that failed
    ADDRESS = auto()
    MESSAGE = auto()  # a C string, or 0
    TRACE = auto()  # the first of TRACE_DEPTH addresses of code, from the innermost call outward


class Fault(IntEnum):
    """Why a launch ended early."""

    NONE = 0
    STOPPED = auto()
    ILLEGAL_ADDRESS = auto()
    ILLEGAL_SHARED_ADDRESS = auto()
    ILLEGAL_LOCAL_ADDRESS = auto()
    FOREIGN_ADDRESS = auto()  # another device's, without peer access
    BEYOND_SHARED = auto()
    LOCAL_ATOMIC = auto()
    ILLEGAL_JUMP = auto()
    ILLEGAL_BARRIER = auto()
    ILLEGAL_FREE = auto()
    ILLEGAL_IMAGE = auto()
    BEYOND_SURFACE = auto()
    MISALIGNED_ADDRESS = auto()
    STACK_OVERFLOW = auto()
    TRAP = auto()
    ASSERTION = auto()
    DEADLOCK = auto()
    CROWDED = auto()  # blocks wait for others that the device has no room for
    NO_RESOURCES = auto()
    WRONG_IMAGE = auto()
    BEYOND_REGION = auto()
    BEYOND_SMALL_MODEL = auto()
    EXITED_BLOCK = auto()  # its shared memory was used
    # These come with a message.
    ILLEGAL_INSTRUCTION = auto()
    STUCK_BARRIER = auto()
    TENSOR_MEMORY_LEAK = auto()
    # Floating-point exceptions that a kernel has asked to stop at.
    INVALID_OPERATION = auto()
    DIVIDE_BY_ZERO = auto()
    OVERFLOW = auto()
    UNDERFLOW = auto()
    INEXACT = auto()


class Wait(IntEnum):
    """What lanes wait for when they hand themselves to the scheduler."""

    YIELD = 0  # nothing: others only get a turn
    CONVERGE = auto()  # the lanes of a member mask
    BARRIER = auto()
    ARRIVE = auto()  # the rest of the warp, which then signals a barrier and goes on
    STALL = auto()  # as YIELD, after a look at what only the block's other threads can change
    REJOIN = auto()  # the lanes of the warp that have yielded, or wait earlier in the code
    POINT = auto()  # the debugger's leave to go on; only bytecode has these


class Service(IntEnum):
    """What the runtime does for one lane at a time."""

    CLOCK = 0
    PRINT = auto()  # format, arguments, warp
    ASSERT = auto()  # condition, file, line, function, character size, warp, thread index
    ALLOCATE = auto()
    ALLOCATE_ALIGNED = auto()
    FREE = auto()
    # Asynchronous copies to shared memory. These take the whole warp at once.
    COPY_LATER = auto()  # warp, address, size, the low and the high half of the data
    COMMIT_COPIES = auto()  # warp
    # The warp, and how many groups may stay under way, or -1 for not even the open one.
    AWAIT_COPIES = auto()
    # Those of clusters.
    ARRIVE_IN_CLUSTER = auto()
    POLL_CLUSTER = auto()  # gives whether all its warps have arrived
    CANCEL_CLUSTER = auto()  # gives x, y and z of one that will now never start, and 1; or zeros
    # These take the operands that `ImageOperand` lists.
    SAMPLE = auto()
    GATHER_TEXELS = auto()
    READ_IMAGE = auto()
    WRITE_IMAGE = auto()
    READ_TEXEL = auto()
    WRITE_TEXEL = auto()
    REDUCE_IMAGE = auto()
    QUERY_IMAGE = auto()
    # The debugger's. Their operands have 64 bits.
    REACH_POINT = auto()  # its number, whether the lane takes part; it may be held there
    KEEP_REGISTER = auto()  # slot, value, whether it is only for lanes that take part
    NOTE_ACCESS = auto()  # generic address, size or 0, whether it writes
    ENTER_FUNCTION = auto()  # how many slots it has, its first point, and how many of those
    LEAVE_FUNCTION = auto()
    LEAVE_KERNEL = auto()
    # Those of the engines. An operand or a result of 32 bits lies packed in its row.
    POLL_BARRIER = auto()  # shared address, parity; gives whether that phase has ended; of 32 bits
    COPY_IN_BULK = auto()
    COMMIT_BULK_COPIES = auto()  # warp
    AWAIT_BULK_COPIES = auto()  # warp, how many groups may stay under way
    SUM_PRODUCTS = auto()
    MULTIPLY_IN_WARPGROUP = auto()
    POLL_WARPGROUP = auto()  # warp; gives whether the other three have issued as many products
    ALLOCATE_TENSOR_MEMORY = auto()  # columns; gives the address; both of 32 bits
    FREE_TENSOR_MEMORY = auto()  # likewise, address and columns
    STOP_ALLOCATING = auto()
    LOAD_TENSOR_MEMORY = auto()
    STORE_TENSOR_MEMORY = auto()
    COPY_TO_TENSOR_MEMORY = auto()  # blocks, address, descriptor, shape
    MULTIPLY_IN_TENSOR_MEMORY = auto()
    COMMIT_TENSOR_WORK = auto()  # barrier, a bit for each rank or -1
    # These only tell the tools' passes, which remove them.
    COMMIT_PRODUCTS = auto()
    AWAIT_PRODUCTS = auto()  # how many groups may stay under way

    @property
    def is_of_debugger(self) -> bool:
        return Service.REACH_POINT <= self <= Service.LEAVE_KERNEL

    @property
    def is_of_engine(self) -> bool:
        return self >= Service.POLL_BARRIER


def align_up(offset: int, alignment: int) -> int:
    return -(-offset // alignment) * alignment
