"""The least, the greatest and the median."""

from collections.abc import Sequence
from functools import partial, reduce

from softwarp.ir import Builder, Op, Value


def extreme(b: Builder, which: str, values: Sequence[Value], *, signed: bool = True) -> Value:
    """`which` is "min", "max" or "med". A NaN is ignored, and makes the median the least."""
    is_float = values[0].type.is_float
    for_integers = (Op.MIN_S, Op.MAX_S) if signed else (Op.MIN_U, Op.MAX_U)
    ops = (Op.FMIN, Op.FMAX) if is_float else for_integers
    least, greatest = (partial(b.apply, op) for op in ops)
    if which != "med":
        return reduce(least if which == "min" else greatest, values)
    x, y, z = values
    middle = greatest(least(x, y), least(greatest(x, y), z))
    if not is_float:
        return middle
    return b.select(reduce(b.or_, map(b.is_nan, values)), reduce(least, values), middle)
