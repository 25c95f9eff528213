"""Bit fields, packing and saturation of integers."""

from collections.abc import Sequence
from functools import reduce

from softwarp.ir import I32, I64, Builder, Const, Op, Operand, Type, Value
from softwarp.ir.types import INTEGERS


def split(b: Builder, value: Value, part: Type) -> list[Value]:
    """The parts of an integer, lowest first."""
    return [b.resize(b.lshr(value, at), part) for at in range(0, value.type.bits, part.bits)]


def join(b: Builder, parts: Sequence[Value]) -> Value:
    width = parts[0].type.bits
    whole = INTEGERS[width * len(parts)]
    return reduce(b.or_, (b.shl(b.resize(p, whole), i * width) for i, p in enumerate(parts)))


def field(b: Builder, value: Value, position: int, width: int, *, signed: bool) -> Value:
    """A field at a fixed place, extended to the value's own type."""
    above = value.type.bits - position - width
    if signed:
        return b.ashr(b.shl(value, above), above + position)
    shifted = b.lshr(value, position)
    return b.and_(shifted, (1 << width) - 1) if above else shifted


def replace_field(b: Builder, base: Value, value: Value, position: int, width: int) -> Value:
    """A field at a fixed place takes the low bits of `value`."""
    mask = (1 << width) - 1 << position
    return b.or_(b.and_(base, ~mask), b.and_(b.shl(value, position), mask))


def blend(b: Builder, mask: Value, ones: Value, zeros: Value) -> Value:
    """Each bit comes from the operand that the mask's bit chooses."""
    return b.xor(b.and_(b.xor(ones, zeros), mask), zeros)


def shift(b: Builder, op: Op, value: Value, amount: Value) -> Value:
    """A shift by an i32 that may be the width or more, which shifts everything out."""
    bits = value.type.bits
    if op is Op.ASHR:
        return b.ashr(value, b.resize(b.min_u(amount, bits - 1), value.type))
    shifted = b.apply(op, value, b.resize(amount, value.type))
    return b.select(b.compare(amount, "ult", bits), shifted, 0)


def low_mask(b: Builder, type_: Type, width: Value) -> Value:
    return b.not_(shift(b, Op.SHL, Const.of(type_, -1), width))


def extract(b: Builder, value: Value, position: Value, width: Value, *, signed: bool) -> Value:
    """A field that may reach past the top, where the sign or zero repeats."""
    mask = low_mask(b, value.type, width)
    shifted = shift(b, Op.ASHR if signed else Op.LSHR, value, position)
    unsigned = b.and_(shifted, mask)
    if not signed:
        return unsigned
    sign_bit = b.xor(mask, b.lshr(mask, 1))
    return b.sub(b.xor(unsigned, sign_bit), sign_bit)


def insert(b: Builder, base: Value, value: Value, position: Value, width: Value) -> Value:
    mask = shift(b, Op.SHL, low_mask(b, base.type, width), position)
    return b.or_(b.and_(base, b.not_(mask)), b.and_(shift(b, Op.SHL, value, position), mask))


def funnel_left(b: Builder, low: Value, high: Value, amount: Value) -> Value:
    """The high word of the pair, shifted left by 0 to the width."""
    rest = b.sub(low.type.bits, amount)
    return b.or_(shift(b, Op.SHL, high, amount), shift(b, Op.LSHR, low, rest))


def funnel_right(b: Builder, low: Value, high: Value, amount: Value) -> Value:
    return funnel_left(b, low, high, b.sub(low.type.bits, amount))


def align(b: Builder, low: Value, high: Value, amount: Value, *, in_bytes: bool) -> Value:
    """The word that begins so far into a pair of i32. The amount wraps."""
    return funnel_right(b, low, high, b.and_(b.shl(amount, 3 * in_bytes), 31))


def pick_byte(b: Builder, low: Value, high: Value, index: Value) -> Value:
    """Byte `index` modulo 8 of two i32 words."""
    word = b.select(b.compare(b.and_(index, 4), "ne", 0), high, low)
    return b.and_(b.lshr(word, b.shl(b.and_(index, 3), 3)), 0xFF)


def truth_table(b: Builder, table: int, inputs: Sequence[Value]) -> Value:
    """Any bitwise function. The first input is the most significant bit of the table's index."""
    rows = 1 << len(inputs)
    first, *rest = inputs
    low, high = table & ((1 << rows // 2) - 1), table >> rows // 2
    if not rest:
        return [Const(first.type, 0), b.not_(first), first, Const.of(first.type, -1)][table]
    return b.xor(truth_table(b, low, rest), b.and_(first, truth_table(b, low ^ high, rest)))


def clamp(b: Builder, value: Value, width: int, *, signed: bool, to_signed: bool) -> Value:
    """The nearest value in the range of a narrower or differently signed integer."""
    highest = (1 << (width - to_signed)) - 1
    if highest < (1 << (value.type.bits - signed)) - 1:
        value = b.apply(Op.MIN_S if signed else Op.MIN_U, value, highest)
    if signed and not (to_signed and width >= value.type.bits):
        value = b.max_s(value, -highest - 1 if to_signed else 0)
    return value


def saturating(b: Builder, op: Op, x: Value, y: Value) -> Value:
    """A signed i32 sum or difference that sticks at the limits."""
    exact = b.apply(op, b.resize(x, I64, signed=True), b.resize(y, I64, signed=True))
    return b.resize(clamp(b, exact, 32, signed=True, to_signed=True), I32)


def wide_product(b: Builder, x: Value, y: Value, *, signed: bool) -> Value:
    return b.mul(b.resize(x, I64, signed=signed), b.resize(y, I64, signed=signed))


def absolute(b: Builder, value: Value) -> Value:
    return b.max_s(value, b.neg(value))


def add_with_carry(b: Builder, x: Value, y: Operand, carry: Value) -> tuple[Value, Value]:
    partial = b.add(x, y)
    total = b.add(partial, b.resize(carry, x.type))
    return total, b.or_(b.compare(partial, "ult", x), b.compare(total, "ult", partial))


def leading_zeros(b: Builder, value: Value) -> Value:
    """As an i32, which is -1 if there is no one."""
    return b.select(b.compare(value, "eq", 0), -1, b.resize(b.apply(Op.CLZ, value), I32))


def trailing_zeros(b: Builder, value: Value) -> Value:
    """Likewise."""
    lowest = b.resize(b.apply(Op.CLZ, b.and_(value, b.neg(value))), I32)
    return b.sub(value.type.bits - 1, lowest)


def leading_signs(b: Builder, value: Value) -> Value:
    """Likewise, up to the first bit that differs from the sign."""
    return leading_zeros(b, b.xor(value, b.ashr(value, value.type.bits - 1)))


def distance(b: Builder, x: Value, y: Value) -> Value:
    """Of unsigned numbers."""
    return b.sub(b.max_u(x, y), b.min_u(x, y))
