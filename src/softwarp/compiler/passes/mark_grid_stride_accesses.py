"""Marks the accesses of grid-stride loops, which are worth prefetching."""

from dataclasses import replace

from softwarp.compiler.analysis.order import order_blocks
from softwarp.compiler.options import Compilation
from softwarp.ir import Effect, Op, Query, Space
from softwarp.ir.graph import dependents


def mark_grid_stride_accesses(compilation: Compilation) -> None:
    kernel = compilation.program.kernel
    # Machine code has the grid's size among its hidden arguments.
    hidden = {
        at
        for at, _, meaning in compilation.program.implicit
        if meaning in ("blocks_x", "threads_x")
    }
    sizes = [
        inst
        for inst in kernel.instructions()
        if inst.attr is Query.GRID_X or (inst.op is Op.ARGUMENT and inst.offset in hidden)
    ]
    if not sizes:
        return
    on_grid = dependents(kernel, sizes, lambda inst: inst.op.effect is Effect.PURE)
    addresses = {dest for inst in on_grid for dest in inst.dests}
    for block in {block for loop in order_blocks(kernel).loops for block in loop}:
        for inst in block.insts:
            if inst.op in (Op.LOAD, Op.STORE) and inst.access.space is Space.GLOBAL:
                inst.marks = replace(inst.marks, strides_by_grid=inst.args[0] in addresses)
