"""Leaves three kinds of memory: global, shared, and scratch for all that is local.

In scratch memory the lanes' stacks are interleaved word by word, as on a GPU, so that an access at
one local address is contiguous across the warp.
"""

from dataclasses import replace

from softwarp._abi import LOCAL_WINDOW, SHARED_WINDOW, Fault
from softwarp.compiler.analysis.calls import CallGraph
from softwarp.compiler.analysis.provenance import Provenance, windows_of
from softwarp.compiler.options import Compilation
from softwarp.compiler.passes.rewriting import rewrite
from softwarp.compiler.passes.specialise import lane_index
from softwarp.ir import I1, I32, I64, Access, Atomic, Builder, Const, Inst, Op, Query, Space, Value
from softwarp.ir.library import bits, updates
from softwarp.ir.ops import MEMORY

_WINDOWS = {Space.SHARED: SHARED_WINDOW, Space.LOCAL: LOCAL_WINDOW}
_ORIGINS = {Space.CONSTANT: Query.MODULE_DATA, Space.ARGUMENT: Query.ARGUMENTS}
_WORD = 4


def lower_spaces(compilation: Compilation) -> None:
    program, layout = compilation.program, compilation.layout
    # Warps that each run to their end can take turns with one set of stacks.
    stacks = layout.warps if program.kernel in CallGraph(program).may_wait else 1
    compilation.scratch_size = compilation.stack_size * layout.lanes * stacks
    windows = windows_of(program)
    for function in program.functions:
        lowering = _Lowering(compilation, Provenance(function, windows), stacks > 1)
        rewrite(function, {*MEMORY, Op.TO_GENERIC, Op.FROM_GENERIC, Op.IN_SPACE}, lowering.replace)


def _in_window(b: Builder, address: Value, space: Space) -> Value:
    return b.compare(b.sub(address, _WINDOWS[space] - (1 << 31)), "ult", 1 << 32)


def _operands_and_guard(inst: Inst) -> tuple[tuple[Value, ...], tuple[Value, ...]]:
    end = len(inst.args) - inst.attr.guarded
    return inst.args[1:end], inst.args[end:]


class _Lowering:
    def __init__(self, compilation: Compilation, provenance: Provenance, own_stacks: bool) -> None:
        self.compilation = compilation
        self.provenance = provenance
        self.own_stacks = own_stacks

    def replace(self, b: Builder, inst: Inst) -> None:
        address = inst.args[0]
        if inst.op is Op.TO_GENERIC:
            b.assign(inst.dest, b.add(b.resize(address, I64, signed=True), _WINDOWS[inst.attr]))
        elif inst.op is Op.FROM_GENERIC:
            b.assign(inst.dest, b.resize(address, I32))
        elif inst.op is Op.IN_SPACE:
            b.assign(inst.dest, _in_window(b, address, inst.attr))
        elif inst.attr.space is Space.GENERIC:
            self.dispatch(b, inst, *self.provenance.spaces(address))
        else:
            self.access(b, inst, inst.attr.space)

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
        address, access = inst.args[0], inst.attr
        if space in _WINDOWS:
            address = b.resize(address, I32)
        if space is Space.LOCAL and inst.op is Op.ATOMIC and self.compilation.program.lockstep:
            self.update_local(b, inst, b.add(address, access.offset))
        elif space is Space.LOCAL:
            self.local(b, inst, b.add(address, access.offset))
        elif not (space is Space.ARGUMENT and self.read_arguments(b, inst)):
            if space in _ORIGINS:
                offset = b.resize(address, I64, signed=True)
                space, address = Space.GLOBAL, b.add(b.query(_ORIGINS[space], I64), offset)
            if space is Space.SHARED and isinstance(access, Atomic) and access.shared_update:
                access = replace(access, update=access.shared_update)
            b.emit(inst.op, inst.dests, (address, *inst.args[1:]), replace(access, space=space))

    def read_arguments(self, b: Builder, inst: Inst) -> bool:
        """Arguments at a constant offset need no address."""
        address, size = inst.args[0], inst.dest.type.size
        start = address.signed + inst.attr.offset if isinstance(address, Const) else -1
        if not 0 <= start <= self.compilation.program.argument_size - size * len(inst.dests):
            return False
        for i, dest in enumerate(inst.dests):
            b.emit(Op.ARGUMENT, (dest,), attr=start + i * size)
        return True

    def update_local(self, b: Builder, inst: Inst, address: Value) -> None:
        """No other thread can interfere."""
        operands, guard = _operands_and_guard(inst)
        self.local(b, Inst(Op.LOAD, inst.dests, (address, *guard), inst.attr), address)
        new = updates.applied(b, inst.attr.update, inst.dest, operands)
        self.local(b, Inst(Op.STORE, (), (address, new, *guard), inst.attr), address)

    def local(self, b: Builder, inst: Inst, address: Value) -> None:
        layout, stack_size = self.compilation.layout, self.compilation.stack_size
        operands, guard = _operands_and_guard(inst)
        values = inst.dests if inst.op is Op.LOAD else operands

        def require(condition: Value, fault: Fault) -> None:
            b.emit(Op.CHECK, (), (b.or_(b.not_(*guard), condition) if guard else condition,), fault)

        size = values[0].type.size
        total = size * len(values)
        if inst.op is Op.ATOMIC or total > stack_size:
            require(Const(I1, 0), Fault.ILLEGAL_LOCAL_ADDRESS)
            for dest in inst.dests:
                b.assign(dest, 0)
            return
        require(b.compare(address, "ule", stack_size - total), Fault.ILLEGAL_LOCAL_ADDRESS)
        require(
            b.compare(b.and_(address, min(total, _WORD) - 1), "eq", 0), Fault.MISALIGNED_ADDRESS
        )

        within = b.and_(address, _WORD - 1) if total < _WORD else Const(I32, 0)
        start = b.add(b.mul(b.sub(address, within), layout.lanes), within)
        if self.own_stacks:
            start = b.add(start, b.mul(b.query(Query.WARP), stack_size * layout.lanes))
        start = b.add(start, b.mul(lane_index(b, layout), _WORD))

        def at(byte: int) -> Access:
            offset = (byte - byte % _WORD) * layout.lanes + byte % _WORD
            return Access(Space.SCRATCH, offset, guarded=bool(guard))

        part = values[0].type if size <= _WORD else I32
        for i in range(len(values)):
            places = [at(byte) for byte in range(i * size, (i + 1) * size, _WORD)]
            if inst.op is Op.LOAD:
                words = [
                    b.result(Op.LOAD, part, (start, *guard), place, vector=False)
                    for place in places
                ]
                whole = bits.join(b, words) if size > _WORD else words[0]
                b.assign(inst.dests[i], b.bitcast(whole, values[i].type))
            else:
                parts = bits.split(b, b.bits(values[i]), I32) if size > _WORD else [values[i]]
                for place, value in zip(places, parts, strict=True):
                    b.emit(Op.STORE, (), (start, value, *guard), place)
