"""The messages between the runtime and the compiling worker, and the worker's answers.

The cache stores answers in the same form. `requests.py` has the requests.
"""

import json
import struct
from typing import TYPE_CHECKING, Any, NamedTuple, NotRequired, TypedDict

from softwarp.abi.implicit import Implicit
from softwarp.abi.kernels import DYNAMIC_STACK, Guards
from softwarp.targets import DEFAULT

if TYPE_CHECKING:
    from _typeshed import SupportsRead

KERNEL_TYPE_MARK = "softwarp: the type of"  # in code, before a kernel's name and its mangled type
ANY_BLOCK = (0, 0, 0)
_LENGTHS = struct.Struct("<QQ")


class Message(NamedTuple):
    fields: dict[str, Any]
    blob: bytes = b""

    def encode(self) -> bytes:
        text = json.dumps(self.fields).encode()
        return _LENGTHS.pack(len(text), len(self.blob)) + text + self.blob

    @staticmethod
    def read(stream: "SupportsRead[bytes]") -> "Message":
        """Raises EOFError if the stream ends first."""

        def exactly(size: int) -> bytes:
            data = stream.read(size)
            if len(data) < size:
                raise EOFError
            return data

        text_size, blob_size = _LENGTHS.unpack(exactly(_LENGTHS.size))
        return Message(json.loads(exactly(text_size)), exactly(blob_size))


class ModuleManifest(TypedDict):
    format: str
    target: str
    kernels: list[str]
    functions: list[str]
    handles: NotRequired[dict[str, int]]  # of the functions that HSAIL can call indirectly
    specific: NotRequired[list[str]]  # the targets of its PTX that later GPUs lack, such as "90a"
    versions: NotRequired[list[tuple[list[int], list[int]]]]  # the `Versions` of each unit of PTX


class Parameter(TypedDict):
    name: str
    type: str  # as the module spells it
    # "integer", "float", "bits" for either, "bytes", "handle", or "local" for an address in LDS
    kind: str
    offset: int
    size: int
    declared: NotRequired[str]  # as the source spells it
    pointee_align: NotRequired[int]
    may_be_local: NotRequired[bool]
    may_be_small_address: NotRequired[bool]


class Requirements(TypedDict):
    """What HSAIL's control directives ask of a launch."""

    threads: list[int] | None  # in the grid, along each axis
    most_threads: int | None
    dimensions: int | None
    most_dynamic_shared: int | None
    whole_blocks: bool


class KernelManifest(TypedDict):
    name: str
    parameters: list[Parameter]
    argument_size: int
    max_threads: int | None
    required_block: list[int] | None
    refusal: str | None  # why it cannot run on the CPU; the rest is zero then
    shared_size: int
    local_size: int
    architecture: NotRequired[int]  # what its PTX was compiled for, such as 75
    launchable: NotRequired[list[tuple[int, str]]]  # addresses and names, if it launches kernels
    required_cluster: NotRequired[list[int]]
    needs_cluster: NotRequired[bool]  # of any shape
    largest_cluster: NotRequired[int]
    implicit: NotRequired[list[Implicit]]
    max_shared: NotRequired[int]
    requirements: NotRequired[Requirements]
    # If the parameters are not declared, so many bytes can take whatever arguments are given.
    undeclared_size: NotRequired[int]


class RegisterUse(TypedDict):
    """What ptxas gives each thread of a kernel. The sizes are in bytes."""

    registers: int
    stack: int
    spill_stores: int
    spill_loads: int


class Variable(TypedDict):
    name: str
    demangled: str
    type: str  # of each element
    space: str
    offset: int  # in its segment
    size: int
    align: int
    is_managed: bool


class Segment(TypedDict):
    """Variables that share an allocation."""

    size: int
    align: int
    stretches: list[tuple[int, int]]  # offset and size of what is not zero at first
    relocations: list[tuple[int, int, int, int]]  # offset, size, first byte, target
    managed_relocations: NotRequired[list[tuple[int, int, int, int]]]  # whose targets are managed
    unnamed: NotRequired[list[tuple[int, int]]]  # what kernels may touch besides the variables


class DataManifest(Segment):
    """A module's variables. The blob holds the bytes of its stretches, then of the managed ones."""

    variables: list[Variable]
    managed: NotRequired[Segment]


class Variant(NamedTuple):
    """What a kernel is compiled for."""

    block: tuple[int, int, int]
    max_grid_x: int
    partial: bool = False  # the last blocks along some axis have fewer threads
    checks: int = 0  # a set of `Check`
    profile: bool = False
    spread_from: int = 0  # as in `Tracing`
    shuffled: bool = False  # the scheduler must choose among a GPU's own warps
    guards: int = Guards.NONE.value
    dynamic_stack: int = DYNAMIC_STACK  # for each thread, if the kernel recurses or uses alloca
    architecture: int = DEFAULT.architecture  # of the GPU
    hardware_sums: bool = False  # as `SOFTWARP_MMA` asks
    lanes: int = 0  # one of the `rivals` in another variant's manifest, or 0
    debugged: bool = False  # only bytecode can be

    @property
    def is_traced(self) -> bool:
        return bool(self.checks or self.profile or self.debugged)

    @property
    def as_interpreted(self) -> "Variant":
        """Without what bytecode does not depend on. The tools' probes do depend on the block."""
        general = self._replace(guards=Guards.NONE.value)
        return general if self.is_traced else general._replace(block=ANY_BLOCK, max_grid_x=0)


class Switches(TypedDict):
    """The settings for those who work on the compiler. The worker checks their values."""

    cpu: str
    disabled: list[str]
    print_after: list[str]
    verify: bool


class CountedInstruction(TypedDict):
    """It has the fields of `Work` and of `Tallied`."""

    place: int
    kind: str
    precision: str
    operations: int
    issued: list[int]
    enabled: list[int]
    forks: list[int]


class ToolManifest(TypedDict):
    lockstep: bool
    tile: tuple[int, int, int] | None  # as in `Layout`
    places: list["Place"]
    probes: list[tuple[int | None, list[int]]]  # each one's place and words
    shared: list[tuple[str, int, int]]  # each variable's name, offset and size
    written: list[tuple[int, ...]]  # as in `Probes`
    tallies: int
    instructions: list[CountedInstruction]


class CodeManifest(TypedDict):
    """What a launch needs to know of a kernel. The blob is its shared object, or its bytecode."""

    scheduling: int
    yields: bool  # so that its blocks can be parked
    warps: int  # or 0 if it suits any block
    lanes: int
    rivals: list[int]  # other numbers of lanes that are worth measuring
    full_mask: int
    stack_size: int
    has_own_stacks: bool  # for each warp; otherwise the warps take turns with one set
    frame_size: int
    operations: int  # in its IR
    uses_module_data: bool  # of either segment
    uses_argument_address: bool
    sees_cluster: bool
    services: list[int]
    printed: str
    communicates: bool  # in a profile: whether what one block writes can steer another
    tools: NotRequired[ToolManifest]
    points: NotRequired[list["FunctionPoints"]]


class Place(TypedDict):
    """An instruction of a module."""

    position: str  # such as "line 7"
    line: int | None  # if the module is text
    text: str
    source: list[tuple[str, int]]  # files and lines: its own, then those of the inlined calls


class FunctionPoints(TypedDict):
    """A function as the debugger sees it. A point is one instruction of the module."""

    name: str
    demangled: str
    registers: list[tuple[str, str]]  # the name and the type of each slot
    places: list[Place]  # its points, which are numbered on from those of the function before
    leaders: list[int]  # those of them that begin straight code
