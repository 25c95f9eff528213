"""Rewrites generic, constant and argument accesses as global, shared or local ones."""

from dataclasses import replace

from softwarp.abi.kernels import LOCAL_WINDOW, SHARED_WINDOW
from softwarp.compiler.analysis.provenance import Provenance, windows_of
from softwarp.compiler.options import Compilation
from softwarp.compiler.passes.rewriting import rewrite
from softwarp.ir import I32, I64, Atomic, Builder, Const, Inst, Op, Query, Space, Value
from softwarp.ir.ops import MEMORY

_WINDOWS = {Space.SHARED: SHARED_WINDOW, Space.LOCAL: LOCAL_WINDOW}
_ORIGINS = {Space.CONSTANT: Query.MODULE_DATA, Space.ARGUMENT: Query.ARGUMENTS}


def lower_address_spaces(compilation: Compilation) -> None:
    program = compilation.program
    windows = windows_of(program)
    for function in program.functions:
        lowering = _Lowering(compilation, Provenance(function, windows))
        rewrite(function, {*MEMORY, Op.TO_GENERIC, Op.FROM_GENERIC, Op.IN_SPACE}, lowering.replace)


def _in_window(b: Builder, address: Value, space: Space) -> Value:
    return b.compare(b.sub(address, _WINDOWS[space] - (1 << 31)), "ult", 1 << 32)


class _Lowering:
    def __init__(self, compilation: Compilation, provenance: Provenance) -> None:
        self.compilation = compilation
        self.provenance = provenance

    def replace(self, b: Builder, inst: Inst) -> None:
        address = inst.args[0]
        if inst.op is Op.TO_GENERIC:
            b.assign(inst.dest, b.add(b.resize(address, I64, signed=True), _WINDOWS[inst.space]))
        elif inst.op is Op.FROM_GENERIC:
            b.assign(inst.dest, b.resize(address, I32))
        elif inst.op is Op.IN_SPACE:
            b.assign(inst.dest, _in_window(b, address, inst.space))
        elif inst.access.space is Space.GENERIC:
            self.dispatch(b, inst, *self.provenance.spaces(address))
        else:
            self.access(b, inst, inst.access.space)

    def dispatch(self, b: Builder, inst: Inst, *spaces: Space) -> None:
        after = b.new_block()
        for space in spaces[:-1]:
            with b.at(b.new_block(space)) as inside:
                self.access(b, inst, space)
                b.jump(after)
            b.leave_if(_in_window(b, inst.args[0], space), inside)
        self.access(b, inst, spaces[-1])
        b.jump(after)
        b.block = after

    def access(self, b: Builder, inst: Inst, space: Space) -> None:
        address, access = inst.args[0], inst.access
        if space in _WINDOWS:
            address = b.resize(address, I32)
        if not (space is Space.ARGUMENT and self.read_arguments(b, inst)):
            if space in _ORIGINS:
                offset = b.resize(address, I64, signed=True)
                space, address = Space.GLOBAL, b.add(b.query(_ORIGINS[space], I64), offset)
            if space is Space.SHARED and isinstance(access, Atomic) and access.shared_update:
                access = replace(access, update=access.shared_update)
            access = replace(access, space=space)
            b.emit(inst.op, inst.dests, (address, *inst.args[1:]), access, inst.marks)

    def read_arguments(self, b: Builder, inst: Inst) -> bool:
        """Turns a load of arguments at a constant offset into ARGUMENTs. Returns whether it did."""
        address, size = inst.args[0], inst.dest.type.size
        start = address.signed + inst.access.offset if isinstance(address, Const) else -1
        if not 0 <= start <= self.compilation.program.argument_size - size * len(inst.dests):
            return False
        for i, dest in enumerate(inst.dests):
            b.emit(Op.ARGUMENT, (dest,), attr=start + i * size)
        return True
