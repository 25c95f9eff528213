"""Batches of small factorisations and solves."""

from collections.abc import Callable
from typing import Annotated

from softwarp.standins.bridge import raw
from softwarp.standins.bridge.entries import Spelt
from softwarp.standins.cublas.calls import (
    Builder,
    Call,
    extension,
    require,
)
from softwarp.standins.cublas.enumerations import (
    Operation,
)
from softwarp.standins.cublas.multiplying import not_taken
from softwarp.standins.routines.lapack import WHOLE, factor_lu, infos, lapack, pivots_or_none
from softwarp.standins.routines.matrices import Matrix
from softwarp.standins.routines.parameters import (
    InList,
    Int,
    IntOut,
    OutList,
)
from softwarp.standins.routines.routine import Ref

Pivots = Annotated[int, Spelt("const int *")]
_LARGEST_INVERSE = 32


def batched(name: str) -> Callable[[Builder], Builder]:
    return extension(f"?{name}Batched", has_wide_form=False)


def _require_arguments(info: int, *conditions: bool) -> None:
    """`info` is on the host, and gets the place of the first bad parameter, counted negatively."""
    bad = next((-place for place, holds in enumerate(conditions, 1) if not holds), 0)
    raw.put(info, "i", bad)
    require(not bad)


@batched("getrf")
def factor(r: Call, n: Int, a: OutList, lda: Int, pivots: IntOut, info: IntOut, batch: Int) -> None:
    r.batch = batch
    factors = Matrix(r.matrix(a, n, n, lda, True, listed=True), r.t, n, n, lda)
    factor_lu(r, factors, pivots, infos(r, info))


@batched("getrs")
def solve(
    r: Call, trans: Operation, n: Int, nrhs: Int, a: InList, lda: Int, pivots: Pivots, b: OutList,
    ldb: Int, info: IntOut, batch: Int,
) -> None:  # fmt: skip
    least = max(n, 1)
    _require_arguments(info, True, n >= 0, nrhs >= 0, True, lda >= least, True, True, ldb >= least)
    r.batch = batch
    factors = r.matrix(a, n, n, lda, listed=True), lda, pivots_or_none(r, pivots, n)
    lapack(
        r,
        "?getrs",
        trans.letter,
        n,
        nrhs,
        *factors,
        r.matrix(b, n, nrhs, ldb, True, listed=True),
        ldb,
    )


def _copied(r: Call, n: int, a: int, lda: int, c: int, ldc: int) -> Ref:
    source, target = r.matrix(a, n, n, lda, listed=True), r.matrix(c, n, n, ldc, True, listed=True)
    r.fortran("?lacpy", WHOLE, n, n, source, lda, target, ldc)
    return target


@batched("getri")
def invert_factors(
    r: Call, n: Int, a: InList, lda: Int, pivots: Pivots, c: OutList, ldc: Int, info: IntOut,
    batch: Int,
) -> None:  # fmt: skip
    r.batch = batch
    inverse = _copied(r, n, a, lda, c, ldc)
    lapack(r, "?getri", n, inverse, ldc, pivots_or_none(r, pivots, n), info=infos(r, info))


@batched("matinv")
def invert(
    r: Call, n: Int, a: InList, lda: Int, c: OutList, ldc: Int, info: IntOut, batch: Int
) -> None:
    require(0 <= n <= _LARGEST_INVERSE)
    r.batch = batch
    inverse, pivots = _copied(r, n, a, lda, c, ldc), r.scratch(4 * n)
    lapack(r, "?getrf", n, n, inverse, ldc, pivots)
    lapack(r, "?getri", n, inverse, ldc, pivots, info=infos(r, info))


@batched("geqrf")
def factor_qr(
    r: Call, m: Int, n: Int, a: OutList, lda: Int, tau: OutList, info: IntOut, batch: Int
) -> None:
    _require_arguments(info, m >= 0, n >= 0, True, lda >= max(m, 1))
    r.batch = batch
    scales = r.vector(tau, min(m, n), writes=True, listed=True)
    lapack(r, "?geqrf", m, n, r.matrix(a, m, n, lda, True, listed=True), lda, scales)


@batched("gels")
def fit(
    r: Call, trans: Operation, m: Int, n: Int, nrhs: Int, a: OutList, lda: Int, c: OutList,
    ldc: Int, info: IntOut, each_info: IntOut, batch: Int,
) -> None:  # fmt: skip
    least = max(m, 1)
    _require_arguments(
        info, True, m >= 0, n >= 0, nrhs >= 0, True, lda >= least, True, ldc >= least
    )
    if trans or m < n:
        raise not_taken("a transposed or underdetermined system in a batch of least squares")
    r.batch = batch
    system = (
        r.matrix(a, m, n, lda, True, listed=True),
        lda,
        r.matrix(c, m, nrhs, ldc, True, listed=True),
        ldc,
    )
    lapack(r, "?gels", trans.letter, m, n, nrhs, *system, info=infos(r, each_info))
