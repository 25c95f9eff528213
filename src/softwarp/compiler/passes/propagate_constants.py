"""Finds the registers that hold one constant however a loop goes round.

Machine code keeps constants in registers: the mask of all lanes, a mode, a pointer's upper half.
Each register is taken for constant until one of its definitions shows otherwise.
"""

from collections import defaultdict

from softwarp.compiler.options import Compilation
from softwarp.compiler.passes.remove_dead_code import remove_dead_code
from softwarp.compiler.passes.split_live_ranges import split_live_ranges
from softwarp.ir import Const, Function, Inst, Op, Reg, Value
from softwarp.ir.evaluate import FOLDABLE, evaluate

_Known = dict[Value, Value]  # a constant, or the register itself if it varies


def propagate_constants(compilation: Compilation) -> None:
    if not compilation.program.lockstep:
        return
    split_live_ranges(compilation)
    remove_dead_code(compilation)
    kernel = compilation.program.kernel
    known = _solve(kernel)
    for inst in kernel.instructions():
        inst.args = tuple([known.get(arg, arg) for arg in inst.args])


def _solve(function: Function) -> _Known:
    known: _Known = {}
    readers: dict[Value, list[Inst]] = defaultdict(list)
    stale = [inst for inst in function.instructions() if inst.dests][::-1]
    for inst in stale:
        for arg in inst.args:
            readers[arg].append(inst)
    while stale:
        inst = stale.pop()
        args = [known.get(arg) if isinstance(arg, Reg) else arg for arg in inst.args]
        if None in args:
            continue
        found = _result(inst, [arg for arg in args if arg is not None])
        for dest in inst.dests:
            old = known.get(dest)
            new = found if found is not None and old in (None, found) else dest
            if new != old:
                known[dest] = new
                stale += readers[dest]
    return known


def _result(inst: Inst, args: list[Value]) -> Const | None:
    op, type_ = inst.op, inst.dest.type
    constants = [arg for arg in args if isinstance(arg, Const)]
    if op in FOLDABLE and len(constants) == len(args):
        bits = [constant.bits for constant in constants]
        return Const(type_, evaluate(op, inst.attr, args[0].type, type_, bits))
    if op is Op.SELECT and isinstance(args[0], Const):
        chosen = args[1] if args[0].bits else args[2]
        return chosen if isinstance(chosen, Const) else None
    absorbing = {Op.AND: (0,), Op.OR: (-1,), Op.BALLOT: (0, -1), Op.UNBALLOT: (0, -1)}.get(op, ())
    return next((Const.of(type_, c.signed) for c in constants if c.signed in absorbing), None)
