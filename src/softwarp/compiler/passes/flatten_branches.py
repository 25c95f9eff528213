"""Runs both arms of a short branch and selects, which is cheaper than keeping masks for it."""

from softwarp.compiler.options import Compilation
from softwarp.compiler.passes.rewriting import keep, reassigned
from softwarp.compiler.policy import LONGEST_FLATTENED_ARM
from softwarp.ir import Block, Builder, Effect, Function, Inst, Op, Reg, Rounding, Value
from softwarp.ir.graph import predecessors, reverse_postorder

_SLOW = (Op.DIV_S, Op.DIV_U, Op.REM_S, Op.REM_U, Op.FDIV, Op.FSQRT)


def flatten_branches(compilation: Compilation) -> None:
    for function in compilation.program.functions:
        blocks = reverse_postorder(function)
        sources, several = predecessors(blocks), reassigned(function)
        for block in reversed(blocks):
            if block.terminator.op is Op.BRANCH:
                ends = [
                    t.successors[0] if len(sources[t]) == 1 and _is_short(t) else t
                    for t in block.successors
                ]
                if ends[0] is ends[1]:
                    _flatten(function, block, ends[0], several)


def _is_short(block: Block) -> bool:
    body = [inst for inst in block.insts[:-1] if inst.op not in (Op.MOV, Op.BITCAST)]
    return (
        block.terminator.op is Op.JUMP
        and len(body) <= LONGEST_FLATTENED_ARM
        and all(_is_cheap(inst) for inst in body)
    )


def _is_cheap(inst: Inst) -> bool:
    harmless = inst.op.effect in (Effect.PURE, Effect.FIXED)
    return harmless and inst.op not in _SLOW and not isinstance(inst.attr, Rounding)


def _flatten(function: Function, block: Block, after: Block, several: set[Reg]) -> None:
    branch = block.insts.pop()
    b = Builder(function, block)
    b.site = branch.site
    then, otherwise = ({} if arm is after else _inline(b, arm, several) for arm in branch.targets)
    chosen = {
        reg: b.copy(b.select(branch.args[0], then.get(reg, reg), otherwise.get(reg, reg)))
        for reg in then | otherwise
    }
    for reg, value in chosen.items():
        b.assign(reg, value)
    b.jump(after)


def _inline(b: Builder, arm: Block, several: set[Reg]) -> dict[Reg, Value]:
    """Copy the arm's code, and return the values that it would have left in shared registers."""
    written: dict[Reg, Value] = {}
    for inst in arm.insts[:-1]:
        args = tuple(written.get(arg, arg) if isinstance(arg, Reg) else arg for arg in inst.args)
        dest = inst.dest
        if dest in several:
            dest = written[inst.dest] = Reg(dest.type, dest.name)
        keep(b, Inst(inst.op, (dest,), args, inst.attr, inst.site))
    return written
