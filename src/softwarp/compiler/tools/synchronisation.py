"""Tells the checks of all that orders threads: barriers, collectives, fences and late copies."""

from softwarp.abi.kernels import Service, Wait
from softwarp.abi.tools import Check, Event, Memory, Strength
from softwarp.compiler.analysis.calls import sees_cluster
from softwarp.compiler.options import Compilation
from softwarp.compiler.passes.rewriting import keep, rewrite
from softwarp.compiler.probes import note
from softwarp.compiler.tools.accesses import ACQUIRING, RELEASING, strength_of
from softwarp.ir import I32, I64, Builder, Const, Inst, Op, Value


def note_synchronisation(compilation: Compilation) -> None:
    probes, groups = compilation.probes, dict[object, int]()

    def fence(b: Builder, inst: Inst) -> None:
        order, scope = inst.fence.order, inst.fence.scope
        facts = {"acquires": order in ACQUIRING, "releases": order in RELEASING}
        note(b, Event.FENCE, probes.add(inst.site, strength=strength_of(scope), **facts))
        keep(b, inst)

    def barrier(b: Builder, inst: Inst) -> None:
        # A compiler may copy a barrier, so those of one line count as the same.
        place = (inst.site and inst.site.source) or inst.site
        group = groups.setdefault(place, len(groups) + 1) * inst.waiting.is_aligned
        is_counted = inst.args[1] != Const(I32, 0)  # and then it releases as a fence does
        probe = probes.add(
            inst.site, group=group, releases=is_counted, strength=is_counted * Strength.BLOCK
        )
        threads = b.copy(inst.args[1])
        note(b, Event.ARRIVE, probe, threads)
        keep(b, inst)
        if inst.waiting.kind is Wait.BARRIER:
            note(b, Event.DEPART, probe, threads)

    def wait(b: Builder, inst: Inst) -> None:
        kind, probe = inst.waiting.kind, probes.add(inst.site, releases=inst.waiting.orders_memory)
        if kind in (Wait.BARRIER, Wait.ARRIVE):
            barrier(b, inst)
        elif kind is Wait.CONVERGE:
            note(b, Event.MEET, probe, inst.args[0])
            keep(b, inst)
            note(b, Event.PART, probe, inst.args[0])
        else:
            keep(b, inst)
            if inst.waiting.orders_memory:
                note(b, Event.PART, probe, b.result(Op.ACTIVE_MASK, I64))

    def service(b: Builder, inst: Inst) -> None:
        keep(b, inst)
        if inst.service is Service.COPY_LATER and compilation.options.has(Check.RACE):
            _, address, size, *_ = inst.args
            assert isinstance(size, Const)
            probe = probes.add(inst.site, memory=Memory.SHARED, writes=True, size=size.bits)
            note(b, Event.COPY_BEGUN, probe, address)
        elif inst.service is Service.POLL_CLUSTER and compilation.options.has(Check.RACE):
            acquire_all(b, inst, Strength.DEVICE, b.compare(inst.dest, "ne", 0))
        elif inst.service is Service.POLL_BARRIER and compilation.options.has(Check.RACE):
            acquire_all(b, inst, reach, b.compare(inst.dest, "ne", 0))

    def acquire_all(b: Builder, inst: Inst, strength: Strength, has_ended: Value) -> None:
        note(b, Event.ACQUIRED_ALL, probes.add(inst.site, strength=strength), guard=has_ended)

    reach = Strength.DEVICE if sees_cluster(compilation.program) else Strength.BLOCK
    for function in compilation.program.functions:
        rewrite(function, (Op.SERVICE,), service)
        rewrite(function, (Op.FENCE,), fence)
        rewrite(function, (Op.WAIT,), wait)
