"""Gives each loop one way back, where its lanes meet, and lets loops that may spin give way."""

from collections import defaultdict

from softwarp._abi import Wait
from softwarp.compiler.analysis.calls import polls
from softwarp.compiler.analysis.order import order_blocks
from softwarp.compiler.options import Compilation
from softwarp.ir import Block, Builder, Function, Inst, Op, Space, Value, Waiting

# Most loops around an atomic end within a few rounds, and then their lanes go on together.
_PATIENCE = 8


def shape_loops(compilation: Compilation) -> None:
    for function in compilation.program.functions:
        for loop in order_blocks(function).loops:
            latches = [block for block in loop if loop[0] in block.successors]
            spins = _may_spin(loop)
            if spins or len(latches) > 1:
                _add_latch(function, loop[0], latches, spins)


def _add_latch(function: Function, header: Block, old_latches: list[Block], spins: bool) -> None:
    b = Builder(function, header)
    b.block, b.site = b.new_block("latch"), old_latches[-1].terminator.site
    if spins:
        b.emit(Op.WAIT, attr=Waiting(Wait.YIELD, patience=_PATIENCE))
    b.jump(header)
    for block in old_latches:
        block.retarget(header, b.block)


def _may_spin(loop: list[Block]) -> bool:
    """Whether what another thread writes can steer a branch in the loop."""
    insts = [inst for block in loop for inst in block.insts]
    fenced = any(inst.op is Op.FENCE for inst in insts)
    unvisited = [inst for inst in insts if polls(inst) or (fenced and inst.op is Op.LOAD)]
    readers: dict[Value, list[Inst]] = defaultdict(list)
    for inst in insts if unvisited else ():
        for arg in inst.args[inst.op is Op.STORE :]:
            readers[arg].append(inst)
    while unvisited:
        inst = unvisited.pop()
        if inst.op is Op.BRANCH or (inst.op is Op.STORE and inst.attr.space is not Space.GLOBAL):
            return True
        if inst.op is Op.CALL:  # the callee may keep the value on the stack
            return True
        for dest in inst.dests:
            unvisited += readers.pop(dest, ())
    return False
