"""A guess at how far apart neighbouring threads' addresses are, before there are shapes."""

from softwarp.ir import Const, Function, Inst, Op, Query, Value
from softwarp.ir.graph import reverse_postorder

FAR = 512  # a stride that is not constant counts as this many elements
_SUMS = (Op.MOV, Op.ADD, Op.ZEXT, Op.SEXT, Op.TRUNC, Op.FROM_GENERIC)
_CHOICES = (Op.SELECT, Op.MIN_S, Op.MIN_U, Op.MAX_S, Op.MAX_U, Op.OR, Op.JOIN)


def guess_strides(kernel: Function, *, piecewise: bool = False) -> dict[Value, int]:
    """How much each value grows from one thread to the next, or 0 if that is unknown.

    With `piecewise` it need hold only for runs of threads, as after a remainder or a clamp.
    """
    strides: dict[Value, int] = {}
    for inst in (inst for block in reverse_postorder(kernel) for inst in block.insts):
        found = [strides.get(arg, 0) for arg in inst.args]
        if inst.attr is Query.THREAD_X:
            strides[inst.dest] = 1
        elif inst.op is Op.LANE_CONSTANT and len(inst.numbers) > 1:
            strides[inst.dest] = inst.numbers[1] - inst.numbers[0]
        elif inst.op in _SUMS:
            strides[inst.dest] = sum(found)
        elif inst.op in (Op.MUL, Op.SHL) and isinstance(factor := inst.args[1], Const):
            strides[inst.dest] = found[0] * (
                factor.signed if inst.op is Op.MUL else 1 << factor.bits % 64
            )
        elif inst.op is Op.MUL:
            strides[inst.dest] = FAR * sum(found)
        elif piecewise and any(found) and (stride := _within_runs(inst, found)):
            strides[inst.dest] = stride
    return strides


def _within_runs(inst: Inst, found: list[int]) -> int:
    if inst.op in _CHOICES:
        return next(filter(None, found[inst.op is Op.SELECT :]), 0)
    if inst.op is Op.SUB:
        return found[0] - found[1]
    if inst.op is Op.AND and isinstance(mask := inst.args[1], Const):
        return found[0] * (7 * found[0] & ~mask.bits == 0)
    return found[0] if inst.op in (Op.REM_S, Op.REM_U) else 0
