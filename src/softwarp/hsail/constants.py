"""Parses constants, and lays out their bytes."""

import re
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from softwarp._text import quoted
from softwarp.hsail import enumerations as brig
from softwarp.hsail.entries import (
    Constant,
    ConstantList,
    ImageConstant,
    Operand,
    Padding,
    SamplerConstant,
)
from softwarp.hsail.lexer import Tokens
from softwarp.hsail.spelling import TYPES, integer, spellings
from softwarp.hsail.types import Type

_SUFFIXES = {"h": Type.F16, "f": Type.F32, "d": Type.F64, "": Type.F64}
_FRACTION_BITS = {Type.F16: 10, Type.F32: 23, Type.F64: 52}
_RAW = re.compile(r"0(?:(h)[0-9a-f]{4}|(f)[0-9a-f]{8}|(d)[0-9a-f]{16})")
_DECIMAL = re.compile(r"(?=.*[.e])(\d*)\.?(\d*)(?:e([+-]?\d+))?([hfd]?)")
_HEXADECIMAL = re.compile(r"0x(?=\.?[0-9a-f])([0-9a-f]*)\.?([0-9a-f]*)p([+-]?\d+)([hfd]?)")
_LONGEST_NUMBER, _LARGEST_EXPONENT = 1024, 10_000

_PROPERTIES: dict[type, dict[str, dict[str, Any] | None]] = {
    ImageConstant: {
        "geometry": spellings(brig.ImageGeometry),
        "channel_order": spellings(brig.ImageChannelOrder),
        "channel_type": spellings(brig.ImageChannelType),
        **dict.fromkeys(("width", "height", "depth", "array")),
    },
    SamplerConstant: {
        "coord": spellings(brig.SamplerCoordNormalization),
        "filter": spellings(brig.SamplerFilter),
        "addressing": spellings(brig.SamplerAddressing),
    },
}


def constant_of(type_: Type, number: int) -> Constant:
    return Constant(type_.stored, (number % (1 << type_.bits)).to_bytes(type_.size, "little"))


def pieces(initial: Operand) -> Iterator[tuple[int, Operand]]:
    """The bytes, images and samplers of an initialiser by their offsets, and then its end."""
    offset, rest = 0, [initial]
    while rest:
        piece = rest.pop()
        if isinstance(piece, ConstantList):
            rest += reversed(piece.elements)
        elif isinstance(piece, Padding):
            offset += -offset % (piece.align.size or 1)
        else:
            yield offset, piece
            offset += len(piece.data) if isinstance(piece, Constant) else Type.SAMP.size
    yield offset, Constant(Type.NONE, b"")


def size_of(initial: Operand) -> int:
    return [*pieces(initial)][-1][0]


def _nearest(value: Fraction, type_: Type) -> int:
    """The bits of the float, with ties to even."""
    fraction_bits = _FRACTION_BITS[type_]
    bias = (1 << type_.bits - fraction_bits - 2) - 1
    exponent = value.numerator.bit_length() - value.denominator.bit_length()
    exponent = max(exponent - (value < Fraction(2) ** exponent), 1 - bias) if value else 1 - bias
    digits = round(value / Fraction(2) ** (exponent - fraction_bits))
    return min((exponent + bias - 1 << fraction_bits) + digits, 2 * bias + 1 << fraction_bits)


def _float(text: str) -> tuple[Type, int] | None:
    if found := _RAW.fullmatch(text):
        return _SUFFIXES[text[1]], int(text[2:], 16)
    for pattern, digit_base, base, step in (_DECIMAL, 10, 10, 1), (_HEXADECIMAL, 16, 2, 4):
        if len(text) <= _LONGEST_NUMBER and (found := pattern.fullmatch(text)):
            whole, fraction, exponent, suffix = found.groups()
            power = max(min(int(exponent or 0), _LARGEST_EXPONENT), -_LARGEST_EXPONENT)
            scale = Fraction(base) ** (power - step * len(fraction))
            type_ = _SUFFIXES[suffix]
            return type_, _nearest(int(whole + fraction, digit_base) * scale, type_)
    return None


def alignment(tokens: Tokens) -> brig.Alignment:
    """After the word `align`."""
    tokens.expect("(")
    size = tokens.integer()
    tokens.expect(")")
    if f"ALIGN_{size}" not in brig.Alignment.__members__:
        raise tokens.error(f"{size} is no alignment: it must be a power of two up to 256")
    return brig.Alignment[f"ALIGN_{size}"]


def parse_constant(tokens: Tokens, wanted: Type | None) -> Operand:
    """Any type will do if none is wanted."""
    if tokens.next.text == "{":
        if wanted is not None and not (wanted.is_array and wanted.family == "b"):
            raise tokens.unexpected(f"a constant of the type {wanted}")
        return ConstantList(Type.NONE, tokens.enclosed("{}", lambda: _in_aggregate(tokens)))
    found = _typed(tokens, wanted) if tokens.next.kind == "word" else _number(tokens, wanted)
    if wanted is None or found.type is wanted:
        return found
    has_bits = found.type.family and not found.type.is_array
    if isinstance(found, Constant) and has_bits and str(wanted) == f"b{found.type.bits}":
        return Constant(wanted.stored, found.data)
    raise tokens.error(f"the constant is of the type {found.type}, where {wanted} is needed")


def _in_aggregate(tokens: Tokens) -> Operand:
    return Padding(alignment(tokens)) if tokens.accept("align") else _typed(tokens, None)


def _number(tokens: Tokens, wanted: Type | None) -> Constant:
    is_negative = not tokens.accept("+") and tokens.accept("-")
    if integer(tokens.next.text) is not None:
        number = -tokens.integer() if is_negative else tokens.integer()
        if wanted is not None and not wanted.is_integer:
            raise tokens.error(f"the constant is an integer, where {wanted} is needed")
        return Constant(wanted or Type.U64, constant_of(wanted or Type.U64, number).data)
    text = tokens.take("number", "a constant")
    if not (found := _float(text.lower())):
        raise tokens.error(f"{quoted(text)} is no number")
    type_, bits = found
    return constant_of(type_, bits ^ is_negative << type_.bits - 1)


def _typed(
    tokens: Tokens, wanted: Type | None
) -> Constant | ConstantList | ImageConstant | SamplerConstant:
    type_ = tokens.choice({w: t for w, t in TYPES.items() if t.family != "b"}, "a constant")
    if tokens.accept("["):
        if wanted is not None and not wanted.is_array:
            raise tokens.error(f"the constant is an array, where {wanted} is needed")
        tokens.expect("]")
        items = tokens.enclosed("()", lambda: parse_constant(tokens, type_))
        if type_.is_image or type_ is Type.SAMP:
            return ConstantList(type_.array, items)
        return Constant(type_.array, b"".join(i.data for i in items if isinstance(i, Constant)))
    if type_.is_image or type_ is Type.SAMP:
        return _handle(tokens, type_)
    element = type_.element if type_.family else Type.U64
    items_ = tokens.enclosed("()", lambda: _number(tokens, element))
    if len(items_) != type_.count or any(item.type is not element for item in items_):
        raise tokens.error(f"a constant of the type {type_} needs {type_.count} of {element}")
    return Constant(type_, b"".join(item.data for item in reversed(items_)))


def _handle(tokens: Tokens, type_: Type) -> ImageConstant | SamplerConstant:
    holder = ImageConstant if type_.is_image else SamplerConstant
    known, values = _PROPERTIES[holder], dict[str, Any]()

    def one() -> None:
        name = tokens.choice({name: name for name in known if name not in values}, "a property")
        tokens.expect("=")
        words = known[name]
        values[name] = tokens.choice(words, f"a value of `{name}`") if words else tokens.integer()

    tokens.enclosed("()", one)
    if missing := [name for name, words in known.items() if words and name not in values]:
        raise tokens.error(f"the property `{missing[0]}` is missing")
    return holder(type_, **values)
