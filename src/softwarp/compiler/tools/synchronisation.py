"""Tells the checks of all that orders threads: barriers, collectives and fences."""

from softwarp.abi.kernels import Wait
from softwarp.abi.tools import Event
from softwarp.compiler.options import Compilation
from softwarp.compiler.passes.rewriting import keep, rewrite
from softwarp.compiler.probes import note
from softwarp.compiler.tools.accesses import ACQUIRING, RELEASING, strength_of
from softwarp.ir import I64, Builder, Inst, Op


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
        probe, threads = probes.add(inst.site, group=group), b.copy(inst.args[1])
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

    for function in compilation.program.functions:
        rewrite(function, (Op.FENCE,), fence)
        rewrite(function, (Op.WAIT,), wait)
