"""Decides where vector registers must be blended under EXEC.

A write changes only the active lanes, and a blend with the old value would hide what is known of
the new one, such as that it counts up from lane to lane. So each VGPR is two registers.
Instructions use its *twin*, which need only be right in the active lanes, and is overwritten whole.
Its *keeper* is right in all the others. When EXEC changes, twins that were written are blended into
their keepers, and a twin is replaced by its keeper unless it is right in all the newly active
lanes. Most of these blends are then never used.

To see that, this follows which masks lie within which. Sets of VGPRs are integers.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from operator import and_, or_
from typing import NamedTuple, TypeVar

from softwarp.gcn3.operands import EXEC

Node = TypeVar("Node", bound=Hashable)


class Within(NamedTuple):
    """What is known of a mask, from those in other pairs of SGPRs."""

    pairs: tuple[int | None, ...] = ()
    of_union: bool = False  # it lies within their union, and otherwise within each of them
    is_else: bool = False  # it has none of the active lanes


class Wrote(NamedTuple):
    vgpr: int


class Combined(NamedTuple):
    pair: int
    within: Within


class Switched(NamedTuple):
    """EXEC changes. `fill` builds the code, given what to replace first, blend, and replace."""

    within: Within
    fill: Callable[[int, int, int], None]


Event = Wrote | Combined | Switched


@dataclass
class _State:
    unblended: int = 0
    doubtful: int = 0  # twins that may be wrong in some lane
    wrong_in: dict[int, int] = field(default_factory=dict)  # the same, for the lanes of each mask
    inside: frozenset[int] = frozenset()  # the masks that lie within EXEC

    def wrong(self, pair: int | None) -> int:
        return 0 if pair == EXEC else self.wrong_in.get(-1 if pair is None else pair, self.doubtful)

    def wrong_within(self, within: Within) -> int:
        each = map(self.wrong, within.pairs)
        return reduce(or_, each, 0) if within.of_union else reduce(and_, each, self.doubtful)

    def merged(self, other: "_State") -> "_State":
        pairs = self.wrong_in.keys() & other.wrong_in.keys()
        return _State(
            self.unblended | other.unblended,
            self.doubtful | other.doubtful,
            {pair: self.wrong_in[pair] | other.wrong_in[pair] for pair in pairs},
            self.inside & other.inside,
        )

    def after(self, events: Iterable[Event], fill: bool) -> "_State":
        state = self.merged(self)
        for event in events:
            if isinstance(event, Wrote):
                state.write(1 << event.vgpr)
            elif isinstance(event, Combined):
                state.combine(*event)
            else:
                replaced = state.wrong_within(event.within)
                # An `else` needs nothing that its `if` wrote, so that may well be dead.
                early = replaced & state.unblended * event.within.is_else
                if fill:
                    event.fill(early, state.unblended, replaced & ~early)
                wrong_in = {p: wrong & ~replaced | early for p, wrong in state.wrong_in.items()}
                state = _State(0, state.doubtful & ~replaced | early, wrong_in)
        return state

    def write(self, vgpr: int) -> None:
        self.unblended |= vgpr
        self.doubtful |= vgpr
        for pair, wrong in self.wrong_in.items():
            self.wrong_in[pair] = wrong & ~vgpr if pair in self.inside else wrong | vgpr

    def combine(self, pair: int, within: Within) -> None:
        each = (other == EXEC or other in self.inside for other in within.pairs)
        is_inside = all(each) if within.of_union else any(each)
        self.inside = self.inside | {pair} if is_inside else self.inside - {pair}
        if within == Within():
            self.wrong_in.pop(pair, None)
        else:
            self.wrong_in[pair] = self.wrong_within(within)


def settle(
    entry: Node,
    events: Mapping[Node, Sequence[Event]],
    successors: Callable[[Node], Iterable[Node]],
) -> None:
    states, stale = {entry: _State()}, {entry: None}
    while stale:
        node = next(iter(stale))
        del stale[node]
        leaving = states[node].after(events[node], fill=False)
        for target in successors(node):
            merged = leaving.merged(states.get(target, leaving))
            if merged != states.get(target):
                states[target], stale[target] = merged, None
    for node, state in states.items():
        state.after(events[node], fill=True)
