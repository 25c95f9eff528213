"""Which loops may wait for another thread's write."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from softwarp.compiler.analysis.order import order_blocks
from softwarp.ir import Block, Effect, Function, Inst, Op, Space, Value


def can_steer(sources: Iterable[Inst], insts: list[Inst]) -> bool:
    """Whether one of their results can reach a branch among the instructions."""
    unvisited = list(sources)
    readers: dict[Value, list[Inst]] = defaultdict(list)
    for inst in insts if unvisited else ():
        for arg in inst.args[inst.op is Op.STORE :]:
            readers[arg].append(inst)
    while unvisited:
        inst = unvisited.pop()
        if inst.op is Op.BRANCH or (inst.op is Op.STORE and inst.access.space is not Space.GLOBAL):
            return True
        if inst.op is Op.CALL:  # the callee may keep the value on the stack
            return True
        for dest in inst.dests:
            unvisited += readers.pop(dest, ())
    return False


def shared_loads_of_fixed_places(loop: list[Block]) -> list[Inst]:
    """The loop's shared loads of unchanging addresses, which are taken to be volatile.

    Machine code does not mark volatile loads, but a compiler would have hoisted any other.
    """
    insts = [inst for block in loop for inst in block.insts]
    if any(inst.op is Op.WAIT for inst in insts):
        return []
    definitions = Counter(dest for inst in insts for dest in inst.dests)
    changing: set[Value] = set(definitions)
    for inst in insts:
        is_pure = inst.op.effect in (Effect.PURE, Effect.FIXED)
        if is_pure and changing.isdisjoint(inst.args) and definitions[inst.dest] == 1:
            changing.discard(inst.dest)
    loads = (inst for inst in insts if inst.op is Op.LOAD and inst.access.space is Space.SHARED)
    return [inst for inst in loads if inst.args[0] not in changing]


def polled_in_machine_code(function: Function) -> set[Inst]:
    return {
        load
        for loop in order_blocks(function).loops
        for load in shared_loads_of_fixed_places(loop)
        if can_steer([load], [inst for block in loop for inst in block.insts])
    }
