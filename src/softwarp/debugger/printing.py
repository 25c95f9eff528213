"""Values as text, in gdb's style."""

import struct
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any

import numpy as np

from softwarp.debugger.c_types import Array, Kind, Pointer, Record, Scalar
from softwarp.debugger.values import Formula, Unknown, Value
from softwarp.errors import DebuggerError

MOST_ELEMENTS = 200
_MOST_REPEATS = 10
FORMATS = {"x": "#x", "o": "#o", "t": "b", "u": "d", "d": "d"}
_REALS: dict[int, Callable[[float], Any]] = {2: np.float16, 4: np.float32, 8: np.float64}


def parts(value: Value) -> Iterator[tuple[str, Value]]:
    """An array's elements, or a record's members."""
    type_ = value.type
    if isinstance(type_, Array):
        for i in range(type_.count):
            yield f"[{i}]", value.part(i * type_.element.size, type_.element)
    elif isinstance(type_, Record):
        for member in type_.members:
            try:
                yield member.name or f"<{member.type.name}>", value.member(member)
            except Unknown:
                yield member.name, Value(member.type)


class Printer:
    """For one value, of which it shows only so many numbers."""

    def __init__(self, evaluate: Callable[[Formula], int], letter: str = "") -> None:
        if letter not in ("", *FORMATS):
            raise DebuggerError(f"the format is /{letter}, which is none of: {', '.join(FORMATS)}")
        self._evaluate, self._letter, self._left = evaluate, letter, MOST_ELEMENTS

    def text(self, value: Value) -> str:
        type_ = value.type
        if isinstance(type_, Array) and not type_.count:
            return self.text(value.decayed()) if value.address else "<optimized out>"
        if isinstance(type_, Array | Record):
            return self._listed(value) if value.address or value.pieces else "<optimized out>"
        self._left -= 1
        try:
            bits = self._evaluate(value.number)
        except Unknown as unknown:
            return str(unknown)
        return f"{bits:#x}" if isinstance(type_, Pointer) else self._number(bits, type_)

    def _listed(self, value: Value) -> str:
        items: list[str] = []
        is_cut = False
        for name, part in parts(value):
            if is_cut := self._left <= 0:
                break
            self._left -= not part.type.size
            items.append(f"{name} = " * isinstance(value.type, Record) + self.text(part))
        runs = ((item, len([*alike])) for item, alike in groupby(items))
        shown = (
            f"{item} <repeats {count} times>"
            if count > _MOST_REPEATS
            else ", ".join([item] * count)
            for item, count in runs
        )
        return f"{{{', '.join(shown)}{'...' * is_cut}}}"

    def _number(self, bits: int, type_: Scalar) -> str:
        signed = (bits + 2**63) % 2**64 - 2**63
        if type_.is_real:
            (real,) = struct.unpack("<d", struct.pack("<Q", bits))
            exact = _REALS[4 if type_.kind is Kind.BFLOAT else type_.size](real)
            if not self._letter:
                return str(exact).removesuffix(".0")
            bits = signed = int.from_bytes(exact.tobytes()[-type_.size :], "little")
        if self._letter:
            shown = signed if self._letter == "d" else bits % 256**type_.size
            return format(shown, FORMATS[self._letter])
        value = signed if type_.kind is Kind.SIGNED else bits
        if type_.kind is Kind.BOOLEAN and value < 2:
            return str(bool(value)).lower()
        if "char" in type_.name and type_.size == 1:
            return f"{value} {repr(bytes([value % 256]))[1:]}"
        return type_.enumerators.get(value) or str(value)
