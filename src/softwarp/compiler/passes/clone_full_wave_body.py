"""Gives a lockstep kernel a second body, for the waves whose lanes all pass its first test.

Most kernels begin by turning off the lanes beyond their data. Where there are none, the mask is a
constant, and the blends and guards that depend on it fold away.
"""

from collections.abc import Mapping

from softwarp.compiler.options import Compilation
from softwarp.compiler.passes.rewriting import definitions, keep
from softwarp.compiler.policy import LARGEST_UNMASKED_WAVE
from softwarp.ir import I1, I64, Block, Builder, Compare, Const, Function, Inst, Op, Reg, Value

_EVERYONE = Const.of(I64, -1)


def clone_full_wave_body(compilation: Compilation) -> None:
    kernel = compilation.program.kernel
    if (
        not compilation.program.lockstep
        or compilation.options.is_traced
        or kernel.size > LARGEST_UNMASKED_WAVE
        or any(inst.op is Op.WAIT for inst in kernel.instructions())
    ):
        return
    made, end = definitions(kernel), kernel.entry.terminator
    test = made.get(end.args[0]) if end.op is Op.BRANCH else None
    if not (test and test.op is Op.ICMP and test.relation in (Compare.EQ, Compare.NE)):
        return
    mask, known = test.args[0], _implied(test.args[0], made)
    if test.args[1] != Const(I64, 0) or Const(I1, 1) not in known.values():
        return
    full = _copy_body(kernel, end.targets[test.relation is Compare.EQ], known)
    b = Builder(kernel, kernel.entry)
    b.site = b.block.insts.pop().site
    b.leave_if(b.compare(mask, "eq", _EVERYONE), full, likely=True)
    keep(b, end)


def _implied(mask: Value, made: Mapping[Value, Inst]) -> dict[Value, Value]:
    """The registers that must be all ones if the mask has every lane."""
    known: dict[Value, Value] = {}
    unvisited = [mask]
    while unvisited:
        value = unvisited.pop()
        if value in made and value not in known:
            known[value] = Const.of(value.type, -1)
            if made[value].op in (Op.AND, Op.BALLOT):
                unvisited += made[value].args
    return known


def _copy_body(kernel: Function, start: Block, known: dict[Value, Value]) -> Block:
    """Copies all blocks but the entry, with new registers. Returns the way into the copy."""
    entry, *body = kernel.blocks
    written = {dest: None for block in body for inst in block.insts for dest in inst.dests}
    fresh: dict[Value, Reg] = {reg: Reg(reg.type, reg.name) for reg in written}
    renamed = {**known, **fresh}
    b = Builder(kernel)
    first = b.block
    last_writes = {dest: inst for inst in entry.insts for dest in inst.dests if dest in fresh}
    for reg, write in last_writes.items():
        b.assign(fresh[reg], known.get(write.args[0], reg) if write.op is Op.MOV else reg)
    blocks = {block: b.new_block(f"{block.name}.full") for block in body}
    b.jump(blocks[start])
    for block, b.block in blocks.items():
        for inst in block.insts:
            dests = tuple(fresh[dest] for dest in inst.dests)
            args = tuple(renamed.get(arg, arg) for arg in inst.args)
            targets = tuple(blocks[target] for target in inst.targets)
            keep(b, Inst(inst.op, dests, args, inst.attr, inst.site, targets, inst.marks))
    return first
