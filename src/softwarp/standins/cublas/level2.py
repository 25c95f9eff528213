"""Matrices with vectors."""

from softwarp.standins.cublas.calls import COMPLEX_ONLY, Call, Factor, blas, extension, require
from softwarp.standins.cublas.enumerations import Diagonal, Fill, Operation
from softwarp.standins.routines.parameters import In, Out, Size
from softwarp.standins.routines.routine import Ref


def _vector(r: Call, address: int, n: int, step: int, writes: bool = False) -> tuple[Ref, int]:
    require(step)
    return r.vector(address, n, step, writes), step


def _packed(r: Call, address: int, n: int, writes: bool = False) -> Ref:
    require(n >= 0)
    return r.vector(address, n * (n + 1) // 2, 1, writes)


def _band(r: Call, address: int, beside: int, n: int, ld: int) -> tuple[Ref, int]:
    require(beside >= 0)
    return r.matrix(address, beside + 1, n, ld), ld


def _update(
    r: Call, x: int, n: int, incx: int, beta: int, y: int, m: int, incy: int
) -> tuple[int, ...]:
    """The last arguments of y = alpha A x + beta y."""
    return *_vector(r, x, n, incx), r.scalar(beta), *_vector(r, y, m, incy, True)


@blas("?gemv")
def general(
    r: Call, trans: Operation, m: Size, n: Size, alpha: In, a: In, lda: Size, x: In, incx: Size,
    beta: In, y: Out, incy: Size,
) -> None:  # fmt: skip
    inner, outer = (m, n) if trans else (n, m)
    rest = _update(r, x, inner, incx, beta, y, outer, incy)
    r.blas(trans.letter, m, n, r.scalar(alpha), r.matrix(a, m, n, lda), lda, *rest)


@blas("?gbmv")
def general_band(
    r: Call, trans: Operation, m: Size, n: Size, kl: Size, ku: Size, alpha: In, a: In, lda: Size,
    x: In, incx: Size, beta: In, y: Out, incy: Size,
) -> None:  # fmt: skip
    require(kl >= 0 and ku >= 0)
    inner, outer = (m, n) if trans else (n, m)
    rest = _update(r, x, inner, incx, beta, y, outer, incy)
    r.blas(trans.letter, m, n, kl, ku, r.scalar(alpha), *_band(r, a, kl + ku, n, lda), *rest)


@blas("?symv")
@blas("?hemv", COMPLEX_ONLY)
def symmetric(
    r: Call, uplo: Fill, n: Size, alpha: In, a: In, lda: Size, x: In, incx: Size, beta: In, y: Out,
    incy: Size,
) -> None:  # fmt: skip
    rest = _update(r, x, n, incx, beta, y, n, incy)
    r.blas(uplo.letter, n, r.scalar(alpha), r.matrix(a, n, n, lda), lda, *rest)


@blas("Ssbmv Dsbmv Chbmv Zhbmv")
def symmetric_band(
    r: Call, uplo: Fill, n: Size, k: Size, alpha: In, a: In, lda: Size, x: In, incx: Size, beta: In,
    y: Out, incy: Size,
) -> None:  # fmt: skip
    rest = _update(r, x, n, incx, beta, y, n, incy)
    r.blas(uplo.letter, n, k, r.scalar(alpha), *_band(r, a, k, n, lda), *rest)


@blas("Sspmv Dspmv Chpmv Zhpmv")
def symmetric_packed(
    r: Call, uplo: Fill, n: Size, alpha: In, a: In, x: In, incx: Size, beta: In, y: Out, incy: Size
) -> None:
    rest = _update(r, x, n, incx, beta, y, n, incy)
    r.blas(uplo.letter, n, r.scalar(alpha), _packed(r, a, n), *rest)


@blas("?trmv")
@blas("?trsv")
def triangular(
    r: Call, uplo: Fill, trans: Operation, diag: Diagonal, n: Size, a: In, lda: Size, x: Out,
    incx: Size,
) -> None:  # fmt: skip
    form = uplo.letter, trans.letter, diag.letter
    r.blas(*form, n, r.matrix(a, n, n, lda), lda, *_vector(r, x, n, incx, True))


@blas("?tbmv")
@blas("?tbsv")
def triangular_band(
    r: Call, uplo: Fill, trans: Operation, diag: Diagonal, n: Size, k: Size, a: In, lda: Size,
    x: Out, incx: Size,
) -> None:  # fmt: skip
    form = uplo.letter, trans.letter, diag.letter
    r.blas(*form, n, k, *_band(r, a, k, n, lda), *_vector(r, x, n, incx, True))


@blas("?tpmv")
@blas("?tpsv")
def triangular_packed(
    r: Call, uplo: Fill, trans: Operation, diag: Diagonal, n: Size, a: In, x: Out, incx: Size
) -> None:
    form = uplo.letter, trans.letter, diag.letter
    r.blas(*form, n, _packed(r, a, n), *_vector(r, x, n, incx, True))


@blas("Sger Dger Cgeru Zgeru")
@blas("?gerc", COMPLEX_ONLY)
def add_outer(
    r: Call, m: Size, n: Size, alpha: In, x: In, incx: Size, y: In, incy: Size, a: Out, lda: Size
) -> None:
    vectors = *_vector(r, x, m, incx), *_vector(r, y, n, incy)
    r.blas(m, n, r.scalar(alpha), *vectors, r.matrix(a, m, n, lda, True), lda)


@blas("?syr")
@blas("?her", COMPLEX_ONLY, real_factor=True)
def add_square(
    r: Call, uplo: Fill, n: Size, alpha: Factor, x: In, incx: Size, a: Out, lda: Size
) -> None:
    target = r.matrix(a, n, n, lda, True)
    r.blas(uplo.letter, n, r.factor(alpha), *_vector(r, x, n, incx), target, lda)


@blas("Sspr Dspr Chpr Zhpr", real_factor=True)
def add_square_packed(
    r: Call, uplo: Fill, n: Size, alpha: Factor, x: In, incx: Size, a: Out
) -> None:
    r.blas(uplo.letter, n, r.factor(alpha), *_vector(r, x, n, incx), _packed(r, a, n, True))


@blas("Ssyr2 Dsyr2 Cher2 Zher2")
def add_pair(
    r: Call, uplo: Fill, n: Size, alpha: In, x: In, incx: Size, y: In, incy: Size, a: Out,
    lda: Size,
) -> None:  # fmt: skip
    vectors = *_vector(r, x, n, incx), *_vector(r, y, n, incy)
    r.blas(uplo.letter, n, r.scalar(alpha), *vectors, r.matrix(a, n, n, lda, True), lda)


@blas("?syr2", COMPLEX_ONLY)
def add_complex_pair(
    r: Call, uplo: Fill, n: Size, alpha: In, x: In, incx: Size, y: In, incy: Size, a: Out,
    lda: Size,
) -> None:  # fmt: skip
    """BLAS has this only for matrices."""
    target, columns = r.matrix(a, n, n, lda, True), list[int]()
    for vector in (_vector(r, x, n, incx), _vector(r, y, n, incy)):
        dense = r.temporary(r.t, n, 1)
        r.fortran("?copy", n, *vector, dense.at, 1)
        columns += dense.at, dense.ld
    form = uplo.letter, Operation.N.letter
    r.fortran("?syr2k", *form, n, 1, r.scalar(alpha), *columns, r.number(1), target, lda)


@blas("Sspr2 Dspr2 Chpr2 Zhpr2")
def add_pair_packed(
    r: Call, uplo: Fill, n: Size, alpha: In, x: In, incx: Size, y: In, incy: Size, a: Out
) -> None:
    vectors = *_vector(r, x, n, incx), *_vector(r, y, n, incy)
    r.blas(uplo.letter, n, r.scalar(alpha), *vectors, _packed(r, a, n, True))


@extension("?tpttr", has_wide_form=False)
def unpack(r: Call, uplo: Fill, n: Size, packed: In, a: Out, lda: Size) -> None:
    r.blas(uplo.letter, n, _packed(r, packed, n), r.matrix(a, n, n, lda, True), lda, r.scratch(4))


@extension("?trttp", has_wide_form=False)
def pack(r: Call, uplo: Fill, n: Size, a: In, lda: Size, packed: Out) -> None:
    r.blas(uplo.letter, n, r.matrix(a, n, n, lda), lda, _packed(r, packed, n, True), r.scratch(4))
