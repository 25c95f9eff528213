"""Inlines calls, from the leaves up, within a size budget."""

from collections import Counter
from functools import cache

from softwarp.compiler.analysis.calls import CallGraph, drop_uncalled
from softwarp.compiler.options import Compilation
from softwarp.compiler.passes.rewriting import keep, rewrite
from softwarp.compiler.policy import (
    INLINING_BUDGET,
    INLINING_GROWTH,
    TRIVIAL_CALLEE,
    WAITING_BUDGET,
)
from softwarp.ir import Builder, Function, Inst, Op, Program, Reg, Site, Value
from softwarp.ir.nodes import SourceLine


def inline_calls(compilation: Compilation) -> None:
    _inline(compilation.program, INLINING_BUDGET)


def inline_waiting_calls(compilation: Compilation) -> None:
    """For the interpreter, to which any other call costs little."""
    _inline(compilation.program, 0)


def _inline(program: Program, usual_budget: int) -> None:
    graph = CallGraph(program)
    sizes: dict[Function, int] = {}
    calls = Counter(inst.callee for inst in program.instructions() if inst.op is Op.CALL)
    room = INLINING_GROWTH

    def consider(b: Builder, call: Inst) -> None:
        nonlocal room
        caller, callee = b.function, program.callees[call.callee]
        budget = WAITING_BUDGET if callee in graph.may_wait else usual_budget
        growth = sizes.get(callee, 0) * (calls[call.callee] > 1)
        if callee not in graph.recursive and (
            sizes[callee] <= TRIVIAL_CALLEE
            or (sizes[caller] + sizes[callee] <= budget and growth <= room)
        ):
            room -= growth * (sizes[callee] > TRIVIAL_CALLEE)
            sizes[caller] += sizes[callee]
            _copy_body(b, callee, call)
        else:
            keep(b, call)

    for function in graph.bottom_up:
        sizes[function] = function.size
        rewrite(function, (Op.CALL,), consider)
    drop_uncalled(program)


def _copy_body(b: Builder, callee: Function, call: Inst) -> None:
    regs: dict[Reg, Reg] = {}

    def fresh(reg: Reg) -> Reg:
        return regs.get(reg) or regs.setdefault(reg, Reg(reg.type, reg.name))

    def renamed(values: tuple[Value, ...]) -> tuple[Value, ...]:
        return tuple(fresh(value) if isinstance(value, Reg) else value for value in values)

    @cache
    def within_call(site: Site | None) -> Site | None:
        caller = call.site and call.site.source
        if not (site and caller):
            return site or call.site
        for file, line in reversed(site.source.chain if site.source else ()):
            caller = SourceLine(file, line, caller)
        return site._replace(source=caller)

    blocks = {block: b.new_block(block.name) for block in callee.blocks}
    after = b.new_block()
    for param, arg in zip(callee.params, call.args, strict=True):
        b.assign(fresh(param), arg)
    b.jump(blocks[callee.entry])
    for block, b.block in blocks.items():
        for inst in block.insts:
            if inst.op is Op.RETURN:
                for dest, value in zip(call.dests, renamed(inst.args), strict=True):
                    b.assign(dest, value)
                b.jump(after)
            else:
                dests = tuple(map(fresh, inst.dests))
                targets = tuple(blocks[t] for t in inst.targets)
                args, site = renamed(inst.args), within_call(inst.site)
                keep(b, Inst(inst.op, dests, args, inst.attr, site, targets, inst.marks))
    b.block = after
