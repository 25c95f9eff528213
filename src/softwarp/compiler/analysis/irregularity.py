"""Recognises kernels that spend their time chasing indices, each thread for its own while.

Vectors gain nothing there: most lanes are off, and every load is one element at a time.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable

from softwarp.compiler.analysis.order import order_blocks
from softwarp.ir import Block, Effect, Function, Inst, Op, Query, Space, Value

_THREAD = (Query.THREAD_X, Query.THREAD_Y, Query.THREAD_Z)
_ROUNDS = 8  # of a loop, as a guess
_OPERATIONS_PER_GATHER = 14  # with fewer, scalar code is the faster


def is_irregular(kernel: Function) -> bool:
    readers: dict[Value, list[Inst]] = defaultdict(list)
    for inst in kernel.instructions():
        for arg in inst.args:
            readers[arg].append(inst)

    def dependents(sources: Iterable[Inst]) -> set[Inst]:
        found, unvisited = set(), list(sources)
        while unvisited:
            for reader in (r for dest in unvisited.pop().dests for r in readers[dest]):
                if reader not in found:
                    found.add(reader)
                    unvisited.append(reader)
        return found

    varying = dependents(inst for inst in kernel.instructions() if inst.attr in _THREAD)
    on_data = dependents(inst for inst in varying if inst.op is Op.LOAD)
    depth: Counter[Block] = Counter()
    uneven: set[Block] = set()
    for loop in order_blocks(kernel).loops:
        depth.update(loop)
        body = set(loop)
        if any(b.terminator in on_data and not body.issuperset(b.successors) for b in loop):
            uneven |= body

    work = sum(_ROUNDS ** depth[b] * sum(map(_costs_time, b.insts)) for b in kernel.blocks)
    gathers = sum(
        _ROUNDS ** depth[block]
        for block in uneven
        for inst in block.insts
        if inst.op is Op.LOAD and inst in on_data and inst.attr.space is not Space.LOCAL
    )
    return work < _OPERATIONS_PER_GATHER * gathers


def _costs_time(inst: Inst) -> bool:
    return inst.op not in (Op.MOV, Op.BITCAST, Op.JUMP) and inst.op.effect is not Effect.FIXED
