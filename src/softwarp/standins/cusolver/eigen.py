"""Symmetric eigenproblems. Jacobi's forms use divide and conquer too."""

from typing import Annotated

from softwarp.standins.bridge import raw
from softwarp.standins.bridge.entries import Spelt
from softwarp.standins.cublas.calls import require
from softwarp.standins.cublas.enumerations import Fill
from softwarp.standins.cusolver.calls import Solve, Wide, solver
from softwarp.standins.cusolver.handles import (
    EigenJacobi,
    MaybeParameters,
    Pencil,
    Range,
    Vectors,
)
from softwarp.standins.routines.elements import DOUBLE, Element
from softwarp.standins.routines.matrices import Matrix
from softwarp.standins.routines.parameters import (
    AnyIn,
    AnyOut,
    Bytes,
    Int,
    IntOut,
    Out,
    RealOut,
)
from softwarp.standins.routines.routine import Ref

Real = Annotated[float, Spelt("{R}")]


def _decompose(
    r: Solve, job: Vectors, uplo: Fill, n: int, a: int, lda: int, w: int, info: int
) -> tuple[Matrix, Ref]:
    matrix, values = r.changed(a, n, n, lda, lda * n), r.reals(w, n)
    r.lapack("syevd heevd", job.letter, uplo.letter, n, matrix.at, lda, values, info=info)
    return matrix, values


def _decompose_pencil(
    r: Solve, form: Pencil, job: Vectors, uplo: Fill, n: int, a: int, lda: int, b: int, ldb: int,
    w: int, info: int,
) -> tuple[Matrix, Ref]:  # fmt: skip
    matrix, values = r.changed(a, n, n, lda), r.reals(w, n)
    operands = matrix.at, lda, r.matrix(b, n, n, ldb, True), ldb, values
    r.lapack("sygvd hegvd", form, job.letter, uplo.letter, n, *operands, info=info)
    return matrix, values


def _select(
    r: Solve, found: tuple[Matrix, Ref], which: Range, low: float, high: float, first: int,
    last: int, count: int, count_size: int,
) -> None:  # fmt: skip
    """Moves the pairs that are wanted to the front, and tells the host how many they are."""
    vectors, values = found
    n, size = vectors.rows, r.t.size
    require(count and (which is not Range.RANGE_V or low < high))
    require(which is not Range.RANGE_I or 1 <= first <= last <= n or (n, first, last) == (0, 1, 0))
    places = (first - 1, last) if which is Range.RANGE_I else (0, n)
    bounds = (
        r.constant(r.t.real.packed(low) + r.t.real.packed(high)) if which is Range.RANGE_V else 0
    )
    selected, columns = r.constant(bytes(8)), (vectors.at, vectors.ld * size, n * size)
    r.helper(f"{r.t.real.letter}select_pairs", selected, values, *columns, *places, bounds)
    r.helper("copy", count, selected, count_size)
    r.blocks = True


@solver("syevd heevd", "job uplo n a lda w *")
def decompose(
    r: Solve, job: Vectors, uplo: Fill, n: Int, a: Out, lda: Int, w: RealOut, work: Out, lwork: Int,
    info: IntOut,
) -> None:  # fmt: skip
    r.workspace(work, lwork)
    _decompose(r, job, uplo, n, a, lda, w, info)


@solver("syevj heevj", "job uplo n a lda w * options")
def decompose_jacobi(
    r: Solve, job: Vectors, uplo: Fill, n: Int, a: Out, lda: Int, w: RealOut, work: Out, lwork: Int,
    info: IntOut, options: EigenJacobi,
) -> None:  # fmt: skip
    decompose(r, job, uplo, n, a, lda, w, work, lwork, info)


@solver("syevjBatched heevjBatched", "job uplo n a lda w * options batch")
def decompose_each(
    r: Solve, job: Vectors, uplo: Fill, n: Int, a: Out, lda: Int, w: RealOut, work: Out, lwork: Int,
    info: IntOut, options: EigenJacobi, batch: Int,
) -> None:  # fmt: skip
    r.batch = batch
    decompose(r, job, uplo, n, a, lda, w, work, lwork, info)


@solver("Xsyevd", "options job uplo n t a lda w_type w compute **")
def decompose_any(
    r: Solve, options: MaybeParameters, job: Vectors, uplo: Fill, n: Wide, t: Element, a: AnyOut,
    lda: Wide, w_type: Element, w: AnyOut, compute: Element, buffer: AnyOut, size: Bytes,
    host_buffer: AnyOut, host_size: Bytes, info: IntOut,
) -> None:  # fmt: skip
    r.work_in(t, compute, real=w_type)
    decompose(r, job, uplo, n, a, lda, w, buffer, size // t.size, info)


@solver("XsyevBatched", "options job uplo n t a lda w_type w compute ** batch")
def decompose_each_any(
    r: Solve, options: MaybeParameters, job: Vectors, uplo: Fill, n: Wide, t: Element, a: AnyOut,
    lda: Wide, w_type: Element, w: AnyOut, compute: Element, buffer: AnyOut, size: Bytes,
    host_buffer: AnyOut, host_size: Bytes, info: IntOut, batch: Wide,
) -> None:  # fmt: skip
    r.batch = batch
    r.work_in(t, compute, real=w_type)
    decompose(r, job, uplo, n, a, lda, w, buffer, size // t.size, info)


@solver("syevdx heevdx", "job which uplo n a lda low high first last count w *")
def decompose_some(
    r: Solve, job: Vectors, which: Range, uplo: Fill, n: Int, a: Out, lda: Int, low: Real,
    high: Real, first: Int, last: Int, count: IntOut, w: RealOut, work: Out, lwork: Int,
    info: IntOut,
) -> None:  # fmt: skip
    r.workspace(work, lwork)
    _select(
        r, _decompose(r, job, uplo, n, a, lda, w, info), which, low, high, first, last, count, 4
    )


@solver("Xsyevdx", "options job which uplo n t a lda low high first last count w_type w compute **")
def decompose_some_any(
    r: Solve, options: MaybeParameters, job: Vectors, which: Range, uplo: Fill, n: Wide, t: Element,
    a: AnyOut, lda: Wide, low: AnyIn, high: AnyIn, first: Wide, last: Wide,
    count: Annotated[int, Spelt("int64_t *")], w_type: Element, w: AnyOut, compute: Element,
    buffer: AnyOut, size: Bytes, host_buffer: AnyOut, host_size: Bytes, info: IntOut,
) -> None:  # fmt: skip
    r.work_in(t, compute, real=w_type)
    r.buffer(buffer, size)
    format_ = "d" if w_type is DOUBLE else "f"
    lowest, highest = (
        raw.get(each, format_)[0] if which is Range.RANGE_V else 0 for each in (low, high)
    )
    _select(
        r,
        _decompose(r, job, uplo, n, a, lda, w, info),
        which,
        lowest,
        highest,
        first,
        last,
        count,
        8,
    )


@solver("sygvd hegvd", "form job uplo n a lda b ldb w *")
def decompose_pencil(
    r: Solve, form: Pencil, job: Vectors, uplo: Fill, n: Int, a: Out, lda: Int, b: Out, ldb: Int,
    w: RealOut, work: Out, lwork: Int, info: IntOut,
) -> None:  # fmt: skip
    r.workspace(work, lwork)
    _decompose_pencil(r, form, job, uplo, n, a, lda, b, ldb, w, info)


@solver("sygvj hegvj", "form job uplo n a lda b ldb w * options")
def decompose_pencil_jacobi(
    r: Solve, form: Pencil, job: Vectors, uplo: Fill, n: Int, a: Out, lda: Int, b: Out, ldb: Int,
    w: RealOut, work: Out, lwork: Int, info: IntOut, options: EigenJacobi,
) -> None:  # fmt: skip
    decompose_pencil(r, form, job, uplo, n, a, lda, b, ldb, w, work, lwork, info)


@solver("sygvdx hegvdx", "form job which uplo n a lda b ldb low high first last count w *")
def decompose_some_of_pencil(
    r: Solve, form: Pencil, job: Vectors, which: Range, uplo: Fill, n: Int, a: Out, lda: Int,
    b: Out, ldb: Int, low: Real, high: Real, first: Int, last: Int, count: IntOut, w: RealOut,
    work: Out, lwork: Int, info: IntOut,
) -> None:  # fmt: skip
    r.workspace(work, lwork)
    found = _decompose_pencil(r, form, job, uplo, n, a, lda, b, ldb, w, info)
    _select(r, found, which, low, high, first, last, count, 4)
