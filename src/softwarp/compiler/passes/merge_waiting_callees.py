"""Makes the callees that may wait part of the kernel's own graph.

A call pushes the live registers on the thread's stack and jumps; a return switches on the call's
number. No native frame then outlives a wait, and frontiers apply across calls.
"""

from dataclasses import dataclass, field

from softwarp.abi.kernels import Fault, align_up
from softwarp.compiler.analysis.calls import CallGraph, drop_uncalled
from softwarp.compiler.options import Compilation, Optimisation
from softwarp.compiler.passes.lower_stack import STACK_ALIGN, check_room
from softwarp.compiler.passes.rewriting import keep, rewrite
from softwarp.ir import I32, Access, Block, Builder, Function, Inst, Op, Reg, Space, Type
from softwarp.ir.liveness import Liveness

_SPILLED_TOGETHER = 4


@dataclass
class _Joined:
    function: Function
    returned: tuple[Reg, ...]  # the call's number, the stack pointer, and the results
    exit: Block = field(default_factory=Block)
    callers: list[Block] = field(default_factory=list)


def merge_waiting_callees(compilation: Compilation) -> None:
    program, kernel = compilation.program, compilation.program.kernel
    graph = CallGraph(program)
    waiting = (
        graph.may_wait if compilation.enabled(Optimisation.VECTORISE_CALLEES) else graph.callees
    )
    joined = {f.name: _prepare(f) for f in graph.bottom_up if f in waiting and f is not kernel}
    if not joined:
        return
    compilation.has_dynamic_stack = True
    for function in (kernel, *(callee.function for callee in joined.values())):
        _replace_calls(function, joined)
    for callee in joined.values():
        kernel.blocks += [*callee.function.blocks, callee.exit]
        b = Builder(kernel, callee.exit)
        with b.at(b.new_block()) as corrupted:
            b.end(Op.TRAP, attr=Fault.ILLEGAL_JUMP)
        b.switch(callee.returned[0], dict(enumerate(callee.callers)), corrupted)
    drop_uncalled(program)


def _prepare(function: Function) -> _Joined:
    """The call's number and the stack pointer are returned too, so they stay live throughout."""
    function.params = (Reg(I32, "call"), *function.params)
    for inst in function.instructions():
        if inst.op is Op.RETURN:
            inst.args = (*function.params[:2], *inst.args)
    kept = (*function.params[:2], *function.results)
    return _Joined(function, tuple(Reg(reg.type, reg.name) for reg in kept))


def _replace_calls(function: Function, joined: dict[str, _Joined]) -> None:
    live_across = _live_across_calls(function)

    def replace(b: Builder, inst: Inst) -> None:
        if inst.op is Op.RETURN:
            for reg, value in zip(joined[function.name].returned, inst.args, strict=True):
                b.assign(reg, value)
            b.jump(joined[function.name].exit)
        elif inst.callee in joined:
            _call(b, inst, joined[inst.callee], live_across.get(inst, []))
        else:
            keep(b, inst)

    rewrite(function, (Op.CALL, Op.RETURN), replace)


def _live_across_calls(function: Function) -> dict[Inst, list[Reg]]:
    liveness, found = Liveness(function), {}
    for block, out in liveness.live_out.items():
        live = dict.fromkeys(liveness.regs(out))
        for inst in reversed(block.insts):
            for dest in inst.dests:
                live.pop(dest, None)
            if inst.op is Op.CALL:
                found[inst] = list(live)
            live.update((arg, None) for arg in inst.args if isinstance(arg, Reg))
    return found


def _spill_slots(live: list[Reg]) -> tuple[dict[int, list[Reg]], int]:
    """Groups of registers by their offsets, and the total size. Each group takes one access."""
    slots, size = {}, 0
    for type_ in dict.fromkeys(reg.type for reg in live):
        alike = [reg for reg in live if reg.type is type_]
        for group in (
            alike[i : i + _SPILLED_TOGETHER] for i in range(0, len(alike), _SPILLED_TOGETHER)
        ):
            slots[size], size = group, size + _spilled_as(type_).size * len(group)
    return slots, align_up(size, STACK_ALIGN)


def _spilled_as(type_: Type) -> Type:
    return I32 if type_.size < 4 else type_


def _call(b: Builder, call: Inst, callee: _Joined, live: list[Reg]) -> None:
    slots, size = _spill_slots(live)
    top = b.add(call.args[0], size)
    check_room(b, top)
    for offset, regs in slots.items():
        values = [b.resize(reg, _spilled_as(reg.type)) for reg in regs]
        b.store(top, values, Access(Space.LOCAL, offset - size, align=I32.size))
    args = [b.copy(arg) for arg in (top, *call.args[1:])]  # they may be the callee's own parameters
    b.assign(callee.function.params[0], len(callee.callers))
    for param, arg in zip(callee.function.params[1:], args, strict=True):
        b.assign(param, arg)
    b.jump(callee.function.entry)

    b.block = b.new_block("returned")
    callee.callers.append(b.block)
    _, top, *results = callee.returned
    for offset, regs in slots.items():
        loaded = [Reg(_spilled_as(reg.type)) for reg in regs]
        b.emit(Op.LOAD, loaded, (top,), Access(Space.LOCAL, offset - size, align=I32.size))
        for reg, value in zip(regs, loaded, strict=True):
            b.assign(reg, b.resize(value, reg.type))
    for dest, result in zip(call.dests, results, strict=True):
        b.assign(dest, result)
