"""What most passes share: replacing instructions, and counting definitions."""

from collections import Counter
from collections.abc import Callable, Collection

from softwarp.ir import Builder, Function, Inst, Op, Reg, Value


def rewrite(
    function: Function, ops: Collection[Op], replace: Callable[[Builder, Inst], None]
) -> None:
    """Call `replace` in place of each such instruction. What it builds may branch."""
    b = Builder(function, function.entry)
    for block in list(function.blocks):
        if not any(inst.op in ops for inst in block.insts):
            continue
        insts, block.insts, b.block = block.insts, [], block
        for inst in insts:
            if inst.op in ops:
                b.site = inst.site
                replace(b, inst)
            else:
                b.block.insts.append(inst)


def keep(b: Builder, inst: Inst) -> None:
    b.block.insts.append(inst)


def prepend(function: Function) -> Builder:
    """A builder at a new entry. `finish` joins it to the old one."""
    b = Builder(function)
    function.blocks.insert(0, function.blocks.pop())
    return b


def finish(b: Builder) -> None:
    b.jump(b.function.blocks[1])


def reassigned(function: Function) -> set[Reg]:
    """The registers with more than one definition."""
    counts = Counter(function.params)
    counts.update(dest for inst in function.instructions() for dest in inst.dests)
    return {reg for reg, count in counts.items() if count > 1}


def definitions(function: Function) -> dict[Value, Inst]:
    """The definition of each register that has only one."""
    several = reassigned(function)
    return {d: inst for inst in function.instructions() for d in inst.dests if d not in several}
