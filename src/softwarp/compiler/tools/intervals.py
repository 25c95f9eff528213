"""The shared loads that cannot race, as nothing writes there between the same barriers."""

from collections.abc import Hashable

from softwarp.abi.kernels import Service
from softwarp.compiler.analysis.frontiers import is_for_whole_block
from softwarp.ir import Block, Function, Inst, Op, Program, Space
from softwarp.ir.ops import MEMORY

_LATE = (Service.COPY_LATER, Service.COPY_IN_BULK)


def _is_shared(inst: Inst) -> bool:
    return inst.op in MEMORY and inst.access.space is Space.SHARED


def _blurs_intervals(inst: Inst, is_in_callee: bool) -> bool:
    """A late copy lands anywhere, and threads may meet at different unaligned barriers."""
    if inst.op is Op.WAIT:
        return not inst.waiting.is_aligned
    return (inst.op is Op.SERVICE and inst.service in _LATE) or (
        is_in_callee and _is_shared(inst) and inst.op is not Op.LOAD
    )


def loads_without_writers(program: Program, function: Function) -> set[Inst]:
    if function is not program.kernel or any(
        _blurs_intervals(inst, each is not function)
        for each in program.functions
        for inst in each.instructions()
    ):
        return set()
    # A set of barriers is an integer. The start counts as one, and so do all copies of one line's.
    bits: dict[Hashable, int] = {None: 1}
    entered: dict[Block, int] = {function.entry: 1}
    begun_by: dict[Inst, int] = {}
    unvisited = [function.entry]
    while unvisited:
        barriers = entered[block := unvisited.pop()]
        for inst in block.insts:
            if inst.op is Op.WAIT and is_for_whole_block(inst):
                place = (inst.site and inst.site.source) or inst.site
                barriers = bits.setdefault(place, 1 << len(bits))
            elif _is_shared(inst):
                begun_by[inst] = barriers
        for target in block.successors:
            if barriers & ~entered.get(target, 0):
                entered[target] = entered.get(target, 0) | barriers
                unvisited.append(target)
    written = 0
    for inst, barriers in begun_by.items():
        written |= barriers * (inst.op is not Op.LOAD)
    return {inst for inst, barriers in begun_by.items() if not barriers & written}
