"""The steps of an exact division: scaling, a last multiply-add, and the special cases."""

import math

from softwarp.gcn3.instructions.registry import handles
from softwarp.gcn3.instructions.vector import FORMATS, Source, Vector
from softwarp.gcn3.operands import VCC
from softwarp.ir import F32, F64, I1, I32, Builder, Const, Op, Rounding, Value
from softwarp.ir.library import formats, reals

# The factor's exponent, the gap of exponents that calls for it, and the largest tiny exponent.
_SCALING = {"f32": (64, 96, 23), "f64": (128, 768, 53)}


@handles("v_div_scale_f..")
def scale(op: Vector) -> None:
    """The flag says that only one side is scaled, so that the quotient must be scaled back."""
    b, format_, (power, gap, tiny) = op.b, FORMATS[op.type], _SCALING[op.type]
    x, divisor, dividend = (op.exact(field) for field in ("src0", "src1", "src2"))
    below, above = (reals.exponent_field(b, b.bits(v), format_) for v in (divisor, dividend))
    smallest = 2.0 ** (1 - format_.bias)
    up, down = b.fmul(x, 2.0**power), b.fmul(x, 2.0**-power)
    is_huge = b.compare(b.fabs(divisor), "ogt", 1 / smallest)
    vanishes = b.compare(b.fabs(b.fdiv(dividend, divisor)), "olt", smallest)
    is_divisor, is_dividend = (b.compare(x, "oeq", other) for other in (divisor, dividend))
    cases = [
        (b.or_(b.compare(divisor, "oeq", 0.0), b.compare(dividend, "oeq", 0.0)), math.nan, False),
        (b.compare(b.sub(above, below), "sge", gap), b.select(is_divisor, up, x), True),
        (b.compare(below, "eq", 0), up, False),
        (b.and_(is_huge, vanishes), b.select(is_divisor, down, x), True),
        (is_huge, down, False),
        (vanishes, b.select(is_dividend, up, x), True),
        (b.compare(above, "ule", tiny), up, False),
    ]
    flag: Value = Const(I1, 0)
    for applies, value, is_one_sided in reversed(cases):
        x, flag = b.select(applies, value, x), b.select(applies, int(is_one_sided), flag)
    op.write(x, exact=True)
    op.wave.terms[op.write_mask(flag)] = op.term()


@handles("v_div_fmas_f..")
def multiply_add_and_scale(op: Vector) -> None:
    b, power = op.b, _SCALING[op.type][0]
    sources = [op.exact(field) for field in ("src0", "src1", "src2")]
    flags = op.wave.read(VCC, 2)
    is_large = b.compare(b.fabs(sources[2]), "oge", 2.0)
    factor = b.select(
        op.wave.lane_bit(flags), b.select(is_large, Const.of(F64, 2.0**power), 2.0**-power), 1.0
    )

    def build(rounding: Rounding | None) -> Value:
        if op.type == "f32":
            wide = [b.convert(Op.FCONVERT, source, F64) for source in sources]
            exact = (
                b.apply(Op.FMA, *wide, rounding=rounding)
                if rounding
                else formats.fma_rounded_to_odd(b, *sources)
            )
            return b.convert(Op.FCONVERT, b.fmul(exact, factor), F32, rounding)
        if rounding:
            return b.apply(
                Op.FMUL, b.apply(Op.FMA, *sources, rounding=rounding), factor, rounding=rounding
            )
        return _scaled_with_one_rounding(b, sources, factor)

    op.used.append(Source(flags))
    op.write(op.in_mode(build))


def _scaled_with_one_rounding(b: Builder, sources: list[Value], factor: Value) -> Value:
    """Rounding twice differs only where the first time ends halfway between two subnormals."""
    nearest = b.fma(*sources)
    scaled = b.fmul(nearest, factor)
    half_step = 2.0 ** (_SCALING["f64"][0] - 1075)
    is_tie = b.compare(b.fabs(b.fsub(nearest, b.fdiv(scaled, factor))), "oeq", half_step)
    up, down = (b.apply(Op.FMA, *sources, rounding=way) for way in (Rounding.UP, Rounding.DOWN))
    other = b.select(b.compare(up, "oeq", nearest), down, up)
    return b.select(is_tie, b.fmul(other, factor), scaled)


@handles("v_div_fixup_f..")
def fix_up(op: Vector) -> None:
    b, format_, (quotient, divisor, dividend) = op.b, FORMATS[op.type], op.sources()
    if _ends_whole_division(op):
        op.write(b.fdiv(dividend, divisor))
        return

    def is_extreme(x: Value) -> Value:
        return b.or_(b.compare(x, "ueq", 0.0), b.compare(b.fabs(x), "oeq", math.inf))

    plain = b.fdiv(dividend, divisor)
    below, above = (reals.exponent_field(b, op.bits(field), format_) for field in ("src1", "src2"))
    vanishes = b.compare(b.sub(above, below), "slt", -format_.bias - format_.fraction_bits)
    size = b.select(vanishes, 0.0, b.select(b.is_nan(quotient), math.inf, quotient))
    is_special = b.or_(is_extreme(divisor), is_extreme(dividend))
    op.write(b.select(is_special, plain, formats.copy_sign(b, size, plain)))


def _sequence(*refinements: str) -> dict[str, tuple[str, ...]]:
    steps = ("d = div_scale D D N", "n = div_scale N D N", "r0 = rcp d", *refinements)
    return {step.split()[0]: tuple(step.split()[2:]) for step in steps}


# What compilers emit for a division of N by D, whose result is the correctly rounded one.
_SEQUENCES = {
    "f32": _sequence(
        "e0 = fma -d r0 1", "r1 = fma e0 r0 r0", "q0 = mul n r1", "e1 = fma -d q0 n",
        "q1 = fma e1 r1 q0", "e2 = fma -d q1 n", "q = div_fmas e2 r1 q1 n",
    ),
    "f64": _sequence(
        "e0 = fma -d r0 1", "r1 = fma r0 e0 r0", "e1 = fma -d r1 1", "r2 = fma r1 e1 r1",
        "q0 = mul n r2", "e2 = fma -d q0 n", "q = div_fmas e2 r2 q0 n",
    ),
}  # fmt: skip


def _ends_whole_division(op: Vector) -> bool:
    """Then one instruction of the CPU does for all ten, provided that they rounded to nearest."""
    steps, terms = _SEQUENCES.get(op.type, {}), op.wave.terms
    quotient, divisor, dividend = op.term().sources
    bound = {
        "D": divisor,
        "N": dividend,
        "1": Source(Const.of(F32 if op.type == "f32" else F64, 1).bits),
    }

    def is_(name: str, source: Source) -> bool:
        if name[0] == "-":
            return is_(name[1:], source._replace(negate=not source.negate))
        if name in bound:
            return bool(source == bound[name])
        term, (mnemonic, *names) = terms.get(source.value), steps[name]
        if not (
            term and source == Source(source.value) and term.mnemonic == f"v_{mnemonic}_{op.type}"
        ):
            return False
        swapped = [*names[1::-1], *names[2:]] if mnemonic != "div_scale" else names
        return any(all(map(is_, order, term.sources)) for order in (names, swapped))

    return (
        bool(steps)
        and op.mode.field(0 if op.type == "f32" else 2, 2) == Const(I32, 0)
        and is_("q", quotient)
    )
