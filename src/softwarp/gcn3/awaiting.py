"""Finds the instructions that read a register whose load `s_waitcnt` has not yet waited for."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import NamedTuple, TypeVar

from softwarp.gcn3.instruction import Instruction
from softwarp.ir import Inst
from softwarp.ir.tracing import Step

Node = TypeVar("Node", bound=Hashable)
_VECTOR, _SCALAR_OR_SHARED = 0, 8  # the counters, by where `s_waitcnt` has their limits
_HIGHEST_COUNT = 15
# A result waits on the first counter. The others only count the instruction.
_COUNTERS = {
    "FLAT": (_VECTOR, _SCALAR_OR_SHARED), "MUBUF": (_VECTOR,), "MTBUF": (_VECTOR,),
    "DS": (_SCALAR_OR_SHARED,), "SMEM": (_SCALAR_OR_SHARED,),
}  # fmt: skip
# For each register and counter: the fewest instructions that have been counted since its load.
_Pending = dict[tuple[int, int], int]


class Use(NamedTuple):
    """What translating one instruction has touched."""

    ins: Instruction
    step: Inst
    read: set[int]
    written: set[int]


def _after(use: Use, pending: _Pending) -> _Pending:
    if any(register in use.read for register, _ in pending):
        use.step.attr = Step.TOO_EARLY
    if use.ins.mnemonic == "s_waitcnt":
        limits = use.ins.fields["simm16"]
        return {k: later for k, later in pending.items() if later < limits >> k[1] & _HIGHEST_COUNT}
    counters = _COUNTERS.get(use.ins.format, ())
    kept = {
        (register, counter): min(later + (counter in counters), _HIGHEST_COUNT)
        for (register, counter), later in pending.items()
        if register not in use.written
    }
    return kept | {(register, counter): 0 for register in use.written for counter in counters[:1]}


def mark_early_reads(
    entry: Node, uses: Mapping[Node, list[Use]], successors: Callable[[Node], Iterable[Node]]
) -> None:
    """On any path. Compilers place their waits by the same rule."""
    entered: dict[Node, _Pending] = {entry: {}}
    unvisited = [entry]
    while unvisited:
        pending = entered[node := unvisited.pop()]
        for use in uses[node]:
            pending = _after(use, pending)
        for target in successors(node):
            old = entered.get(target, {})
            merged = old | {key: min(later, old.get(key, later)) for key, later in pending.items()}
            if merged != entered.get(target):
                entered[target] = merged
                unvisited.append(target)
