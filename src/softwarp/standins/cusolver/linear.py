"""Linear systems: Cholesky, LU and symmetric factors, their solves, and inverses."""

from typing import Annotated

from softwarp.standins.bridge import raw
from softwarp.standins.bridge.entries import Spelt
from softwarp.standins.cublas.calls import require
from softwarp.standins.cublas.enumerations import Diagonal, Fill, Operation
from softwarp.standins.cusolver.calls import Solve, Wide, solver
from softwarp.standins.cusolver.handles import (
    MaybeParameters,
)
from softwarp.standins.routines.elements import INT32, INT64, OF_BLAS, Element
from softwarp.standins.routines.lapack import (
    WHOLE,
    checked_pivots,
    factor_lu,
    infos,
    lapack,
    pivots_or_none,
)
from softwarp.standins.routines.matrices import Matrix
from softwarp.standins.routines.parameters import (
    AnyIn,
    AnyOut,
    Bytes,
    In,
    Int,
    IntOut,
    Out,
    OutList,
)

Pivots = Annotated[int, Spelt("const int *")]
WidePivots = Annotated[int, Spelt("const int64_t *")]
# The letters of the refining solvers: the type of the answer, and those of its factors.
_REFINING = dict(zip(OF_BLAS, ("SHBX", "DSHBX", "CKEY", "ZCKEY"), strict=True))


@solver("potrf", "uplo n a lda *")
def cholesky(
    r: Solve, uplo: Fill, n: Int, a: Out, lda: Int, work: Out, lwork: Int, info: IntOut
) -> None:
    r.workspace(work, lwork)
    r.lapack("potrf", uplo.letter, n, r.matrix(a, n, n, lda, True), lda, info=info)


@solver("Xpotrf", "options uplo n t a lda compute **")
def any_cholesky(
    r: Solve, options: MaybeParameters, uplo: Fill, n: Wide, t: Element, a: AnyOut, lda: Wide,
    compute: Element, buffer: AnyOut, size: Bytes, host_buffer: AnyOut, host_size: Bytes,
    info: IntOut,
) -> None:  # fmt: skip
    r.work_in(t, compute)
    cholesky(r, uplo, n, a, lda, buffer, size // t.size, info)


@solver("potrfBatched")
def cholesky_of_each(
    r: Solve, uplo: Fill, n: Int, a: OutList, lda: Int, info: IntOut, batch: Int
) -> None:
    r.batch = batch
    r.lapack("potrf", uplo.letter, n, r.matrix(a, n, n, lda, True, listed=True), lda, info=info)


@solver("potrs")
def solve_cholesky(
    r: Solve, uplo: Fill, n: Int, nrhs: Int, a: In, lda: Int, b: Out, ldb: Int, info: IntOut
) -> None:
    system = r.matrix(a, n, n, lda), lda, r.matrix(b, n, nrhs, ldb, True), ldb
    r.lapack("potrs", uplo.letter, n, nrhs, *system, info=info)


@solver("Xpotrs")
def solve_any_cholesky(
    r: Solve, options: MaybeParameters, uplo: Fill, n: Wide, nrhs: Wide, t: Element, a: AnyIn,
    lda: Wide, b_type: Element, b: AnyOut, ldb: Wide, info: IntOut,
) -> None:  # fmt: skip
    r.work_in(t, b_type)
    solve_cholesky(r, uplo, n, nrhs, a, lda, b, ldb, info)


@solver("potrsBatched")
def solve_each_cholesky(
    r: Solve, uplo: Fill, n: Int, nrhs: Int, a: OutList, lda: Int, b: OutList, ldb: Int,
    info: IntOut, batch: Int,
) -> None:  # fmt: skip
    require(nrhs == 1)
    r.batch = batch
    system = (
        r.matrix(a, n, n, lda, listed=True),
        lda,
        r.matrix(b, n, 1, ldb, True, listed=True),
        ldb,
    )
    lapack(r, "?potrs", uplo.letter, n, 1, *system, info=r.vector(info, 1, 1, True, t=INT32))


@solver("potri", "uplo n a lda *")
def invert_cholesky(
    r: Solve, uplo: Fill, n: Int, a: Out, lda: Int, work: Out, lwork: Int, info: IntOut
) -> None:
    r.workspace(work, lwork)
    r.lapack("potri", uplo.letter, n, r.matrix(a, n, n, lda, True), lda, info=info)


@solver("lauum", "uplo n a lda *")
def square_triangle(
    r: Solve, uplo: Fill, n: Int, a: Out, lda: Int, work: Out, lwork: Int, info: IntOut
) -> None:
    r.workspace(work, lwork)
    r.lapack("lauum", uplo.letter, n, r.matrix(a, n, n, lda, True), lda, info=info)


@solver("Xtrtri", "uplo diag n t a lda **")
def invert_triangle(
    r: Solve, uplo: Fill, diag: Diagonal, n: Wide, t: Element, a: AnyOut, lda: Wide, buffer: AnyOut,
    size: Bytes, host_buffer: AnyOut, host_size: Bytes, info: IntOut,
) -> None:  # fmt: skip
    r.work_in(t)
    r.buffer(buffer, size)
    r.lapack("trtri", uplo.letter, diag.letter, n, r.matrix(a, n, n, lda, True), lda, info=info)


@solver("getrf", "m n a lda *")
def lu(r: Solve, m: Int, n: Int, a: Out, lda: Int, work: Out, pivots: IntOut, info: IntOut) -> None:
    r.workspace(work, 1)
    factor_lu(r, r.changed(a, m, n, lda), pivots, infos(r, info))


@solver("Xgetrf", "options m n t a lda compute **")
def any_lu(
    r: Solve, options: MaybeParameters, m: Wide, n: Wide, t: Element, a: AnyOut, lda: Wide,
    pivots: Annotated[int, Spelt("int64_t *")], compute: Element, buffer: AnyOut, size: Bytes,
    host_buffer: AnyOut, host_size: Bytes, info: IntOut,
) -> None:  # fmt: skip
    r.work_in(t, compute)
    r.buffer(buffer, size)
    factor_lu(r, r.changed(a, m, n, lda), pivots, infos(r, info), INT64)


def _solve_lu(
    r: Solve, trans: Operation, n: int, nrhs: int, a: int, lda: int, pivots: int,
    pivot_type: Element, b: int, ldb: int, info: int,
) -> None:  # fmt: skip
    factors = r.matrix(a, n, n, lda), lda, pivots_or_none(r, pivots, n, pivot_type)
    r.lapack(
        "getrs", trans.letter, n, nrhs, *factors, r.matrix(b, n, nrhs, ldb, True), ldb, info=info
    )


@solver("getrs")
def solve_lu(
    r: Solve, trans: Operation, n: Int, nrhs: Int, a: In, lda: Int, pivots: Pivots, b: Out,
    ldb: Int, info: IntOut,
) -> None:  # fmt: skip
    _solve_lu(r, trans, n, nrhs, a, lda, pivots, INT32, b, ldb, info)


@solver("Xgetrs")
def solve_any_lu(
    r: Solve, options: MaybeParameters, trans: Operation, n: Wide, nrhs: Wide, t: Element, a: AnyIn,
    lda: Wide, pivots: WidePivots, b_type: Element, b: AnyOut, ldb: Wide, info: IntOut,
) -> None:  # fmt: skip
    r.work_in(t, b_type)
    _solve_lu(r, trans, n, nrhs, a, lda, pivots, INT64, b, ldb, info)


@solver("sytrf", "n a lda *")
def factor_symmetric(
    r: Solve, uplo: Fill, n: Int, a: Out, lda: Int, pivots: IntOut, work: Out, lwork: Int,
    info: IntOut,
) -> None:  # fmt: skip
    if not pivots:
        raise raw.unsupported(f"{r.name} without pivots")
    r.workspace(work, lwork)
    found = r.vector(pivots, n, 1, True, t=INT32)
    r.lapack("sytrf", uplo.letter, n, r.matrix(a, n, n, lda, True), lda, found, info=info)


@solver("Xsytrs", "uplo n nrhs t a lda pivots b_type b ldb **")
def solve_symmetric(
    r: Solve, uplo: Fill, n: Wide, nrhs: Wide, t: Element, a: AnyIn, lda: Wide, pivots: WidePivots,
    b_type: Element, b: AnyOut, ldb: Wide, buffer: AnyOut, size: Bytes, host_buffer: AnyOut,
    host_size: Bytes, info: IntOut,
) -> None:  # fmt: skip
    r.work_in(t, b_type)
    r.buffer(buffer, size)
    factors = r.matrix(a, n, n, lda), lda, checked_pivots(r, pivots, n, INT64, are_signed=True)
    r.lapack(
        "sytrs", uplo.letter, n, nrhs, *factors, r.matrix(b, n, nrhs, ldb, True), ldb, info=info
    )


@solver("sytri", "uplo n a lda pivots *")
def invert_symmetric(
    r: Solve, uplo: Fill, n: Int, a: Out, lda: Int, pivots: Pivots, work: Out, lwork: Int,
    info: IntOut,
) -> None:  # fmt: skip
    r.workspace(work, lwork)
    factors = r.matrix(a, n, n, lda, True), lda, checked_pivots(r, pivots, n, are_signed=True)
    r.lapack("sytri", uplo.letter, n, *factors, info=info)


def _refining(name: str) -> dict[str, Element]:
    """They work in the answer's precision from the start, and so need no iteration."""
    return {f"{t.letter.upper()}{low}{name}": t for t, lows in _REFINING.items() for low in lows}


def _copy_of(r: Solve, address: int, rows: int, columns: int, ld: int) -> Matrix:
    source, copy = r.matrix(address, rows, columns, ld), r.temporary(r.t, rows, columns)
    r.fortran("?lacpy", WHOLE, rows, columns, source, ld, copy.at, copy.ld)
    return copy


def _give_solution(r: Solve, found: Matrix, n: int, x: int, ldx: int, iterations: int) -> None:
    target = r.matrix(x, n, found.columns, ldx, True)
    r.fortran("?lacpy", WHOLE, n, found.columns, found.at, found.ld, target, ldx)
    raw.put(iterations, "i", 0)


@solver(_refining("gesv"), "n nrhs a lda pivots b ldb x ldx buffer *bytes")
def solve(
    r: Solve, n: Int, nrhs: Int, a: Out, lda: Int, pivots: IntOut, b: Out, ldb: Int, x: Out,
    ldx: Int, buffer: AnyOut, size: Bytes, iterations: IntOut, info: IntOut,
) -> None:  # fmt: skip
    r.buffer(buffer, size)
    factors, found = _copy_of(r, a, n, n, lda), _copy_of(r, b, n, nrhs, ldb)
    exchanges = r.vector(pivots, n, 1, True, t=INT32)
    r.lapack("gesv", n, nrhs, factors.at, factors.ld, exchanges, found.at, found.ld, info=info)
    _give_solution(r, found, n, x, ldx, iterations)


@solver(_refining("gels"), "m n nrhs a lda b ldb x ldx buffer *bytes")
def fit(
    r: Solve, m: Int, n: Int, nrhs: Int, a: Out, lda: Int, b: Out, ldb: Int, x: Out, ldx: Int,
    buffer: AnyOut, size: Bytes, iterations: IntOut, info: IntOut,
) -> None:  # fmt: skip
    require(m >= n)
    r.buffer(buffer, size)
    factors, found = _copy_of(r, a, m, n, lda), _copy_of(r, b, m, nrhs, ldb)
    system = factors.at, factors.ld, found.at, found.ld
    r.lapack("gels", Operation.N.letter, m, n, nrhs, *system, info=info)
    _give_solution(r, found, n, x, ldx, iterations)
