"""What a compilation is asked for, and what its passes work out along the way."""

from dataclasses import dataclass, field
from enum import StrEnum, auto

from softwarp.abi.tools import Check
from softwarp.compiler.layout import Layout
from softwarp.compiler.probes import Probes
from softwarp.ir import Program


class Optimisation(StrEnum):
    """Each can be turned off with SOFTWARP_DISABLE, and none may change a result."""

    INLINE = auto()  # inline calls, within a size budget
    VECTOR_CALLS = auto()  # compile a callee that never waits as a function of its own
    OUTLINE = auto()  # in a large program, share the code of generic and local accesses
    SIMPLIFY = auto()  # fold constants and identities
    CONSTANTS = auto()  # in lockstep code, find the registers that stay constant around loops
    PAIRS = auto()  # and rebuild 64-bit values from their halves
    FLATTEN = auto()  # turn short branches into selections
    ROUNDING = auto()  # round downward without switching the CPU's mode
    SUMS = auto()  # let each worker add up its atomic additions
    TABLES = auto()  # load both rows of a table of two, and choose
    NEIGHBOURS = auto()  # join a thread's accesses of neighbouring elements
    RESHAPE = auto()  # widen and pad warps where the kernel cannot tell
    AFFINE = auto()  # keep a scalar base for values with constant lane offsets
    CLONE = auto()  # add code without masks, for when all lanes are on
    GAPS = auto()  # access strided lanes as long vectors, whose shuffles are slow to compile
    PROBE = auto()  # test at run time whether an irregular access is contiguous
    PREFETCH = auto()  # fetch what the next blocks, or rounds of a grid-stride loop, will need
    PIECES = auto()  # work through a long vector in pieces that fit the CPU's registers
    WARP_LOOP = auto()  # pass plain barriers without calling the scheduler
    LLVM = auto()  # run LLVM's optimiser
    BACK_END = auto()  # let LLVM's back end optimise


@dataclass(frozen=True)
class Target:
    triple: str
    cpu: str
    features: str

    def has(self, feature: str) -> bool:
        return f"+{feature}" in self.features.split(",")

    @property
    def is_wide(self) -> bool:
        """Whether several values of 64 lanes fit in its registers, and masks have their own."""
        return self.has("avx512bw")

    @property
    def selects_floats(self) -> bool:
        """Whether it chooses between two scalar floats without a branch."""
        return self.is_wide or not self.triple.startswith("x86")

    @property
    def register_size(self) -> int:
        """In bytes, of a vector register."""
        return 64 if self.has("avx512bw") else 32 if self.has("avx") else 16

    def masks_loads(self, size: int) -> bool:
        """Whether one instruction loads some of a vector's elements of this many bytes."""
        return self.masks_stores or (self.has("avx") and size >= 4)

    @property
    def gathers(self) -> bool:
        return self.has("avx512bw")  # earlier CPUs gather no faster than scalar code does

    @property
    def masks_stores(self) -> bool:
        return self.has("avx512bw")  # AVX has such stores too, but they are very slow on AMD


@dataclass(frozen=True)
class Options:
    target: Target
    block: tuple[int, int, int]
    max_grid_x: int = 2**31 - 1
    disabled: frozenset[Optimisation] = frozenset()
    print_after: frozenset[str] = frozenset()
    verify: bool = False
    checks: int = 0  # a set of `Check`
    profile: bool = False

    @property
    def is_traced(self) -> bool:
        return bool(self.checks or self.profile)

    def has(self, check: Check) -> bool:
        return bool(self.checks >> check & 1)


@dataclass
class Compilation:
    program: Program
    options: Options
    layout: Layout = field(init=False)
    probes: Probes = field(default_factory=Probes)
    stack_size: int = 0  # bytes of local memory for each thread, not counting DYNAMIC_STACK
    dynamic_stack: bool = False
    scratch_size: int = 0  # bytes of local memory for each block
    frame_size: int = 0  # bytes in which each warp keeps its registers while others run
    scheduled: bool = False  # whether the runtime's scheduler runs the warps, or the kernel itself

    def enabled(self, optimisation: Optimisation) -> bool:
        return optimisation not in self.options.disabled
