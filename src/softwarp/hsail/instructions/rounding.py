"""How floats enter and leave an instruction: halves, `ftz`, rounding modes and exceptions."""

import math
from collections.abc import Callable, Sequence
from functools import reduce

from softwarp.hsail.enumerations import Exceptions, Round
from softwarp.hsail.instructions.operation import Operation
from softwarp.ir import F32, I1, I16, Builder, Const, Op, Rounding, Type, Value
from softwarp.ir.library import formats, reals

_DIRECTIONS = {"ZERO": Rounding.ZERO, "PLUS": Rounding.UP, "MINUS": Rounding.DOWN}


def format_of(type_: Type) -> formats.Format:
    return formats.NATIVE.get(type_, formats.HALF)


def direction(op: Operation) -> Rounding | None:
    mode = op.given.round
    words = (op.kernel.linked.round if mode is Round.FLOAT_DEFAULT else mode).name.split("_")
    return next((_DIRECTIONS[word] for word in words if word in _DIRECTIONS), None)


def is_signalling(b: Builder, x: Value) -> Value:
    return reals.is_signalling(b, b.bits(x), format_of(x.type))


def widened(b: Builder, x: Value) -> Value:
    return formats.widen(b, x, formats.HALF) if x.type is I16 else x


def flushed(op: Operation, x: Value) -> Value:
    if not op.given.ftz:
        return x
    return formats.flush(op.b, x, formats.HALF) if x.type is I16 else op.b.flush(x)


def entered(op: Operation, x: Value) -> Value:
    """A source, as an f32 or an f64."""
    if op.policy.is_watching:
        op.raised.append((Exceptions.INVALID_OPERATION, is_signalling(op.b, x)))
    return widened(op.b, flushed(op, x))


def narrowed(b: Builder, x: Value, to: Type, rounding: Rounding | None = None) -> Value:
    """A NaN keeps its payload, as far as that fits."""
    if to is not I16:
        is_exact = x.type.bits <= to.bits
        return x if x.type is to else b.convert(Op.FCONVERT, x, to, None if is_exact else rounding)
    nearest = b.convert(Op.FLOAT_TO_HALF, narrowed(b, x, F32), I16)
    if x.type is F32 and rounding is None:
        return nearest
    return b.select(
        b.is_nan(x), nearest, b.resize(formats.narrow(b, x, formats.HALF, rounding), I16)
    )


def rounded(
    op: Operation,
    to: Type,
    compute: Callable[..., Value],
    sources: Sequence[Value],
    scaling: Sequence[int] = (),
) -> Value:
    """`compute` takes a rounding and the sources. Halving those at `scaling` halves its result."""
    b, mode = op.b, direction(op)

    def exact(rounding: Rounding | None, values: Sequence[Value] = sources) -> Value:
        return narrowed(b, compute(rounding, *values), to, rounding)

    result = exact(mode)
    if not op.policy.is_watching:
        return flushed(op, result)
    value, bias = widened(b, result), format_of(to).bias
    up, down = (widened(b, exact(way)) for way in (Rounding.UP, Rounding.DOWN))
    is_inexact, size = b.compare(up, "one", down), b.fabs(value)
    is_huge = b.compare(size, "oeq", math.inf)
    if mode and scaling:  # the result may have been rounded to the largest number
        halves = [b.fmul(x, 0.5) if i in scaling else x for i, x in enumerate(sources)]
        half = b.fabs(widened(b, exact(Rounding.ZERO, halves)))
        is_huge = b.or_(is_huge, b.compare(half, "oge", 2.0**bias))
    is_changed = b.or_(is_inexact, b.compare(size, "one", 0.0)) if op.given.ftz else is_inexact
    had_nan = reduce(b.or_, [b.is_nan(x) for x in sources if x.type.is_float] or [Const(I1, 0)])
    op.raised += [
        (Exceptions.INVALID_OPERATION, b.and_(b.is_nan(value), b.not_(had_nan))),
        (Exceptions.OVERFLOW, b.and_(is_inexact, is_huge)),
        (Exceptions.UNDERFLOW, b.and_(is_changed, b.compare(size, "olt", 2.0 ** (1 - bias)))),
        (Exceptions.INEXACT, is_inexact),
    ]
    return flushed(op, result)
