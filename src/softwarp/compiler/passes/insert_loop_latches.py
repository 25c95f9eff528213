"""Gives each loop one latch, where its lanes meet.

If the loop may spin until another thread writes, the latch yields, so that the other can run.
"""

from softwarp.abi.kernels import Wait
from softwarp.compiler.analysis.calls import polls
from softwarp.compiler.analysis.order import order_blocks
from softwarp.compiler.analysis.polling import can_steer, shared_loads_of_fixed_places
from softwarp.compiler.options import Compilation
from softwarp.ir import Block, Builder, Function, Inst, Op, Order, Scope, Waiting

# Most loops around an atomic end within a few rounds, and then their lanes go on together.
_PATIENCE = 8


def insert_loop_latches(compilation: Compilation) -> None:
    for function in compilation.program.functions:
        for loop in order_blocks(function).loops:
            latches = [block for block in loop if loop[0] in block.successors]
            spins = _may_spin(loop, compilation.program.lockstep)
            spins = spins and not any(_waits(latch, Wait.STALL) for latch in latches)
            rejoins = any(_waits(block, Wait.REJOIN) for block in loop)
            if spins or rejoins or len(latches) > 1:
                _add_latch(function, loop[0], latches, spins, rejoins)
    kernel = compilation.program.kernel
    if not any(_waits(block, Wait.YIELD) for block in kernel.blocks):  # no lane can fall behind
        for block in kernel.blocks:
            block.insts = [inst for inst in block.insts if not _is_wait(inst, Wait.REJOIN)]


def _is_wait(inst: Inst, kind: Wait) -> bool:
    return inst.op is Op.WAIT and inst.waiting.kind is kind


def _waits(block: Block, kind: Wait) -> bool:
    return any(_is_wait(inst, kind) for inst in block.insts)


def _add_latch(
    function: Function, header: Block, old_latches: list[Block], spins: bool, rejoins: bool
) -> None:
    b = Builder(function, header)
    b.block, b.site = b.new_block("latch"), old_latches[-1].terminator.site
    if rejoins:  # so that no lane gets a round ahead
        b.emit(Op.WAIT, attr=Waiting(Wait.REJOIN))
    if spins:
        b.emit(Op.WAIT, attr=Waiting(Wait.YIELD, patience=_PATIENCE))
    b.jump(header)
    for block in old_latches:
        block.retarget(header, b.block)


def _may_spin(loop: list[Block], is_machine_code: bool) -> bool:
    """Whether what another thread writes can steer a branch in the loop."""
    insts = [inst for block in loop for inst in block.insts]
    fences = [inst.fence for inst in insts if inst.op is Op.FENCE]
    scopes = {fence.scope for fence in fences if fence.order is not Order.RELEASE}
    # At a barrier the block's other warps get their turns anyway.
    fenced = bool(scopes - {Scope.BLOCK} if any(_waits(b, Wait.BARRIER) for b in loop) else scopes)
    unvisited = [inst for inst in insts if polls(inst) or (fenced and inst.op is Op.LOAD)]
    unvisited += shared_loads_of_fixed_places(loop) if is_machine_code else ()
    return can_steer(unvisited, insts)
