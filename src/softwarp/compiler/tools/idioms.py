"""Plain loads that look like races, and are none."""

from collections import defaultdict
from typing import NamedTuple

from softwarp.compiler.analysis.calls import polls
from softwarp.compiler.analysis.polling import polled_in_machine_code
from softwarp.compiler.passes.rewriting import reassigned
from softwarp.ir import AtomicOp, Block, Const, Effect, Function, Inst, Op, Order, Space, Value

_COPIES = (Op.MOV, Op.BITCAST, Op.JOIN, Op.TRUNC, Op.LSHR, Op.SELECT)


def atomic_in_effect(function: Function, is_machine_code: bool) -> set[Inst]:
    """The plain loads that poll, or that only make the first guess for a compare-and-swap."""
    found = polled_in_machine_code(function) if is_machine_code else set()
    writers: dict[Value, list[Inst]] = defaultdict(list)
    guesses = []
    for inst in function.instructions():
        for dest in inst.dests:
            writers[dest].append(inst)
        if inst.op is Op.ATOMIC and inst.atomic.update is AtomicOp.COMPARE_EXCHANGE:
            guesses.append(inst.args[1])
    while guesses:
        for inst in writers.pop(guesses.pop(), ()):
            if inst.op is Op.LOAD:
                found.add(inst)
            elif inst.op in _COPIES:
                guesses += inst.args[inst.op is Op.SELECT :]
    return found


class Taker(NamedTuple):
    inst: Inst
    arm: int  # which operand of a selection the value is, or 0


def maybe_hoisted(function: Function) -> dict[Inst, list[Taker]]:
    """A compiler may load a shared variable for threads that never asked for it. Such a load counts
    for races only where its value is taken, if that is always before the next synchronisation."""
    loads = {
        inst: block
        for block in function.blocks
        for inst in block.insts
        if inst.op is Op.LOAD
        and (inst.access.space, inst.access.order) == (Space.SHARED, Order.WEAK)
        and isinstance(inst.args[0], Const)
    }
    readers: dict[Value, list[Inst]] = defaultdict(list)
    for inst in function.instructions() if loads else ():
        for arg in inst.args:
            readers[arg].append(inst)
    several, found = reassigned(function), dict[Inst, list[Taker]]()

    def taker(first: Inst, value: Value) -> Taker:
        inst = first
        while inst.op.effect is Effect.PURE:
            if inst.op is Op.SELECT and inst.args.count(value) == 1:
                return Taker(inst, inst.args.index(value))
            if inst.dest in several or len(readers[inst.dest]) != 1:
                break
            value, (inst,) = inst.dest, readers[inst.dest]
        return Taker(first, 0)

    for load, block in loads.items():
        takers = [taker(reader, dest) for dest in load.dests for reader in readers[dest]]
        is_certain = any(not arm and inst in block.insts for inst, arm in takers)
        if takers and not is_certain and several.isdisjoint(load.dests):
            late = _after_synchronising(load, block)
            found |= {load: takers} if all(inst not in late for inst, _ in takers) else {}
    return found


def _after_synchronising(load: Inst, home: Block) -> set[Inst]:
    """What can run after the load and some synchronisation, and before the load runs again."""
    found, seen = set(), set()
    unvisited = [(home.insts[home.insts.index(load) + 1 :], False)]
    while unvisited:
        insts, is_late = unvisited.pop()
        for inst in insts:
            if inst is load:
                break
            if is_late:
                found.add(inst)
            is_late |= inst.op in (Op.WAIT, Op.FENCE, Op.CALL) or polls(inst)
            for target in (t for t in inst.targets if (t, is_late) not in seen):
                seen.add((target, is_late))
                unvisited.append((target.insts, is_late))
    return found
