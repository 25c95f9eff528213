"""Marks the accesses whose lanes seem to lie side by side, in case their shapes do not prove it."""

from dataclasses import replace

from softwarp.compiler.analysis.strides import guess_strides
from softwarp.compiler.options import Compilation
from softwarp.compiler.policy import LARGEST_SPECULATING, SHORTEST_RUN
from softwarp.ir import Op, Space


def mark_likely_strides(compilation: Compilation) -> None:
    kernel, layout = compilation.program.kernel, compilation.layout
    if kernel.size > LARGEST_SPECULATING or layout.row_length < 2 * SHORTEST_RUN:
        return
    strides = guess_strides(kernel, piecewise=True)
    for inst in kernel.instructions():
        if inst.op in (Op.LOAD, Op.STORE) and inst.access.space is not Space.SCRATCH:
            stride = strides.get(inst.args[0], 0)
            if inst.span.size <= stride <= 2 * inst.span.size:
                inst.marks = replace(inst.marks, likely_stride=stride)
