"""General products, alone and in batches."""

from functools import cache
from typing import Annotated, NamedTuple

from softwarp.standins.bridge import raw
from softwarp.standins.bridge.entries import Spelt
from softwarp.standins.cublas.calls import COMPLEX_ONLY, REAL, Call, blas, extension, require
from softwarp.standins.cublas.enumerations import Algorithm, Compute, Operation
from softwarp.standins.cublas.multiplying import method_for, multiply, not_taken
from softwarp.standins.routines.elements import (
    COMPLEX,
    DOUBLE,
    FLOAT,
    HALF,
    INT32,
    OF_BLAS,
    Element,
)
from softwarp.standins.routines.matrices import Matrix
from softwarp.standins.routines.parameters import (
    AnyIn,
    AnyOut,
    In,
    InList,
    Long,
    Out,
    OutList,
    Size,
)
from softwarp.standins.routines.routine import Ref

AnyInList = Annotated[int, Spelt("const void *const *")]
AnyOutList = Annotated[int, Spelt("void *const *")]
_USUAL = {
    HALF: Compute.COMPUTE_16F,
    FLOAT: Compute.COMPUTE_32F,
    DOUBLE: Compute.COMPUTE_64F,
    INT32: Compute.COMPUTE_32I,
}
_WITH_HALF = (*OF_BLAS, HALF)


Computing = Annotated[int, Compute.SPELT]


@cache
def _compute(number: int) -> Compute:
    """Programs from before CUDA 11 give a data type."""
    if number < Compute.COMPUTE_16F:
        number = _USUAL.get(Element.find(number).real, number)
    return Compute.find(number)


class Given(NamedTuple):
    address: int
    t: Element
    ld: int
    stride: int = 0
    listed: bool = False


def _place(r: Call, given: Given, rows: int, columns: int, writes: bool = False) -> Ref:
    address, t, ld, stride, listed = given
    return r.matrix(address, rows, columns, ld, writes, stride, listed, t)


def product(
    r: Call, transa: Operation, transb: Operation, m: int, n: int, k: int, alpha: int, a: Given,
    b: Given, beta: int, c: Given, compute: Compute | None = None,
) -> None:  # fmt: skip
    method = method_for(compute or _USUAL[r.t.real], r.context.math, a.t, b.t, c.t)
    scalar, sums, precision = method
    if sums is INT32 and (a.ld | b.ld) % 4:
        raise not_taken("a product of bytes whose leading dimensions are no multiples of 4")
    first, second = r.converted_scalar(alpha, scalar, sums), r.converted_scalar(beta, scalar, sums)
    if r.is_zero(first, sums.size):  # the factors need not exist then
        require(k >= 0 and a.ld >= (k if transa else m) and b.ld >= (n if transb else k))
        k = 0
    a_shape, b_shape = (k, m) if transa else (m, k), (n, k) if transb else (k, n)
    a_at, b_at, c_at = _place(r, a, *a_shape), _place(r, b, *b_shape), _place(r, c, m, n, True)
    if a.t is sums and not precision:  # the commonest call, which saves microseconds by this
        factors = first, a_at, a.ld, b_at, b.ld, second, c_at, c.ld
        r.fortran(f"{sums.letter}gemm", transa.letter, transb.letter, m, n, k, *factors)
        return
    left, right = Matrix(a_at, a.t, *a_shape, a.ld), Matrix(b_at, b.t, *b_shape, b.ld)
    result = wide = Matrix(c_at, c.t, m, n, c.ld)
    if c.t is not sums:
        wide = (
            r.temporary(sums, m, n) if r.is_zero(second, sums.size) else r.converted(result, sums)
        )
    multiply(r, method, transa, transb, first, left, right, second, wide)
    if wide is not result:
        r.convert(result, wide)


@blas("?gemm")
@extension("?gemm3m", COMPLEX_ONLY)
@extension("Hgemm", [HALF])
def gemm(
    r: Call, transa: Operation, transb: Operation, m: Size, n: Size, k: Size, alpha: In, a: In,
    lda: Size, b: In, ldb: Size, beta: In, c: Out, ldc: Size,
) -> None:  # fmt: skip
    factors = Given(a, r.t, lda), Given(b, r.t, ldb)
    product(r, transa, transb, m, n, k, alpha, *factors, beta, Given(c, r.t, ldc))


@extension("SgemmBatched DgemmBatched CgemmBatched ZgemmBatched HgemmBatched", _WITH_HALF)
@extension("Cgemm3mBatched", [COMPLEX])
def gemm_listed(
    r: Call, transa: Operation, transb: Operation, m: Size, n: Size, k: Size, alpha: In, a: InList,
    lda: Size, b: InList, ldb: Size, beta: In, c: OutList, ldc: Size, batch: Size,
) -> None:  # fmt: skip
    r.batch = batch
    left, right, result = (
        Given(p, r.t, ld, listed=True) for p, ld in ((a, lda), (b, ldb), (c, ldc))
    )
    product(r, transa, transb, m, n, k, alpha, left, right, beta, result)


@extension("?gemmStridedBatched")
@extension("HgemmStridedBatched Cgemm3mStridedBatched", [HALF, COMPLEX])
def gemm_strided(
    r: Call, transa: Operation, transb: Operation, m: Size, n: Size, k: Size, alpha: In, a: In,
    lda: Size, stride_a: Long, b: In, ldb: Size, stride_b: Long, beta: In, c: Out, ldc: Size,
    stride_c: Long, batch: Size,
) -> None:  # fmt: skip
    r.batch, factors = batch, (Given(a, r.t, lda, stride_a), Given(b, r.t, ldb, stride_b))
    product(r, transa, transb, m, n, k, alpha, *factors, beta, Given(c, r.t, ldc, stride_c))


@extension("SgemmEx CgemmEx Cgemm3mEx", [FLOAT, COMPLEX, COMPLEX])
def gemm_narrow(
    r: Call, transa: Operation, transb: Operation, m: Size, n: Size, k: Size, alpha: In, a: AnyIn,
    a_type: Element, lda: Size, b: AnyIn, b_type: Element, ldb: Size, beta: In, c: AnyOut,
    c_type: Element, ldc: Size,
) -> None:  # fmt: skip
    if c_type.is_complex != r.t.is_complex:
        raise not_taken(f"{c_type} in {r.name}")
    factors = Given(a, a_type, lda), Given(b, b_type, ldb)
    product(r, transa, transb, m, n, k, alpha, *factors, beta, Given(c, c_type, ldc))


@extension("GemmEx", [FLOAT])
def any_gemm(
    r: Call, transa: Operation, transb: Operation, m: Size, n: Size, k: Size, alpha: AnyIn,
    a: AnyIn, a_type: Element, lda: Size, b: AnyIn, b_type: Element, ldb: Size, beta: AnyIn,
    c: AnyOut, c_type: Element, ldc: Size, compute: Computing, algorithm: Algorithm,
) -> None:  # fmt: skip
    factors = Given(a, a_type, lda), Given(b, b_type, ldb)
    product(
        r, transa, transb, m, n, k, alpha, *factors, beta, Given(c, c_type, ldc), _compute(compute)
    )


@extension("GemmBatchedEx", [FLOAT])
def any_gemm_listed(
    r: Call, transa: Operation, transb: Operation, m: Size, n: Size, k: Size, alpha: AnyIn,
    a: AnyInList, a_type: Element, lda: Size, b: AnyInList, b_type: Element, ldb: Size, beta: AnyIn,
    c: AnyOutList, c_type: Element, ldc: Size, batch: Size, compute: Computing,
    algorithm: Algorithm,
) -> None:  # fmt: skip
    r.batch, result = batch, Given(c, c_type, ldc, listed=True)
    factors = Given(a, a_type, lda, listed=True), Given(b, b_type, ldb, listed=True)
    product(r, transa, transb, m, n, k, alpha, *factors, beta, result, _compute(compute))


@extension("GemmStridedBatchedEx", [FLOAT])
def any_gemm_strided(
    r: Call, transa: Operation, transb: Operation, m: Size, n: Size, k: Size, alpha: AnyIn,
    a: AnyIn, a_type: Element, lda: Size, stride_a: Long, b: AnyIn, b_type: Element, ldb: Size,
    stride_b: Long, beta: AnyIn, c: AnyOut, c_type: Element, ldc: Size, stride_c: Long, batch: Size,
    compute: Computing, algorithm: Algorithm,
) -> None:  # fmt: skip
    r.batch, result = batch, Given(c, c_type, ldc, stride_c)
    factors = Given(a, a_type, lda, stride_a), Given(b, b_type, ldb, stride_b)
    product(r, transa, transb, m, n, k, alpha, *factors, beta, result, _compute(compute))


Operations = Annotated[int, Spelt("const cublasOperation_t *")]
Sizes = Annotated[int, Spelt("const {I} *")]


@extension("GemmGroupedBatchedEx", [FLOAT])
def any_gemm_grouped(
    r: Call, transa: Operations, transb: Operations, m: Sizes, n: Sizes, k: Sizes, alpha: AnyIn,
    a: AnyInList, a_type: Element, lda: Sizes, b: AnyInList, b_type: Element, ldb: Sizes,
    beta: AnyIn, c: AnyOutList, c_type: Element, ldc: Sizes, groups: Size, batches: Sizes,
    compute: Compute,
) -> None:  # fmt: skip
    """Each group is a routine of its own. None is submitted until all are valid."""
    require(groups >= 0)
    if r.on_device:
        raise not_taken("grouped products with scalars on the device")
    step = method_for(compute, r.context.math, a_type, b_type, c_type).scalar.size
    width = f"{groups}{'i' if r.variant.index_size == 4 else 'q'}"
    operations = (map(Operation.find, raw.get(each, f"{groups}i")) for each in (transa, transb))
    sizes = (raw.get(each, width) for each in (m, n, k, lda, ldb, ldc, batches))
    calls, at = [], 0
    for i, (op_a, op_b, *shape, ld_a, ld_b, ld_c, batch) in enumerate(
        zip(*operations, *sizes, strict=True)
    ):
        require(batch >= 0)
        calls.append(call := Call(r.variant, r.context))
        call.batch, result = batch, Given(c + at, c_type, ld_c, listed=True)
        factors = Given(a + at, a_type, ld_a, listed=True), Given(b + at, b_type, ld_b, listed=True)
        rows, columns, terms = shape
        product(
            call,
            op_a,
            op_b,
            rows,
            columns,
            terms,
            alpha + i * step,
            *factors,
            beta + i * step,
            result,
            compute,
        )
        at += 8 * batch
    for call in calls:
        call.finish()


@extension("?gemmGroupedBatched", REAL)
def gemm_grouped(
    r: Call, transa: Operations, transb: Operations, m: Sizes, n: Sizes, k: Sizes, alpha: In,
    a: InList, lda: Sizes, b: InList, ldb: Sizes, beta: In, c: OutList, ldc: Sizes, groups: Size,
    batches: Sizes,
) -> None:  # fmt: skip
    operands = alpha, a, r.t, lda, b, r.t, ldb, beta, c, r.t, ldc
    any_gemm_grouped(r, transa, transb, m, n, k, *operands, groups, batches, _USUAL[r.t])
