"""A compiler may load a shared variable for threads that never asked for it.

Such a load counts for races only where its value is taken, which is before the next
synchronisation. Until then a flag beside each register says in which lanes the value is there.
"""

from collections import defaultdict
from collections.abc import Callable
from functools import reduce

from softwarp.abi.tools import Event
from softwarp.compiler.analysis.calls import polls
from softwarp.compiler.passes.rewriting import keep
from softwarp.compiler.probes import ALWAYS, note
from softwarp.ir import (
    I1,
    Block,
    Builder,
    Const,
    Effect,
    Function,
    Inst,
    Op,
    Order,
    Reg,
    Space,
    Value,
)

_NEVER = Const(I1, 0)
Flags = dict[Value, Reg]


def check_where_taken(function: Function, probe_of: Callable[[Inst], int]) -> set[Inst]:
    """Returns the loads that need no check where they stand."""
    has_lines = any(map(_has_line, function.instructions()))
    loads = {
        inst: block
        for block in function.blocks
        for inst in block.insts
        if inst.op is Op.LOAD
        and inst.marks.watched
        and (inst.access.space, inst.access.order) == (Space.SHARED, Order.WEAK)
        # LLVM takes the line from what it hoists.
        and (isinstance(inst.args[0], Const) or (has_lines and not _has_line(inst)))
    }
    readers: dict[Value, list[Inst]] = defaultdict(list)
    for inst in function.instructions() if loads else ():
        for arg in inst.args:
            readers[arg].append(inst)
    hoisted = {load: flags for load in loads if (flags := _carriers(load, loads[load], readers))}
    b = Builder(function, function.entry)
    for load, flags in hoisted.items():
        _follow(b, load, flags, probe_of(load))
    return set(hoisted)


def _has_line(inst: Inst) -> bool:
    return bool(inst.site and inst.site.source)


def _carriers(load: Inst, home: Block, readers: dict[Value, list[Inst]]) -> Flags:
    """The registers that the value passes through. None, if every thread is sure to take it."""
    late = _after_synchronising(load, home)
    if any(not late.isdisjoint(readers[dest]) for dest in load.dests):
        return {}
    flags: Flags = {dest: Reg(I1, "hoisted") for dest in load.dests}
    unvisited: list[tuple[Value, bool]] = [(dest, True) for dest in load.dests]
    while unvisited:
        value, is_certain = unvisited.pop()
        for inst in readers[value]:
            is_sure = is_certain and inst.op is not Op.SELECT and inst in home.insts
            is_passed_on = (
                inst.op.effect is Effect.PURE
                and (inst.op in (Op.MOV, Op.SELECT) or len(readers[inst.dest]) == 1)
                and late.isdisjoint(readers[inst.dest])
            )
            if is_passed_on and inst.dest not in flags:
                flags[inst.dest] = Reg(I1, "hoisted")
                unvisited.append((inst.dest, is_sure))
            elif is_sure and not is_passed_on:
                return {}
    return flags


def _follow(b: Builder, load: Inst, flags: Flags, probe: int) -> None:
    def any_of(values: tuple[Value, ...]) -> Value:
        held: list[Value] = [flags[each] for each in values if each in flags]
        return reduce(b.or_, held) if held else _NEVER

    def taken_by(inst: Inst) -> Value:
        if inst is load:
            return inst.args[-1] if inst.access.guarded else ALWAYS
        if inst.op is not Op.SELECT:
            return any_of(inst.args)
        condition, first, second = inst.args
        return b.or_(any_of((condition,)), b.select(condition, any_of((first,)), any_of((second,))))

    function, address = b.function, Reg(load.args[0].type, "hoisted_from")
    for b.block in function.blocks:
        insts, b.block.insts = b.block.insts, []
        for reg in (address, *flags.values()) if b.block is function.entry else ():
            b.emit(Op.MOV, (reg,), (Const(reg.type, 0),))
        active: Value = ALWAYS
        for inst in insts:
            active = inst.args[0] if inst.op is Op.STEP else active
            if inst is load:
                b.emit(Op.MOV, (address,), (b.add(load.args[0], load.access.offset),))
            if any(each in flags for each in (*inst.args, *inst.dests)):
                taken = taken_by(inst)
                passes_on = inst is load or (inst.op.effect is Effect.PURE and inst.dest in flags)
                if not passes_on and taken != _NEVER:
                    note(b, Event.ACCESS, probe, address, guard=b.and_(taken, active))
                for dest in filter(flags.__contains__, inst.dests):
                    b.emit(Op.MOV, (flags[dest],), (taken if passes_on else _NEVER,))
            keep(b, inst)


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
