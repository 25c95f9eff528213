"""The formats of a buffer's elements. One is mostly known only at run time, from a descriptor."""

from collections.abc import Sequence
from functools import reduce

from softwarp.gcn3.syntax import DATA_FORMATS, NUMBER_FORMATS
from softwarp.ir import F32, F64, I32, Builder, Const, Op, Value
from softwarp.ir.library import bits, formats

# A name lists the channels' widths from the highest.
_WIDTHS = [
    [int(w) for w in name.split("_")[::-1]] if name[0].isdigit() else [] for name in DATA_FORMATS
]
ELEMENT_SIZES = sorted({sum(widths) // 8 for widths in _WIDTHS} - {0})
_ONE, _FIRST_CHANNEL = 1, 4  # as selectors
_SMALL_FLOATS = {16: formats.HALF, 11: formats.Format(5, 6), 10: formats.Format(5, 5)}


class Format:
    def __init__(self, b: Builder, data: Value, number: Value, selectors: Sequence[Value]) -> None:
        self.b, self.number, self.selectors = b, number, selectors
        self.size = b.table(data, [sum(widths) // 8 for widths in _WIDTHS], I32)
        self.widths = [b.table(data, [sum(w[i : i + 1]) for w in _WIDTHS], I32) for i in range(4)]
        self.positions = [b.table(data, [sum(w[:i]) for w in _WIDTHS], I32) for i in range(4)]
        self.is_integer = self._is("UINT", "SINT")
        self.is_signed = self._is("SNORM", "SSCALED", "SINT", "RESERVED_6")

    def _is(self, *names: str) -> Value:
        return reduce(
            self.b.or_, (self.b.compare(self.number, "eq", NUMBER_FORMATS.index(n)) for n in names)
        )

    def _choose(self, key: Value, options: dict[int, Value], default: Value) -> Value:
        for case, value in options.items():
            default = self.b.select(self.b.compare(key, "eq", case), value, default)
        return default

    def _largest(self, width: Value) -> Value:
        b = self.b
        return b.lshr(bits.low_mask(b, I32, width), b.resize(self.is_signed, I32))

    def decoded(self, words: Sequence[Value]) -> list[Value]:
        """A channel that the format lacks is 0, or 1 for the last."""
        b = self.b
        one = b.select(self.is_integer, 1, Const(I32, Const.of(F32, 1).bits))
        channels = {_ONE: one}
        for i, (position, width) in enumerate(zip(self.positions, self.widths, strict=True)):
            word = self._choose(b.lshr(position, 5), dict(enumerate(words)), words[0])
            value = self._number(b.lshr(word, position), width)
            channels[_FIRST_CHANNEL + i] = b.select(
                b.compare(width, "ne", 0), value, one if i == 3 else 0
            )
        return [self._choose(selector, channels, Const(I32, 0)) for selector in self.selectors]

    def _number(self, low_bits: Value, width: Value) -> Value:
        b = self.b
        signed, unsigned = (
            bits.extract(b, low_bits, Const(I32, 0), width, signed=s) for s in (True, False)
        )
        real = b.select(
            self.is_signed,
            b.convert(Op.S_TO_FLOAT, signed, F64),
            b.convert(Op.U_TO_FLOAT, unsigned, F64),
        )
        largest = b.convert(Op.U_TO_FLOAT, self._largest(width), F64)
        real = b.select(
            self._is("UNORM", "SNORM"), b.apply(Op.FMAX, b.fdiv(real, largest), -1.0), real
        )
        real = b.select(
            self._is("RESERVED_6"), b.fdiv(b.fadd(real, 0.5), b.fadd(largest, 0.5)), real
        )
        small = {
            n: b.bits(formats.widen(b, unsigned, format_)) for n, format_ in _SMALL_FLOATS.items()
        }
        value = b.select(
            self._is("FLOAT"),
            self._choose(width, small, unsigned),
            b.bits(b.convert(Op.FCONVERT, real, F32)),
        )
        return b.select(self.is_integer, b.select(self.is_signed, signed, unsigned), value)

    def encoded(self, values: Sequence[Value]) -> list[Value]:
        b, zero = self.b, Const(I32, 0)
        words: list[Value] = [zero] * 4
        for i, (position, width) in enumerate(zip(self.positions, self.widths, strict=True)):
            value: Value = zero
            for selector, given in zip(self.selectors, values, strict=False):
                value = b.select(b.compare(selector, "eq", _FIRST_CHANNEL + i), given, value)
            placed = b.shl(
                b.and_(self._stored(value, width), bits.low_mask(b, I32, width)), position
            )
            index = b.lshr(position, 5)
            words = [
                b.or_(word, b.select(b.compare(index, "eq", n), placed, 0))
                for n, word in enumerate(words)
            ]
        return words

    def _stored(self, value: Value, width: Value) -> Value:
        b, real, largest = self.b, self.b.bitcast(value, F32), self._largest(width)
        scale = b.select(
            self._is("USCALED", "SSCALED"), 1.0, b.convert(Op.U_TO_FLOAT, largest, F64)
        )
        scaled = b.apply(Op.FROUND, b.fmul(b.convert(Op.FCONVERT, real, F64), scale))
        signed, unsigned = (
            b.select(self.is_integer, value, b.convert(how, scaled, I32))
            for how in (Op.FLOAT_TO_S, Op.FLOAT_TO_U)
        )
        least = b.select(self._is("SNORM"), b.neg(largest), b.not_(largest))
        whole = b.select(
            self.is_signed, b.max_s(b.min_s(signed, largest), least), b.min_u(unsigned, largest)
        )
        positive = b.select(b.compare(real, "ole", 0.0), 0.0, real)
        small = {
            n: formats.narrow(b, real if n == 16 else positive, f) for n, f in _SMALL_FLOATS.items()
        }
        return b.select(self._is("FLOAT"), self._choose(width, small, value), whole)

    def to_short(self, value: Value) -> Value:
        b = self.b
        return b.select(
            self.is_integer,
            b.and_(value, 0xFFFF),
            formats.narrow(b, b.bitcast(value, F32), formats.HALF),
        )

    def from_short(self, value: Value) -> Value:
        b = self.b
        whole = b.select(
            self.is_signed, *(bits.field(b, value, 0, 16, signed=s) for s in (True, False))
        )
        return b.select(self.is_integer, whole, b.bits(formats.widen(b, value, formats.HALF)))
