"""Taking floats apart, and putting them together."""

import math
from functools import cache

from softwarp.ir import F32, F64, I32, I64, Builder, Const, Op, Rounding, Value
from softwarp.ir.library.bits import clamp, funnel_left
from softwarp.ir.library.formats import NATIVE, Format

_BITS_OF_TWO_OVER_PI = 1201
_SAFE_STEP = -969  # leaves 53 bits above the subnormals, so that only the last step rounds


def exponent_field(b: Builder, bits: Value, format_: Format) -> Value:
    return b.resize(b.lshr(b.and_(bits, format_.nan), format_.fraction_bits), I32)


def quiet_bit(format_: Format) -> int:
    return 1 << format_.fraction_bits - 1


def is_signalling(b: Builder, bits: Value, format_: Format) -> Value:
    above = b.sub(b.and_(bits, format_.nan), format_.infinity + 1)
    return b.compare(above, "ult", quiet_bit(format_) - 1)


def quieted(b: Builder, x: Value) -> Value:
    """For a NaN."""
    return b.bitcast(b.or_(b.bits(x), quiet_bit(NATIVE[x.type])), x.type)


def is_in_classes(b: Builder, bits: Value, format_: Format, classes: Value) -> Value:
    """From bit 0: signalling NaN, quiet NaN, and then the eight from -infinity to +infinity."""
    size = b.and_(bits, format_.nan)
    rank: Value = Const(I32, 0)
    for least in (1, 1 << format_.fraction_bits, format_.infinity):
        rank = b.add(b.resize(b.compare(size, "uge", least), I32), rank)
    number = b.select(
        b.compare(b.and_(bits, format_.sign_bit), "ne", 0), b.sub(5, rank), b.add(rank, 6)
    )
    of_nan = b.resize(b.not_(is_signalling(b, bits, format_)), I32)
    number = b.select(b.compare(size, "ugt", format_.infinity), of_nan, number)
    return b.compare(b.and_(b.lshr(classes, number), 1), "ne", 0)


def to_integer(b: Builder, x: Value, width: int, *, signed: bool) -> Value:
    """It truncates and saturates, and NaN gives 0. What is narrower than an i32 comes as one."""
    whole = b.convert(Op.FLOAT_TO_S if signed else Op.FLOAT_TO_U, x, I64 if width == 64 else I32)
    return clamp(b, whole, width, signed=signed, to_signed=signed)


def _power_of_two(b: Builder, exponent: Value) -> Value:
    return b.bitcast(b.shl(b.resize(b.add(exponent, 1023), I64), 52), F64)


def _clamped(b: Builder, value: Value, low: int, high: int) -> Value:
    return b.min_s(b.max_s(value, low), high)


def ldexp(b: Builder, x: Value, exponent: Value, rounding: Rounding | None = None) -> Value:
    if x.type is F32:
        factor = _power_of_two(b, _clamped(b, exponent, -400, 400))
        return b.convert(Op.FCONVERT, b.fmul(b.convert(Op.FCONVERT, x, F64), factor), F32, rounding)
    for _ in range(2):
        step = b.select(b.compare(exponent, "slt", -1022), Const.of(I32, _SAFE_STEP), 0)
        step = b.select(b.compare(exponent, "sgt", 1023), 1023, step)
        x = b.apply(Op.FMUL, x, _power_of_two(b, step), rounding=rounding)
        exponent = b.sub(exponent, step)
    return b.apply(
        Op.FMUL, x, _power_of_two(b, _clamped(b, exponent, -1022, 1023)), rounding=rounding
    )


def frexp(b: Builder, x: Value) -> tuple[Value, Value]:
    """As in C. What is zero or not finite stays, with the exponent 0."""
    format_, size = NATIVE[x.type], b.fabs(x)
    is_tiny = b.compare(size, "olt", 2.0 ** (1 - format_.bias))
    bits = b.bits(b.select(is_tiny, b.fmul(x, 2.0**64), x))
    bias = b.select(is_tiny, Const(I32, format_.bias + 63), format_.bias - 1)
    half = Const.of(x.type, 0.5).bits
    fraction = b.bitcast(b.or_(b.and_(bits, ~format_.infinity), half), x.type)
    is_ordinary = b.and_(b.compare(size, "ogt", 0.0), b.compare(size, "olt", math.inf))
    exponent = b.sub(exponent_field(b, bits, format_), bias)
    return b.select(is_ordinary, fraction, x), b.select(is_ordinary, exponent, 0)


def fract(b: Builder, x: Value, format_: Format, rounding: Rounding | None = None) -> Value:
    """`x - floor(x)`, kept below what would round to 1 in the format."""
    rest = b.apply(Op.FSUB, x, b.apply(Op.FROUND, x, rounding=Rounding.DOWN), rounding=rounding)
    largest = 1 - 2.0 ** (-1 - format_.fraction_bits)
    return b.select(b.compare(rest, "ogt", largest), largest, rest)


@cache
def _two_over_pi() -> tuple[int, ...]:
    """Its first bits, in words of 64, by Machin's formula."""
    unit = 1 << 2 * _BITS_OF_TWO_OVER_PI

    def arccot(n: int) -> int:
        return sum(
            (-1) ** k * (unit // n ** (2 * k + 1) // (2 * k + 1))
            for k in range(_BITS_OF_TWO_OVER_PI // 2)
        )

    words = -(-_BITS_OF_TWO_OVER_PI // 64) + 1
    fraction = (2 * unit << _BITS_OF_TWO_OVER_PI) // (16 * arccot(5) - 4 * arccot(239))
    padded = fraction << 64 * words - _BITS_OF_TWO_OVER_PI
    return tuple(padded >> 64 * i & I64.ones for i in reversed(range(words)))


def segment_of_two_over_pi(b: Builder, x: Value, segment: Value) -> Value:
    """53 bits, from where those before only make whole turns of this angle."""
    exponent = exponent_field(b, b.bits(x), NATIVE[F64])
    first = b.add(b.mul(b.and_(segment, 31), 53), b.max_s(b.sub(exponent, 1077), 0))
    high, low = (b.table(b.add(b.lshr(first, 6), i), _two_over_pi(), I64) for i in (0, 1))
    window = b.lshr(funnel_left(b, low, high, b.and_(first, 63)), 11)
    scale = b.sub(b.select(b.compare(exponent, "uge", 1968), Const(I32, 128 - 53), -53), first)
    return ldexp(b, b.convert(Op.S_TO_FLOAT, window, F64), scale, Rounding.ZERO)
