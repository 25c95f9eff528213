"""Marks the accesses whose lanes seem to lie side by side, in case their shapes do not prove it."""

from dataclasses import replace

from softwarp.compiler.analysis.strides import guess_strides
from softwarp.compiler.options import Compilation
from softwarp.compiler.policy import LARGEST_SPECULATING, SHORTEST_RUN
from softwarp.ir import Op, Space
from softwarp.ir.graph import dependents


def mark_dense_accesses(compilation: Compilation) -> None:
    kernel, layout = compilation.program.kernel, compilation.layout
    if kernel.size > LARGEST_SPECULATING or layout.row_length < 2 * SHORTEST_RUN:
        return
    strides = guess_strides(kernel, piecewise=True)
    accesses = [inst for inst in kernel.instructions() if inst.op in (Op.LOAD, Op.STORE)]
    # What each thread loads for itself could be anything.
    on_data = dependents(kernel, (i for i in accesses if i.dests and strides.get(i.args[0])))
    scattered = {dest for inst in on_data for dest in inst.dests}
    for inst in accesses:
        address, size = inst.args[0], inst.span.size
        is_regular = strides.get(address) == size and address not in scattered
        if is_regular and inst.access.space is Space.GLOBAL:
            inst.marks = replace(inst.marks, is_likely_dense=True)
