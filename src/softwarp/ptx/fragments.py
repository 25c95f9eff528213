"""How the matrices of tensor-core instructions are spread over a warp's registers."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from softwarp.ir import F32, F64, I16, I32, Builder, Type, Value
from softwarp.ir.library import bits, formats
from softwarp.ptx.expressions import WARP_SIZE
from softwarp.ptx.types import B32, TYPES, PtxType

LANES = range(WARP_SIZE)


class Element(NamedTuple):
    name: str
    bits: int
    format: formats.Format | None = None
    lowest_bit: int = 0  # if it does not fill its bits

    @property
    def register(self) -> PtxType:
        return TYPES.get(self.name, B32) if self.bits >= 32 and self.name != "tf32" else B32

    @property
    def per_register(self) -> int:
        """Single bits are handled 32 at a time, as one element."""
        return 1 if self.bits == 1 else max(1, 32 // self.bits)

    @property
    def arithmetic(self) -> Type:
        return F64 if self.name == "f64" else F32 if self.format or self.name == "f32" else I32

    def unpack(self, b: Builder, word: Value) -> list[Value]:
        if self.name == "tf32":
            return [b.bitcast(b.and_(word, -1 << 13), F32)]
        if self.per_register == 1:
            return [word]
        signed = self.name[0] == "s"
        parts = [
            bits.field(b, word, at + self.lowest_bit, self.bits - self.lowest_bit, signed=signed)
            for at in range(0, 32, self.bits)
        ]
        return [formats.widen(b, part, self.format) for part in parts] if self.format else parts

    def pack(self, b: Builder, values: list[Value]) -> list[Value]:
        """Only for accumulators."""
        if not self.format:
            return values
        halves = [b.resize(formats.narrow(b, value, self.format), I16) for value in values]
        return [bits.join(b, halves[i : i + 2]) for i in range(0, len(halves), 2)]


ELEMENTS = {
    element.name: element
    for element in (
        Element("f64", 64),
        Element("f32", 32),
        Element("s32", 32),
        Element("tf32", 32, formats.TF32),
        Element("f16", 16, formats.HALF),
        Element("bf16", 16, formats.BFLOAT),
        Element("e4m3", 8, formats.E4M3),
        Element("e5m2", 8, formats.E5M2),
        Element("e3m2", 8, formats.E3M2),
        Element("e2m3", 8, formats.E2M3),
        Element("e2m1", 8, formats.E2M1, lowest_bit=2),
        Element("packed_e2m1", 4, formats.E2M1),
        *(Element(f"{sign}{width}", width) for sign in "su" for width in (8, 4)),
        Element("b1", 1),
    )
}


class Cell(NamedTuple):
    row: int
    column: int
    matrix: int = 0  # one shape computes four products at once


class Fragment(NamedTuple):
    """`cells[i][lane]` is where each lane's i-th element lies."""

    element: Element
    cells: tuple[tuple[Cell, ...], ...]

    @property
    def registers(self) -> int:
        return len(self.cells) // self.element.per_register

    def holders(self) -> dict[Cell, tuple[int, int]]:
        """The lane and the index that have each cell."""
        return {
            cell: (lane, i) for i, cells in enumerate(self.cells) for lane, cell in enumerate(cells)
        }

    @cache  # noqa: B019, there are only so many
    def transposed(self) -> "Fragment":
        cells = tuple(tuple(Cell(c.column, c.row, c.matrix) for c in cells) for cells in self.cells)
        return Fragment(self.element, cells)


def _fragment(element: Element, count: int, cell: Callable[[int, int], Cell]) -> Fragment:
    return Fragment(element, tuple(tuple(cell(lane, i) for lane in LANES) for i in range(count)))


def _tiled(element: Element, rows: int, columns: int, run: int, *, down_first: bool) -> Fragment:
    """Tiles of eight rows, in each of which four lanes hold `run` consecutive elements apiece."""
    columns //= 32 if element.bits == 1 else 1
    down, across = rows // 8, columns // (4 * run)

    def cell(lane: int, i: int) -> Cell:
        tile, within = divmod(i, run)
        y, x = divmod(tile, down)[::-1] if down_first else divmod(tile, across)
        return Cell(8 * y + lane // 4, (4 * x + lane % 4) * run + within)

    return _fragment(element, down * across * run, cell)


@cache
def left(element: Element, m: int, k: int) -> Fragment:
    return _tiled(element, m, k, element.per_register, down_first=True)


@cache
def right(element: Element, k: int, n: int) -> Fragment:
    return _tiled(element, n, k, element.per_register, down_first=False).transposed()


@cache
def accumulator(element: Element, m: int, n: int) -> Fragment:
    return _tiled(element, m, n, 2, down_first=True)


def quad_pair_left(row_major: bool) -> Fragment:
    """For `mma.m8n8k4` on halves, where each two quads of lanes have a product of their own."""

    def cell(lane: int, i: int) -> Cell:
        row, column = (lane % 4, i) if row_major else (i, lane % 4)
        return Cell(row + lane // 16 * 4, column, lane // 4 % 4)

    return _fragment(ELEMENTS["f16"], 4, cell)


def quad_pair_accumulator(element: Element) -> Fragment:
    def cell(lane: int, i: int) -> Cell:
        row, column = (lane % 4, i) if element.format else (lane & 1 | i & 2, i & 5 | lane & 2)
        return Cell(row + lane // 16 * 4, column, lane // 4 % 4)

    return _fragment(element, 8, cell)
