"""Operations on the bytes and halves of words, for video."""

from collections.abc import Sequence
from functools import reduce

from softwarp.ir import I32, Builder, Value
from softwarp.ir.library import bits


def parts(b: Builder, value: Value, width: int) -> list[Value]:
    """Each as an i32."""
    return [bits.field(b, value, at, width, signed=False) for at in range(0, 32, width)]


def packed(b: Builder, values: Sequence[Value], width: int) -> Value:
    return reduce(
        b.or_, (b.shl(b.and_(p, (1 << width) - 1), i * width) for i, p in enumerate(values))
    )


def differences(b: Builder, x: Value, reference: Value, width: int, *, masked: bool) -> Value:
    """Their sum. A masked one leaves out where the reference is zero."""
    total = []
    for part, other in zip(parts(b, x, width), parts(b, reference, width), strict=True):
        distance = bits.distance(b, part, other)
        total.append(b.select(b.compare(other, "eq", 0), 0, distance) if masked else distance)
    return reduce(b.add, total)


def sliding_differences(
    b: Builder, window: Value, reference: Value, *, masked: bool
) -> list[Value]:
    """The sums for the four words that begin at the first bytes of an i64."""
    words = (b.resize(b.lshr(window, 8 * i), I32) for i in range(4))
    return [differences(b, word, reference, 8, masked=masked) for word in words]


def average_bytes(b: Builder, x: Value, y: Value, rounds_up: Value) -> Value:
    columns = zip(*(parts(b, source, 8) for source in (x, y, rounds_up)), strict=True)
    return packed(b, [b.lshr(b.add(b.add(p, q), b.and_(up, 1)), 1) for p, q, up in columns], 8)
