"""Floats narrower than f32, which are held as integers and converted exactly."""

from dataclasses import dataclass

from softwarp.ir import F32, F64, I16, I32, I64, Builder, Const, Op, Rounding, Value


@dataclass(frozen=True)
class Format:
    exponent_bits: int
    fraction_bits: int
    has_infinity: bool = True
    has_nan: bool = True  # without one, a NaN becomes the largest value

    @property
    def bias(self) -> int:
        return (1 << (self.exponent_bits - 1)) - 1

    @property
    def sign_bit(self) -> int:
        return 1 << (self.exponent_bits + self.fraction_bits)

    @property
    def nan(self) -> int:
        return self.sign_bit - 1

    @property
    def infinity(self) -> int:
        return self.sign_bit - (1 << self.fraction_bits)

    @property
    def largest(self) -> int:
        return (self.infinity if self.has_infinity else self.nan) - self.has_nan


HALF = Format(5, 10)
BFLOAT = Format(8, 7)
TF32 = Format(8, 10)
E5M2 = Format(5, 2)
E4M3 = Format(4, 3, has_infinity=False)
E3M2, E2M3, E2M1 = (Format(*sizes, False, False) for sizes in ((3, 2), (2, 3), (2, 1)))
NATIVE = {F32: Format(8, 23), F64: Format(11, 52)}


def with_canonical_nan(b: Builder, value: Value, is_wanted: Value | None = None) -> Value:
    """What CANONICALISE does, to an f32 or to its bits."""
    is_nan = b.is_nan(b.bitcast(value, F32))
    replaces = is_nan if is_wanted is None else b.and_(is_nan, is_wanted)
    return b.select(replaces, Const(value.type, NATIVE[F32].nan), value)


def widen(b: Builder, bits: Value, source: Format) -> Value:
    """The f32 with the same value."""
    if source.exponent_bits == 8:
        return b.bitcast(b.shl(b.resize(bits, I32), 23 - source.fraction_bits), F32)
    bits = b.resize(bits, I16)
    if source.exponent_bits == 5:
        return b.convert(Op.HALF_TO_FLOAT, b.shl(bits, 10 - source.fraction_bits), F32)
    # The fields fit in a half's, which leaves only the bias to correct.
    magnitude = b.and_(bits, source.nan)
    sign = b.shl(b.and_(bits, source.sign_bit), 16 - source.sign_bit.bit_length())
    half = b.or_(sign, b.shl(magnitude, 10 - source.fraction_bits))
    if source.has_nan:
        half = b.select(b.compare(magnitude, "eq", source.nan), HALF.nan, half)
    return b.fmul(b.convert(Op.HALF_TO_FLOAT, half, F32), 2.0 ** (HALF.bias - source.bias))


def widen_scale(b: Builder, bits: Value) -> Value:
    """A ue8m0 is only an exponent, or else a NaN."""
    bits = b.resize(bits, I32)
    power = b.max_u(b.shl(bits, 23), 1 << 22)
    return b.bitcast(b.select(b.compare(bits, "eq", 0xFF), NATIVE[F32].nan, power), F32)


def narrow_scale(b: Builder, value: Value, *, upward: bool, finite: bool) -> Value:
    magnitude = b.bits(b.fabs(value))
    exponent = b.lshr(b.add(magnitude, upward * ((1 << 23) - 1)), 23)
    exponent = b.select(b.compare(magnitude, "ule", 1 << 22), 0, b.min_u(exponent, 0xFF - finite))
    return b.select(b.is_nan(value), 0xFF, exponent)


def narrow(
    b: Builder,
    value: Value,
    target: Format,
    rounding: Rounding | None = None,
    *,
    finite: bool = False,
    ties_away: bool = False,
) -> Value:
    """Round an f32 or f64 once, to the low bits of an i32. `finite` saturates infinities too."""
    if (value.type, target, rounding, finite) == (F32, HALF, None, False):
        half = b.resize(b.convert(Op.FLOAT_TO_HALF, value, I16), I32)
        return b.select(b.is_nan(value), target.nan, half)
    source = NATIVE[value.type]
    bits = b.bits(value)
    magnitude = b.and_(bits, source.nan)
    negative = b.compare(bits, "slt", 0)
    scaled, drop = _align(b, magnitude, source, target)
    below = b.sub(b.shl(1, drop), 1)

    ceiling: Value | int = target.largest if finite else target.infinity
    if rounding is None:
        tie_break = 1 if ties_away else b.and_(b.lshr(scaled, drop), 1)
        scaled = b.add(b.add(scaled, b.lshr(below, 1)), tie_break)
    else:
        away = b.compare(magnitude, "eq", source.infinity)
        if rounding is not Rounding.ZERO:
            away = b.or_(away, negative if rounding is Rounding.DOWN else b.not_(negative))
        scaled = b.add(scaled, b.select(away, below, 0))
        ceiling = target.largest if finite else b.add(b.resize(away, bits.type), target.largest)
    rounded = b.resize(b.min_u(b.lshr(scaled, drop), ceiling), I32)
    signed = b.select(negative, b.or_(rounded, target.sign_bit), rounded)
    return b.select(b.is_nan(value), target.nan, signed)


def _align(b: Builder, magnitude: Value, source: Format, target: Format) -> tuple[Value, Value]:
    """The target's encoding with extra fraction bits, and how many of those there are."""
    extra = source.fraction_bits - target.fraction_bits
    smallest_normal = source.bias - target.bias + 1
    exponent: Value = Const(magnitude.type, 1)
    if smallest_normal > 1:
        exponent = b.min_u(b.max_u(b.lshr(magnitude, source.fraction_bits), 1), smallest_normal)
    scaled = b.sub(magnitude, b.shl(b.sub(exponent, 1), source.fraction_bits))
    return scaled, b.min_u(b.sub(smallest_normal + extra, exponent), source.fraction_bits + 2)


def flush(b: Builder, bits: Value, format_: Format) -> Value:
    """Turn a subnormal into zero of the same sign."""
    tiny = b.compare(b.and_(bits, format_.infinity), "eq", 0)
    return b.select(tiny, b.and_(bits, format_.sign_bit), bits)


def fma_rounded_to_odd(b: Builder, x: Value, y: Value, z: Value) -> Value:
    """x * y + z on f32s, as an f64 that any narrower format rounds as it would the exact sum."""
    x, y, z = (b.convert(Op.FCONVERT, v, F64) for v in (x, y, z))
    product = b.fmul(x, y)
    total = b.fadd(product, z)
    z_share = b.fsub(total, product)
    error = b.fadd(b.fsub(product, b.fsub(total, z_share)), b.fsub(z, z_share))
    bits = b.bits(total)
    overshot = b.ashr(b.xor(bits, b.bits(error)), 63)
    odd = b.bitcast(b.or_(b.add(bits, overshot), 1), F64)
    return b.select(b.compare(error, "one", 0.0), odd, total)


def integer_rounded_to_odd(b: Builder, value: Value, *, signed: bool) -> Value:
    """An integer as an f64 that any narrower format rounds as it would the integer."""
    if value.type is I64:
        sticky = b.resize(b.compare(b.and_(value, 0xFFF), "ne", 0), I64)
        coarse = b.or_(b.and_(value, ~0xFFF), b.shl(sticky, 12))
        exact = b.compare(b.add(value, signed << 53), "ule", 1 << (53 + signed))
        value = b.select(exact, value, coarse)
    return b.convert(Op.S_TO_FLOAT if signed else Op.U_TO_FLOAT, value, F64)


def copy_sign(b: Builder, magnitude: Value, sign: Value) -> Value:
    sign_bit = b.and_(b.bits(sign), sign.type.sign_bit)
    return b.bitcast(b.or_(b.bits(b.fabs(magnitude)), sign_bit), magnitude.type)
