"""Sums with a carry. Two in a row become one of 64 bits, whose shape the compiler can follow."""

from softwarp.gcn3.instructions.context import Operation
from softwarp.gcn3.wave import Term
from softwarp.ir import I32, Op, Value


def with_carry(
    op: Operation, how: Op, operands: list[tuple[Value, int | None]], carry: Value | None
) -> tuple[Value, Value]:
    """The result, and the carry or borrow out. Each operand comes with its register."""
    b, wave = op.b, op.wave
    (x, x_register), (y, y_register) = operands
    partial = b.apply(how, x, y)
    out = b.compare(partial, "ult", x) if how is Op.ADD else b.compare(x, "ult", y)
    destination = op.register(op.ins.operands[0].field)
    if carry is None:
        wave.terms[out] = Term(how.name, (*operands, partial, destination))
        return partial, out
    total = b.apply(how, partial, b.resize(carry, I32))
    out = b.or_(out, b.compare(total, "ult" if how is Op.ADD else "ugt", partial))
    lower = wave.terms.get(carry)
    if not (lower and lower.mnemonic == how.name):
        return total, out
    (first, first_register), (second, second_register), low, low_register = lower.sources
    if how is Op.ADD and (
        _follows(first_register, y_register) or _follows(second_register, x_register)
    ):
        x, y = y, x
    new_low, high = wave.split(b.apply(how, wave.join(first, x), wave.join(second, y)))
    if wave.word(low_register) is low:
        wave.write(low_register, new_low)
    return high, out


def _follows(low: int | None, high: int | None) -> bool:
    return low is not None and high == low + 1
