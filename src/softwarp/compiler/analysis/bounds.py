"""Unsigned upper bounds of integers."""

from collections.abc import Callable

from softwarp.compiler.options import Compilation
from softwarp.ir import Const, Inst, Op, Query, Value


def smear(value: int) -> int:
    return (1 << value.bit_length()) - 1


_BOUNDS: dict[Op, Callable[..., int]] = {
    Op.ADD: lambda a, b: a + b,
    Op.MUL: lambda a, b: a * b,
    Op.SHL: lambda a, b: a << min(b, 64),
    Op.AND: min,
    Op.MIN_U: min,
    Op.MAX_U: max,
    Op.OR: lambda a, b: smear(a | b),
    Op.XOR: lambda a, b: smear(a | b),
    Op.LSHR: lambda a, b: a,
    Op.REM_U: lambda a, b: a,
    Op.ZEXT: lambda a: a,
    Op.TRUNC: lambda a: a,
    Op.SELECT: lambda p, a, b: max(a, b),
    Op.POPCOUNT: lambda a: 64,
    Op.CLZ: lambda a: 64,
}
# Tighter bounds, for when the second operand is a constant other than zero.
_BOUNDS_BY_CONSTANT: dict[Op, Callable[[int, int, int], int]] = {
    Op.LSHR: lambda a, c, bits: a >> c % bits,
    Op.DIV_U: lambda a, c, bits: a // c,
    Op.REM_U: lambda a, c, bits: c - 1,
    Op.MULHI_U: lambda a, c, bits: a * c >> bits,
}


class Bounds:
    """It must be shown each register's only definition before its uses."""

    def __init__(self, compilation: Compilation) -> None:
        widest = compilation.options.max_grid_x
        self._limits = dict.fromkeys(
            (Query.BLOCK_Y, Query.BLOCK_Z, Query.GRID_Y, Query.GRID_Z), 0xFFFF
        )
        self._limits |= {Query.BLOCK_X: widest - 1, Query.GRID_X: widest}
        self._limits[Query.WARP] = compilation.layout.warps - 1
        self._known: dict[Value, int] = {}

    def of(self, value: Value) -> int:
        return value.bits if isinstance(value, Const) else self._known.get(value, value.type.ones)

    def learn(self, inst: Inst) -> int:
        self._known[inst.dest] = bound = min(self._of_result(inst), inst.dest.type.ones)
        return bound

    def _of_result(self, inst: Inst) -> int:
        op, ones = inst.op, inst.dest.type.ones
        if op is Op.QUERY:
            return self._limits.get(inst.query, ones)
        if op in (Op.LANE_CONSTANT, Op.TABLE):
            return max(entry & ones for entry in inst.numbers)
        if op in _BOUNDS_BY_CONSTANT and isinstance(inst.args[1], Const) and inst.args[1].bits:
            a, c = inst.args
            return _BOUNDS_BY_CONSTANT[op](self.of(a), self.of(c), a.type.bits)
        return _BOUNDS[op](*map(self.of, inst.args)) if op in _BOUNDS else ones
