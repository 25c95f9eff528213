"""Whether lanes at constant distances can share vector loads and stores, and how."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from softwarp.abi.kernels import PADDING

_SHORTEST_RUN = 4
SPARSEST = 4  # a stretch may be this many times as long as what its lanes use


class Stretch(NamedTuple):
    """The memory that a group of consecutive lanes touches."""

    first_lane: int
    start: int  # in bytes from the row's base
    length: int  # in elements
    places: tuple[int | None, ...]  # each lane's first element; None for a lane that is never on


@dataclass(frozen=True)
class Pattern:
    """Each lane in `present` accesses `count` elements of `size` bytes at its offset."""

    offsets: Sequence[int]
    present: int
    size: int
    count: int

    def stretch(self, first: int, run: int) -> Stretch:
        used = self._used(first, run)
        start = min(used.values(), default=0)
        places = {lane: (offset - start) // self.size for lane, offset in used.items()}
        length = max(places.values()) + self.count if places else 0
        return Stretch(first, start, length, tuple(map(places.get, range(run))))

    def longest_run(self, at_most: int, *, overlap: bool, gaps: bool) -> int | None:
        """`overlap` lets lanes share elements, and `gaps` lets a stretch have unused ones."""
        runs = [at_most >> shift for shift in range(at_most.bit_length())]
        for sparseness in (1, SPARSEST) if gaps else (1,):
            for run in (run for run in runs if run >= min(_SHORTEST_RUN, len(self.offsets))):
                groups = (self._used(first, run) for first in range(0, len(self.offsets), run))
                if all(self._fits(sorted(g.values()), overlap, sparseness) for g in groups if g):
                    return run
        return None

    def _used(self, first: int, run: int) -> dict[int, int]:
        return {i: self.offsets[first + i] for i in range(run) if self.present >> first + i & 1}

    def _fits(self, offsets: list[int], overlap: bool, sparseness: int) -> bool:
        total = self.size * self.count
        span = offsets[-1] - offsets[0] + total
        steps = [b - a for a, b in pairwise(offsets)]
        return (
            span <= min(PADDING, sparseness * total * len(offsets))
            and all(step % self.size == 0 for step in steps)
            and (overlap or all(step >= total for step in steps))
        )
