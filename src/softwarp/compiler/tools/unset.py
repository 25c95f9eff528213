"""Follows values that were read from unset memory, since only using one is an error.

Each register that such a load can reach gets a shadow, which is 0 or tells the load.
"""

from collections import defaultdict
from functools import reduce

from softwarp.abi.kernels import Service, Wait
from softwarp.abi.tools import Event, Memory
from softwarp.compiler.options import Compilation
from softwarp.compiler.passes.rewriting import keep
from softwarp.compiler.probes import ALWAYS, note
from softwarp.compiler.tools.accesses import UnsetLoads
from softwarp.ir import I1, I32, Builder, Const, Effect, Function, Inst, Op, Reg, Value
from softwarp.ir.graph import postorder
from softwarp.ir.ops import MEMORY

_CLEAN = Const(I32, 0)
_COPIES = frozenset(
    {Op.MOV, Op.BITCAST, Op.SELECT, Op.SHUFFLE, Op.WAIT, Op.TRUNC, Op.ZEXT, Op.SEXT}
)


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
    if inst.op is Op.SERVICE:
        service = inst.service
        return not (service is Service.COPY_LATER or service.is_of_engine or service.is_of_debugger)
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


def _computed(function: Function, shadows: dict[Value, Reg], loads: UnsetLoads) -> set[Value]:
    """The registers that may hold more than a copy of something unset."""
    copies: dict[Value, list[Value]] = defaultdict(list)
    made: list[Value] = []
    for inst in function.instructions() if shadows else ():
        for dest, args in _carried(inst).items():
            is_copy = inst.op in _COPIES and not (inst.op is Op.SELECT and args[0] in shadows)
            if not is_copy and inst not in loads and any(arg in shadows for arg in args):
                made.append(dest)
            for arg in args:
                copies[arg].append(dest)
    return set(postorder(made, lambda value: copies.get(value, ())))


def follow_unset_values(compilation: Compilation, function: Function, loads: UnsetLoads) -> None:
    """This also removes the STEPs, which tell it the active lanes of lockstep code."""
    shadows, b = _reached(function, loads), Builder(function, function.entry)

    computed = _computed(function, shadows, loads)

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

    def note_copied(store: Inst) -> None:
        """Its bytes stay unset where they land."""
        access, guard = store.access, store.args[-1] if store.access.guarded else ALWAYS
        for i, value in enumerate(store.accessed):
            if value in shadows and value not in computed:
                size, is_unset = value.type.size, b.compare(shadows[value], "ne", 0)
                probe = compilation.probes.add(
                    store.site, memory=Memory[access.space.name], size=size
                )
                address = b.add(store.args[0], access.offset + i * size)
                note(
                    b,
                    Event.STORED_UNSET,
                    probe,
                    address,
                    shadows[value],
                    guard=b.and_(is_unset, guard),
                )

    for b.block in list(function.blocks):
        insts, b.block.insts = b.block.insts, []
        active: Value = ALWAYS
        for inst in insts:
            b.site = inst.site
            if inst.op is Op.STEP:
                active = inst.args[0]
                continue
            copied = {*inst.accessed} - computed if inst.op is Op.STORE and _is_use(inst) else ()
            args = (arg for i, arg in enumerate(inst.args) if arg not in copied or not i)
            if _is_use(inst) and (used := any_of(*map(shadow, args))) != _CLEAN:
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
            if copied:
                note_copied(inst)
