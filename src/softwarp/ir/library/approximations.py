"""Fast f32 functions, each within the error that PTX allows its `.approx` instruction.

The polynomials are Chebyshev interpolants, lowest power first. Only exactly specified operations
are used, so every CPU gives the same bits.
"""

import math
from collections.abc import Sequence

from softwarp.ir import F32, Builder, Const, Op, Value

_EXP2 = (1, 0.693147182, 0.240226507, 0.0555035695, 0.00961808302, 0.00133908633, 0.000154531634)
_LOG2 = (
    1.44269502, -0.721347451, 0.480910748, -0.360693276, 0.287903249, -0.239169881, 0.216078222,
    -0.205861881, 0.123109683,
)  # fmt: skip
_SINE = (1, -0.166666672, 0.00833333284, -0.000198410853, 2.75363777e-06, -2.40782434e-08)
_COSINE = (1, -0.5, 0.0416666605, -0.00138886506, 2.47744701e-05, -2.6295001e-07)

_ROUNDER = 1.5 * 2**23  # adding it leaves the nearest integer in the low bits of the sum
_PI_HIGH = Const.of(F32, math.pi).real


def exp2_flushed(b: Builder, x: Value) -> Value:
    """2**x, or zero where that is subnormal."""
    capped = b.select(b.compare(128.0, "olt", x), 128.0, x)
    shifted = b.fadd(capped, _ROUNDER)
    power = _polynomial(b, b.fsub(capped, b.fsub(shifted, _ROUNDER)), _EXP2)
    scaled = b.bitcast(b.add(b.bits(power), b.shl(b.bits(shifted), 23)), F32)
    zero_or_nan = b.select(b.compare(0.0, "ogt", x), 0.0, x)
    return b.select(b.compare(x, "oge", -126.0), scaled, zero_or_nan)


def exp2(b: Builder, x: Value) -> Value:
    tiny = b.compare(x, "olt", -126.0)
    power = exp2_flushed(b, b.select(tiny, b.fadd(x, 32.0), x))
    return b.select(tiny, b.fmul(power, 2.0**-32), power)


def log2(b: Builder, x: Value) -> Value:
    tiny = b.compare(x, "olt", 2.0**-126)
    bits = b.bits(b.select(tiny, b.fmul(x, 2.0**32), x))
    exponent = b.ashr(b.sub(bits, Const.of(F32, math.sqrt(0.5)).bits), 23)
    fraction = b.fsub(b.bitcast(b.sub(bits, b.shl(exponent, 23)), F32), 1.0)
    whole = b.convert(Op.S_TO_FLOAT, b.select(tiny, b.sub(exponent, 32), exponent), F32)
    result = b.fma(fraction, _polynomial(b, fraction, _LOG2), whole)
    result = b.select(b.compare(x, "oeq", math.inf), x, result)
    result = b.select(b.compare(x, "oeq", 0.0), -math.inf, result)
    return b.select(b.compare(x, "ult", 0.0), math.nan, result)


def sine(b: Builder, x: Value) -> Value:
    angle, flip = _reduce(b, x)
    return _finish(b, b.fmul(angle, _polynomial(b, b.fmul(angle, angle), _SINE)), flip, x)


def cosine(b: Builder, x: Value) -> Value:
    angle, flip = _reduce(b, x)
    return _finish(b, _polynomial(b, b.fmul(angle, angle), _COSINE), flip, x)


def tanh(b: Builder, x: Value) -> Value:
    growth = exp2_flushed(b, b.fmul(x, 2 / math.log(2)))
    far = b.fsub(1.0, b.fdiv(2.0, b.fadd(growth, 1.0)))
    near = b.fmul(x, _polynomial(b, b.fmul(x, x), (1, -1 / 3, 2 / 15)))
    return b.select(b.compare(b.fabs(x), "olt", 0.125), near, far)


def _reduce(b: Builder, x: Value) -> tuple[Value, Value]:
    """The angle less a whole number of half turns, and a sign bit that is set if that is odd."""
    shifted = b.fma(x, 1 / math.pi, _ROUNDER)
    turns = b.fsub(shifted, _ROUNDER)
    angle = b.fma(turns, _PI_HIGH - math.pi, b.fma(turns, -_PI_HIGH, x))
    return b.select(b.compare(turns, "oeq", 0.0), x, angle), b.shl(b.bits(shifted), 31)


def _finish(b: Builder, wave: Value, flip: Value, x: Value) -> Value:
    """Huge angles have no accuracy left, but still give a number from -1 to 1."""
    bounded = b.apply(Op.FMAX, b.apply(Op.FMIN, wave, 1.0), -1.0)
    signed = b.bitcast(b.xor(b.bits(bounded), flip), F32)
    return b.select(b.compare(b.fabs(x), "olt", math.inf), signed, math.nan)


def _polynomial(b: Builder, x: Value, coefficients: Sequence[float]) -> Value:
    total: Value = Const.of(F32, coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        total = b.fma(total, x, coefficient)
    return total
