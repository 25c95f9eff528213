"""Bytes that live in a row of registers, as the arguments of calls do. Past its end are zeros."""

from collections.abc import Sequence

from softwarp.ir import I8, Builder, Const, Reg, Type, Value
from softwarp.ir.library import bits
from softwarp.ir.types import INTEGERS


def _pieces(word: Type, offset: int, size: int) -> tuple[Type, list[tuple[int, int]]]:
    """Their type, and each one's word and byte. None crosses a word's end."""
    step = min(size, word.size)
    unit = I8 if offset % step else INTEGERS[8 * step]
    return unit, [divmod(at, word.size) for at in range(offset, offset + size, unit.size)]


def read(b: Builder, words: Sequence[Reg], offset: int, type_: Type) -> Value:
    unit, places = _pieces(words[0].type, offset, type_.size)
    parts = [
        b.resize(b.lshr(words[n], 8 * byte), unit) if n < len(words) else Const(unit, 0)
        for n, byte in places
    ]
    return b.bitcast(bits.join(b, parts), type_)


def write(b: Builder, words: Sequence[Reg], offset: int, value: Value) -> None:
    word = words[0].type
    unit, places = _pieces(word, offset, value.type.size)
    for (n, byte), part in zip(places, bits.split(b, b.bits(value), unit), strict=True):
        if n >= len(words):
            break
        if unit is not word:
            part = bits.replace_field(b, words[n], b.resize(part, word), 8 * byte, unit.bits)
        b.assign(words[n], part)
