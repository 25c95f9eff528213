"""Puts local memory into the block's scratch memory.

There the lanes' stacks are interleaved word by word, as on a GPU, so that an access at one local
address is contiguous across the warp.
"""

from softwarp.abi.kernels import Fault
from softwarp.compiler.analysis.calls import CallGraph
from softwarp.compiler.options import Compilation
from softwarp.compiler.passes.choose_layout import lane_index
from softwarp.compiler.passes.rewriting import keep, rewrite
from softwarp.ir import I1, I32, Access, Builder, Const, Inst, Op, Query, Space, Value
from softwarp.ir.library import bits, updates
from softwarp.ir.ops import MEMORY

_WORD = 4


def interleave_stacks(compilation: Compilation) -> None:
    program = compilation.program
    compilation.has_own_stacks = program.kernel in CallGraph(program).may_wait
    own_stacks = compilation.has_own_stacks and compilation.layout.warps > 1
    for function in program.functions:
        rewrite(function, MEMORY, _Lowering(compilation, own_stacks).replace)


def _operands_and_guard(inst: Inst) -> tuple[tuple[Value, ...], tuple[Value, ...]]:
    end = len(inst.args) - inst.access.guarded
    return inst.args[1:end], inst.args[end:]


class _Lowering:
    def __init__(self, compilation: Compilation, own_stacks: bool) -> None:
        self.compilation, self.own_stacks = compilation, own_stacks

    def replace(self, b: Builder, inst: Inst) -> None:
        if inst.access.space is not Space.LOCAL:
            keep(b, inst)
        elif inst.op is Op.ATOMIC and self.compilation.program.lockstep:
            self.update_local(b, inst, b.add(inst.args[0], inst.access.offset))
        else:
            self.local(b, inst, b.add(inst.args[0], inst.access.offset))

    def update_local(self, b: Builder, inst: Inst, address: Value) -> None:
        """An atomic on local memory is a load and a store, since no other thread can reach it."""
        operands, guard = _operands_and_guard(inst)
        self.local(b, Inst(Op.LOAD, inst.dests, (address, *guard), inst.attr), address)
        new = updates.applied(b, inst.atomic.update, inst.dest, operands)
        self.local(b, Inst(Op.STORE, (), (address, new, *guard), inst.attr), address)

    def local(self, b: Builder, inst: Inst, address: Value) -> None:
        layout, stack_size = self.compilation.layout, self.compilation.stack_size
        operands, guard = _operands_and_guard(inst)
        values = inst.dests if inst.op is Op.LOAD else operands

        def require(condition: Value, fault: Fault) -> None:
            b.check(b.or_(b.not_(*guard), condition) if guard else condition, fault)

        size = values[0].type.size
        total = size * len(values)
        if inst.op is Op.ATOMIC or total > stack_size:
            is_atomic = inst.op is Op.ATOMIC
            require(Const(I1, 0), Fault.LOCAL_ATOMIC if is_atomic else Fault.ILLEGAL_LOCAL_ADDRESS)
            for dest in inst.dests:
                b.assign(dest, 0)
            return
        require(b.compare(address, "ule", stack_size - total), Fault.ILLEGAL_LOCAL_ADDRESS)
        align = max(min(total, _WORD), inst.span.align * self.compilation.program.strict)
        require(b.compare(b.and_(address, align - 1), "eq", 0), Fault.MISALIGNED_ADDRESS)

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
                words = [b.result(Op.LOAD, part, (start, *guard), place) for place in places]
                whole = bits.join(b, words) if size > _WORD else words[0]
                b.assign(inst.dests[i], b.bitcast(whole, values[i].type))
            else:
                parts = bits.split(b, b.bits(values[i]), I32) if size > _WORD else [values[i]]
                for place, value in zip(places, parts, strict=True):
                    b.store(start, [value, *guard], place)
