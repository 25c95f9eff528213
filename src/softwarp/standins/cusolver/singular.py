"""Singular values. All forms but the plain one use divide and conquer, and give V itself."""

import struct
from typing import Annotated, NamedTuple

from softwarp.standins.bridge import raw
from softwarp.standins.bridge.entries import Spelt
from softwarp.standins.cublas.calls import require
from softwarp.standins.cusolver.calls import Solve, Wide, solver
from softwarp.standins.cusolver.handles import (
    MaybeParameters,
    SingularJacobi,
    Vectors,
)
from softwarp.standins.routines.elements import Element
from softwarp.standins.routines.lapack import (
    WHOLE,
)
from softwarp.standins.routines.parameters import (
    AnyOut,
    Bytes,
    In,
    Int,
    IntOut,
    Long,
    Out,
    RealOut,
)
from softwarp.standins.routines.routine import Ref

Job = Annotated[int, Spelt("signed char")]
DoubleOut = Annotated[int, Spelt("double *")]
_ALL, _SOME, _OVERWRITE, _NONE = b"ASON"
_LARGEST_IN_BATCH = 32


class Place(NamedTuple):
    address: int
    ld: int
    stride: int = 0


@solver("gesvd", "m n *")
def decompose(
    r: Solve, left: Job, right: Job, m: Int, n: Int, a: Out, lda: Int, s: RealOut, u: Out, ldu: Int,
    vt: Out, ldvt: Int, work: Out, lwork: Int, unconverged: RealOut, info: IntOut,
) -> None:  # fmt: skip
    if m < n:
        raw.say_once(f"{r.name} takes no matrix with fewer rows than columns: transpose it")
    require(m >= n and {left, right} <= {*b"ASON"} and not left == right == _OVERWRITE)
    r.workspace(work, lwork)
    u_at = r.matrix(u, m, m if left == _ALL else n, ldu, True) if left in b"AS" else 0
    vt_at = r.matrix(vt, n, n, ldvt, True) if right in b"AS" else 0
    factors = r.reals(s, n), u_at, max(ldu, 1), vt_at, max(ldvt, 1), r.scratch(8 * n)
    r.lapack("gesvd", left, right, m, n, r.matrix(a, m, n, lda, True), lda, *factors, info=info)


@solver("Xgesvd", "options left right m n t a lda s_type s u_type u ldu vt_type vt ldvt compute **")
def decompose_any(
    r: Solve, options: MaybeParameters, left: Job, right: Job, m: Wide, n: Wide, t: Element,
    a: AnyOut, lda: Wide, s_type: Element, s: AnyOut, u_type: Element, u: AnyOut, ldu: Wide,
    vt_type: Element, vt: AnyOut, ldvt: Wide, compute: Element, buffer: AnyOut, size: Bytes,
    host_buffer: AnyOut, host_size: Bytes, info: IntOut,
) -> None:  # fmt: skip
    r.work_in(t, u_type, vt_type, compute, real=s_type)
    decompose(r, left, right, m, n, a, lda, s, u, ldu, vt, ldvt, buffer, size // t.size, 0, info)


def _divide_and_conquer(
    r: Solve, job: Vectors, rank: int | None, m: int, n: int, a: Place, s: Place, u: Place,
    v: Place, info: int,
) -> Ref:  # fmt: skip
    """Without a rank, U and V are square. Gives all the singular values."""
    least = min(m, n)
    source, copy = r.matrix(a.address, m, n, a.ld, stride=a.stride), r.temporary(r.t, m, n)
    r.fortran("?lacpy", WHOLE, m, n, source, a.ld, copy.at, copy.ld)
    columns, rows = (0, 0) if not job else (m, n) if rank is None else (least, least)
    left, right, values = (
        r.temporary(r.t, m, columns),
        r.temporary(r.t, rows, n),
        r.temporary(r.t.real, least, 1),
    )
    letter = _NONE if not job else _ALL if rank is None else _SOME
    factors = values.at, left.at, left.ld, right.at, right.ld
    place = r.lapack("gesdd", letter, m, n, copy.at, copy.ld, *factors, info=info)
    r.helper("blame_convergence", place, least + 1)
    kept = least if rank is None else rank
    r.helper("copy", r.reals(s.address, kept, s.stride), values.at, kept * r.t.real.size)
    if job:
        columns, rows = (m, n) if rank is None else (rank, rank)
        r.convert(r.changed(u.address, m, columns, u.ld, u.stride), left._replace(columns=columns))
        target = r.changed(v.address, n, rows, v.ld, v.stride)
        turned = r.number(1), right.at, right.ld, 1
        r.helper("?combine", target.at, v.ld, n, rows, *turned, r.number(0), 0, 0, 0, 1)
    return values.at


@solver("gesvdj", "job is_thin m n a lda s u ldu v ldv * options")
def decompose_jacobi(
    r: Solve, job: Vectors, is_thin: Int, m: Int, n: Int, a: Out, lda: Int, s: RealOut, u: Out,
    ldu: Int, v: Out, ldv: Int, work: Out, lwork: Int, info: IntOut, options: SingularJacobi,
) -> None:  # fmt: skip
    r.workspace(work, lwork)
    places = Place(a, lda), Place(s, 1), Place(u, ldu), Place(v, ldv)
    _divide_and_conquer(r, job, min(m, n) if is_thin else None, m, n, *places, info=info)


@solver("gesvdjBatched", "job m n a lda s u ldu v ldv * options batch")
def decompose_each(
    r: Solve, job: Vectors, m: Int, n: Int, a: Out, lda: Int, s: RealOut, u: Out, ldu: Int, v: Out,
    ldv: Int, work: Out, lwork: Int, info: IntOut, options: SingularJacobi, batch: Int,
) -> None:  # fmt: skip
    require(max(m, n) <= _LARGEST_IN_BATCH)
    r.batch = batch
    r.workspace(work, lwork)
    places = (
        Place(a, lda, lda * n),
        Place(s, 1, min(m, n)),
        Place(u, ldu, ldu * m),
        Place(v, ldv, ldv * n),
    )
    _divide_and_conquer(r, job, None, m, n, *places, info=info)


@solver(
    "gesvdaStridedBatched",
    "job rank m n a lda stride_a s stride_s u ldu stride_u v ldv stride_v * batch",
)
def approximate_each(
    r: Solve, job: Vectors, rank: Int, m: Int, n: Int, a: In, lda: Int, stride_a: Long, s: RealOut,
    stride_s: Long, u: Out, ldu: Int, stride_u: Long, v: Out, ldv: Int, stride_v: Long, work: Out,
    lwork: Int, info: IntOut, residuals: DoubleOut, batch: Int,
) -> None:  # fmt: skip
    require(m >= n >= rank >= 1)
    r.batch = batch
    r.workspace(work, lwork)
    places = (
        Place(a, lda, stride_a),
        Place(s, 1, stride_s),
        Place(u, ldu, stride_u),
        Place(v, ldv, stride_v),
    )
    values = _divide_and_conquer(r, job, rank, m, n, *places, info=info)
    if residuals:
        cursor, dropped = r.constant(struct.pack("P", residuals)), values + rank * r.t.real.size
        r.helper(f"{r.t.real.letter}append_norm", cursor, dropped, n - rank)
        r.blocks = True


@solver("Xgesvdp", "options job is_thin m n t a lda s_type s u_type u ldu v_type v ldv compute **")
def decompose_polar(
    r: Solve, options: MaybeParameters, job: Vectors, is_thin: Int, m: Wide, n: Wide, t: Element,
    a: AnyOut, lda: Wide, s_type: Element, s: AnyOut, u_type: Element, u: AnyOut, ldu: Wide,
    v_type: Element, v: AnyOut, ldv: Wide, compute: Element, buffer: AnyOut, size: Bytes,
    host_buffer: AnyOut, host_size: Bytes, info: IntOut, perturbation: DoubleOut,
) -> None:  # fmt: skip
    r.work_in(t, u_type, v_type, compute, real=s_type)
    r.buffer(buffer, size)
    places = Place(a, lda), Place(s, 1), Place(u, ldu), Place(v, ldv)
    _divide_and_conquer(r, job, min(m, n) if is_thin else None, m, n, *places, info=info)
    raw.put_if_wanted(perturbation, "d", 0)  # the matrix is taken as it is
