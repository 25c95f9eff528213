"""The contract between instrumented kernels, the tools' C, and the Python that reads them."""

from enum import IntEnum, auto


class Check(IntEnum):
    """The kinds of finding. A set of them is an integer with these bits."""

    OUT_OF_BOUNDS = 0
    USE_AFTER_FREE = auto()
    MISALIGNED = auto()
    RACE = auto()
    UNINITIALIZED = auto()
    BARRIER = auto()
    LEAK = auto()
    API = auto()
    NAN = auto()


USUAL_CHECKS = (1 << Check.NAN) - 1  # many programs make infinities on purpose
# These remember what threads did, so their launches run one at a time, with a GPU's warps.
STATEFUL_CHECKS = 1 << Check.RACE | 1 << Check.UNINITIALIZED | 1 << Check.BARRIER


class Event(IntEnum):
    """What a warp tells the tools, with the operands that follow its mask."""

    ACCESS = 0  # address, stored values; gives the lanes that are refused, and those that are unset
    TRAFFIC = auto()  # address
    USE = auto()  # one more than the probe of the unset load that the value comes from
    FRAME = auto()  # local address, size
    ALLOCATED = auto()  # address, size
    FREEING = auto()  # address; gives the lanes that are refused
    FENCE = auto()
    ARRIVE = auto()  # at a barrier: its count of threads, or 0
    DEPART = auto()  # likewise
    MEET = auto()  # at a collective: its members
    PART = auto()  # likewise
    COPY_BEGUN = auto()  # its address in shared memory
    UNAWAITED = auto()  # the instruction reads a register that a load may not have filled yet
    STORED_UNSET = auto()  # address, one more than the probe of the load that it was copied from
    MADE_NAN = auto()  # the bits of the result and of up to three operands, as doubles
    ENGINE_CALLED = auto()  # the other three probes of the next service's accesses
    ACQUIRED_ALL = auto()  # a wait has ended that engines or other blocks may have ended


class Use(IntEnum):
    """What an engine does with a range of memory. The first four are also numbers of probes."""

    READS_SHARED = 0
    WILL_LAND = auto()  # in shared memory
    READS_GLOBAL = auto()
    WRITES_GLOBAL = auto()
    LANDS = auto()
    IS_TOO_EARLY = auto()  # tensor memory that a product has yet to write


class Memory(IntEnum):
    GLOBAL = 0
    SHARED = auto()
    LOCAL = auto()


class Strength(IntEnum):
    """Among which threads an access is atomic."""

    WEAK = 0
    BLOCK = auto()
    DEVICE = auto()


class Probe(IntEnum):
    """The words that describe one instrumented place."""

    MEMORY = 0
    READS = auto()
    WRITES = auto()
    SIZE = auto()
    ELEMENT = auto()  # the size of each stored value that is passed, or 0
    ALIGN = auto()
    STRENGTH = auto()
    IS_ATOMIC = auto()  # and not only a strong load or store
    ACQUIRES = auto()
    RELEASES = auto()
    MANNER = auto()
    # Barriers of two groups must not meet, unless one is 0. For an access it is the instruction.
    GROUP = auto()
    CANNOT_RACE = auto()  # or other probes stand for it in the search for races
    PIECE = auto()  # 0 if the access is its whole instruction, and else its number from 1


class Slot(IntEnum):
    """Each worker's words for each probe: the range that its last access fell in."""

    LOW = 0
    HIGH = auto()
    REGION = auto()
    TOUCH = auto()  # where its bytes are noted, for races with other operations
    QUIET_HIGH = auto()  # the same as HIGH if such accesses need no call, and else 0


class Manner(IntEnum):
    """How a kernel, a copy or a library's call touches memory."""

    READ = 0
    WRITE = auto()
    POLL = auto()  # a volatile or atomic load
    UPDATE = auto()  # an atomic one
    SIGNAL = auto()  # a volatile or atomic store, or an update that the host may see


class Exposure(IntEnum):
    """Whether the host can touch a region."""

    NONE = 0
    AMONG_OTHERS = auto()  # its first and last pages hold other things too
    OWN_PAGES = auto()


class Clash(IntEnum):
    """The words of a finding between two operations. The host is one without a stream."""

    CHECK = 0
    ADDRESS = auto()
    OCCURRENCES = auto()
    LABEL = auto()
    STREAM = auto()
    MANNER = auto()
    OTHER_LABEL = auto()
    OTHER_STREAM = auto()
    OTHER_MANNER = auto()


DEFAULT_STREAM, IN_A_GRAPH = 1, 2  # in place of a stream's handle


class Setup(IntEnum):
    """The words that describe an instrumented launch."""

    CHECKS = 0
    LOCKSTEP = auto()
    SUITS_MANY_WORKERS = auto()
    HAS_STREAMS = auto()  # so other operations may run beside it, and copies to the host are seen
    CODE = auto()  # its number, in the upper half
    PROBES = auto()
    PROBE_TABLE = auto()
    SHARED_PARTS = auto()
    SHARED_TABLE = auto()  # each one's start and size
    WRITTEN = auto()
    WRITTEN_TABLE = auto()  # for each write, the addresses that it may start from, and then 0
    TALLIES = auto()
    TALLY_TABLE = auto()  # which the launch adds to
    TRAFFIC_TABLE = auto()  # likewise


class State(IntEnum):
    """Of an allocation."""

    SET = 0
    UNSET = auto()
    FREED = auto()
    HEAP = auto()  # the kernels', whose objects the checks follow


class Record(IntEnum):
    """The words of a finding. A thread is its warp times the lanes, plus its lane."""

    CHECK = 0
    PROBE = auto()
    OCCURRENCES = auto()
    WAS_SEEN = auto()  # it stays set when the record is taken
    BLOCK = auto()
    THREAD = auto()
    ADDRESS = auto()  # or a member mask
    OTHER_PROBE = auto()
    OTHER_BLOCK = auto()
    OTHER_THREAD = auto()
    FLAW = auto()
    EXTENT = auto()
    # The nearest object of the kernels' heap. A maker is a code's number and a probe.
    OBJECT = auto()
    OBJECT_SIZE = auto()
    MAKER = auto()
    FREER = auto()


class Extent(IntEnum):
    """Of a race. What cures a wider one also cures those before it."""

    VOLATILE_LANES = 0  # it is only a warning
    LANES = auto()
    WARPS = auto()
    BLOCKS = auto()
    COPY = auto()  # with an asynchronous copy that has not been waited for
    LOAD = auto()  # likewise, with a wave's load
    BULK_COPY = auto()
    PRODUCT = auto()  # of tensor cores
    NO_ACQUIRE = auto()  # between blocks, where only the reader's fence is missing


class Flaw(IntEnum):
    """What is wrong with a wait."""

    NONE = 0
    DIFFERENT_BARRIERS = auto()
    NO_MEMBER = auto()
    DIFFERENT_MEMBERS = auto()
    DEADLOCK = auto()
    ILLEGAL = auto()


class Traffic(IntEnum):
    """The words that count one access. The rest are its most wasteful request, lane by lane."""

    REQUESTS = 0
    BYTES = auto()
    NEEDED = auto()  # the sectors that would have done
    WASTED = auto()  # further sectors, or bank conflicts
    WORST = auto()  # one more than what that request wasted
    BLOCK = auto()
    WARP = auto()
    MASK = auto()
    ADDRESSES = auto()


SECTOR, BANKS = 32, 32
HEAP_GAP = 64  # bytes after each object that a checked kernel allocates
