"""Finds the accesses of shared memory that ptxas joins into wider ones, with no conflicts left.

It knows where shared variables lie, and so their alignment. Of a pointer to global memory it knows
nothing, so accesses through one stay as the PTX has them.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from softwarp.tools.reports.profile import InstructionProfile

_ACCESS = re.compile(
    r"((?:ld|st)\.shared(?:::cta)?)(?:\.v2)?\.[fbus](?:32|64)\s[^\[]*\[(%\w+)(?:\+(-?\d+))?\]"
)
_ROW_OF_BANKS, _WIDTHS = 128, (16, 8)


def _is_free_of_conflicts(offsets: Sequence[int | None], width: int) -> bool:
    lanes = _ROW_OF_BANKS // width  # that are served together
    groups = (offsets[first : first + lanes] for first in range(0, len(offsets), lanes))
    units = ({offset // width for offset in group if offset is not None} for group in groups)
    return all(len(each) == len({unit % lanes for unit in each}) for each in units)


def _joins(instruction: "InstructionProfile", constant: int, neighbours: set[int]) -> bool:
    """`neighbours` are the constants of all accesses through the same register."""
    size, offsets = (instruction.requests[0][name] for name in ("size", "offsets"))
    for width in (width for width in _WIDTHS if width > size):
        phase, *others = {offset % width for offset in offsets if offset is not None}
        whole = range(constant - phase, constant - phase + width, size)
        if not others and neighbours.issuperset(whole):
            return _is_free_of_conflicts(offsets, width)
    return False


def joined(instructions: Sequence["InstructionProfile"]) -> set[str]:
    """Their positions."""
    groups = defaultdict[object, list[tuple[int, "InstructionProfile"]]](list)
    for each in instructions:
        if len(each.requests) == 1 and (access := _ACCESS.match(each.text)):
            together = access[1], access[2], each.counters["shared_bytes"]
            groups[together].append((int(access[3] or 0), each))
    return {
        each.position
        for group in groups.values()
        for constants in [{constant for constant, _ in group}]
        for constant, each in group
        if _joins(each, constant, constants)
    }
