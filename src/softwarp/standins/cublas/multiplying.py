"""General products in any precision, for cuBLAS and cuBLASLt. Narrow operands become floats."""

import os
import struct
from functools import cache
from typing import NamedTuple

from softwarp.abi.routines import Precision
from softwarp.standins.bridge import raw
from softwarp.standins.bridge.refusals import Refusal
from softwarp.standins.cublas.enumerations import Compute, Math, Operation, Status
from softwarp.standins.cuda.machine import machine
from softwarp.standins.routines.elements import (
    BFLOAT,
    COMPLEX,
    DOUBLE,
    DOUBLE_COMPLEX,
    FLOAT,
    HALF,
    INT8,
    INT8_COMPLEX,
    INT32,
    Element,
)
from softwarp.standins.routines.matrices import Algebra, Matrix
from softwarp.standins.routines.routine import Ref

_EXACT_TERMS = 1024  # so many products of bytes add up to at most 2²⁴, which a float holds exactly
_FIRST_WITH_TF32 = 80  # and with bfloat16
# The types of the factors and of the result that go with each type of sums.
_COMBINATIONS = {
    HALF: {(HALF, HALF)},
    INT32: {(INT8, INT32)},
    DOUBLE: {(DOUBLE, DOUBLE), (DOUBLE_COMPLEX, DOUBLE_COMPLEX)},
    FLOAT: {
        (FLOAT, FLOAT), (HALF, HALF), (HALF, FLOAT), (BFLOAT, BFLOAT), (BFLOAT, FLOAT),
        (INT8, FLOAT), (COMPLEX, COMPLEX), (INT8_COMPLEX, COMPLEX),
    },
}  # fmt: skip
_ROUNDING = {
    Compute.COMPUTE_32F_FAST_16F: Precision.HALF,
    Compute.COMPUTE_32F_FAST_16BF: Precision.BFLOAT,
    Compute.COMPUTE_32F_FAST_TF32: Precision.TF32,
}


class Method(NamedTuple):
    scalar: Element  # of alpha and beta
    sums: Element
    precision: int = Precision.FULL


def sums_of(compute: Compute) -> Element:
    return {"16F": HALF, "32F": FLOAT, "64F": DOUBLE, "32I": INT32}[compute.name.split("_")[1]]


def _precision(compute: Compute, math: int) -> Precision:
    is_old = machine().target.architecture < _FIRST_WITH_TF32
    wanted = _ROUNDING.get(compute, Precision.FULL)
    if compute is Compute.COMPUTE_32F and math in (Math.TENSOR_OP_MATH, Math.TF32_TENSOR_OP_MATH):
        wanted = Precision.HALF if is_old and math == Math.TENSOR_OP_MATH else Precision.TF32
    is_forbidden = wanted is Precision.TF32 and os.environ.get("NVIDIA_TF32_OVERRIDE") == "0"
    is_lacking = is_old and wanted is not Precision.HALF
    return Precision.FULL if is_forbidden or is_lacking or math == Math.PEDANTIC_MATH else wanted


def not_taken(why: str) -> Refusal:
    """NVIDIA's library refuses it too."""
    raw.say_once(f"cuBLAS does not take {why}")
    return Refusal(Status.NOT_SUPPORTED)


@cache
def method_for(compute: Compute, math: int, a: Element, b: Element, c: Element) -> Method:
    scalar = sums_of(compute)
    if a is not b or (a, c) not in _COMBINATIONS[scalar]:
        raise not_taken(f"{compute.name} for a product of {a} and {b} that gives {c}")
    scalar = c if c.is_complex else scalar
    precision = _precision(compute, math) if a.real is FLOAT else Precision.FULL
    return Method(scalar, FLOAT if scalar is HALF else scalar, precision)


def multiply(
    r: Algebra, method: Method, transa: Operation, transb: Operation, alpha: Ref, a: Matrix,
    b: Matrix, beta: Ref, c: Matrix,
) -> None:  # fmt: skip
    """The scalars and `c` have the type of the sums."""
    if method.sums is INT32:
        _multiply_bytes(r, transa, transb, alpha, a, b, beta, c)
        return
    if method.precision or a.t is not c.t:
        a, b = (r.converted(each, c.t, method.precision) for each in (a, b))
    sizes = transa.letter, transb.letter, c.rows, c.columns, a.rows if transa else a.columns
    r.fortran(f"{c.t.letter}gemm", *sizes, alpha, a.at, a.ld, b.at, b.ld, beta, c.at, c.ld)


def _terms(factor: Matrix, are_rows: bool, first: int, count: int) -> Matrix:
    if are_rows:
        return factor._replace(at=factor.at + first * factor.t.size, rows=count)
    return factor._replace(at=factor.at + first * factor.ld * factor.t.size, columns=count)


def _multiply_bytes(
    r: Algebra, transa: Operation, transb: Operation, alpha: Ref, a: Matrix, b: Matrix, beta: Ref,
    c: Matrix,
) -> None:  # fmt: skip
    a, b, k = r.converted(a, FLOAT), r.converted(b, FLOAT), a.rows if transa else a.columns
    part, method = r.temporary(FLOAT, c.rows, c.columns), Method(FLOAT, FLOAT)
    one, zero, kept = r.number(1, FLOAT), r.number(0, FLOAT), r.constant(struct.pack("i", 1))
    for first in range(0, k or 1, _EXACT_TERMS):
        count = min(_EXACT_TERMS, k - first)
        factors = _terms(a, bool(transa), first, count), _terms(b, not transb, first, count)
        multiply(r, method, transa, transb, one, *factors, zero, part)
        r.helper(
            "add_integers", c.at, c.ld, part.at, c.rows, c.columns, alpha, kept if first else beta
        )
