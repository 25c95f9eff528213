"""What passes note about a memory access for later passes. A mark never changes a result."""

from dataclasses import dataclass

from softwarp.ir.attributes import Space


@dataclass(frozen=True)
class Watched:
    """Shows the tools that an access is the module's own, and not one that a pass added."""

    space: Space  # as the instruction has it, before generic addresses are resolved
    instruction: int  # shared by the accesses into which one instruction was split
    piece: int  # which of those this is, as in `Probe`


@dataclass(frozen=True)
class Marks:
    """A pass that replaces an access by an equivalent one must hand these on."""

    watched: Watched | None = None
    strides_by_grid: bool = False  # it is in a loop whose step depends on the grid's size
    is_streamed: bool = False  # later rounds and blocks seem to read what follows it
    is_likely_dense: bool = False  # runs of threads seem to lie side by side


NO_MARKS = Marks()
