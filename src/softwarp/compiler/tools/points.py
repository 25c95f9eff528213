"""Tells the debugger of each instruction, call and access, and of each write to a register.

The debugger so has its own copy of the module's registers and calls, whatever later passes do.
"""

from itertools import count

from softwarp.abi.kernels import Service
from softwarp.compiler.options import Compilation
from softwarp.compiler.passes.rewriting import finish, keep, prepend
from softwarp.compiler.probes import Points
from softwarp.ir import I64, Builder, Const, Function, Inst, Op, Reg, Space, Value
from softwarp.ir.graph import reverse_postorder
from softwarp.ir.ops import MEMORY
from softwarp.ir.tracing import Step


def note_points(compilation: Compilation) -> None:
    first = 0
    for function in compilation.program.functions:
        if points := _points_of(function):
            _instrument(function, points, first, compilation.program.lockstep)
            compilation.points.append(points)
            first += len(points.sites)


def _is_point(inst: Inst) -> bool:
    return inst.op is Op.STEP and inst.attr is not Step.ENABLED and inst.site is not None


def _points_of(function: Function) -> Points | None:
    """None for a function that only stands for a long instruction."""
    by_block = [
        [inst.site for inst in block.insts if _is_point(inst) and inst.site]
        for block in reverse_postorder(function)
    ]
    sites = sorted(dict.fromkeys(s for some in by_block for s in some), key=lambda site: site.line)
    leading = {some[0] for some in by_block if some}
    written = (*function.params, *(dest for inst in function.instructions() for dest in inst.dests))
    # Machine code keeps the values of its inactive lanes in registers of the compiler's own.
    registers = [r for r in dict.fromkeys(written) if r.name and not r.name.startswith("kept")]
    leaders = [i for i, site in enumerate(sites) if site in leading]
    return Points(function.name, sites, leaders, registers) if sites else None


def _tell(b: Builder, service: Service, *operands: Value | int) -> None:
    args = [
        Const(I64, int(x)) if isinstance(x, int) else b.resize(b.bits(x), I64) for x in operands
    ]
    b.emit(Op.SERVICE, (), args, service)


def _instrument(function: Function, points: Points, first: int, is_lockstep: bool) -> None:
    numbers = dict(zip(points.sites, count(first)))
    slots = dict(zip(points.registers, count()))

    def keep_registers(b: Builder, regs: tuple[Reg, ...]) -> None:
        for reg in filter(slots.__contains__, regs):
            _tell(b, Service.KEEP_REGISTER, slots[reg], reg, is_lockstep and reg.name[0] == "v")

    b = Builder(function, function.entry)
    for b.block in reverse_postorder(function):
        insts, b.block.insts = b.block.insts, []
        for inst in insts:
            b.site = inst.site
            if inst.site and _is_point(inst):
                _tell(b, Service.REACH_POINT, numbers[inst.site], inst.args[0])
            elif inst.op in (Op.RETURN, Op.EXIT):
                _tell(b, Service.LEAVE_KERNEL if inst.op is Op.EXIT else Service.LEAVE_FUNCTION)
            elif inst.op in MEMORY:
                _note_access(b, inst)
            keep(b, inst)
            keep_registers(b, inst.dests)
    b = prepend(function)
    _tell(b, Service.ENTER_FUNCTION, len(slots), first, len(numbers))
    keep_registers(b, function.params)
    finish(b)


def _note_access(b: Builder, inst: Inst) -> None:
    access, address = inst.access, inst.args[0]
    if access.space in (Space.SHARED, Space.LOCAL):
        address = b.result(Op.TO_GENERIC, I64, (address,), access.space)
    elif access.space not in (Space.GLOBAL, Space.GENERIC):
        return
    size: Value = Const(I64, inst.span.size)
    if access.guarded:
        size = b.select(inst.args[-1], size, 0)
    _tell(b, Service.NOTE_ACCESS, b.add(address, access.offset), size, inst.op is not Op.LOAD)
