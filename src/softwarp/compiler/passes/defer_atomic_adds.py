"""Lets a worker add up atomic additions by itself, where nothing in the kernel can tell.

That holds for integers whose old values are unused, if a thread neither synchronises nor touches
global memory afterwards, and no thread watches for another's writes.
"""

from dataclasses import replace

from softwarp.compiler.analysis.calls import polls
from softwarp.compiler.options import Compilation
from softwarp.ir import I32, I64, AtomicOp, Inst, Op, Order, Space
from softwarp.ir.graph import postorder
from softwarp.ir.ops import MEMORY


def defer_atomic_adds(compilation: Compilation) -> None:
    kernel, insts = compilation.program.kernel, list(compilation.program.instructions())
    sums = {inst for inst in insts if _is_sum(inst)}
    if len({inst.dest.type for inst in sums}) != 1 or compilation.options.is_traced:
        return
    used = {arg for inst in insts for arg in inst.args}
    if any(polls(i) and _is_global(i) and not used.isdisjoint(i.dests) for i in insts):
        return
    if any(inst.op is Op.FENCE and inst.fence.order is not Order.RELEASE for inst in insts):
        return  # code without atomic loads polls with a plain load and a fence

    def observes(inst: Inst) -> bool:
        if inst.op in MEMORY:
            return inst not in sums and (_is_global(inst) or inst.access.order is not Order.WEAK)
        return inst.op in (Op.FENCE, Op.WAIT, Op.CALL, Op.SERVICE)

    for block in kernel.blocks:
        if not sums.isdisjoint(block.insts):
            later = postorder(block.successors, lambda each: each.successors)
            is_seen = any(observes(inst) for each in later for inst in each.insts)
            for inst in reversed(block.insts):
                is_seen |= observes(inst)
                if inst in sums and not is_seen:
                    inst.attr = replace(inst.atomic, deferred=True)


def _is_global(inst: Inst) -> bool:
    return inst.op in MEMORY and inst.access.space is Space.GLOBAL


def _is_sum(inst: Inst) -> bool:
    return (
        inst.op is Op.ATOMIC
        and (inst.access.space, inst.atomic.update, inst.access.order)
        == (Space.GLOBAL, AtomicOp.ADD, Order.RELAXED)
        and inst.dest.type in (I32, I64)
    )
