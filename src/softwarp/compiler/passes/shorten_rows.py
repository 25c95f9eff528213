"""Lets shapes follow a kernel that cuts a block of one dimension into rows itself.

With `threadIdx.x / 32` as the row, anything that comes from it is uniform for each 32 lanes.
"""

from dataclasses import replace

from softwarp.compiler.analysis.strides import guess_strides
from softwarp.compiler.options import Compilation
from softwarp.compiler.policy import FEW_ROWS
from softwarp.ir import Const, Op


def shorten_rows(compilation: Compilation) -> None:
    kernel, layout = compilation.program.kernel, compilation.layout
    strides = guess_strides(kernel)
    lengths = {
        1 << amount.bits % 64
        for inst in kernel.instructions()
        if inst.op in (Op.LSHR, Op.ASHR)
        and isinstance(amount := inst.args[1], Const)
        and strides.get(inst.args[0]) == 1
    }
    suited = [n for n in lengths if layout.lanes // FEW_ROWS <= n < layout.row_length]
    compilation.layout = replace(layout, short_rows=min(suited, default=0))
