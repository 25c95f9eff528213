"""What a compilation is asked for, and what its passes work out along the way."""

from dataclasses import dataclass, field
from enum import StrEnum, auto

from softwarp import targets
from softwarp.abi.kernels import DYNAMIC_STACK, Guards, Scheduling
from softwarp.abi.tools import Check
from softwarp.compiler.layout import Layout
from softwarp.compiler.probes import Points, Probes
from softwarp.ir import Program, Query


class Optimisation(StrEnum):
    """Each can be turned off with SOFTWARP_DISABLE, and none may change a result."""

    DEFER_CANONICAL_NANS = auto()  # give a NaN its bits only where they can be seen
    INLINE_CALLS = auto()  # within a budget for the program's size
    VECTORISE_CALLEES = auto()  # compile a callee that never waits as a function of its own
    OUTLINE_ACCESSES = auto()  # in a large program, share the code of generic and local accesses
    SIMPLIFY_INSTRUCTIONS = auto()  # fold constants and identities
    PROPAGATE_CONSTANTS = auto()  # in lockstep code, find registers that stay constant in loops
    JOIN_REGISTER_PAIRS = auto()  # in lockstep code, rebuild 64-bit values from their halves
    FLATTEN_BRANCHES = auto()  # turn short branches into selections
    AVOID_ROUNDING_MODES = auto()  # round downward without switching the CPU's mode
    DEFER_ATOMIC_ADDS = auto()  # let each worker add up its own, and apply the totals later
    SPLIT_TABLE_LOADS = auto()  # load both rows of a table of two as scalars, and select
    MERGE_ADJACENT_ACCESSES = auto()  # make one access of a thread's neighbouring elements
    SHARE_QUOTIENTS = auto()  # divide once for all lanes, where they turn out to be in one row
    MARK_DENSE_ACCESSES = auto()  # access runs of lanes as vectors, where they turn out to be close
    RESHAPE_WARPS = auto()  # widen and pad warps where the kernel cannot tell
    SHORTEN_ROWS = auto()  # keep a base for each row that the kernel makes by division
    TRACK_AFFINE_VALUES = auto()  # keep a scalar base for values with constant lane offsets
    CLONE_UNMASKED_CODE = auto()  # add a copy without masks, for when all lanes are on
    ASSUME_CONVERGED_SHAPES = auto()  # let that copy keep the shapes that only blends would lose
    WIDEN_STRIDED_ACCESSES = auto()  # access strided lanes as long vectors, and shuffle
    TEST_CONTIGUITY = auto()  # test at run time whether an irregular access is contiguous
    PREFETCH_MEMORY = auto()  # fetch ahead for the next blocks, or rounds of a grid-stride loop
    SPLIT_LONG_VECTORS = auto()  # work through a vector in pieces that fit the CPU's registers
    BYPASS_SCHEDULER = auto()  # let the kernel itself go round its warps at plain barriers
    KEEP_VECTORS_IN_FRAMES = auto()  # use them in place, if a barrier has more than the CPU holds
    OPTIMISE_LLVM_IR = auto()  # run LLVM's optimiser
    OPTIMISE_MACHINE_CODE = auto()  # let LLVM's back end optimise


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
    debugged: bool = False
    guards: Guards = Guards.NONE
    dynamic_stack: int = DYNAMIC_STACK  # for each thread, if the kernel recurses or uses alloca
    gpu: targets.Target = targets.DEFAULT
    lanes: int = 0  # the width to use if the kernel cannot tell, or 0 for a guess

    @property
    def is_traced(self) -> bool:
        return bool(self.checks or self.profile or self.debugged)

    def has(self, check: Check) -> bool:
        return bool(self.checks >> check & 1)


@dataclass
class Compilation:
    program: Program
    options: Options
    layout: Layout = field(init=False)
    other_widths: list[int] = field(default_factory=list)  # at which it would give the same results
    probes: Probes = field(default_factory=Probes)
    points: list[Points] = field(default_factory=list)
    static_stack: int = 0
    has_dynamic_stack: bool = False
    has_own_stacks: bool = False  # for each warp; otherwise the warps take turns with one set
    frame_size: int = 0  # bytes in which each warp keeps its registers while others run
    scheduling: Scheduling = Scheduling.NEVER

    @property
    def stack_size(self) -> int:
        """The bytes of local memory for each thread."""
        return self.static_stack + self.options.dynamic_stack * self.has_dynamic_stack

    def enabled(self, optimisation: Optimisation) -> bool:
        return optimisation not in self.options.disabled

    def known_queries(self) -> dict[Query, int]:
        """Those whose answers are the same for every launch."""
        return {
            Query.STATIC_SHARED: self.program.shared_size,
            Query.STACK_SIZE: self.stack_size,
            Query.MULTIPROCESSORS: self.options.gpu.multiprocessors,
            Query.RESIDENT_THREADS: self.options.gpu.threads_per_multiprocessor,
        }
