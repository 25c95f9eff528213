"""Vectors. As in BLAS, a negative length means none."""

from typing import Annotated

from softwarp.abi.routines import Convention
from softwarp.standins.bridge.entries import Spelt
from softwarp.standins.cublas.calls import (
    COMPLEX_ONLY,
    REAL,
    Call,
    Factor,
    blas,
)
from softwarp.standins.routines.elements import (
    DOUBLE,
    Element,
)
from softwarp.standins.routines.functions import CBLAS, FORTRAN
from softwarp.standins.routines.parameters import (
    In,
    Out,
    RealIn,
    RealOut,
    Size,
)
from softwarp.standins.routines.routine import Ref

IndexOut = Annotated[int, Spelt("{I} *")]


def giving(t: Element) -> int:
    return Convention.FORTRAN_DOUBLE if t.real is DOUBLE else Convention.FORTRAN_FLOAT


def add_dot(r: Call, t: Element, conjugates: bool, result: Ref, *args: int) -> None:
    if t.is_complex:  # Fortran has no one way to return these
        r.call(CBLAS[f"{t.letter}dot{'uc'[conjugates]}_sub"], *args, result)
    else:
        r.call(FORTRAN[f"{t.letter}dot"], *args, convention=giving(t), result=result)


@blas("Isamax Idamax Icamax Izamax")
@blas("Isamin Idamin Icamin Izamin")
def find_extreme(r: Call, n: Size, x: In, incx: Size, result: IndexOut) -> None:
    place = r.result(result, r.variant.index_size)
    if n > 0 and incx > 0:
        r.blas(n, r.vector(x, n, incx), incx, convention=Convention.FORTRAN_INT, result=place)


@blas("Sasum Dasum Scasum Dzasum")
@blas("Snrm2 Dnrm2 Scnrm2 Dznrm2")
def norm(r: Call, n: Size, x: In, incx: Size, result: RealOut) -> None:
    place = r.result(result, r.t.real.size)
    if n > 0 and incx > 0:
        r.blas(n, r.vector(x, n, incx), incx, convention=giving(r.t), result=place)


@blas("Sdot Ddot Cdotu Zdotu")
@blas("?dotc", COMPLEX_ONLY)
def dot(r: Call, n: Size, x: In, incx: Size, y: In, incy: Size, result: Out) -> None:
    place = r.result(result, r.t.size)
    if n > 0:
        vectors = r.vector(x, n, incx), incx, r.vector(y, n, incy), incy
        add_dot(r, r.t, r.variant.twin.endswith("c"), place, n, *vectors)


@blas("?axpy")
def axpy(r: Call, n: Size, alpha: In, x: In, incx: Size, y: Out, incy: Size) -> None:
    if n > 0:
        r.blas(n, r.scalar(alpha), r.vector(x, n, incx), incx, r.vector(y, n, incy, True), incy)


@blas("?copy")
def copy(r: Call, n: Size, x: In, incx: Size, y: Out, incy: Size) -> None:
    if n > 0:
        r.blas(n, r.vector(x, n, incx), incx, r.vector(y, n, incy, True), incy)


@blas("?swap")
def swap(r: Call, n: Size, x: Out, incx: Size, y: Out, incy: Size) -> None:
    if n > 0:
        r.blas(n, r.vector(x, n, incx, True), incx, r.vector(y, n, incy, True), incy)


@blas("?scal")
@blas("Csscal Zdscal", COMPLEX_ONLY, real_factor=True)
def scale(r: Call, n: Size, alpha: Factor, x: Out, incx: Size) -> None:
    if n > 0 and incx > 0:
        r.blas(n, r.factor(alpha), r.vector(x, n, incx, True), incx)


@blas("?rot")
@blas("Csrot Zdrot", COMPLEX_ONLY, real_factor=True)
def rotate(r: Call, n: Size, x: Out, incx: Size, y: Out, incy: Size, c: RealIn, s: Factor) -> None:
    if n > 0:
        vectors = r.vector(x, n, incx, True), incx, r.vector(y, n, incy, True), incy
        r.blas(n, *vectors, r.scalar(c, r.t.real), r.factor(s))


@blas("?rotg", has_wide_form=False)
def make_rotation(r: Call, a: Out, b: Out, c: RealOut, s: Out) -> None:
    given = [r.result(each, r.t.size, is_read=True) for each in (a, b)]
    r.blas(*given, r.result(c, r.t.real.size), r.result(s, r.t.size))


@blas("?rotm", REAL)
def rotate_modified(r: Call, n: Size, x: Out, incx: Size, y: Out, incy: Size, param: In) -> None:
    if n > 0:
        vectors = r.vector(x, n, incx, True), incx, r.vector(y, n, incy, True), incy
        r.blas(n, *vectors, r.scalar(param, count=5))


@blas("?rotmg", REAL, has_wide_form=False)
def make_modified_rotation(r: Call, d1: Out, d2: Out, x1: Out, y1: In, param: Out) -> None:
    given = [r.result(each, r.t.size, is_read=True) for each in (d1, d2, x1)]
    r.blas(*given, r.scalar(y1), r.result(param, 5 * r.t.size, is_read=True))
