"""Joins a thread's loads, or its stores, of neighbouring elements, such as a struct's fields.

Alone, each would use every third element, say. Together they use all, as whole vectors.
"""

from dataclasses import replace

from softwarp.compiler.analysis.strides import guess_strides
from softwarp.compiler.options import Compilation
from softwarp.compiler.passes.rewriting import reassigned
from softwarp.ir import Block, Effect, Inst, Op, Order, Reg, Value

_MOST_ELEMENTS = 4


def merge_adjacent_accesses(compilation: Compilation) -> None:
    # The tools must see each access, and the compiler of machine code has already merged them.
    if compilation.options.is_traced or compilation.program.lockstep:
        return
    for function in compilation.program.functions:
        several, strides = reassigned(function), guess_strides(function)
        for block in function.blocks:
            runs = [run for group in _groups(block, several) for run in _runs(group)]
            _join(block, [run for run in runs if len(run) > 1 and _is_apart(run, strides)])


def _groups(block: Block, several: set[Reg]) -> list[list[Inst]]:
    """Accesses of one kind, between which lies nothing that they could not be moved past."""
    groups: list[list[Inst]] = []
    growing: dict[object, list[Inst]] = {}
    for inst in block.insts:
        kind = _kind(inst, several)
        if inst.op is Op.LOAD and inst.access.order is Order.WEAK:
            growing = {k: group for k, group in growing.items() if group[0].op is Op.LOAD}
        elif inst.op is Op.LOAD or inst.op.effect is Effect.WRITES:
            growing = {kind: growing[kind]} if kind in growing and inst.op is Op.STORE else {}
        if kind:
            if kind not in growing:
                groups.append(growing.setdefault(kind, []))
            growing[kind].append(inst)
    return groups


def _is_apart(run: list[Inst], strides: dict[Value, int]) -> bool:
    """Whether the run is loads, or stores that do not overlap those of the next thread.

    Where threads' stores overlap, a warp's later store must still win, as on a GPU.
    """
    size = sum(value.type.size for inst in run for value in inst.accessed)
    return run[0].op is Op.LOAD or abs(strides.get(run[0].args[0], 0)) >= size


def _join(block: Block, runs: list[list[Inst]]) -> None:
    """Loads move up to the first of them, and stores down to the last."""
    position = {inst: i for i, inst in enumerate(block.insts)}
    gone: set[Inst] = set()
    for run in runs:
        kept = (min if run[0].op is Op.LOAD else max)(run, key=position.__getitem__)
        stored = [value for inst in run if inst.op is Op.STORE for value in inst.accessed]
        kept.attr = replace(run[0].access, align=run[0].span.align)
        kept.dests = tuple(dest for inst in run for dest in inst.dests)
        kept.args = (kept.args[0], *stored, *_guard(kept))
        gone |= set(run) - {kept}
    block.insts = [inst for inst in block.insts if inst not in gone]


def _kind(inst: Inst, several: set[Reg]) -> object:
    """What accesses must share to be joined, or None. The line is included for faults."""
    if inst.op not in (Op.LOAD, Op.STORE) or inst.access.order is not Order.WEAK:
        return None
    if not several.isdisjoint((*inst.args, *inst.dests)):
        return None
    access, line = (
        replace(inst.access, offset=0, align=inst.span.align),
        inst.site and inst.site.source,
    )
    return inst.op, inst.args[0], _guard(inst), inst.accessed[0].type, access, line


def _runs(group: list[Inst]) -> list[list[Inst]]:
    runs: list[list[Inst]] = []
    end = None
    for inst in sorted(group, key=lambda inst: inst.access.offset):
        if end is not None and inst.access.offset < end and inst.op is Op.STORE:
            return []  # stores that overlap must keep their order
        values = inst.accessed
        if inst.access.offset != end or sum(map(_count, (*runs[-1], inst))) > _MOST_ELEMENTS:
            runs.append([])
        runs[-1].append(inst)
        end = inst.access.offset + len(values) * values[0].type.size
    return runs


def _count(inst: Inst) -> int:
    return len(inst.accessed)


def _guard(inst: Inst) -> tuple[Value, ...]:
    return inst.args[len(inst.args) - inst.access.guarded :]
