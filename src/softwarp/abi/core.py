"""What the native core and Python share. Only the core's functions change these, unless noted."""

from enum import IntEnum, auto

from softwarp.abi.records import Record, record

MAX_DEVICES = 64
ALIGNMENT = 512  # of every allocation, as CUDA gives
BYSTANDERS = 8  # so many other kernels are named when one runs out of time


class Handled(IntEnum):
    """The kinds of object that have handles."""

    DOMAIN = 1
    STREAM = auto()
    EVENT = auto()
    POOL = auto()


@record
class Arena(Record):
    """The addresses of device memory."""

    start: int
    size: int
    base: int  # a multiple of 4 GiB before the start, for HSAIL's small machine model
    has_margins: int  # so that clamping an address is enough to keep it from the host's memory
    # Memory that is closed to the host is known by addresses this far from its real ones, where
    # nothing is mapped. With margins it is a power of two, so that a kernel need only clear a bit.
    closed_offset: int
    capacity: int
    used: int
    peak: int
    guards: int  # the `Guards` that launches need now
    is_observed: int  # set by Python: every launch must be instrumented

    def opened(self, address: int) -> int:
        """The address through which the host reaches it."""
        real = (address - self.closed_offset) % 2**64
        return real if 0 <= real - self.start < self.size else address

    def closed(self, real: int) -> int:
        return (real + self.closed_offset) % 2**64


@record
class Device(Record):
    capacity: int
    used: int
    spent: int  # bytes that have been freed, and that a GPU would hand out again as they are


class Kind(IntEnum):
    """Of a region."""

    INTERNAL = 0  # softwarp's own, which no call of a client may name
    DEVICE = auto()
    MANAGED = auto()
    PINNED = auto()
    REGISTERED = auto()  # the host's own memory
    VARIABLE = auto()
    MANAGED_VARIABLE = auto()
    MAPPED = auto()  # by a client, in addresses that it has reserved
    IMPORTED = auto()  # from another process


@record
class Region(Record):
    """A range of memory that kernels may use. Python may set the fields from `kind` on."""

    address: int  # as kernels and clients know it
    size: int
    identity: int  # which no other region has had
    state: int
    domain: int  # the handle of its owner, or 0
    device: int
    pool: int
    readers: int  # a bit for each device
    writers: int
    kind: int
    flags: int  # the client's
    always_blocks: int  # whether the host waits for every blocking transfer of it
    is_addressed: int  # so that unchecked kernels may have written to it
    is_dormant: int  # freed as far as clients can tell, though its memory is kept
    is_kept: int  # freeing it only makes it dormant


@record
class Pool(Record):
    """Memory that is freed and reused in the order of streams. Python may reset the peaks,
    and owns the last four fields.
    """

    handle: int
    kind: int
    used: int
    used_peak: int
    reserved: int
    reserved_peak: int
    threshold: int  # how much it may keep when the host synchronises
    most: int  # that it may hand out, or 0 for no limit
    device: int
    peers: int  # a bit for each other device that may use its memory


@record
class Domain(Record):
    """Streams and memory that fail together. Clients own the fields from `error` on."""

    handle: int
    device: int
    fault: int  # once there is one, the rest of its work is dropped
    culprit: int  # the words of the launch that had it, or 0
    outcome: int  # that launch's, or else the words of the routine that had it, or 0
    bystanders: int  # the address of BYSTANDERS pairs: a launch's tag, and whether it had started
    error: int
    is_active: int
    flags: int
    peers: int  # a bit for each other device whose memory it may use


class Role(IntEnum):
    """How a stream is ordered with the others of its domain."""

    APART = 0
    JOINED = auto()  # with the hub, in both directions
    HUB = auto()


@record
class Stream(Record):
    """Clients own the fields from `flags` on."""

    handle: int
    domain: int
    role: int
    flags: int
    priority: int
    is_default: int
    is_capturing: int


@record
class Event(Record):
    """Clients own the fields from `flags` on."""

    handle: int
    domain: int
    is_recorded: int
    flags: int
    is_captured: int


class Task(IntEnum):
    """What a piece of work does."""

    MARK = 0  # nothing: it only has a place in the order
    RECORD = auto()  # makes `event` stand for this place
    AWAIT = auto()  # the place that `event` stands for when this is submitted
    LAUNCH = auto()
    COPY = auto()
    FILL = auto()  # with `value`
    POLL = auto()  # until the word at `source` passes `test` against `value`
    CALL = auto()  # `function` of the host, with `value`
    NESTED = auto()  # likewise, but it may submit work to a stream of its own, and wait for that
    NOTIFY = auto()  # `function` with `source`, a status and `value`, even after a fault
    RELEASE = auto()  # the region `target`
    ROUTINE = auto()  # the `width` bytes at `source`, as routines.py lays them out


class Test(IntEnum):
    AT_LEAST = 0  # cyclically
    EQUAL = auto()
    ANY_BIT = auto()
    NEITHER = auto()  # some bit is clear in both


@record
class Work(Record):
    task: int
    target: int
    target_pitch: int  # in bytes, from one row to the next
    target_slice: int  # and from one slice to the next
    source: int
    source_pitch: int
    source_slice: int
    width: int  # in bytes
    height: int
    depth: int
    value: int
    value_size: int
    test: int
    function: int
    event: int
    timeout: int  # in nanoseconds from its start; 0 for none
    launch: int  # the address of the words of `Launch`, which the arguments follow
    label: int  # by which the checks name it, or 0


class Awaited(IntEnum):
    DONE = 0
    PENDING = auto()
    INTERRUPTED = auto()  # by a signal


PROMOTION_ROOM = 256


@record
class Usage(Record):
    """A row of the timesheet. The core adds to it atomically, since a forked child shares it."""

    times: int
    interpreted: int  # of those launches, the ones that ended in the interpreter
    nanoseconds: int


@record
class Promotion(Record):
    """How code comes to be compiled once it has run for long enough. Times are in nanoseconds.

    Python sets the first, and leaves PROMOTION_ROOM after the last for the code and its timings.
    """

    compile_time: int  # an estimate
    spent: int  # in the code that there is so far, by all workers together
    wanted_at: int  # when compiling came to be worth it, or 0
    is_awaited: int  # a launch has stopped to wait for it
    settled_at: int  # when the compiler gave code or failed, or 0
