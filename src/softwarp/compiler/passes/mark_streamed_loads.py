"""Marks the loads by which blocks of one dimension seem to read an array from start to end.

Such an address comes from the block's index, and moves only by constant steps.
"""

from dataclasses import replace

from softwarp.compiler.layout import NARROW
from softwarp.compiler.options import Compilation
from softwarp.compiler.passes.rewriting import reassigned
from softwarp.ir import Const, Effect, Function, Inst, Op, Query, Space, Value
from softwarp.ir.graph import dependents


def mark_streamed_loads(compilation: Compilation) -> None:
    kernel, layout = compilation.program.kernel, compilation.layout
    if layout.block[1:] != (1, 1) or layout.lanes <= NARROW:
        return
    insts, several = [*kernel.instructions()], reassigned(kernel)
    changing = _reached(kernel, [inst for inst in insts if not several.isdisjoint(inst.dests)])
    kept = {inst.args[0] for inst in insts if inst.op is Op.MOV and inst.dest in several}
    leaps = [
        inst
        for inst in insts
        if inst.op is Op.MUL or (inst.op is Op.ADD and inst.dest in kept)
        if inst.dest in changing and not isinstance(inst.args[1], Const)
    ]
    streamed = _reached(kernel, [inst for inst in insts if inst.attr is Query.BLOCK_X])
    streamed -= _reached(kernel, leaps)
    for inst in insts:
        if inst.op is Op.LOAD and inst.access.space is Space.GLOBAL and inst.args[0] in streamed:
            inst.marks = replace(inst.marks, is_streamed=True)


def _reached(kernel: Function, sources: list[Inst]) -> set[Value]:
    found = dependents(kernel, sources, lambda inst: inst.op.effect is Effect.PURE)
    return {dest for inst in (*sources, *found) for dest in inst.dests}
