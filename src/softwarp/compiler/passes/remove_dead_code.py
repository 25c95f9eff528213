"""Removes dead code and needless blocks, at either level."""

from collections import defaultdict

from softwarp.compiler.analysis.calls import drop_uncalled
from softwarp.compiler.options import Compilation
from softwarp.ir import Block, Const, Effect, Function, Inst, Op, Order, Reg, Value
from softwarp.ir.graph import predecessors, reverse_postorder

_KEPT = (Effect.WRITES, Effect.ENDS)
_LOADS = frozenset({Op.LOAD, Op.LOAD_ONE, Op.LOAD_ROWS, Op.GATHER})


def remove_dead_code(compilation: Compilation) -> None:
    for function in compilation.program.functions:
        tidy_blocks(function)
        _remove_dead_instructions(function)
        tidy_blocks(function)
    drop_uncalled(compilation.program)


def tidy_blocks(function: Function) -> None:
    for block in reverse_postorder(function):
        end = block.terminator
        if end.op is not Op.SUSPEND:
            end.targets = tuple(map(_past_empty_blocks, end.targets))
        if end.op is Op.BRANCH:
            condition, (then, otherwise) = end.args[0], end.targets
            if isinstance(condition, Const) or then is otherwise:
                taken = otherwise if condition == Const(condition.type, 0) else then
                block.insts[-1] = Inst(Op.JUMP, site=end.site, targets=(taken,))
    _merge_chains(function)


def _past_empty_blocks(block: Block) -> Block:
    passed: set[Block] = set()
    while block.insts[0].op is Op.JUMP and block not in passed:
        passed.add(block)
        block = block.successors[0]
    if block not in passed:
        for empty in passed:
            empty.terminator.targets = (block,)
    return block


def _merge_chains(function: Function) -> None:
    blocks = reverse_postorder(function)
    sources, merged = predecessors(blocks), set()
    for block in blocks:
        while block not in merged and block.terminator.op is Op.JUMP:
            (follower,) = block.successors
            if len(sources[follower]) > 1:
                break
            block.insts[-1:] = follower.insts
            merged.add(follower)
    function.blocks = [block for block in blocks if block not in merged]


def _has_effect(inst: Inst) -> bool:
    if inst.op in _LOADS:
        return inst.access.order is not Order.WEAK or inst.marks.watched is not None
    return inst.op.effect in _KEPT


def _remove_dead_instructions(function: Function) -> None:
    writers: dict[Value, list[Inst]] = defaultdict(list)
    unvisited = []
    for inst in function.instructions():
        if _has_effect(inst):
            unvisited.append(inst)
        else:
            for dest in inst.dests:
                writers[dest].append(inst)
    needed = set(unvisited)
    while unvisited:
        for arg in unvisited.pop().args:
            if isinstance(arg, Reg) and arg in writers:
                found = writers.pop(arg)
                needed.update(found)
                unvisited += found
    for block in function.blocks:
        block.insts = [inst for inst in block.insts if inst in needed]
