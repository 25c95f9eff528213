"""What each instruction of the two ALUs gives, from the manual, in exact arithmetic.

A model takes its sources as Python numbers of their types. `s` has the rest: `old` is the
destination's value, `scc` and `vcc` the flags, and `bits` the width. A pair is a result and a flag.
"""

import math
import operator
from fractions import Fraction
from typing import NamedTuple

import mpmath as mp
from conformance.numbers import (
    FORMATS,
    add,
    is_nan,
    is_negative,
    multiply,
    reciprocal,
    round_to_integer,
    signed,
    square_root,
)

INF, NAN = math.inf, math.nan


class Near(NamedTuple):
    value: float
    absolute: float = 0  # the error that is allowed beside 2 ulps


class Unflushed(NamedTuple):
    value: float


def bit(x, n):
    return x >> n & 1


def nonzero(x, s):
    return x, x % 2**s.bits != 0


def first(positions):
    return next(iter(positions), -1)


def parts(x, width=8, count=4):
    return [x >> width * i & 2**width - 1 for i in range(count)]


def packed(values, width=8):
    return sum(value % 2**width << width * i for i, value in enumerate(values))


def clamp(x, low, high):
    return max(low, min(high, x))


def field(x, position, width, is_signed):
    value = x >> position & 2**width - 1
    return signed(value, width) if is_signed and width else value


def from_top(x, bits, wanted):
    return first(i for i in range(bits) if bit(x, bits - 1 - i) == wanted)


def sad(x, y, width=8, masked=False):
    pairs = zip(parts(x, width, 32 // width), parts(y, width, 32 // width), strict=True)
    return sum(abs(a - b) for a, b in pairs if b or not masked)


def permuted(high, low, selector):
    whole = high << 32 | low
    if selector >= 12:
        return 255 * (selector > 12)
    return whole >> 8 * selector if selector < 8 else -bit(whole, 16 * (selector - 8) + 15)


LOGIC = {
    "and": lambda x, y: x & y, "or": lambda x, y: x | y, "xor": lambda x, y: x ^ y, "andn2": lambda x, y: x & ~y,
    "orn2": lambda x, y: x | ~y, "nand": lambda x, y: ~(x & y), "nor": lambda x, y: ~(x | y), "xnor": lambda x, y: ~(x ^ y),
}  # fmt: skip
RELATIONS = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}
RELATIONS |= {
    "lg": lambda x, y: x < y or x > y,
    "o": lambda x, y: x == x and y == y,
    "t": lambda x, y: True,
}
RELATIONS |= {
    f"n{name}": lambda x, y, holds=holds: not holds(x, y) for name, holds in RELATIONS.items()
}
RELATIONS |= {"u": RELATIONS["no"], "f": RELATIONS["nt"], "tru": RELATIONS["t"]}

SCALAR = {
    **{f"s_{name}_b..": lambda s, x, y, f=f: nonzero(f(x, y), s) for name, f in LOGIC.items()},
    **{f"s_cmp_{name}_...": lambda s, x, y, f=f: (s.old, f(x, y)) for name, f in RELATIONS.items()},
    **{
        f"s_cmpk_{name}_...": lambda s, k, f=f: (s.old, f(s.old, k))
        for name, f in RELATIONS.items()
    },
    "s_add_u32": lambda s, x, y: (x + y, x + y >= 2**32),
    "s_addc_u32": lambda s, x, y: (x + y + s.scc, x + y + s.scc >= 2**32),
    "s_sub_u32": lambda s, x, y: (x - y, x < y),
    "s_subb_u32": lambda s, x, y: (x - y - s.scc, x < y + s.scc),
    "s_add_i32": lambda s, x, y: (x + y, x + y != signed(x + y, 32)),
    "s_addk_i32": lambda s, k: (s.old + k, s.old + k != signed(s.old + k, 32)),
    "s_sub_i32": lambda s, x, y: (x - y, x - y != signed(x - y, 32)),
    "s_min_.32": lambda s, x, y: (min(x, y), x < y),
    "s_max_.32": lambda s, x, y: (max(x, y), x > y),
    "s_cselect_b..": lambda s, x, y: x if s.scc else y,
    "s_cmovk?_...": lambda s, x: x if s.scc else s.old,
    "s_movk?_...": lambda s, x: x,
    "s_lshl_b..": lambda s, x, n: nonzero(x << n % s.bits, s),
    "s_[la]shr_...": lambda s, x, n: nonzero(x >> n % s.bits, s),
    "s_bfm_b..": lambda s, width, at: 2 ** (width % s.bits) - 1 << at % s.bits,
    "s_mul_i32": lambda s, x, y: x * y,
    "s_mulk_i32": lambda s, k: s.old * k,
    "s_bfe_...": lambda s, x, y: nonzero(field(x, y % s.bits, y >> 16 & 127, "_i" in s.name), s),
    "s_absdiff_i32": lambda s, x, y: nonzero(abs(signed(x - y, 32)), s),
    "s_abs_i32": lambda s, x: nonzero(abs(x), s),
    "s_not_b..": lambda s, x: nonzero(~x, s),
    "s_wqm_b..": lambda s, x: nonzero(packed([-bool(quad) for quad in parts(x, 4, 16)], 4), s),
    "s_quadmask_b..": lambda s, x: nonzero(packed([bool(quad) for quad in parts(x, 4, 16)], 1), s),
    "s_brev_b..": lambda s, x: packed(parts(x, 1, s.bits)[::-1], 1),
    "s_bcnt._i32_b..": lambda s, x: nonzero(parts(x, 1, s.bits).count(int(s.name[6])), s),
    "s_ff._i32_b..": lambda s, x: first(i for i in range(s.bits) if bit(x, i) == int(s.name[4])),
    "s_flbit_i32_b..": lambda s, x: from_top(x, s.bits, 1),
    "s_flbit_i32(_i64)?": lambda s, x: from_top(x, s.bits, x >= 0),
    "s_sext_i32_i8": lambda s, x: signed(x, 8),
    "s_sext_i32_i16": lambda s, x: signed(x, 16),
    "s_bitset0_b..": lambda s, n: s.old & ~(1 << n % s.bits),
    "s_bitset1_b..": lambda s, n: s.old | 1 << n % s.bits,
    "s_bitcmp._b..": lambda s, x, n: (s.old, bit(x, n % s.bits) == int(s.name[8])),
}

INTEGER = {
    **{f"v_{name}_b32": lambda s, x, y, f=f: f(x, y) for name, f in LOGIC.items()},
    "v_mov_b32": lambda s, x: x,
    "v_not_b32": lambda s, x: ~x,
    "v_cndmask_b32": lambda s, x, y, flag: y if flag else x,
    "v_addc?_u..": lambda s, x, y, c=0: (x + y + c, x + y + c >= 2**32),
    "v_subb?_u..": lambda s, x, y, c=0: (x - y - c, x < y + c),
    "v_subb?rev_u..": lambda s, x, y, c=0: (y - x - c, y < x + c),
    "v_mul_(lo_u..|.32_.24)": lambda s, x, y: x * y,
    "v_mul_hi_.*": lambda s, x, y: x * y >> 32,
    "v_mad_[iu].*": lambda s, x, y, z: (x * y + z, bit(x * y + z, 64)),
    "v_min3?_[iu]..": lambda s, *xs: min(xs),
    "v_max3?_[iu]..": lambda s, *xs: max(xs),
    "v_med3_[iu]32": lambda s, *xs: sorted(xs)[1],
    "v_lshlrev_b..": lambda s, n, x: x << n % s.bits,
    "v_[la]shrrev_...": lambda s, n, x: x >> n % s.bits,
    "v_bfrev_b32": lambda s, x: packed(parts(x, 1, 32)[::-1], 1),
    "v_ffbh_.32": lambda s, x: from_top(x, 32, x >= 0),
    "v_ffbl_b32": lambda s, x: first(i for i in range(32) if bit(x, i)),
    "v_bcnt_u32_b32": lambda s, x, y: x.bit_count() + y,
    "v_mbcnt_lo_u32_b32": lambda s, x, y: (x % 2**s.lane).bit_count() + y,
    "v_mbcnt_hi_u32_b32": lambda s, x, y: ((x << 32) % 2**s.lane).bit_count() + y,
    "v_bfm_b32": lambda s, width, at: 2 ** (width % 32) - 1 << at % 32,
    "v_bfe_.32": lambda s, x, at, width: field(x, at % 32, width % 32, "_i" in s.name),
    "v_bfi_b32": lambda s, mask, x, y: mask & x | ~mask & y,
    "v_alignbit_b32": lambda s, high, low, n: (high << 32 | low) >> n % 32,
    "v_alignbyte_b32": lambda s, high, low, n: (high << 32 | low) >> n % 4 * 8,
    "v_perm_b32": lambda s, high, low, choices: packed(
        permuted(high, low, choice) for choice in parts(choices)
    ),
    "v_lerp_u8": lambda s, *xs: packed(
        x + y + z % 2 >> 1 for x, y, z in zip(*map(parts, xs), strict=True)
    ),
    r"v_m?sad_u\d+": lambda s, x, y, z: sad(x, y, s.bits, s.name[2] == "m") + z,
    "v_sad_hi_u8": lambda s, x, y, z: (sad(x, y) << 16) + z,
    "v_m?qsad_pk_u16_u8": lambda s, x, y, z: packed(
        [sad(x >> 8 * i, y, 8, s.name[2] == "m") + p for i, p in enumerate(parts(z, 16))], 16
    ),
    "v_mqsad_u32_u8": lambda s, x, y, z: packed(
        [sad(x >> 8 * i, y, 8, True) + p for i, p in enumerate(parts(z, 32))], 32
    ),
    "v_cvt_pk_u16_u32": lambda s, *xs: packed([min(x, 65535) for x in xs], 16),
    "v_cvt_pk_i16_i32": lambda s, *xs: packed([clamp(x, -32768, 32767) for x in xs], 16),
}


def is_finite(x):
    return not isinstance(x, float) or math.isfinite(x)


def to_integer(x, mode, low, high):
    return (
        0
        if is_nan(x)
        else clamp(round_to_integer(Fraction(x), mode) if is_finite(x) else x, low, high)
    )


def integral(x, mode):
    return (
        x
        if isinstance(x, float)
        else Fraction(round_to_integer(x, mode)) or (-0.0 if x < 0 else 0.0)
    )


def exactly(n):
    return Fraction(n) or 0.0


def exponent_of(x):
    return 0 if isinstance(x, float) else FORMATS["f64"].exponent(x * 2**200) - 199


def extreme(s, choose, xs):
    numbers = [x for x in xs if not is_nan(x)]
    if s.signalling or not numbers:
        return NAN
    return Unflushed(choose(numbers, key=lambda x: (x, not is_negative(x))))


def median(xs, key):
    return sorted(xs, key=key)[1 if len(xs) == 3 else 0]


def legacy_product(x, y):
    return 0.0 if x == 0 or y == 0 else multiply(x, y)


def unfused(s, x, y, z):
    x, y, z = map(s.format.flush, (x, y, z))
    product = (legacy_product if "legacy" in s.name else multiply)(x, y)
    total = add(s.format.flush(s.rounded(product)), z, s.mode)
    return s.format.flush(s.rounded(total))


def approximate(s, function, x):
    flush = s.format.flush if s.bits == 32 else lambda x: x
    return Near(flush(s.rounded(function(flush(x)))))


def of_mpmath(function, x):
    return Fraction(float(function(mp.mpf(x.numerator) / x.denominator))) or 0.0


def wave(function, x, beyond):
    if not is_finite(x):
        return NAN
    return Near(beyond if abs(x) > 256 else of_mpmath(function, 2 * Fraction(x)), 1e-6)


def logarithm(x):
    if isinstance(x, float) or x < 0:
        return -INF if x == 0 else x if x > 0 else NAN
    return of_mpmath(lambda x: mp.log(x, 2), x)


def power(x):
    return (
        NAN
        if is_nan(x)
        else INF
        if x > 200
        else 0.0
        if x < -200
        else of_mpmath(lambda x: 2**x, Fraction(x))
    )


def fraction(s, x):
    if not is_finite(x):
        return NAN
    return min(
        add(x, -integral(x, "rm"), s.mode), 1 - Fraction(1, 2 ** (s.format.fraction_bits + 1))
    )


def cube(x, y, z):
    """The face, its two coordinates, and twice the major axis."""
    if abs(z) >= abs(x) and abs(z) >= abs(y):
        return 4 + (z < 0), -x if z < 0 else x, -y, 2 * z
    if abs(y) >= abs(x):
        return 2 + (y < 0), x, -z if y < 0 else z, 2 * y
    return exactly(int(x < 0)), z if x < 0 else -z, -y, 2 * x


def class_of(s, x):
    if is_nan(x):
        return int(not s.signalling)
    rank = (x != 0) + (abs(x) >= s.format.smallest_normal) + (abs(x) == INF)
    return 5 - rank if is_negative(x) else 6 + rank


def fixed_up(s, quotient, divisor, dividend):
    if isinstance(divisor, float) or isinstance(dividend, float):
        return multiply(dividend, reciprocal(divisor))
    above, below = (
        s.format.exponent(x) - (abs(x) < s.format.smallest_normal) for x in (dividend, divisor)
    )
    vanishes = above - below < s.format.lowest_exponent - 1 - s.format.fraction_bits
    size = 0.0 if vanishes else INF if is_nan(quotient) else abs(quotient)
    return -size if dividend / divisor < 0 else size


def two_over_pi(s, x, segment):
    exponent = 2047 if not is_finite(x) else FORMATS["f64"].exponent(x) + 1023
    skipped = segment % 32 * 53 + max(exponent - 1077, 0)
    with mp.workprec(1400):
        digits = int(mp.floor(2 / mp.pi * 2**1201))
    value = (
        (digits << skipped + 53 >> 1201)
        % 2**53
        * Fraction(2) ** (128 * (exponent >= 1968) - 53 - skipped)
    )
    return s.format.decode(s.format.encode(value or 0.0, "rz"))


def with_byte(word, index, x):
    return word & ~(255 << index % 4 * 8) | to_integer(x, "rn", 0, 255) << index % 4 * 8


def toward_zero_half(s, x):
    return (
        0x7FFF
        if is_nan(x)
        else FORMATS["f16"].encode(FORMATS["f16"].flush(x) if s.flushes else x, "rz")
    )


FLOATING = {
    **{
        f"v_cmpx?_{name}_...": lambda s, x, y, f=f: (s.old, f(x, y))
        for name, f in RELATIONS.items()
    },
    "v_cmpx?_class_f..": lambda s, x, classes: (s.old, bit(classes, class_of(s, x))),
    "v_add_f..": lambda s, x, y: add(x, y, s.mode),
    "v_sub_f..": lambda s, x, y: add(x, -y, s.mode),
    "v_subrev_f..": lambda s, x, y: add(y, -x, s.mode),
    "v_mul_f..": lambda s, x, y: multiply(x, y),
    "v_mul_legacy_f32": lambda s, x, y: legacy_product(x, y),
    "v_fma_f..": lambda s, x, y, z: add(multiply(x, y), z, s.mode),
    "v_mad(mk|ak|_legacy|)_f..": unfused,
    "v_mac_f..": lambda s, x, y: unfused(s, x, y, s.old),
    "v_min3?_f..": lambda s, *xs: extreme(s, min, xs),
    "v_max3?_f..": lambda s, *xs: extreme(s, max, xs),
    "v_med3_f32": lambda s, *xs: extreme(s, median, xs),
    **{
        f"v_{name}_f..": lambda s, x, mode=mode: integral(x, mode)
        for name, mode in (("trunc", "rz"), ("ceil", "rp"), ("floor", "rm"), ("rndne", "rn"))
    },
    "v_fract_f..": fraction,
    "v_ldexp_f..": lambda s, x, n: multiply(x, Fraction(2) ** clamp(n, -3000, 3000)),
    "v_frexp_exp_.*": lambda s, x: exponent_of(x),
    "v_frexp_mant_f..": lambda s, x: multiply(x, Fraction(2) ** -exponent_of(x)),
    "v_rcp(_iflag)?_f..": lambda s, x: approximate(s, reciprocal, x),
    "v_sqrt_f..": lambda s, x: approximate(s, square_root, x),
    "v_rsq_f..": lambda s, x: approximate(s, lambda x: reciprocal(square_root(x)), x),
    "v_exp(_legacy)?_f..": lambda s, x: approximate(s, power, x),
    "v_log(_legacy)?_f..": lambda s, x: approximate(s, logarithm, x),
    "v_sin_f..": lambda s, x: wave(mp.sinpi, x, 0.0),
    "v_cos_f..": lambda s, x: wave(mp.cospi, x, 1),
    **{
        f"v_cube{name}_f32": lambda s, *xs, i=i: cube(*xs)[i]
        for i, name in enumerate(("id", "sc", "tc", "ma"))
    },
    "v_div_fixup_f..": fixed_up,
    "v_trig_preop_f64": two_over_pi,
    "v_cvt_f.._f..": lambda s, x: x,
    r"v_cvt_f.._[iu]\d\d": lambda s, x: exactly(x),
    "v_cvt_f32_ubyte.": lambda s, x: exactly(parts(x)[int(s.name[-1])]),
    "v_cvt_off_f32_i4": lambda s, x: exactly(Fraction(signed(x, 4), 16)),
    "v_cvt_u.._f..": lambda s, x: to_integer(x, "rz", 0, 2 ** int(s.name[7:9]) - 1),
    "v_cvt_i.._f..": lambda s, x: to_integer(
        x, "rz", -(2 ** (int(s.name[7:9]) - 1)), 2 ** (int(s.name[7:9]) - 1) - 1
    ),
    "v_cvt_flr_i32_f32": lambda s, x: to_integer(x, "rm", -(2**31), 2**31 - 1),
    "v_cvt_rpi_i32_f32": lambda s, x: to_integer(add(x, Fraction(1, 2)), "rm", -(2**31), 2**31 - 1),
    "v_cvt_pk_u8_f32": lambda s, x, index, word: with_byte(word, index, x),
    "v_cvt_pkaccum_u8_f32": lambda s, x, index: with_byte(s.old, index, x),
    "v_cvt_pknorm_i16_f32": lambda s, *xs: packed(
        [to_integer(x * 32767, "rn", -32767, 32767) for x in xs], 16
    ),
    "v_cvt_pknorm_u16_f32": lambda s, *xs: packed(
        [to_integer(x * 65535, "rn", 0, 65535) for x in xs], 16
    ),
    "v_cvt_pkrtz_f16_f32": lambda s, *xs: packed([toward_zero_half(s, x) for x in xs], 16),
}
MODELS = SCALAR | INTEGER | FLOATING
