"""Vector arithmetic on floats."""

import math
from collections.abc import Callable

from softwarp.gcn3.instructions.registry import computes, handles
from softwarp.gcn3.instructions.vector import FORMATS, Vector
from softwarp.gcn3.mode import IEEE
from softwarp.ir import F32, F64, I1, Builder, Const, Op, Rounding, Value
from softwarp.ir.library import approximations, extremes, formats, reals

_TO_INTEGRAL = {"trunc": Rounding.ZERO, "ceil": Rounding.UP, "floor": Rounding.DOWN, "rndne": None}
_LARGEST_ANGLE = 256.0  # in turns


def _of_turns(
    function: Callable[[Builder, Value], Value], beyond: float
) -> Callable[[Builder, Value], Value]:
    def build(b: Builder, x: Value) -> Value:
        within = b.select(b.compare(b.fabs(x), "olt", 0.5), x, b.fsub(x, b.apply(Op.FROUND, x)))
        is_too_large = b.and_(b.compare(b.fabs(x), "ogt", _LARGEST_ANGLE), b.not_(b.is_nan(within)))
        return b.select(is_too_large, beyond, function(b, b.fmul(within, math.tau)))

    return build


_APPROXIMATIONS: dict[str, Callable[[Builder, Value], Value]] = {
    "rcp": lambda b, x: b.fdiv(1.0, x),
    "sqrt": lambda b, x: b.apply(Op.FSQRT, x),
    "rsq": lambda b, x: b.fdiv(1.0, b.apply(Op.FSQRT, x)),
    "exp": approximations.exp2_flushed,
    "log": approximations.log2,
    "sin": _of_turns(approximations.sine, 0.0),
    "cos": _of_turns(approximations.cosine, 1.0),
}


@handles(f"v_({'|'.join(_APPROXIMATIONS)})(?:_iflag|_legacy)?_f(..)")
def approximate(op: Vector, name: str, width: str) -> None:
    op.flushes = width == "32" and name not in ("sin", "cos")
    op.write(_APPROXIMATIONS[name](op.b, op.read("src0")))


def _product(op: Vector, x: Value, y: Value) -> Value:
    b = op.b
    for one, other in ((x, y), (y, x)):
        if isinstance(one, Const) and one.real == 1:  # how compilers quieten a NaN
            return b.select(b.is_nan(other), reals.quieted(b, other), other)
    product = op.rounded(Op.FMUL, x, y)
    if "legacy" in op.name:
        return b.select(b.or_(b.compare(x, "oeq", 0.0), b.compare(y, "oeq", 0.0)), 0.0, product)
    return product


@handles("v_(mac|mad|madmk|madak|mad_legacy)_f..")
def multiply_add(op: Vector, name: str) -> None:
    """It rounds twice, and knows no subnormals."""
    op.flushes = True
    x, y, z = (*op.sources(), op.read("vdst")) if name == "mac" else op.sources()
    product = op.flushed(op.encoded(_product(op, x, y)), op.type, is_result=True)
    op.write(op.rounded(Op.FADD, op.real(product, op.type), z))


def _fused(op: Vector, *sources: Value) -> Value:
    b = op.b

    def of_halves(rounding: Rounding | None) -> Value:
        if rounding is None:
            return formats.fma_rounded_to_odd(b, *sources)
        return b.convert(Op.FCONVERT, b.apply(Op.FMA, *sources, rounding=rounding), F64)

    return op.in_mode(of_halves) if op.type == "f16" else op.rounded(Op.FMA, *sources)


@handles("v_(min|max|med)3?_f..")
def extreme(op: Vector, name: str) -> None:
    """A quiet NaN is ignored, and subnormals always stay."""
    b, fields = op.b, [field for field in op.operands if field != "vdst"]
    values = [op.exact(field) for field in fields]
    result = extremes.extreme(b, name, values)
    for field, value in reversed(list(zip(fields, values, strict=True))):
        if op.bits(field) not in op.wave.quiet:
            signals = b.and_(
                reals.is_signalling(b, op.bits(field), FORMATS[op.type]), op.mode.has(IEEE)
            )
            if signals != Const(I1, 0):
                result = b.select(signals, reals.quieted(b, value), result)
    op.write(result, exact=True)


@handles(f"v_({'|'.join(_TO_INTEGRAL)})_f..")
def to_integral(op: Vector, name: str) -> None:
    op.write(op.b.apply(Op.FROUND, op.read("src0"), rounding=_TO_INTEGRAL[name]))


@handles("v_cube(..)_f32")
def cube(op: Vector, wanted: str) -> None:
    """The face that a direction points at, the two coordinates on it, and twice the major axis."""
    b, (x, y, z) = op.b, op.sources()

    def signed(axis: Value, value: Value) -> Value:
        return b.select(b.compare(axis, "olt", 0.0), b.fneg(value), value)

    def reaches(axis: Value, other: Value) -> Value:
        return b.compare(b.fabs(axis), "oge", b.fabs(other))

    choices = {
        "id": [
            b.select(b.compare(v, "olt", 0.0), Const.of(F32, 2 * i + 1), 2 * i)
            for i, v in enumerate((x, y, z))
        ],
        "sc": [signed(x, b.fneg(z)), x, signed(z, x)],
        "tc": [b.fneg(y), signed(y, z), b.fneg(y)],
        "ma": [b.fmul(axis, 2.0) for axis in (x, y, z)],
    }[wanted]
    on_side = b.select(reaches(y, x), choices[1], choices[0])
    op.write(b.select(b.and_(reaches(z, x), reaches(z, y)), choices[2], on_side))


computes(
    {
        "v_add_f..": lambda op, x, y: op.rounded(Op.FADD, x, y),
        "v_sub_f..": lambda op, x, y: op.rounded(Op.FSUB, x, y),
        "v_subrev_f..": lambda op, x, y: op.rounded(Op.FSUB, y, x),
        "v_mul(_legacy)?_f..": _product,
        "v_fma_f..": _fused,
        "v_fract_f..": lambda op, x: op.in_mode(
            lambda r: reals.fract(op.b, x, FORMATS[op.type], r)
        ),
        "v_ldexp_f..": lambda op, x, n: op.in_mode(lambda r: reals.ldexp(op.b, x, n, r)),
        "v_frexp_mant_f..": lambda op, x: reals.frexp(op.b, x)[0],
        "v_frexp_exp_.*": lambda op, x: reals.frexp(op.b, x)[1],
        "v_trig_preop_f64": lambda op, x, n: reals.segment_of_two_over_pi(op.b, x, n),
    }
)
