"""What a work-item can ask about itself and its launch."""

from collections.abc import Callable

from softwarp.hsail.enumerations import WAVESIZE
from softwarp.hsail.instructions.addresses import fact
from softwarp.hsail.instructions.atomics import clock
from softwarp.hsail.instructions.operation import Operation, carrier
from softwarp.hsail.instructions.registry import handles, opcodes
from softwarp.hsail.kernel import Kernel
from softwarp.ir import I32, I64, Builder, Const, Op, Query, Type, Value
from softwarp.ir.library import threads

_AXES = range(3)
_GROUPS_PER_UNIT, _WAVES_PER_GROUP = 32, 1024 // WAVESIZE
_SEE_LANES = {
    *opcodes("laneid waveid wavebarrier getdetectexcept joinfbar"),
    *opcodes("activelanecount activelaneid activelanemask activelanepermute"),
}


class Geometry:
    """Wavefronts are filled in the order of ids within the work-group's own size. So where a kernel
    can tell, the threads of a partial work-group are numbered anew."""

    def __init__(self, b: Builder, kernel: Kernel, type_: Type = I32) -> None:
        self.b, self.kernel, self.type = b, kernel, type_
        self.renumbers = kernel.partial and not _SEE_LANES.isdisjoint(kernel.opcodes)

    def query(self, name: str, axis: int) -> Value:
        return self.b.query(Query[f"{name}_{'XYZ'[axis]}"])

    def each(self, name: str) -> list[Value]:
        return [self.query(name, axis) for axis in _AXES]

    def grid_size(self, axis: int) -> Value:
        return fact(self.b, self.kernel, f"threads_{'xyz'[axis]}")

    def corner(self, axis: int, type_: Type) -> Value:
        group, size = (self.b.resize(self.query(n, axis), type_) for n in ("BLOCK", "BLOCK_SIZE"))
        return self.b.mul(group, size)

    def current_size(self, axis: int) -> Value:
        b, size = self.b, self.query("BLOCK_SIZE", axis)
        if not self.kernel.partial:
            return size
        rest = b.sub(self.grid_size(axis), self.corner(axis, I64))
        return b.resize(b.min_u(rest, b.resize(size, I64)), I32)

    def id(self, axis: int) -> Value:
        if not self.renumbers:
            return self.query("THREAD", axis)
        b, rest = self.b, threads.flat_index(self.b, self.each("THREAD"), self.each("BLOCK_SIZE"))
        for earlier in range(axis):
            rest = b.div_u(rest, self.current_size(earlier))
        return rest if axis == 2 else b.rem_u(rest, self.current_size(axis))

    def ids(self) -> list[Value]:
        return [*map(self.id, _AXES)]

    def absolute_id(self, axis: int) -> Value:
        return self.b.add(self.corner(axis, self.type), self.b.resize(self.id(axis), self.type))

    def flat_absolute_id(self) -> Value:
        sizes = [self.b.resize(self.grid_size(axis), self.type) for axis in _AXES]
        return threads.flat_index(self.b, [*map(self.absolute_id, _AXES)], sizes)

    def wave_id(self) -> Value:
        b = self.b
        slot = b.rem_u(
            b.div_u(threads.block_number(b), b.query(Query.MULTIPROCESSORS)), _GROUPS_PER_UNIT
        )
        return b.add(b.mul(slot, _WAVES_PER_GROUP), b.query(Query.WARP))


def retire_beyond_the_grid(b: Builder, kernel: Kernel) -> None:
    if kernel.partial:
        geometry = Geometry(b, kernel)
        with b.at(b.new_block("beyond")) as beyond:
            b.end(Op.EXIT)
        for axis in _AXES:
            b.leave_if(b.compare(geometry.id(axis), "uge", geometry.current_size(axis)), beyond)


_ANSWERS: dict[str, Callable[..., Value]] = {
    "workitemid": Geometry.id,
    "workitemabsid": Geometry.absolute_id,
    "workitemflatabsid": Geometry.flat_absolute_id,
    "workitemflatid": lambda g: threads.flat_index(g.b, g.ids(), g.each("BLOCK_SIZE")),
    "currentworkitemflatid": lambda g: threads.flat_index(
        g.b, g.ids(), [*map(g.current_size, _AXES)]
    ),
    "workgroupid": lambda g, axis: g.query("BLOCK", axis),
    "workgroupsize": lambda g, axis: g.query("BLOCK_SIZE", axis),
    "currentworkgroupsize": Geometry.current_size,
    "gridgroups": lambda g, axis: g.query("GRID", axis),
    "gridsize": Geometry.grid_size,
    "dim": lambda g: fact(g.b, g.kernel, "spelt_dimensions"),
    "packetid": lambda g: fact(g.b, g.kernel, "packet"),
    "laneid": lambda g: g.b.query(Query.LANE),
    "waveid": Geometry.wave_id,
    "maxwaveid": lambda g: Const(I32, _GROUPS_PER_UNIT * _WAVES_PER_GROUP - 1),
    "cuid": lambda g: threads.multiprocessor(g.b),
    "maxcuid": lambda g: g.b.sub(g.b.query(Query.MULTIPROCESSORS), 1),
    "clock": lambda g: clock(g.b),
    "amd_dg_groupstaticsize": lambda g: g.b.query(Query.STATIC_SHARED),
    "amd_dg_grouptotalsize": lambda g: g.b.add(
        g.b.query(Query.STATIC_SHARED), g.b.query(Query.DYNAMIC_SHARED)
    ),
    # A launch has no completion signal.
    **dict.fromkeys(
        ("groupbaseptr", "kernargbaseptr", "packetcompletionsig"), lambda g: Const(I32, 0)
    ),
}


@handles(" ".join(_ANSWERS))
def answer(op: Operation) -> None:
    type_, axis = carrier(op.type), [op.number(i) for i in range(1, len(op.operands))]
    op.write(op.b.resize(_ANSWERS[op.name](Geometry(op.b, op.kernel, type_), *axis), type_))
