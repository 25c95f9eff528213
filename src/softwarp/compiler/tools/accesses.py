"""Shows each access to the tools first. One that they refuse gives zero, or is dropped."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace

from softwarp.abi.kernels import SERVICE_WORDS
from softwarp.abi.tools import STATEFUL_CHECKS, Check, Event, Manner, Memory, Strength
from softwarp.compiler.options import Compilation
from softwarp.compiler.passes.rewriting import keep, rewrite
from softwarp.compiler.probes import ALWAYS, note
from softwarp.compiler.tools.hoisting import check_where_taken
from softwarp.compiler.tools.idioms import atomic_in_effect
from softwarp.compiler.tools.intervals import loads_without_writers
from softwarp.ir import (
    I1,
    I64,
    AtomicOp,
    Builder,
    Const,
    Function,
    Inst,
    Notice,
    Op,
    Order,
    Reg,
    Scope,
    Space,
)
from softwarp.ir.marks import Watched
from softwarp.ir.ops import MEMORY

ACQUIRING = (Order.ACQUIRE, Order.ACQ_REL, Order.SEQ_CST)
RELEASING = (Order.RELEASE, Order.ACQ_REL, Order.SEQ_CST)
# For each load: the register that says whether it read only unset bytes, and its probe.
UnsetLoads = dict[Inst, tuple[Reg, int]]


def strength_of(scope: Scope) -> Strength:
    return Strength.BLOCK if scope is Scope.BLOCK else Strength.DEVICE


def mark_accesses(compilation: Compilation) -> None:
    """Marks the module's own accesses. The tools do not see those that later passes add."""
    for function in compilation.program.functions:
        pieces: dict[object, list[Inst]] = defaultdict(list)
        for inst in function.instructions():
            if inst.op in MEMORY:
                pieces[id(inst.site), inst.op, inst.access.space].append(inst)
        for instruction, insts in enumerate(pieces.values()):
            for number, inst in enumerate(insts, len(insts) > 1):
                watched = Watched(inst.access.space, instruction * bool(number), number)
                inst.marks = replace(inst.marks, watched=watched)
                inst.attr = replace(inst.access, whole_warp=False)


def watch_accesses(compilation: Compilation, function: Function) -> UnsetLoads:
    options, unset_loads = compilation.options, UnsetLoads()
    polled = atomic_in_effect(function, compilation.program.lockstep)
    moved = _check_where_taken(compilation, function)
    safe = loads_without_writers(compilation.program, function) if options.has(Check.RACE) else ()

    def watch(b: Builder, inst: Inst) -> None:
        access, watched = inst.access, inst.marks.watched
        if watched is None:
            keep(b, inst)
            return
        operands = inst.args[1 : len(inst.args) - access.guarded]
        guard = inst.args[-1] if access.guarded else ALWAYS
        facts = _facts(inst, inst in polled, compilation.program.lockstep)
        probe = compilation.probes.add(
            inst.site, **facts, cannot_race=inst in moved or inst in safe
        )
        address = b.add(inst.args[0], access.offset)
        if options.profile and watched.space not in (Space.CONSTANT, Space.ARGUMENT):
            note(b, Event.TRAFFIC, probe, b.resize(address, I64, signed=True), guard=guard)
        if not options.checks:
            keep(b, inst)
            return
        may_be_quiet = access.space is not Space.LOCAL and (
            not options.checks & STATEFUL_CHECKS
            or (inst.op, access.space) == (Op.LOAD, Space.GLOBAL)
            or inst in safe
        )
        span = inst.span if may_be_quiet else None
        shown = operands if facts["element"] and options.has(Check.RACE) else ()
        refused, unset = Reg(I1, "refused"), Reg(I1, "unset")
        notice = Notice(Event.ACCESS, probe, span, is_alike=access.space is not Space.LOCAL)
        b.emit(Op.WATCH, (refused, unset), (guard, address, *shown), notice)
        results = [Reg(dest.type) for dest in inst.dests]
        allowed = b.and_(b.not_(refused), guard)
        guarded = replace(access, guarded=True)
        b.emit(inst.op, results, (inst.args[0], *operands, allowed), guarded, inst.marks)
        for dest, result in zip(inst.dests, results, strict=True):
            b.emit(Op.SELECT, (dest,), (refused, Const(dest.type, 0), result))
            if options.has(Check.UNINITIALIZED) and not (facts["reads"] and facts["writes"]):
                unset_loads[b.block.insts[-1]] = unset, probe

    rewrite(function, MEMORY, watch)
    return unset_loads


def _check_where_taken(compilation: Compilation, function: Function) -> Collection[Inst]:
    if not compilation.options.has(Check.RACE):
        return ()
    return check_where_taken(
        function, lambda load: compilation.probes.add(load.site, **_facts(load))
    )


def _facts(inst: Inst, is_polled: bool = False, is_machine_code: bool = False) -> dict[str, int]:
    access, watched, values = inst.access, inst.marks.watched, inst.accessed
    assert watched
    is_atomic = inst.op is Op.ATOMIC
    is_strong = is_atomic or is_polled or access.order is not Order.WEAK
    only_writes = inst.op is Op.STORE or (is_atomic and inst.atomic.update is AtomicOp.EXCHANGE)
    return {
        "memory": Memory[access.space.name],
        "reads": not only_writes,
        "writes": inst.op is not Op.LOAD,
        "size": inst.span.size,
        "element": values[0].type.size * (inst.op is Op.STORE and len(values) < SERVICE_WORDS),
        "align": inst.span.align,
        "strength": strength_of(access.scope) if is_strong else Strength.WEAK,
        "manner": _manner(inst, is_strong, only_writes),
        "is_atomic": is_atomic,
        # Machine code does not show the fence that follows an atomic.
        "acquires": (is_atomic and is_machine_code)
        or (inst.op is not Op.STORE and access.order in ACQUIRING),
        "releases": inst.op is not Op.LOAD and access.order in RELEASING,
        "group": watched.instruction,
        "piece": watched.piece,
    }


def _manner(inst: Inst, is_strong: bool, only_writes: bool) -> Manner:
    if inst.op is Op.LOAD:
        return Manner.POLL if is_strong else Manner.READ
    if not is_strong:
        return Manner.WRITE
    return Manner.SIGNAL if only_writes or inst.access.scope is Scope.SYSTEM else Manner.UPDATE
