"""Divides once for the warp where a thread's index is split into a row and a column.

Mostly all lanes are in one row. Then the row is uniform and the column affine, and so are the
addresses that come from them. Only the other warps divide lane by lane.
"""

from softwarp.compiler.analysis.strides import guess_strides
from softwarp.compiler.options import Compilation
from softwarp.compiler.passes.rewriting import keep, reassigned, rewrite
from softwarp.compiler.policy import LARGEST_SPECULATING
from softwarp.ir import I32, Builder, Const, Inst, Op, Value
from softwarp.ir.graph import dependents
from softwarp.ir.library import lanes

_DIVISIONS = {Op.DIV_S: Op.DIV_S, Op.DIV_U: Op.DIV_U, Op.REM_S: Op.DIV_S, Op.REM_U: Op.DIV_U}


def share_quotients(compilation: Compilation) -> None:
    program, layout = compilation.program, compilation.layout
    kernel = program.kernel
    divisions = [inst for inst in kernel.instructions() if inst.op in _DIVISIONS]
    is_one_row = layout.rows == 1 < layout.lanes and not program.lockstep
    if not (divisions and is_one_row) or kernel.size > LARGEST_SPECULATING:
        return
    strides, several = guess_strides(kernel, piecewise=True), reassigned(kernel)
    by_lane = dependents(kernel, (i for i in kernel.instructions() if i.op is Op.LANE_CONSTANT))
    varying = {dest for inst in by_lane for dest in inst.dests}
    block_of = {inst: block for block in kernel.blocks for inst in block.insts}
    quotients: dict[object, Value] = {}

    def replace(b: Builder, inst: Inst) -> None:
        (x, divisor), op = inst.args, _DIVISIONS[inst.op]
        is_suited = 0 < strides.get(x, 0) <= 8 and not isinstance(divisor, Const)
        if not is_suited or divisor in varying or not several.isdisjoint(inst.args):
            keep(b, inst)
            return
        key = block_of[inst], op, x, divisor
        if key not in quotients:
            quotients[key] = _quotient(b, op, x, divisor)
        quotient = quotients[key]
        b.assign(inst.dest, quotient if inst.op is op else b.sub(x, b.mul(quotient, divisor)))

    rewrite(kernel, _DIVISIONS, replace)


def _quotient(b: Builder, op: Op, x: Value, divisor: Value) -> Value:
    """The first lane's is tried. It does not matter if that lane is off."""
    first = lanes.from_lane(b, x, Const(I32, 0))
    quotient = b.copy(b.apply(op, first, divisor))
    start, room = b.mul(quotient, divisor), divisor
    if op is Op.DIV_S:
        room = b.select(b.compare(b.or_(first, divisor), "sge", 0), divisor, 0)
    is_before = b.compare(x, "slt" if op is Op.DIV_S else "ult", start)
    with b.when(b.or_(is_before, b.compare(b.sub(x, start), "uge", room)), likely=False):
        b.assign(quotient, b.apply(op, x, divisor))
    return quotient
