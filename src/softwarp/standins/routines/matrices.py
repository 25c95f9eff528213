"""Routines on column-major matrices, with BLAS's sizes and conventions."""

from typing import NamedTuple

from softwarp.abi.routines import Convention, Precision
from softwarp.standins.bridge import raw
from softwarp.standins.bridge.refusals import InvalidValue
from softwarp.standins.routines.elements import Element
from softwarp.standins.routines.functions import FORTRAN, HELPERS
from softwarp.standins.routines.routine import Ref, Routine

_LARGEST = 2**31 - 1  # OpenBLAS's integers have 32 bits
_FORTRAN = int(Convention.FORTRAN)


class Matrix(NamedTuple):
    at: Ref
    t: Element
    rows: int
    columns: int
    ld: int


class Algebra(Routine):
    t: Element  # of its matrices, unless they say otherwise
    on_device = False  # whether the scalars that it is given are

    def matrix(
        self,
        address: int,
        rows: int,
        columns: int,
        ld: int,
        writes: bool = False,
        stride: int = 0,
        listed: bool = False,
        t: Element | None = None,
    ) -> Ref:
        size = (t or self.t).size
        if ld < rows or ld < 1:
            raise InvalidValue
        if ld > _LARGEST or columns > _LARGEST:
            raise raw.unsupported(f"{self.name} with a size of 2³¹ or more")
        return self.rows(
            address, rows * size, columns, ld * size, size, writes, stride * size, listed
        )

    def vector(
        self,
        address: int,
        length: int,
        step: int = 1,
        writes: bool = False,
        stride: int = 0,
        listed: bool = False,
        t: Element | None = None,
    ) -> Ref:
        if step in (1, -1):
            return self.matrix(address, length, 1, length or 1, writes, stride, listed, t)
        length = length if step or length > _LARGEST else min(length, 1)
        return self.matrix(address, 1, length, abs(step) or 1, writes, stride, listed, t)

    def scalar(self, address: int, t: Element | None = None, count: int = 1) -> Ref:
        size = (t or self.t).size
        if self.on_device:
            return self.rows(address, size * count, 1, 0, size)
        return self.constant(raw.get_host_bytes(address, size * count))

    def number(self, value: float, t: Element | None = None) -> Ref:
        return self.constant((t or self.t).packed(value))

    def temporary(self, t: Element, rows: int, columns: int) -> Matrix:
        return Matrix(self.scratch(rows * columns * t.size), t, rows, columns, rows or 1)

    def fortran(self, name: str, *args: int) -> None:
        """A routine of BLAS or LAPACK. A `?` stands for the type's letter."""
        self.call(FORTRAN[name.replace("?", self.t.letter)], *args, convention=_FORTRAN)

    def helper(self, name: str, *args: int) -> None:
        self.call(HELPERS[name.replace("?", self.t.letter)], *args)

    def convert(self, target: Matrix, source: Matrix, precision: int = Precision.FULL) -> None:
        parts = 1 + source.t.is_complex
        sides = [
            word
            for each in (target, source)
            for word in (each.at, each.t.real.code, each.ld * parts)
        ]
        self.call(HELPERS["convert"], *sides, source.rows * parts, source.columns, precision)

    def converted(self, source: Matrix, t: Element, precision: int = Precision.FULL) -> Matrix:
        if source.t is t and not precision:
            return source
        target = self.temporary(t, source.rows, source.columns)
        self.convert(target, source, precision)
        return target

    def converted_scalar(self, address: int, given: Element, t: Element) -> Ref:
        place = self.scalar(address, given)
        if given is t:
            return place
        if self.is_zero(place, given.size):
            return self.constant(bytes(t.size))
        return self.converted(Matrix(place, given, 1, 1, 1), t).at
