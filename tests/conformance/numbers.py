"""Binary floating point in exact rational arithmetic, and the inputs for each type."""

import math
from fractions import Fraction
from typing import NamedTuple


class Format(NamedTuple):
    """Finite values other than zero are Fractions. Zeros, infinities and NaN are floats."""

    exponent_bits: int
    fraction_bits: int
    infinities: bool = True

    @property
    def bits(self):
        return 1 + self.exponent_bits + self.fraction_bits

    @property
    def lowest_exponent(self):
        return 2 - 2 ** (self.exponent_bits - 1)

    @property
    def smallest_normal(self):
        return Fraction(2) ** self.lowest_exponent

    @property
    def canonical_nan(self):
        return 2 ** (self.bits - 1) - 1

    @property
    def largest_bits(self):
        return self.canonical_nan - (2**self.fraction_bits if self.infinities else 1)

    def decode(self, bits):
        sign, magnitude = -1 if bits >> self.bits - 1 else 1, bits & self.canonical_nan
        if magnitude > self.largest_bits:
            return (
                sign * math.inf
                if self.infinities and magnitude == self.largest_bits + 1
                else math.nan
            )
        exponent, fraction = divmod(magnitude, 2**self.fraction_bits)
        significand = Fraction(fraction, 2**self.fraction_bits) + (exponent > 0)
        return sign * significand * self.smallest_normal * 2 ** max(exponent - 1, 0) or sign * 0.0

    def exponent(self, value):
        value = abs(Fraction(value))
        guess = value.numerator.bit_length() - value.denominator.bit_length()
        return (
            max(guess - (value < Fraction(2) ** guess), self.lowest_exponent)
            if value
            else self.lowest_exponent
        )

    def ulp(self, value):
        return Fraction(2) ** (self.exponent(value) - self.fraction_bits)

    def encode(self, value, mode="rn", finite=False):
        sign = is_negative(value) << self.bits - 1
        if abs(value) == math.inf:
            return sign | self.largest_bits + (not finite)
        steps = abs(round_to_integer(Fraction(value) / self.ulp(value), mode))
        magnitude = (self.exponent(value) - self.lowest_exponent) * 2**self.fraction_bits + steps
        stays_finite = finite or mode in ("rz", "rp" if sign else "rm")
        return sign | min(magnitude, self.largest_bits + (not stays_finite))

    def flush(self, value):
        return math.copysign(0, value) if abs(value) < self.smallest_normal else value


FORMATS = {
    "f64": Format(11, 52), "f32": Format(8, 23), "tf32": Format(8, 10), "f16": Format(5, 10),
    "bf16": Format(8, 7), "e5m2": Format(5, 2), "e4m3": Format(4, 3, infinities=False),
}  # fmt: skip


def is_nan(value):
    return value != value


def is_negative(value):
    return value < 0 or (value == 0 and math.copysign(1, value) < 0)


def round_to_integer(value, mode):
    if mode == "rna":
        return int(value + Fraction(-1 if value < 0 else 1, 2))
    return {"rn": round, "rz": int, "rm": math.floor, "rp": math.ceil}[mode](value)


def _stand_in(value):
    """A float that behaves as the value does beside zeros, infinities and NaN."""
    return value if isinstance(value, float) else -1.0 if value < 0 else 1.0


def add(x, y, mode="rn"):
    if not (math.isfinite(_stand_in(x)) and math.isfinite(_stand_in(y))):
        return _stand_in(x) + _stand_in(y)
    negative = is_negative(x) if is_negative(x) == is_negative(y) else mode == "rm"
    return Fraction(x) + Fraction(y) or (-0.0 if negative else 0.0)


def multiply(x, y):
    return _stand_in(x) * _stand_in(y) if isinstance(x, float) or isinstance(y, float) else x * y


def reciprocal(x):
    return math.copysign(math.inf, x) if x == 0 else 1 / x


def square_root(x):
    """Close enough that it rounds as the root does."""
    if x < 0 or isinstance(x, float):
        return math.nan if x < 0 else x
    scaled = x * 4**700
    root = math.isqrt(int(scaled))
    return Fraction(2 * root + (root * root != scaled), 2**701)


def element_of(type_):
    """The format of a float type, and how many elements it packs."""
    return FORMATS.get(type_.removesuffix("x2")), 1 + type_.endswith("x2")


def width(type_):
    format_, count = element_of(type_)
    if type_ in ("pred", "amount", "tf32"):
        return 1 if type_ == "pred" else 32
    return format_.bits * count if format_ else int(type_[1:])


def signed(bits, size):
    return (bits + 2 ** (size - 1)) % 2**size - 2 ** (size - 1)


def edges(type_):
    format_, size = element_of(type_)[0], width(type_)
    if type_ == "amount":  # of shifts, and positions and lengths of fields
        return [0, 1, 7, 8, 15, 16, 31, 32, 33, 63, 64, 255, 256, 2**32 - 1]
    if format_:
        normal, top, one = 2**format_.fraction_bits, format_.largest_bits, format_.encode(1)
        positive = [0, 1, normal, one, top, top + 1]
        others = [normal - 1, one + 1, format_.canonical_nan]
        return [*positive, *(x | 1 << format_.bits - 1 for x in positive), *others]
    half = 2 ** (size - 1)
    return [
        x % 2**size
        for x in (
            0,
            1,
            2,
            -1,
            -2,
            half,
            half - 1,
            half + 1,
            127,
            128,
            -129,
            0xFFFF,
            2**24 + 1,
            -(2**23),
        )
    ]


def random_value(type_, generator):
    format_, count = element_of(type_)
    if count == 2:
        part = type_.removesuffix("x2")
        return random_value(part, generator) << format_.bits | random_value(part, generator)
    kind = generator.random()
    if kind < 0.2:
        return generator.choice(edges(type_))
    if type_ == "amount":
        return generator.randrange(40)
    if format_ and kind < 0.8:
        # Few digits, so that sums cancel and ties happen, at scales that integers and halves have.
        digits = generator.choice([3, 9, 12, 25, 54])
        scale = Fraction(2) ** generator.choice(
            [0, 0, 0, 1, 3, 8, 15, 16, 31, 32, 63, -14, -24, -126]
        )
        return format_.encode(
            Fraction(generator.randrange(-(2**digits), 2**digits), 2 ** (digits - 1)) * scale
        )
    bits = generator.getrandbits(width(type_))
    return (
        bits
        if kind < 0.7 or format_
        else (signed(bits, width(type_)) >> generator.randrange(width(type_))) % 2 ** width(type_)
    )
