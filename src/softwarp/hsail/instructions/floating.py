"""Floating-point arithmetic. Halves are computed in a wider type, which rounds them no worse."""

import math
from collections.abc import Callable

from softwarp.hsail.enumerations import Exceptions
from softwarp.hsail.instructions.operation import Operation
from softwarp.hsail.instructions.registry import computes
from softwarp.hsail.instructions.rounding import (
    entered,
    format_of,
    is_signalling,
    narrowed,
    rounded,
    widened,
)
from softwarp.ir import I16, Builder, Const, Op, Rounding, Value
from softwarp.ir.library import approximations, formats, reals

# Each operation, with the sources that scale its result.
_ROUNDED = {
    "add": (Op.FADD, (0, 1)), "sub": (Op.FSUB, (0, 1)), "mul": (Op.FMUL, (0,)),
    "div": (Op.FDIV, (0,)), "sqrt": (Op.FSQRT, ()), "fma": (Op.FMA, (0, 2)),
    "mad": (Op.FMA, (0, 2)), "divrelaxed": (Op.FDIV, (0,)), "divrelaxednarrow": (Op.FDIV, (0,)),
}  # fmt: skip
_INTEGRAL = {"ceil": Rounding.UP, "floor": Rounding.DOWN, "trunc": Rounding.ZERO, "rint": None}
_NATIVE: dict[str, Callable[..., Value]] = {
    "nsin": approximations.sine,
    "ncos": approximations.cosine,
    "nexp2": approximations.exp2,
    "nlog2": approximations.log2,
    "nfma": Builder.fma,
    "nrcp": lambda b, x: b.fdiv(1.0, x),
    "nsqrt": lambda b, x: b.apply(Op.FSQRT, x),
    "nrsqrt": lambda b, x: b.fdiv(1.0, b.apply(Op.FSQRT, x)),
}


def _arithmetic(op: Operation, *raw: Value) -> Value:
    b, to, (how, scaling) = op.b, raw[0].type, _ROUNDED[op.name]
    sources = [entered(op, x) for x in raw]

    def compute(rounding: Rounding | None, *values: Value) -> Value:
        if how is Op.FMA and to is I16 and rounding is None:
            return formats.fma_rounded_to_odd(b, *values)
        return b.apply(how, *values, rounding=rounding)

    if how is Op.FDIV and op.policy.is_watching:
        size = b.fabs(sources[0])
        is_ordinary = b.and_(b.compare(size, "ogt", 0.0), b.compare(size, "olt", math.inf))
        by_zero = b.and_(is_ordinary, b.compare(sources[1], "oeq", 0.0))
        op.raised.append((Exceptions.DIVIDE_BY_ZERO, by_zero))
    return rounded(op, to, compute, sources, scaling)


def _fraction(op: Operation, raw: Value) -> Value:
    b = op.b

    def compute(rounding: Rounding | None, x: Value) -> Value:
        rest = b.fabs(reals.fract(b, x, format_of(raw.type), rounding))
        is_edge = b.or_(b.compare(x, "oeq", 0.0), b.compare(b.fabs(x), "oeq", math.inf))
        return b.select(is_edge, formats.copy_sign(b, Const(x.type, 0), x), rest)

    return rounded(op, raw.type, compute, [entered(op, raw)])


def _extreme(op: Operation, x: Value, y: Value) -> Value:
    """IEEE 754-2008's: only a quiet NaN is ignored."""
    b, values = op.b, [entered(op, x), entered(op, y)]
    result = b.apply(Op.FMIN if op.name == "min" else Op.FMAX, *values)
    for raw, value in zip((x, y), values, strict=True):
        result = b.select(is_signalling(b, raw), reals.quieted(b, value), result)
    return narrowed(b, result, x.type)


def _integral(op: Operation, x: Value) -> Value:
    return narrowed(
        op.b, op.b.apply(Op.FROUND, entered(op, x), rounding=_INTEGRAL[op.name]), x.type
    )


def _native(op: Operation, *raw: Value) -> Value:
    return narrowed(op.b, _NATIVE[op.name](op.b, *(widened(op.b, x) for x in raw)), raw[0].type)


def _change_sign(op: Operation, x: Value, *other: Value) -> Value:
    b, sign = op.b, x.type.sign_bit
    if op.name == "neg":
        return b.xor(b.bits(x), sign)
    size = b.and_(b.bits(x), ~sign)
    return b.or_(size, b.and_(b.bits(*other), sign)) if other else size


computes(
    {
        "add sub mul div sqrt fma mad amd_gcn_divrelaxed amd_gcn_divrelaxednarrow": _arithmetic,
        "fract": _fraction,
        "min max": _extreme,
        " ".join(_INTEGRAL): _integral,
        " ".join(_NATIVE): _native,
        "abs neg copysign": _change_sign,
    },
    floats=True,
)
computes(
    {"class": lambda op, x, mask: reals.is_in_classes(op.b, op.b.bits(x), format_of(x.type), mask)}
)
