"""A product as its descriptors give it, in column-major terms, and what cuBLASLt refuses of it."""

from typing import NamedTuple

from softwarp.standins.bridge import raw
from softwarp.standins.cublas.calls import require
from softwarp.standins.cublas.enumerations import Compute, Fill, Math, Operation
from softwarp.standins.cublas.multiplying import Method, method_for, not_taken, sums_of
from softwarp.standins.cublaslt.descriptions import UNSET, Layout, Product
from softwarp.standins.cublaslt.enumerations import BatchMode, Epilogue, Order, PointerMode
from softwarp.standins.cuda.machine import machine
from softwarp.standins.routines.elements import (
    BFLOAT,
    E4M3,
    E5M2,
    FLOAT,
    HALF,
    INT8,
    INT32,
    Element,
)
from softwarp.standins.routines.matrices import Algebra, Matrix

FP8 = (E4M3, E5M2)
FP8_ALIGNMENT = 16
_FIRST_WITH_FP8 = 89


class Stored(NamedTuple):
    """A row-major matrix is the transpose of a column-major one."""

    t: Element
    rows: int
    columns: int
    ld: int
    stride: int
    listed: bool
    is_transposed: bool

    @classmethod
    def of(cls, layout: Layout) -> "Stored":
        order, listed = Order.find(layout.order), bool(BatchMode.find(layout.batch_mode))
        if order > Order.ROW or layout.plane_offset:
            raise raw.unsupported("a tiled or planar layout in cuBLASLt")
        rows, columns = (layout.cols, layout.rows) if order else (layout.rows, layout.cols)
        require(layout.ld >= rows)
        sizes = rows, columns, layout.ld or 1, layout.strided_batch_offset
        return cls(Element.find(layout.type), *sizes, listed, bool(order))

    def shape(self, transposed: int) -> tuple[int, int]:
        return (self.columns, self.rows) if transposed else (self.rows, self.columns)

    def at(self, r: Algebra, address: int, writes: bool = False) -> Matrix:
        t, rows, columns, ld, stride, listed, _ = self
        place = r.matrix(address, rows, columns, ld, writes, stride, listed, t)
        return Matrix(place, t, rows, columns, ld)


def _operation(number: int, stored: Stored, is_flipped: bool) -> Operation:
    operation = Operation.find(number)
    require(operation is not Operation.CONJG)
    if stored.is_transposed == is_flipped:
        return operation
    if operation is Operation.C and stored.t.is_complex:
        raise raw.unsupported("conjugating a matrix whose order is not that of the result")
    return Operation.N if operation else Operation.T


class Problem:
    """If D is row-major, its transpose is computed, from the factors in the other order."""

    def __init__(self, description: Product, *layouts: Layout) -> None:
        self.description, self.batch = description, layouts[-1].batch_count
        self.a, self.b, self.c, self.d = map(Stored.of, layouts)
        self.is_flipped = self.d.is_transposed
        self.transa = _operation(description.transa, self.a, self.is_flipped)
        self.transb = _operation(description.transb, self.b, self.is_flipped)
        if self.is_flipped:
            self.a, self.b, self.transa, self.transb = self.b, self.a, self.transb, self.transa
        (m, self.k), (k, n) = self.a.shape(self.transa), self.b.shape(self.transb)
        require(
            self.k == k
            and (m, n)
            == self.d.shape(False)
            == self.c.shape(self.c.is_transposed != self.is_flipped)
        )
        require(all(layout.batch_count == self.batch for layout in layouts) and self.batch >= 0)
        self.mode = PointerMode.find(description.pointer_mode)
        self.epilogue = {*Epilogue.find(description.epilogue).name.split("_")} - {"DEFAULT"}
        self.is_fp8 = self.a.t in FP8
        self.method = self._method(Compute.find(description.compute_type))
        self._require_plain()

    def _method(self, compute: Compute) -> Method:
        a, b, c, d, scale = (
            self.a.t,
            self.b.t,
            self.c.t,
            self.d.t,
            Element.find(self.description.scale_type),
        )
        if self.is_fp8:
            self._require_fp8(compute)
            method = Method(FLOAT, FLOAT)
        elif c is not d:
            raise not_taken("C and D of different types")
        elif (sums_of(compute), a, b, c) == (INT32, INT8, INT8, INT8):
            method = Method(FLOAT, INT32)
        else:
            method = method_for(compute, Math.DEFAULT_MATH, a, b, c)
        if scale is not method.scalar:
            raise not_taken(f"scalars of {scale} where {method.scalar} is needed")
        return method

    def _require_fp8(self, compute: Compute) -> None:
        a, b, c, d = matrices = self.a, self.b, self.c, self.d
        if machine().target.architecture < _FIRST_WITH_FP8:
            raise not_taken("fp8 below sm_89: set SOFTWARP_ARCH=sm_89")
        has_result = (
            c.t in (HALF, BFLOAT) if d.t in FP8 else c.t is d.t and d.t in (HALF, BFLOAT, FLOAT)
        )
        if not (b.t in FP8 and E4M3 in (a.t, b.t) and has_result and sums_of(compute) is FLOAT):
            raise not_taken("this combination of types with fp8")
        if not self.transa or self.transb:
            raise not_taken("fp8 unless A is transposed and B is not")
        if any(each.ld * each.t.size % FP8_ALIGNMENT for each in matrices):
            raise not_taken("fp8 unless the columns are aligned to 16 bytes")

    def _require_plain(self) -> None:
        given = self.description
        if given.transc or given.fill_mode != Fill.FULL or self.c.is_transposed != self.is_flipped:
            raise not_taken("a transposed or triangular C")
        if any(
            getattr(given, f"{each}_scale_mode") for each in ("a", "b", "c", "d", "epilogue_aux")
        ):
            raise not_taken("scales for blocks or rows below sm_90")
        scales = ("a_scale", "b_scale", "c_scale", "d_scale", "amax_d")
        if not self.is_fp8 and any(getattr(given, f"{each}_pointer") for each in scales):
            raise not_taken("scales without fp8")
        is_whole = self.d.t is INT32
        if self.epilogue and (self.is_flipped or self.d.t.is_complex or is_whole):
            raise not_taken("an epilogue for a row-major, complex or 32-bit integer result")
        if self.mode > PointerMode.DEVICE and (is_whole or self.is_flipped):
            raise raw.unsupported("a vector for alpha with a row-major or 32-bit integer result")

    @property
    def bias_type(self) -> Element:
        if self.description.bias_data_type != UNSET:
            return Element.find(self.description.bias_data_type)
        if self.is_fp8:
            return BFLOAT if self.d.t is FLOAT else self.c.t
        return FLOAT if self.d.t is INT8 else self.d.t

    @property
    def aux_type(self) -> Element:
        given = self.description.epilogue_aux_data_type
        return self.c.t if given == UNSET else Element.find(given)
