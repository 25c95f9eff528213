"""Recognises kernels that spend their time chasing indices, each thread for its own while, or
each in a row or a large struct of its own.

Wide vectors gain nothing there: most lanes are off, and every load is one element at a time.
"""

from collections import Counter

from softwarp.compiler.analysis.order import order_blocks
from softwarp.compiler.analysis.stretches import SPARSEST
from softwarp.compiler.analysis.strides import FAR, guess_strides
from softwarp.compiler.layout import NARROW
from softwarp.compiler.policy import ASSUMED_ROUNDS, OPERATIONS_PER_GATHER, OPERATIONS_PER_STRIDED
from softwarp.ir import Block, Effect, Function, Inst, Op, Query, Space, Value
from softwarp.ir.graph import dependents, postorder

_THREAD = (Query.THREAD_X, Query.THREAD_Y, Query.THREAD_Z)


def lanes_if_irregular(kernel: Function, is_one_row: bool) -> int | None:
    on_data = _on_own_results(kernel, Op.LOAD)
    depth: Counter[Block] = Counter()
    uneven: set[Block] = set()
    for loop in order_blocks(kernel).loops:
        depth.update(loop)
        body = set(loop)
        if any(b.terminator in on_data and not body.issuperset(b.successors) for b in loop):
            uneven |= body

    work = sum(ASSUMED_ROUNDS ** depth[b] * sum(map(_costs_time, b.insts)) for b in kernel.blocks)
    gathers = sum(
        ASSUMED_ROUNDS ** depth[block]
        for block in uneven
        for inst in block.insts
        if inst.op is Op.LOAD and inst in on_data and inst.access.space is not Space.LOCAL
    )
    strides = guess_strides(kernel)
    # In a loop, vectors still gain where the lanes are close together, or other rows reuse them.
    apart = [
        ASSUMED_ROUNDS ** depth[block]
        for block in kernel.blocks
        for inst in block.insts
        if (stride := _sparse_stride(inst, strides))
        and (not depth[block] or (is_one_row and stride >= FAR))
    ]
    if work >= OPERATIONS_PER_GATHER * gathers + OPERATIONS_PER_STRIDED * sum(apart):
        return None
    # Threads that walk their rows in step hide each other's latency.
    return NARROW if max(apart, default=1) > 1 and not uneven else 1


def diverges_in_loops(kernel: Function) -> bool:
    """Whether lanes part in a loop by their data, not only at the ends of their arrays."""
    on_data = _on_own_results(kernel, Op.LOAD, Op.FCMP)
    # A loop behind another such branch is mostly a rare case, as in the sine of a huge number.
    usual = set(
        postorder([kernel.entry], lambda b: () if b.terminator in on_data else b.successors)
    )
    in_loops = {block for loop in order_blocks(kernel).loops for block in loop}
    return any(block.terminator in on_data for block in usual & in_loops)


def _on_own_results(kernel: Function, *ops: Op) -> set[Inst]:
    """The instructions that depend on a result of this operation that differs by thread."""
    varying = dependents(
        kernel,
        (inst for inst in kernel.instructions() if inst.op is Op.QUERY and inst.query in _THREAD),
    )
    return dependents(kernel, (inst for inst in varying if inst.op in ops))


def _sparse_stride(inst: Inst, strides: dict[Value, int]) -> int:
    """0 unless it is an access whose lanes are too far apart for vectors with gaps."""
    if inst.op not in (Op.LOAD, Op.STORE) or inst.access.space not in (Space.GLOBAL, Space.GENERIC):
        return 0
    stride = abs(strides.get(inst.args[0], 0))
    return stride * (stride > SPARSEST * sum(x.type.size for x in inst.dests or inst.args[1:]))


def _costs_time(inst: Inst) -> bool:
    return inst.op not in (Op.MOV, Op.BITCAST, Op.JUMP) and inst.op.effect is not Effect.FIXED
