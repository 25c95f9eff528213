"""A guess at how far apart neighbouring threads' addresses are, before there are shapes."""

from softwarp.ir import Const, Function, Op, Query, Value
from softwarp.ir.graph import reverse_postorder

FAR = 512  # a stride that is not constant counts as this many elements


def guess_strides(kernel: Function) -> dict[Value, int]:
    """How much each value grows from one thread to the next, or 0 if that is unknown."""
    strides: dict[Value, int] = {}
    for inst in (inst for block in reverse_postorder(kernel) for inst in block.insts):
        found = [strides.get(arg, 0) for arg in inst.args]
        if inst.attr is Query.THREAD_X:
            strides[inst.dest] = 1
        elif inst.op is Op.LANE_CONSTANT and len(inst.numbers) > 1:
            strides[inst.dest] = inst.numbers[1] - inst.numbers[0]
        elif inst.op in (Op.MOV, Op.ADD, Op.ZEXT, Op.SEXT, Op.TRUNC, Op.FROM_GENERIC):
            strides[inst.dest] = sum(found)
        elif inst.op in (Op.MUL, Op.SHL) and isinstance(factor := inst.args[1], Const):
            strides[inst.dest] = found[0] * (
                factor.signed if inst.op is Op.MUL else 1 << factor.bits % 64
            )
        elif inst.op is Op.MUL:
            strides[inst.dest] = FAR * sum(found)
    return strides
