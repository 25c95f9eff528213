"""Tells the checks where frames and the heap's objects begin and end, and puts gaps after them."""

from softwarp.abi.kernels import MAX_STATIC_STACK, Service
from softwarp.abi.tools import HEAP_GAP, Event
from softwarp.compiler.options import Compilation
from softwarp.compiler.passes.rewriting import finish, keep, prepend, rewrite
from softwarp.compiler.probes import ALWAYS, note
from softwarp.ir import I1, I32, Builder, Const, Inst, Notice, Op, Reg

_FRAME_GAP = 64


def note_lifetimes(compilation: Compilation) -> None:
    probes = compilation.probes

    def replace(b: Builder, inst: Inst) -> None:
        if inst.op is Op.ALLOCA:
            size = b.copy(inst.args[0])
            b.emit(inst.op, inst.dests, (b.add(size, _FRAME_GAP),), inst.attr)
            note(b, Event.FRAME, probes.add(None, size=_FRAME_GAP), inst.dest, size)
        elif inst.service in (Service.ALLOCATE, Service.ALLOCATE_ALIGNED):
            size = b.copy(inst.args[0])
            padded = b.max_u(b.add(size, HEAP_GAP), size)
            b.emit(inst.op, inst.dests, (padded, *inst.args[1:]), inst.attr)
            note(b, Event.ALLOCATED, probes.add(inst.site), inst.dest, size)
        elif inst.service is Service.FREE:
            answers, notice = (Reg(I1), Reg(I1)), Notice(Event.FREEING, probes.add(inst.site))
            b.emit(Op.WATCH, answers, (ALWAYS, inst.args[0]), notice)
            b.emit(inst.op, inst.dests, (b.select(answers[0], 0, inst.args[0]),), inst.attr)
        else:
            keep(b, inst)

    for function in compilation.program.functions:
        rewrite(function, (Op.ALLOCA, Op.SERVICE), replace)
        if size := function.frame_size:
            b = prepend(function)
            gap = max(min(_FRAME_GAP, MAX_STATIC_STACK - size), 0)
            function.frame_size += gap
            start = b.result(Op.FRAME, I32)
            note(b, Event.FRAME, probes.add(None, size=gap), start, Const(I32, size))
            finish(b)
