"""What the manual says of each arithmetic instruction, in exact arithmetic.

A model takes the instruction and one element of each source. Integers are signed if their type is,
and floats are Fractions, or else Python's zeros, infinities and NaN.
"""

import math
import operator
from fractions import Fraction

from conformance import numbers
from conformance.numbers import add, is_nan, is_negative, multiply, round_to_integer, signed
from gcn3.models import two_over_pi

RELATIONS = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}


def is_ordinary(x):
    return not isinstance(x, float)


def split(bits, size, count):
    return [bits >> size * i & 2**size - 1 for i in range(count)]


def join(parts, size):
    return sum(part % 2**size << size * i for i, part in enumerate(parts))


def quotient(s, x, y):
    return None if not y or (x, y) == (-(2 ** (s.size - 1)), -1) else int(Fraction(x, y))


def product24(s, x, y):
    return math.prod(signed(v, 24) if s.signed else v % 2**24 for v in (x, y))


def field_mask(s, position, width):
    position, width = position % s.size, width % s.size
    return None if position + width > s.size else 2**width - 1 << position


def bit_extract(s, x, position, width):
    mask = field_mask(s, position, width)
    if not mask:
        return mask
    found = (x & mask) >> position % s.size
    return signed(found, width % s.size) if s.signed else found


def bit_insert(s, x, y, position, width):
    mask = field_mask(s, position, width)
    return None if mask is None else x & ~mask | y << position % s.size & mask


def first_bit(s, x):
    x = ~x if x < 0 else x
    return s.source_size - x.bit_length() if x else -1


def differences(x, y, size, masked=False):
    pairs = zip(split(x, size, 32 // size), split(y, size, 32 // size), strict=True)
    return sum(abs(a - b) for a, b in pairs if b or not masked)


def four_differences(s, window, reference, starts):
    sums = (differences(window >> 8 * i, reference, 8, "mq" in s.opcode) for i in range(4))
    return join(map(operator.add, sums, split(starts, 16, 4)), 16)


INTEGERS = {
    "add": lambda s, x, y: x + y,
    "sub": lambda s, x, y: x - y,
    "mul": lambda s, x, y: x * y,
    "mulhi": lambda s, x, y: x * y >> s.size,
    "div": quotient,
    "rem": lambda s, x, y: x - y * int(Fraction(x, y)) if y else None,
    "min amd_gcn_min amd_gcn_min3": lambda s, *x: min(x),
    "max amd_gcn_max amd_gcn_max3": lambda s, *x: max(x),
    "amd_gcn_med3": lambda s, *x: sorted(x)[1],
    "abs": lambda s, x: abs(x),
    "neg": lambda s, x: -x,
    "mad amd_gcn_madu amd_gcn_mads": lambda s, x, y, z: x * y + z,
    "carry": lambda s, x, y: x % 2**s.size + y % 2**s.size >> s.size,
    "borrow": lambda s, x, y: x % 2**s.size < y % 2**s.size,
    "mul24": product24,
    "mul24hi": lambda s, x, y: product24(s, x, y) >> 32,
    "mad24": lambda s, x, y, z: product24(s, x, y) + z,
    "mad24hi": lambda s, x, y, z: (product24(s, x, y) >> 32) + z,
    "shl": lambda s, x, n: x << n % s.size,
    "shr": lambda s, x, n: x >> n % s.size,
    "and": lambda s, x, y: x & y,
    "or": lambda s, x, y: x | y,
    "xor": lambda s, x, y: x ^ y,
    "not": lambda s, x: ~x,
    "popcount": lambda s, x: x.bit_count(),
    "bitextract": bit_extract,
    "bitinsert": bit_insert,
    "bitmask": field_mask,
    "amd_gcn_bfm": lambda s, width, position: 2 ** (width % 32) - 1 << position % 32,
    "bitrev": lambda s, x: int(f"{x:0{s.size}b}"[::-1], 2),
    "bitselect": lambda s, mask, x, y: x & mask | y & ~mask,
    "firstbit": first_bit,
    "lastbit": lambda s, x: (x & -x).bit_length() - 1,
    "bitalign": lambda s, low, high, n: (high << 32 | low) >> n % 32,
    "bytealign": lambda s, low, high, n: (high << 32 | low) >> n % 4 * 8,
    "lerp": lambda s, x, y, up: x + y + up % 2 >> 1,
    "amd_gcn_msad": lambda s, x, y, z: differences(x, y, 8, masked=True) + z,
    "amd_gcn_sadw": lambda s, x, y, z: differences(x, y, 16) + z,
    "amd_gcn_sadd": lambda s, x, y, z: differences(x, y, 32) + z,
    "amd_gcn_qsad amd_gcn_mqsad": four_differences,
}


def integral(mode):
    def model(s, x):
        whole = round_to_integer(x, mode) if is_ordinary(x) else x
        return Fraction(whole) or math.copysign(0, x) if is_ordinary(x) else x

    return model


def fraction(s, x):
    if not is_ordinary(x):
        return x if is_nan(x) else math.copysign(0, x)
    rest = x - math.floor(x) or 0.0
    largest = 1 - s.format.ulp(Fraction(1, 2))
    return largest if s.format.decode(s.format.encode(rest, s.mode)) > largest else rest


def extreme(choose):
    def model(s, *values):
        if s.has_signalling and not s.opcode.startswith("amd"):
            return math.nan
        kept = [x for x in values if not is_nan(x)]
        return choose(kept, key=lambda x: (x, not is_negative(x))) if kept else math.nan

    return model


def median(s, *values):
    if any(map(is_nan, values)):
        return extreme(min)(s, *values)
    return sorted(values, key=lambda x: (x, not is_negative(x)))[1]


def exponent_of(x):
    return math.frexp(x)[1] if is_ordinary(x) else 0


FLOATS = {
    "add": lambda s, x, y: add(x, y, s.mode),
    "sub": lambda s, x, y: add(x, -y, s.mode),
    "mul": lambda s, x, y: multiply(x, y),
    "fma mad nfma": lambda s, x, y, z: add(multiply(x, y), z, s.mode),
    "div amd_gcn_divrelaxed amd_gcn_divrelaxednarrow": lambda s, x, y: multiply(
        x, numbers.reciprocal(y)
    ),
    "sqrt nsqrt": lambda s, x: numbers.square_root(x),
    "nrcp": lambda s, x: numbers.reciprocal(x),
    "fract": fraction,
    "ceil": integral("rp"),
    "floor": integral("rm"),
    "trunc": integral("rz"),
    "rint": integral("rn"),
    "min amd_gcn_min amd_gcn_min3": extreme(min),
    "max amd_gcn_max amd_gcn_max3": extreme(max),
    "amd_gcn_med3": median,
    "amd_gcn_fldexp": lambda s, x, n: multiply(x, Fraction(2) ** max(min(n, 5000), -5000)),
    "amd_gcn_frexp_mant": lambda s, x: multiply(x, Fraction(2) ** -exponent_of(x)),
    "amd_gcn_frexp_exp": lambda s, x: exponent_of(x),
    "amd_gcn_trig_preop": two_over_pi,
}


def compare(s, x, y):
    name = s.modifiers[0].removeprefix("s")
    if is_nan(x) or is_nan(y):
        holds = name == "nan" or name[2:] == "u"
    else:
        holds = name == "num" or (name != "nan" and RELATIONS[name[:2]](x, y))
    return (Fraction(1) if holds else 0.0) if s.format else -holds


def integer_range(s):
    return -(2 ** (s.size - 1)) * s.signed, 2 ** (s.size - s.signed) - 1


def convert(s, x):
    if s.size == 1:
        return x != 0
    if s.format:
        return x if s.sources[0][0] == "f" else Fraction(x) or 0.0
    if s.sources[0][0] != "f":
        return -x if s.sources[0] == "b1" and s.signed and s.size >= 32 else x
    low, high = integer_range(s)
    whole = round_to_integer(x, s.mode) if is_ordinary(x) else 0 if x == 0 else x
    if low <= whole <= high:
        return whole
    return None if "sat" not in s.modifiers else 0 if is_nan(x) else high if x > 0 else low


def classify(s, x, mask):
    format_ = numbers.FORMATS[s.sources[0]]
    rank = (x != 0) + (abs(x) >= format_.smallest_normal) + (abs(x) == math.inf)
    bit = (not s.has_signalling) if is_nan(x) else 5 - rank if is_negative(x) else 6 + rank
    return mask >> bit & 1


MIXED = {"cmp": compare, "cvt": convert, "class": classify}


def shuffled(s, x, y):
    choices = split(s.constant, s.count.bit_length() - 1, s.count)
    return [(x, y)[i >= s.count // 2][choice] for i, choice in enumerate(choices)]


def interleaved(s, x, y):
    half = slice(s.count // 2, None) if s.opcode.endswith("hi") else slice(s.count // 2)
    return [value for pair in zip(x[half], y[half], strict=True) for value in pair]


def byte_of(bits):
    x = numbers.FORMATS["f32"].decode(bits)
    return 0 if is_nan(x) else round(min(max(x, 0), 255))


# These take and give the bits of all elements.
WHOLE = {
    "mov": lambda s, x: x,
    "abs": lambda s, x: [v % 2 ** (s.size - 1) for v in x],
    "neg": lambda s, x: [v ^ 2 ** (s.size - 1) for v in x],
    "copysign": lambda s, x, y: [
        a ^ (a ^ b) & 2 ** (s.size - 1) for a, b in zip(x, y, strict=True)
    ],
    "cmov": lambda s, c, x, y: [a if k else b for k, a, b in zip(c, x, y, strict=True)],
    "shuffle": shuffled,
    "unpacklo unpackhi": interleaved,
    "pack": lambda s, x, new, i: [new[0] if j == i[0] % s.count else v for j, v in enumerate(x)],
    "unpack": lambda s, x, i: [
        signed(x[i[0] % len(x)], s.source_size) if s.signed else x[i[0] % len(x)]
    ],
    "sad": lambda s, x, y, z: [sum(map(abs, map(operator.sub, x, y))) + z[0]],
    "sadhi": lambda s, x, y, z: [z[0], sum(map(abs, map(operator.sub, x, y))) + z[1]],
    "packcvt": lambda s, *x: [byte_of(each[0]) for each in x],
    "unpackcvt": lambda s, x: [numbers.FORMATS["f32"].encode(x[s.constant])],
}


def find(table, opcode):
    return next((model for names, model in table.items() if opcode in names.split()), None)
