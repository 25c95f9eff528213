"""QR, the reductions to two and three diagonals, and the reflections that they leave."""

from softwarp.standins.cublas.calls import require
from softwarp.standins.cublas.enumerations import Fill, Operation, Side
from softwarp.standins.cusolver.calls import Solve, Wide, solver
from softwarp.standins.cusolver.handles import MaybeParameters
from softwarp.standins.routines.elements import Element
from softwarp.standins.routines.parameters import (
    AnyOut,
    Bytes,
    In,
    Int,
    IntOut,
    Out,
    RealOut,
)


def _applying(r: Solve, side: Side, trans: Operation) -> tuple[int, int]:
    require(trans in (Operation.N, Operation.C if r.t.is_complex else Operation.T))
    return side.letter, trans.letter


@solver("geqrf", "m n a lda *")
def qr(
    r: Solve, m: Int, n: Int, a: Out, lda: Int, tau: Out, work: Out, lwork: Int, info: IntOut
) -> None:
    r.workspace(work, lwork)
    scales = r.vector(tau, min(m, n), 1, True)
    r.lapack("geqrf", m, n, r.matrix(a, m, n, lda, True), lda, scales, info=info)


@solver("Xgeqrf", "options m n t a lda tau_type tau compute **")
def any_qr(
    r: Solve, options: MaybeParameters, m: Wide, n: Wide, t: Element, a: AnyOut, lda: Wide,
    tau_type: Element, tau: AnyOut, compute: Element, buffer: AnyOut, size: Bytes,
    host_buffer: AnyOut, host_size: Bytes, info: IntOut,
) -> None:  # fmt: skip
    r.work_in(t, tau_type, compute)
    qr(r, m, n, a, lda, tau, buffer, size // t.size, info)


@solver("orgqr ungqr", "m n k a lda tau *")
def form_q(
    r: Solve, m: Int, n: Int, k: Int, a: Out, lda: Int, tau: In, work: Out, lwork: Int,
    info: IntOut,
) -> None:  # fmt: skip
    require(m >= n >= k)
    r.workspace(work, lwork)
    r.lapack("orgqr ungqr", m, n, k, r.matrix(a, m, n, lda, True), lda, r.vector(tau, k), info=info)


@solver("ormqr unmqr", "side trans m n k a lda tau c ldc *")
def apply_q(
    r: Solve, side: Side, trans: Operation, m: Int, n: Int, k: Int, a: In, lda: Int, tau: In,
    c: Out, ldc: Int, work: Out, lwork: Int, info: IntOut,
) -> None:  # fmt: skip
    order = n if side else m
    require(k <= order)
    r.workspace(work, lwork)
    operands = r.matrix(a, order, k, lda), lda, r.vector(tau, k), r.matrix(c, m, n, ldc, True), ldc
    r.lapack("ormqr unmqr", *_applying(r, side, trans), m, n, k, *operands, info=info)


@solver("gebrd", "m n *")
def bidiagonalise(
    r: Solve, m: Int, n: Int, a: Out, lda: Int, d: RealOut, e: RealOut, tauq: Out, taup: Out,
    work: Out, lwork: Int, info: IntOut,
) -> None:  # fmt: skip
    require(m >= n)
    r.workspace(work, lwork)
    results = (
        r.reals(d, n),
        r.reals(e, max(n - 1, 0)),
        r.vector(tauq, n, 1, True),
        r.vector(taup, n, 1, True),
    )
    r.lapack("gebrd", m, n, r.matrix(a, m, n, lda, True), lda, *results, info=info)


@solver("orgbr ungbr", "side m n k a lda tau *")
def form_bidiagonal_factor(
    r: Solve, side: Side, m: Int, n: Int, k: Int, a: Out, lda: Int, tau: In, work: Out, lwork: Int,
    info: IntOut,
) -> None:  # fmt: skip
    longer, shorter = (n, m) if side else (m, n)
    require(longer >= shorter >= min(longer, k))
    r.workspace(work, lwork)
    operands = r.matrix(a, m, n, lda, True), lda, r.vector(tau, min(longer, k))
    r.lapack("orgbr ungbr", b"QP"[side], m, n, k, *operands, info=info)


@solver("sytrd hetrd", "uplo n a lda d e tau *")
def tridiagonalise(
    r: Solve, uplo: Fill, n: Int, a: Out, lda: Int, d: RealOut, e: RealOut, tau: Out, work: Out,
    lwork: Int, info: IntOut,
) -> None:  # fmt: skip
    r.workspace(work, lwork)
    results = r.reals(d, n), r.reals(e, max(n - 1, 0)), r.vector(tau, max(n - 1, 0), 1, True)
    r.lapack("sytrd hetrd", uplo.letter, n, r.matrix(a, n, n, lda, True), lda, *results, info=info)


@solver("orgtr ungtr", "uplo n a lda tau *")
def form_tridiagonal_factor(
    r: Solve, uplo: Fill, n: Int, a: Out, lda: Int, tau: In, work: Out, lwork: Int, info: IntOut
) -> None:
    r.workspace(work, lwork)
    operands = r.matrix(a, n, n, lda, True), lda, r.vector(tau, max(n - 1, 0))
    r.lapack("orgtr ungtr", uplo.letter, n, *operands, info=info)


@solver("ormtr unmtr", "side uplo trans m n a lda tau c ldc *")
def apply_tridiagonal_factor(
    r: Solve, side: Side, uplo: Fill, trans: Operation, m: Int, n: Int, a: In, lda: Int, tau: In,
    c: Out, ldc: Int, work: Out, lwork: Int, info: IntOut,
) -> None:  # fmt: skip
    order, (from_side, operation) = n if side else m, _applying(r, side, trans)
    r.workspace(work, lwork)
    reflections = r.matrix(a, order, order, lda), lda, r.vector(tau, max(order - 1, 0))
    form = from_side, uplo.letter, operation
    r.lapack("ormtr unmtr", *form, m, n, *reflections, r.matrix(c, m, n, ldc, True), ldc, info=info)
