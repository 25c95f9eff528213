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


# These remember what threads did, so their launches run on one worker, with a GPU's warps.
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
    ACQUIRES = auto()
    RELEASES = auto()
    # Barriers of two groups must not meet, unless one is 0. For an access it is the instruction.
    GROUP = auto()
    MOVED = auto()  # whether other probes stand for it in the search for races
    PIECE = auto()  # 0 if the access is its whole instruction, and else its number from 1


class Slot(IntEnum):
    """Each worker's words for each probe: the range that its last access fell in."""

    LOW = 0
    HIGH = auto()
    REGION = auto()
    QUIET_HIGH = auto()  # the same as HIGH if such accesses need no call, and else 0


class Setup(IntEnum):
    """The words that describe an instrumented launch."""

    CHECKS = 0
    LOCKSTEP = auto()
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
    BLOCK = auto()
    THREAD = auto()
    ADDRESS = auto()  # or a member mask
    OTHER_PROBE = auto()
    OTHER_BLOCK = auto()
    OTHER_THREAD = auto()
    FLAW = auto()
    # The nearest object of the kernels' heap. A maker is a code's number and a probe.
    OBJECT = auto()
    OBJECT_SIZE = auto()
    MAKER = auto()
    FREER = auto()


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
