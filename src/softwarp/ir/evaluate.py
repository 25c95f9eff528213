"""Integer operations on constants: the reference for what each of them means."""

import operator
from collections.abc import Callable, Sequence

from softwarp.ir.attributes import Compare
from softwarp.ir.nodes import Attribute
from softwarp.ir.ops import Op
from softwarp.ir.types import Type


def _quotient(a: int, b: int) -> int:
    if b == 0:
        return -1
    return abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1)


_ON_BITS: dict[Op, Callable[..., int]] = {
    Op.MOV: lambda t, a: a,
    Op.ZEXT: lambda t, a: a,
    Op.TRUNC: lambda t, a: a,
    Op.JOIN: lambda t, low, high: high << t.bits | low,
    Op.BITCAST: lambda t, a: a,
    Op.SEXT: lambda t, a: t.signed(a),
    Op.SELECT: lambda t, p, a, b: a if p else b,
    Op.ADD: lambda t, a, b: a + b,
    Op.SUB: lambda t, a, b: a - b,
    Op.MUL: lambda t, a, b: a * b,
    Op.MULHI_U: lambda t, a, b: a * b >> t.bits,
    Op.MULHI_S: lambda t, a, b: t.signed(a) * t.signed(b) >> t.bits,
    Op.DIV_U: lambda t, a, b: _quotient(a, b),
    Op.DIV_S: lambda t, a, b: _quotient(t.signed(a), t.signed(b)),
    Op.REM_U: lambda t, a, b: a - b * _quotient(a, b),
    Op.REM_S: lambda t, a, b: a - b * _quotient(t.signed(a), t.signed(b)),
    Op.MIN_U: lambda t, a, b: min(a, b),
    Op.MAX_U: lambda t, a, b: max(a, b),
    Op.MIN_S: lambda t, a, b: min(a, b, key=t.signed),
    Op.MAX_S: lambda t, a, b: max(a, b, key=t.signed),
    Op.AND: lambda t, a, b: a & b,
    Op.OR: lambda t, a, b: a | b,
    Op.XOR: lambda t, a, b: a ^ b,
    Op.SHL: lambda t, a, b: a << b % t.bits,
    Op.LSHR: lambda t, a, b: a >> b % t.bits,
    Op.ASHR: lambda t, a, b: t.signed(a) >> b % t.bits,
    Op.POPCOUNT: lambda t, a: a.bit_count(),
    Op.CLZ: lambda t, a: t.bits - a.bit_length(),
    Op.BIT_REVERSE: lambda t, a: int(f"{a:0{t.bits}b}"[::-1], 2),
    Op.FNEG: lambda t, a: a ^ t.sign_bit,
    Op.FABS: lambda t, a: a & ~t.sign_bit,
}

# Each relation's test, and whether it takes its operands as signed.
_COMPARISONS: dict[Compare, tuple[Callable[[int, int], bool], bool]] = {
    Compare.EQ: (operator.eq, False), Compare.NE: (operator.ne, False),
    Compare.SLT: (operator.lt, True), Compare.ULT: (operator.lt, False),
    Compare.SLE: (operator.le, True), Compare.ULE: (operator.le, False),
    Compare.SGT: (operator.gt, True), Compare.UGT: (operator.gt, False),
    Compare.SGE: (operator.ge, True), Compare.UGE: (operator.ge, False),
}  # fmt: skip

FOLDABLE = frozenset({*_ON_BITS, Op.ICMP, Op.TABLE})


def evaluate(op: Op, attr: Attribute, source: Type, result: Type, args: Sequence[int]) -> int:
    """The bits of a FOLDABLE operation's result. `source` is the type of its first operand."""
    if op is Op.ICMP:
        assert isinstance(attr, Compare)
        holds, is_signed = _COMPARISONS[attr]
        a, b = map(source.signed, args) if is_signed else args
        return int(holds(a, b))
    if op is Op.TABLE:
        assert isinstance(attr, tuple)
        return attr[min(args[0], len(attr) - 1)] & result.ones
    return _ON_BITS[op](source, *args) & result.ones


def identity(op: Op, type_: Type) -> int:
    """The operand that leaves the other one unchanged, for the operations that REDUCE takes."""
    special = {Op.MIN_S: type_.sign_bit - 1, Op.MAX_S: type_.sign_bit, Op.MUL: 1}
    return type_.ones if op in (Op.AND, Op.MIN_U) else special.get(op, 0)
