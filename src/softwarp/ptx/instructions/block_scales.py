"""The scales that sm_120's `mma` gives to blocks of its factors."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from softwarp.ir import I32, Builder, Reg, Value
from softwarp.ir.library import formats, lanes
from softwarp.ptx.fragments import Cell, Element
from softwarp.ptx.instructions.operands import Operands
from softwarp.ptx.syntax import Operand
from softwarp.ptx.types import B32, TYPES

PACKED_KINDS = ("kind::mxf4", "kind::mxf4nvf4")
# For each kind, how many scales a row may have. The first is the default, if there is only one.
_COUNTS = {"kind::mxf8f6f4": (1,), "kind::mxf4": (2,), "kind::mxf4nvf4": (2, 4)}


class Scaling(NamedTuple):
    block: int  # the factors of a row that share a scale
    is_power: bool  # or else it is an e4m3 without a sign


def take_scaling(ins: Operands, factors: Sequence[Element], depth: int) -> Scaling | None:
    kind = ins.option(" ".join(["kind::f8f6f4", *_COUNTS]))
    if not kind and any(each.format and not each.format.has_nan for each in factors):
        raise ins.error("factors of less than 8 bits need a `.kind`")
    if kind and not all(
        each.format and each.bits == (4 if kind in PACKED_KINDS else 8) for each in factors
    ):
        raise ins.error(f"`.{kind}` does not go with these factors")
    if kind not in _COUNTS:
        return None
    ins.choice("block_scale")
    names = " ".join(f"scale_vec::{count}X" for count in _COUNTS[kind])
    count = int((ins.choice(names) if " " in names else ins.option(names) or names)[-2])
    return Scaling(depth // count, ins.choice("ue8m0 ue4m3" if count == 4 else "ue8m0") == "ue8m0")


def read_scales(ins: Operands, operands: Sequence[Operand]) -> list[Value]:
    """For A and then B: a word of scales, the first byte that counts, and which lanes have them."""
    values = []
    for word, selectors in zip(operands[::2], operands[1::2], strict=True):
        chosen = ins.read_vector(selectors, 2, TYPES["u16"])
        values += [ins.read(word, B32), *(ins.b.resize(each, I32) for each in chosen)]
    return values


class Scales:
    """It adds what `read_scales` gives to the function's parameters."""

    def __init__(self, b: Builder, scaling: Scaling) -> None:
        of_a, of_b = ([Reg(I32) for _ in range(3)] for _ in "ab")
        b.function.params += (*of_a, *of_b)

        @cache
        def scale(is_of_a: bool, holders: tuple[int, ...], block: int) -> Value:
            word, first_byte, selector = of_a if is_of_a else of_b
            holder = b.add(lanes.per_lane(b, holders), b.shl(selector, int(is_of_a)))
            byte = b.and_(
                b.lshr(lanes.from_lane(b, word, holder), b.shl(b.add(first_byte, block), 3)), 0xFF
            )
            return (
                formats.widen_scale(b, byte)
                if scaling.is_power
                else formats.widen(b, b.and_(byte, 0x7F), formats.E4M3)
            )

        self._b, self._scale, self._block = b, scale, scaling.block

    def applied(self, x: Value, y: Value, cells: Sequence[Cell], depth: int) -> tuple[Value, Value]:
        """Each four lanes hold the scales of two rows of A, and of one column of B."""
        of_a = self._scale(
            True, tuple(c.row % 8 * 4 + c.row // 8 for c in cells), depth // self._block
        )
        of_b = self._scale(False, tuple(c.column * 4 for c in cells), depth // self._block)
        return self._b.fmul(x, of_a), self._b.fmul(y, of_b)
