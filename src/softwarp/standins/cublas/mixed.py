"""The forms of levels 1 and 2 that take narrow types, which they work on as floats."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from softwarp.abi.routines import Convention
from softwarp.standins.bridge.entries import Spelt
from softwarp.standins.cublas.calls import (
    Call,
    Factor,
    extension,
    require,
)
from softwarp.standins.cublas.enumerations import (
    Fill,
    Operation,
)
from softwarp.standins.cublas.level1 import IndexOut, add_dot, giving
from softwarp.standins.cublas.level3 import form_of_update
from softwarp.standins.cublas.multiplying import not_taken
from softwarp.standins.routines.elements import (
    BFLOAT,
    COMPLEX,
    FLOAT,
    HALF,
    INT8_COMPLEX,
    OF_BLAS,
    Element,
)
from softwarp.standins.routines.functions import FORTRAN
from softwarp.standins.routines.matrices import Matrix
from softwarp.standins.routines.parameters import (
    AnyIn,
    AnyOut,
    In,
    Long,
    Size,
)
from softwarp.standins.routines.routine import Ref

_ANY = [FLOAT]  # they have one variant, whose type does not matter
Narrow = Annotated[int, Spelt("const {N} *")]
NarrowList = Annotated[int, Spelt("const {N} *const *")]
Result = Annotated[int, Spelt("{Y} *")]
ResultList = Annotated[int, Spelt("{Y} *const *")]


def _work_in(
    r: Call, *given: Element, execution: Element | None = None, is_valid: bool = True
) -> None:
    """Gives the call the type of BLAS that holds its vectors' elements."""
    r.t = FLOAT if given[0] in (HALF, BFLOAT) else given[0]
    is_alike = len({*given}) == 1 and (execution or r.t).real is r.t.real
    if not (r.t in OF_BLAS and is_alike and is_valid):
        raise not_taken(f"this combination of types in {r.name}")


@contextmanager
def _widened(
    r: Call, address: int, t: Element, n: int, step: int, writes: bool = False, stride: int = 0,
    listed: bool = False,
) -> Iterator[tuple[Ref, int]]:  # fmt: skip
    """The vector with its step. One that is written goes back at the end."""
    place = r.vector(address, n, step, writes, stride, listed, t)
    stored = Matrix(place, t, 1, n if step else min(n, 1), abs(step))
    wide = r.converted(stored, r.t)
    yield wide.at, step if wide is stored else (step > 0) - (step < 0)
    if writes and wide is not stored:
        r.convert(stored, wide)


@contextmanager
def _scalar_result(r: Call, address: int, t: Element, wide: Element) -> Iterator[Ref]:
    place, found = r.result(address, t.size), r.constant(bytes(wide.size))
    yield found
    r.convert(Matrix(place, t, 1, 1, 1), Matrix(found, wide, 1, 1, 1))


@extension("IamaxEx", _ANY)
@extension("IaminEx", _ANY)
def find_extreme(r: Call, n: Size, x: AnyIn, t: Element, incx: Size, result: IndexOut) -> None:
    _work_in(r, t)
    place, function = r.result(result, r.variant.index_size), f"i{r.t.letter}{r.variant.twin[1:5]}"
    if n > 0 and incx > 0:
        with _widened(r, x, t, n, incx) as vector:
            r.call(FORTRAN[function], n, *vector, convention=Convention.FORTRAN_INT, result=place)


@extension("AsumEx", _ANY)
@extension("Nrm2Ex", _ANY)
def norm(
    r: Call, n: Size, x: AnyIn, t: Element, incx: Size, result: AnyOut, result_type: Element,
    execution: Element,
) -> None:  # fmt: skip
    _work_in(r, t, execution=execution, is_valid=result_type is t.real)
    function = f"{r.t.real.letter * r.t.is_complex}{r.t.letter}{r.variant.twin[:4]}"
    with _scalar_result(r, result, result_type, r.t.real) as place:
        if n > 0 and incx > 0:
            with _widened(r, x, t, n, incx) as vector:
                r.call(FORTRAN[function], n, *vector, convention=giving(r.t), result=place)


@extension("DotEx", _ANY)
@extension("DotcEx", _ANY)
def dot(
    r: Call, n: Size, x: AnyIn, x_type: Element, incx: Size, y: AnyIn, y_type: Element, incy: Size,
    result: AnyOut, result_type: Element, execution: Element,
) -> None:  # fmt: skip
    _work_in(r, x_type, y_type, result_type, execution=execution)
    n = max(n, 0)
    with (
        _scalar_result(r, result, result_type, r.t) as place,
        _widened(r, x, x_type, n, incx) as first,
        _widened(r, y, y_type, n, incy) as second,
    ):
        add_dot(r, r.t, r.variant.twin == "dotcex", place, n, *first, *second)


@extension("AxpyEx", _ANY)
def axpy(
    r: Call, n: Size, alpha: AnyIn, alpha_type: Element, x: AnyIn, x_type: Element, incx: Size,
    y: AnyOut, y_type: Element, incy: Size, execution: Element,
) -> None:  # fmt: skip
    _work_in(r, x_type, y_type, execution=execution, is_valid=alpha_type is execution)
    n = max(n, 0)
    with _widened(r, x, x_type, n, incx) as source, _widened(r, y, y_type, n, incy, True) as target:
        r.fortran("?axpy", n, r.scalar(alpha), *source, *target)


@extension("ScalEx", _ANY)
def scale(
    r: Call, n: Size, alpha: AnyIn, alpha_type: Element, x: AnyOut, t: Element, incx: Size,
    execution: Element,
) -> None:  # fmt: skip
    _work_in(r, t, execution=execution, is_valid=alpha_type is execution)
    if n > 0 and incx > 0:
        with _widened(r, x, t, n, incx, True) as vector:
            r.fortran("?scal", n, r.scalar(alpha), *vector)


@extension("CopyEx", _ANY, X="const void")
@extension("SwapEx", _ANY, X="void")
def move(
    r: Call, n: Size, x: Annotated[int, Spelt("{X} *")], x_type: Element, incx: Size, y: AnyOut,
    y_type: Element, incy: Size,
) -> None:  # fmt: skip
    _work_in(r, x_type, y_type)
    n, action = max(n, 0), r.variant.twin[:4]
    with (
        _widened(r, x, x_type, n, incx, action == "swap") as source,
        _widened(r, y, y_type, n, incy, True) as target,
    ):
        r.fortran(f"?{action}", n, *source, *target)


@extension("RotEx", _ANY)
def rotate(
    r: Call, n: Size, x: AnyOut, x_type: Element, incx: Size, y: AnyOut, y_type: Element,
    incy: Size, c: AnyIn, s: AnyIn, factor_type: Element, execution: Element,
) -> None:  # fmt: skip
    _work_in(r, x_type, y_type, execution=execution, is_valid=factor_type.real is x_type.real)
    n, is_mixed = max(n, 0), r.t.is_complex and not factor_type.is_complex
    cosine = r.converted_scalar(c, factor_type.real, r.t.real)
    sine = r.converted_scalar(s, factor_type, r.t.real if is_mixed else r.t)
    with (
        _widened(r, x, x_type, n, incx, True) as first,
        _widened(r, y, y_type, n, incy, True) as second,
    ):
        r.fortran(f"?{r.t.real.letter * is_mixed}rot", n, *first, *second, cosine, sine)


@extension("RotmEx", _ANY)
def rotate_modified(
    r: Call, n: Size, x: AnyOut, x_type: Element, incx: Size, y: AnyOut, y_type: Element,
    incy: Size, param: AnyIn, param_type: Element, execution: Element,
) -> None:  # fmt: skip
    _work_in(r, x_type, y_type, param_type, execution=execution, is_valid=not x_type.is_complex)
    n, given = max(n, 0), Matrix(r.scalar(param, param_type, 5), param_type, 5, 1, 5)
    with (
        _widened(r, x, x_type, n, incx, True) as first,
        _widened(r, y, y_type, n, incy, True) as second,
    ):
        r.fortran("?rotm", n, *first, *second, r.converted(given, r.t).at)


@extension("CsyrkEx Csyrk3mEx", [COMPLEX, COMPLEX])
@extension("CherkEx Cherk3mEx", [COMPLEX, COMPLEX], real_factor=True)
def add_square(
    r: Call, uplo: Fill, trans: Operation, n: Size, k: Size, alpha: Factor, a: AnyIn,
    a_type: Element, lda: Size, beta: Factor, c: AnyOut, c_type: Element, ldc: Size,
) -> None:  # fmt: skip
    _work_in(r, c_type, is_valid=c_type is COMPLEX and a_type in (COMPLEX, INT8_COMPLEX))
    shape = (k, n) if trans else (n, k)
    wide = r.converted(Matrix(r.matrix(a, *shape, lda, t=a_type), a_type, *shape, lda), COMPLEX)
    target = r.factor(beta), r.matrix(c, n, n, ldc, True), ldc
    factor = r.factor(alpha), wide.at, wide.ld
    r.fortran(r.variant.twin[:5], *form_of_update(r, uplo, trans), n, k, *factor, *target)


def _declare_gemv(prefix: str, narrow: Element, t: Element, result: Element) -> None:
    spelt = {"N": narrow.c_name, "Y": result.c_name}

    def gemv(
        r: Call, trans: Operation, m: int, n: int, alpha: int, a: int, lda: int, x: int, incx: int,
        beta: int, y: int, incy: int, strides: tuple[int, int, int] | None,
    ) -> None:  # fmt: skip
        require(incx and incy)
        (stride_a, stride_x, stride_y), listed = strides or (0, 0, 0), not strides
        stored = Matrix(r.matrix(a, m, n, lda, False, stride_a, listed, narrow), narrow, m, n, lda)
        wide, (inner, outer) = r.converted(stored, t), (m, n) if trans else (n, m)
        factor = trans.letter, m, n, r.scalar(alpha), wide.at, wide.ld
        with (
            _widened(r, x, narrow, inner, incx, False, stride_x, listed) as source,
            _widened(r, y, result, outer, incy, True, stride_y, listed) as target,
        ):
            r.fortran("?gemv", *factor, *source, r.scalar(beta), *target)

    @extension(f"{prefix}gemvBatched", [t], **spelt)
    def listed(
        r: Call, trans: Operation, m: Size, n: Size, alpha: In, a: NarrowList, lda: Size,
        x: NarrowList, incx: Size, beta: In, y: ResultList, incy: Size, batch: Size,
    ) -> None:  # fmt: skip
        r.batch = batch
        gemv(r, trans, m, n, alpha, a, lda, x, incx, beta, y, incy, None)

    @extension(f"{prefix}gemvStridedBatched", [t], **spelt)
    def strided(
        r: Call, trans: Operation, m: Size, n: Size, alpha: In, a: Narrow, lda: Size,
        stride_a: Long, x: Narrow, incx: Size, stride_x: Long, beta: In, y: Result, incy: Size,
        stride_y: Long, batch: Size,
    ) -> None:  # fmt: skip
        r.batch = batch
        gemv(r, trans, m, n, alpha, a, lda, x, incx, beta, y, incy, (stride_a, stride_x, stride_y))


for _t in OF_BLAS:
    _declare_gemv(_t.letter.upper(), _t, _t, _t)
for _letter, _narrow in (("H", HALF), ("T", BFLOAT)):
    _declare_gemv(f"{_letter}S{_letter}", _narrow, FLOAT, _narrow)
    _declare_gemv(f"{_letter}SS", _narrow, FLOAT, FLOAT)
