"""Matrices with matrices, other than general products."""

from softwarp.standins.cublas.calls import COMPLEX_ONLY, Call, Factor, blas, extension, require
from softwarp.standins.cublas.enumerations import Diagonal, Fill, Operation, Side
from softwarp.standins.routines.lapack import WHOLE
from softwarp.standins.routines.parameters import In, InList, Out, OutList, Size
from softwarp.standins.routines.routine import Ref


def _factor(r: Call, trans: Operation, address: int, n: int, k: int, ld: int) -> tuple[Ref, int]:
    rows, columns = (k, n) if trans else (n, k)
    return r.matrix(address, rows, columns, ld), ld


def _transposing(r: Call) -> Operation:
    return Operation.C if "her" in r.variant.twin else Operation.T


def form_of_update(r: Call, uplo: Fill, trans: Operation) -> tuple[int, int]:
    """A complex update is either symmetric or Hermitian, and takes only that transposition."""
    require(not (trans and r.t.is_complex) or trans is _transposing(r))
    return uplo.letter, trans.letter


@blas("?symm")
@blas("?hemm", COMPLEX_ONLY)
def symmetric(
    r: Call, side: Side, uplo: Fill, m: Size, n: Size, alpha: In, a: In, lda: Size, b: In,
    ldb: Size, beta: In, c: Out, ldc: Size,
) -> None:  # fmt: skip
    order = n if side else m
    factors = r.matrix(a, order, order, lda), lda, r.matrix(b, m, n, ldb), ldb
    target = r.scalar(beta), r.matrix(c, m, n, ldc, True), ldc
    r.blas(side.letter, uplo.letter, m, n, r.scalar(alpha), *factors, *target)


@blas("?syrk")
@blas("?herk", COMPLEX_ONLY, real_factor=True)
def add_square(
    r: Call, uplo: Fill, trans: Operation, n: Size, k: Size, alpha: Factor, a: In, lda: Size,
    beta: Factor, c: Out, ldc: Size,
) -> None:  # fmt: skip
    target = r.factor(beta), r.matrix(c, n, n, ldc, True), ldc
    r.blas(
        *form_of_update(r, uplo, trans),
        n,
        k,
        r.factor(alpha),
        *_factor(r, trans, a, n, k, lda),
        *target,
    )


@blas("?syr2k")
@blas("?her2k", COMPLEX_ONLY, real_factor=True)
def add_pair(
    r: Call, uplo: Fill, trans: Operation, n: Size, k: Size, alpha: In, a: In, lda: Size, b: In,
    ldb: Size, beta: Factor, c: Out, ldc: Size,
) -> None:  # fmt: skip
    factors = *_factor(r, trans, a, n, k, lda), *_factor(r, trans, b, n, k, ldb)
    target = r.factor(beta), r.matrix(c, n, n, ldc, True), ldc
    r.blas(*form_of_update(r, uplo, trans), n, k, r.scalar(alpha), *factors, *target)


@extension("?syrkx")
@extension("?herkx", COMPLEX_ONLY, real_factor=True)
def add_triangle(
    r: Call, uplo: Fill, trans: Operation, n: Size, k: Size, alpha: In, a: In, lda: Size, b: In,
    ldb: Size, beta: Factor, c: Out, ldc: Size,
) -> None:  # fmt: skip
    factors = *_factor(r, trans, a, n, k, lda), *_factor(r, trans, b, n, k, ldb)
    target, widened = r.matrix(c, n, n, ldc, True), r.number(0)
    r.helper("copy", widened, r.factor(beta), r.variant.factor.size)
    form = *form_of_update(r, uplo, trans), (Operation.N if trans else _transposing(r)).letter
    r.fortran("?gemmt", *form, n, k, r.scalar(alpha), *factors, widened, target, ldc)
    if r.variant.factor is not r.t and n:  # the diagonal is real
        zero, imaginary = r.number(0), target + r.t.real.size
        r.fortran(f"{r.t.real.letter}copy", n, zero, 0, imaginary, 2 * ldc + 2)


def _solve(
    r: Call, side: Side, form: tuple[int, ...], m: int, n: int, alpha: int, a: int, lda: int,
    b: int, ldb: int, listed: bool,
) -> None:  # fmt: skip
    order = n if side else m
    triangle = r.matrix(a, order, order, lda, listed=listed)
    target = r.matrix(b, m, n, ldb, True, listed=listed)
    r.fortran("?trsm", side.letter, *form, m, n, r.scalar(alpha), triangle, lda, target, ldb)


@blas("?trsm")
def solve(
    r: Call, side: Side, uplo: Fill, trans: Operation, diag: Diagonal, m: Size, n: Size, alpha: In,
    a: In, lda: Size, b: Out, ldb: Size,
) -> None:  # fmt: skip
    _solve(r, side, (uplo.letter, trans.letter, diag.letter), m, n, alpha, a, lda, b, ldb, False)


@extension("?trsmBatched")
def solve_each(
    r: Call, side: Side, uplo: Fill, trans: Operation, diag: Diagonal, m: Size, n: Size, alpha: In,
    a: InList, lda: Size, b: OutList, ldb: Size, batch: Size,
) -> None:  # fmt: skip
    r.batch = batch
    _solve(r, side, (uplo.letter, trans.letter, diag.letter), m, n, alpha, a, lda, b, ldb, True)


@blas("?trmm")
def triangular(
    r: Call, side: Side, uplo: Fill, trans: Operation, diag: Diagonal, m: Size, n: Size, alpha: In,
    a: In, lda: Size, b: In, ldb: Size, c: Out, ldc: Size,
) -> None:  # fmt: skip
    order, form = n if side else m, (side.letter, uplo.letter, trans.letter, diag.letter)
    source, target = r.matrix(b, m, n, ldb), r.matrix(c, m, n, ldc, True)
    if b != c:
        r.fortran("?lacpy", WHOLE, m, n, source, ldb, target, ldc)
    r.blas(*form, m, n, r.scalar(alpha), r.matrix(a, order, order, lda), lda, target, ldc)


def _addend(
    r: Call, trans: Operation, factor: int, address: int, m: int, n: int, ld: int
) -> tuple[int, ...]:
    rows, columns = (n, m) if trans else (m, n)
    scalar = r.scalar(factor)
    place = r.matrix(address, rows, 0 if r.is_zero(scalar, r.t.size) else columns, ld)
    return (scalar, place, ld, 1) if trans.letter != Operation.N.letter else (scalar, place, 1, ld)


@extension("?geam")
def add(
    r: Call, transa: Operation, transb: Operation, m: Size, n: Size, alpha: In, a: In, lda: Size,
    beta: In, b: In, ldb: Size, c: Out, ldc: Size,
) -> None:  # fmt: skip
    require(c != a or (lda == ldc and not transa))
    require(c != b or (ldb == ldc and not transb))
    addends = *_addend(r, transa, alpha, a, m, n, lda), *_addend(r, transb, beta, b, m, n, ldb)
    conjugated = (transa is Operation.C) | (transb is Operation.C) << 1
    r.helper("?combine", r.matrix(c, m, n, ldc, True), ldc, m, n, *addends, conjugated)


@extension("?dgmm")
def scale(
    r: Call, side: Side, m: Size, n: Size, a: In, lda: Size, x: In, incx: Size, c: Out, ldc: Size
) -> None:
    factors = r.vector(x, n if side else m, incx), *((0, incx) if side else (incx, 0))
    target = r.matrix(c, m, n, ldc, True)
    r.helper("?scale", target, ldc, m, n, r.matrix(a, m, n, lda), lda, *factors)
