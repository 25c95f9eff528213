"""`cvt`, between every two types."""

import math
from fractions import Fraction
from functools import partial
from itertools import product

from conformance import integers
from conformance.floats import MODES, elements, packed, rounded
from conformance.form import plain
from conformance.integers import clamp, typed, value
from conformance.numbers import FORMATS, element_of, is_nan, is_negative, round_to_integer, width

INTEGERS = ["u8", "s8", *integers.TYPES]
FLOATS = ["f16", "f32", "f64"]


def flushing(*types):
    return ["", ".ftz"] if "f32" in types else [""]


def between_integers(target, source):
    yield typed(f"cvt.{target}.{source}", target, source, lambda a: a)
    if any(clamp(x, target) != x for x in (clamp(-(2**64), source), clamp(2**64, source))):
        yield typed(f"cvt.sat.{target}.{source}", target, source, partial(clamp, type_=target))


def whole(x, mode):
    if isinstance(x, float):
        return x
    return Fraction(round_to_integer(x, mode)) or (-0.0 if is_negative(x) else 0.0)


def to_integer(target, source, mode, ftz, bits):
    (x,) = elements(bits, source, ftz)
    if is_nan(x):
        return 1 << width(target) - 1 if source == "f64" or width(target) == 64 else 0
    return int(clamp(whole(x, mode), target))


def between_floats(target, source):
    def model(mode, options, bits):
        (x,) = elements(bits, source, "ftz" in options and source == "f32")
        x = whole(x, mode[:2]) if mode.endswith("i") else x
        return rounded(
            FORMATS[target],
            x,
            mode[:2] or "rn",
            options if target == "f32" else options.replace("ftz", ""),
        )

    narrows = width(target) < width(source)
    modes = MODES if narrows else ["", *(f"{mode}i" for mode in MODES if target == source)]
    for mode, ftz, sat in product(modes, flushing(target, source), ["", ".sat"]):
        yield plain(
            f"cvt{'.' * bool(mode)}{mode}{ftz}{sat}.{target}.{source}",
            target,
            source,
            partial(model, mode, ftz + sat),
        )


def narrow_formats():
    def model(target, source, mode, options, *operands):
        format_ = element_of(target)[0]
        values = [x for bits in operands[::-1] for x in elements(bits, source)]
        parts = [rounded(format_, x, mode, options, "satfinite" in options) for x in values]
        if target == "tf32":  # its lowest 13 bits are unspecified
            return lambda bits: (
                parts[0] == bits >> 13
                if isinstance(parts[0], int)
                else math.isnan(FORMATS["f32"].decode(bits))
            )
        return packed(format_.bits, parts)

    def form(target, source, mode, options):
        count = element_of(target)[1] // element_of(source)[1]
        return plain(
            f"cvt.{mode}{options}.{target}.{source}",
            target,
            " ".join([source] * count),
            partial(model, target, source, mode, options),
        )

    for target, mode, relu, finite in product(
        ["f16", "bf16", "f16x2", "bf16x2"], ["rn", "rz"], ["", ".relu"], ["", ".satfinite"]
    ):
        yield form(target, "f32", mode, relu + finite)
    for byte, relu in product(["e4m3x2", "e5m2x2"], ["", ".relu"]):
        yield form(byte, "f32", "rn", f".satfinite{relu}")
        yield form(byte, "f16x2", "rn", f".satfinite{relu}")
        yield form("f16x2", byte, "rn", relu)
    yield form("tf32", "f32", "rna", "")
    yield form("tf32", "f32", "rna", ".satfinite")
    yield plain("cvt.f32.bf16", "f32", "bf16", partial(model, "f32", "bf16", "rn", ""))


def pack(target, a, b, c=0):
    size = width(target)
    high, low = (clamp(value(x, "s32"), target) % 2**size for x in (a, b))
    return (c << size | high) << size | low


def forms():
    for target, source in product(INTEGERS, INTEGERS):
        yield from between_integers(target, source)
    for integer, real, mode in product(INTEGERS, FLOATS, MODES):
        yield typed(
            f"cvt.{mode}.{real}.{integer}", real, integer, partial(FORMATS[real].encode, mode=mode)
        )
        for ftz in flushing(real):
            yield plain(
                f"cvt.{mode}i{ftz}.{integer}.{real}",
                integer,
                real,
                partial(to_integer, integer, real, mode, ftz),
            )
    for target, source in product(FLOATS, FLOATS):
        yield from between_floats(target, source)
    yield from narrow_formats()
    for sign, size in product("us", (2, 4, 8, 16)):
        rest = " b32" * (size < 16)
        yield plain(
            f"cvt.pack.sat.{sign}{size}.s32{rest.replace(' ', '.')}",
            "b32",
            f"s32 s32{rest}",
            partial(pack, f"{sign}{size}"),
        )
