"""Follows values that were read from unset memory, since only using one is an error.

Each register that such a load can reach gets a shadow, which is 0 or tells the load.
"""

from collections import defaultdict
from functools import reduce

from softwarp.abi.kernels import Wait
from softwarp.abi.tools import Event
from softwarp.compiler.options import Compilation
from softwarp.compiler.passes.rewriting import keep
from softwarp.compiler.probes import ALWAYS, note
from softwarp.compiler.tools.accesses import UnsetLoads
from softwarp.ir import I1, I32, Builder, Const, Effect, Function, Inst, Op, Reg, Value
from softwarp.ir.ops import MEMORY

_CLEAN = Const(I32, 0)


def _carried(inst: Inst) -> dict[Reg, tuple[Value, ...]]:
    """The operands that each result is made of, if the instruction does not count as a use."""
    if inst.op.effect is Effect.PURE:
        return {inst.dest: inst.args}
    if inst.op is Op.SHUFFLE:
        return {inst.dest: inst.args[:1]}
    if inst.op is Op.WAIT and inst.waiting.kind is Wait.CONVERGE:
        return {dest: (arg,) for dest, arg in zip(inst.dests[1:], inst.args[1:], strict=True)}
    return {}


def _is_use(inst: Inst) -> bool:
    if inst.op in MEMORY:
        return inst.marks.watched is not None
    return not _carried(inst) and inst.op not in (Op.WATCH, Op.NOTE, Op.TALLY)


def _reached(function: Function, loads: UnsetLoads) -> dict[Value, Reg]:
    made_of: dict[Value, list[Reg]] = defaultdict(list)
    for inst in function.instructions() if loads else ():
        for dest, args in _carried(inst).items():
            for arg in args:
                made_of[arg].append(dest)
    shadows: dict[Value, Reg] = {}
    unvisited = [inst.dest for inst in loads]
    while unvisited:
        if (reg := unvisited.pop()) not in shadows:
            shadows[reg] = Reg(I32, "shadow")
            unvisited += made_of[reg]
    return shadows


def follow_unset_values(compilation: Compilation, function: Function, loads: UnsetLoads) -> None:
    """This also removes the STEPs, which tell it the active lanes of lockstep code."""
    shadows, b = _reached(function, loads), Builder(function, function.entry)

    def shadow(value: Value) -> Value:
        return shadows.get(value, _CLEAN)

    def any_of(*found: Value) -> Value:
        return reduce(b.max_u, [each for each in found if each != _CLEAN] or [_CLEAN])

    def of_result(inst: Inst, args: tuple[Value, ...]) -> Value:
        found = [*map(shadow, args)]
        if inst in loads:
            return b.select(loads[inst][0], Const(I32, loads[inst][1] + 1), 0)
        if all(each == _CLEAN for each in found):
            return _CLEAN
        if inst.op is Op.SELECT:
            return any_of(found[0], b.select(args[0], *found[1:]))
        if inst.op is Op.SHUFFLE:
            return b.result(Op.SHUFFLE, I32, (found[0], inst.args[1]))
        if inst.op in (Op.AND, Op.OR) and inst.dest.type is I1:
            decides = [b.xor(arg, int(inst.op is Op.AND)) for arg in args]
            unless = [b.select(decides[1 - i], _CLEAN, found[i]) for i in (0, 1)]
            return any_of(*unless, b.min_u(*found))
        return any_of(*found)

    for b.block in list(function.blocks):
        insts, b.block.insts = b.block.insts, []
        active: Value = ALWAYS
        for inst in insts:
            b.site = inst.site
            if inst.op is Op.STEP:
                active = inst.args[0]
                continue
            if _is_use(inst) and (used := any_of(*map(shadow, inst.args))) != _CLEAN:
                lanes = inst.args[-1] if inst.op in MEMORY and inst.access.guarded else active
                guard = b.and_(b.compare(used, "ne", 0), lanes)
                note(b, Event.USE, compilation.probes.add(inst.site), used, guard=guard)
            carried = _carried(inst)
            results = {
                shadows[dest]: b.copy(of_result(inst, carried.get(dest, ())))
                for dest in inst.dests
                if dest in shadows
            }
            for reg, value in results.items():
                b.assign(reg, value)
            keep(b, inst)
