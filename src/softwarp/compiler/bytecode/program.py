"""The words and constants of a whole program."""

from array import array
from bisect import bisect_right
from collections.abc import Iterable

from softwarp.abi.bytecode import CHUNK_LANES, Header, Operand
from softwarp.abi.kernels import align_up
from softwarp.ir import Const, Site

_VECTOR_ALIGN = 64


class Bytecode:
    def __init__(self, lanes: int) -> None:
        self.width = align_up(lanes, CHUNK_LANES)
        self.words = [0] * len(Header)
        self.words[Header.WIDTH] = self.width
        self.sites: list[tuple[int, Site | None]] = []  # each from that position on
        self._constants = bytearray()
        self._known: dict[object, int] = {}

    def _add(self, key: object, content: bytes, is_wide: bool) -> int:
        operand = len(self._constants) | Operand.CONSTANT | Operand.WIDE * is_wide
        self._constants += content.ljust(align_up(len(content), _VECTOR_ALIGN), b"\0")
        self._known[key] = operand
        return operand

    def constant(self, value: Const) -> int:
        if known := self._known.get(value):
            return known
        is_wide = value.type.bits == 64
        return self._add(value, value.bits.to_bytes(4 << is_wide, "little") * self.width, is_wide)

    def numbers(self, values: Iterable[int], bits: int) -> int:
        """A constant with one for each lane, or a table."""
        key, is_wide = (tuple(values), bits), bits == 64
        if known := self._known.get(key):
            return known
        entries = array("Q" if is_wide else "I", (each % (1 << bits) for each in key[0]))
        return self._add(key, entries.tobytes().ljust(self.width << 2 + is_wide, b"\0"), is_wide)

    def site_at(self, position: int) -> Site | None:
        return self.sites[bisect_right(self.sites, position, key=lambda each: each[0]) - 1][1]

    def content(self) -> bytes:
        start = self.words[Header.CONSTANTS] = align_up(4 * len(self.words), _VECTOR_ALIGN)
        return array("I", self.words).tobytes().ljust(start, b"\0") + self._constants
