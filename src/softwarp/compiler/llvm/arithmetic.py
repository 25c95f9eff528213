"""Pure operations, on scalars or vectors alike. None may give LLVM poison to reason from."""

from collections.abc import Callable

from softwarp.compiler.llvm.code import BOOL, INT, VOID, Code, Term, Ty, constant
from softwarp.ir import F32, F64, Attribute, Compare, Const, Op, Rounding

_INSTRUCTIONS = {
    Op.ADD: "add", Op.SUB: "sub", Op.MUL: "mul", Op.AND: "and", Op.OR: "or", Op.XOR: "xor",
    Op.FADD: "fadd", Op.FSUB: "fsub", Op.FMUL: "fmul", Op.FDIV: "fdiv",
}  # fmt: skip
_INTRINSICS = {
    Op.MIN_S: "smin", Op.MIN_U: "umin", Op.MAX_S: "smax", Op.MAX_U: "umax", Op.POPCOUNT: "ctpop",
    Op.BIT_REVERSE: "bitreverse", Op.FMA: "fma", Op.FSQRT: "sqrt", Op.FABS: "fabs",
    Op.FMIN: "minimumnum", Op.FMAX: "maximumnum",
}  # fmt: skip
_CASTS = {
    Op.ZEXT: "zext", Op.SEXT: "sext", Op.TRUNC: "trunc", Op.BITCAST: "bitcast",
    Op.S_TO_FLOAT: "sitofp", Op.U_TO_FLOAT: "uitofp", Op.FCONVERT: "fptrunc",
}  # fmt: skip
_SHIFTS = {Op.SHL: "shl", Op.LSHR: "lshr", Op.ASHR: "ashr"}
_TO_INTEGRAL = {
    None: "roundeven",
    Rounding.ZERO: "trunc",
    Rounding.DOWN: "floor",
    Rounding.UP: "ceil",
}
_ROUNDING_MODES = {Rounding.ZERO: 0, None: 1, Rounding.UP: 2, Rounding.DOWN: 3}  # as FLT_ROUNDS
DIVISIONS = {Op.DIV_S: "sdiv", Op.DIV_U: "udiv", Op.REM_S: "srem", Op.REM_U: "urem"}


def compute(c: Code, op: Op, attr: Attribute, ty: Ty, *args: Term) -> Term:
    """The operands are all vectors if the result is one, except perhaps a SELECT's condition."""
    a = args[0]
    if op is Op.FROUND:
        assert attr is None or isinstance(attr, Rounding)
        return c.intrinsic(_TO_INTEGRAL[attr], a)
    if isinstance(attr, Rounding):
        return _directed(c, op, attr, ty, args)
    if op in _INSTRUCTIONS:
        return c.binary(_INSTRUCTIONS[op], a, args[1])
    if op in _INTRINSICS:
        return c.intrinsic(_INTRINSICS[op], *args)
    if op in _CASTS:
        return c.cast("fpext" if op is Op.FCONVERT and ty.bits > a.ty.bits else _CASTS[op], a, ty)
    if op is Op.LSHR and ty.lanes and ty.bits == 64 and args[1] == constant(ty, 32):
        return _upper_halves(c, a)
    if op in _SHIFTS:
        return _shift(c, _SHIFTS[op], a, c.binary("and", args[1], ty.bits - 1))
    if op in DIVISIONS:
        return _divide(c, DIVISIONS[op], *args)
    if isinstance(attr, Compare):
        return c.compare(a, attr, args[1])
    return _OTHERS[op](c, ty, *args)


def select_by_bits(c: Code, condition: Term, a: Term, b: Term) -> Term:
    """For floats, where a `select` would become a branch that the data makes unpredictable."""
    if not a.ty.is_float or a.ty.lanes:
        return c.select(condition, a, b)
    x, y = (c.cast("bitcast", term, a.ty.integer()) for term in (a, b))
    ones = c.binary("or", c.resize(condition, 64, signed=True), c.unknown_zero())
    changed = c.binary("and", c.binary("xor", x, y), c.resize(ones, a.ty.bits))
    return c.cast("bitcast", c.binary("xor", y, changed), a.ty)


def _real(ty: Ty, number: float) -> Term:
    return constant(ty, Const.of(F32 if ty.bits == 32 else F64, number).bits)


def _shift(c: Code, name: str, a: Term, amount: Term) -> Term:
    """LLVM 22 for x86 miscompiles a vector of 64-bit products that is shifted right by a constant
    and truncated to 16 bits (in combinePMULH). So it must not know such an amount."""
    if name != "shl" and a.ty.lanes and a.ty.bits == 64:
        amount = c.binary("or", amount, c.splat(c.unknown_zero(), a.ty.lanes))
    return c.binary(name, a, amount)


def _upper_halves(c: Code, a: Term) -> Term:
    """A shift by 32 that LLVM can merge with what follows, though it is not told of a shift."""
    halves = c.cast("bitcast", a, Ty("i32", 2 * a.ty.lanes))
    places = [halves.ty.lanes if i % 2 else i + 1 for i in range(halves.ty.lanes)]
    return c.cast("bitcast", c.shuffle(halves, places, constant(halves.ty, 0)), a.ty)


def _high_product(c: Code, a: Term, b: Term, *, signed: bool) -> Term:
    bits = a.ty.bits
    wide = c.binary(
        "mul", c.resize(a, 2 * bits, signed=signed), c.resize(b, 2 * bits, signed=signed)
    )
    return c.resize(compute(c, Op.LSHR, None, wide.ty, wide, constant(wide.ty, bits)), bits)


def _divide(c: Code, name: str, a: Term, b: Term) -> Term:
    signed = name[0] == "s"
    a, b = c.op(a.ty, f"freeze {a}"), c.op(b.ty, f"freeze {b}")
    by_zero, one = c.compare(b, "eq", 0), constant(a.ty, 1)
    negates = c.compare(b, "eq", -1) if signed else constant(by_zero.ty, 0)
    quotient = _quotient(c, a, c.select(c.binary("or", by_zero, negates), one, b), signed)
    quotient = c.select(negates, c.binary("sub", constant(a.ty, 0), a), quotient)
    if name.endswith("rem"):
        return c.binary("sub", a, c.binary("mul", quotient, b))
    return c.select(by_zero, -1, quotient)


def divide_by_scalar(c: Code, name: str, a: Term, b: Term) -> Term:
    """For a vector of at most 32 bits, by the reciprocal as a double.

    With a half added, the dividend is further from any multiple than the product can err.
    """
    is_signed, lanes, wide = name[0] == "s", a.ty.lanes, a.ty.holding("double")
    divisor = c.cast("sitofp" if is_signed else "uitofp", b, wide.scalar)
    by_zero = c.compare(b, "eq", 0)
    reciprocal = c.binary("fdiv", _real(divisor.ty, 1), divisor)
    reciprocal = c.select(by_zero, constant(divisor.ty, 0), reciprocal)
    magnitude = c.intrinsic("abs", a, constant(BOOL, 0)) if is_signed else a
    factor = c.splat(c.intrinsic("fabs", reciprocal), lanes)
    real = c.intrinsic(
        "fma", c.cast("uitofp", magnitude, wide), factor, c.binary("fmul", factor, _real(wide, 0.5))
    )
    quotient, divisors = c.cast("fptoui", real, a.ty), c.splat(b, lanes)
    if is_signed:
        is_negative = c.compare(c.binary("xor", a, divisors), "slt", 0)
        quotient = c.select(is_negative, c.binary("sub", constant(a.ty, 0), quotient), quotient)
    if name.endswith("rem"):
        return c.binary("sub", a, c.binary("mul", quotient, divisors))
    return c.select(by_zero, -1, quotient)


def _quotient(c: Code, a: Term, b: Term, signed: bool) -> Term:
    name = "sdiv" if signed else "udiv"
    if not a.ty.lanes:
        return c.binary(name, a, b)
    if a.ty.bits <= 32:
        return _quotient_of_doubles(c, a, b, signed)

    def build(c: Code, a: Term, b: Term) -> Term:
        # Most 64-bit divisions are of indices, which fit in 32 bits.
        either, result = c.binary("or", a, b), c.slot(a.ty)
        widest = c.intrinsic("vector.reduce.or", either, result=a.ty.scalar)
        small = _quotient_of_doubles(c, c.resize(a, 32), c.resize(b, 32), signed=False)
        c.store(c.resize(small, 64), result)
        with c.when(c.compare(widest, "uge", 1 << 32)):
            dividends, divisors = c.buffer("a", a.ty, a), c.buffer("b", b.ty, b)
            with c.each_bit(constant(a.ty.scalar, (1 << a.ty.lanes) - 1)) as lane:
                x, y = (c.load(a.ty.scalar, c.offset(p, lane, 8)) for p in (dividends, divisors))
                c.store(c.binary(name, x, y), c.offset(result, lane, 8))
        return c.load(a.ty, result)

    return c.helper(f"{name}.{a.ty.suffix}", a.ty, (a, b), "noinline", build)


def _quotient_of_doubles(c: Code, a: Term, b: Term, signed: bool) -> Term:
    """CPUs have no vector division of integers, and a double's is exact enough for 32 bits."""
    there, back = ("sitofp", "fptosi") if signed else ("uitofp", "fptoui")
    x, y = (c.cast(there, term, a.ty.holding("double")) for term in (a, b))
    return c.cast(back, c.binary("fdiv", x, y), a.ty)


def _saturate(c: Code, ty: Ty, a: Term) -> Term:
    a = c.select(c.compare(a, "ogt", 0), a, constant(ty, 0))
    return c.select(c.compare(a, "olt", _real(ty, 1)), a, _real(ty, 1))


def _flush(c: Code, ty: Ty, a: Term) -> Term:
    bits, sign = c.cast("bitcast", a, ty.integer()), 1 << ty.bits - 1
    exponent = sign - (1 << (23 if ty.bits == 32 else 52))
    subnormal = c.compare(c.binary("and", bits, exponent), "eq", 0)
    return c.cast("bitcast", c.select(subnormal, c.binary("and", bits, sign), bits), ty)


def _to_integer(c: Code, ty: Ty, a: Term, *, signed: bool) -> Term:
    """LLVM's saturating conversions are not vectorised on x86."""
    low, high = (-(1 << ty.bits - 1), 1 << ty.bits - 1) if signed else (0, 1 << ty.bits)
    inside = c.op(ty, f"freeze {c.cast('fptosi' if signed else 'fptoui', a, ty)}")
    result = c.select(c.compare(a, "oge", _real(a.ty, high)), high - 1, inside)
    result = c.select(c.compare(a, "ole", _real(a.ty, low)), low, result)
    return c.select(c.compare(a, "uno", a), 0, result)


def _directed(c: Code, op: Op, rounding: Rounding, ty: Ty, args: tuple[Term, ...]) -> Term:
    """LLVM ignores a static rounding mode, so the CPU's is switched around the operation."""
    name = _INSTRUCTIONS.get(op) or _INTRINSICS.get(op) or _CASTS[op]
    types = ty.suffix + (f".{args[0].ty.suffix}" if op in _CASTS else "")

    def build(c: Code, *params: Term) -> Term:
        def switch_to(mode: Rounding | None) -> None:
            c.external(
                "llvm.set.rounding",
                VOID,
                constant(INT, _ROUNDING_MODES[mode]),
                attributes="strictfp",
            )

        switch_to(rounding)
        modes = (
            Term(Ty("metadata"), f'!"{mode}"') for mode in ("round.dynamic", "fpexcept.strict")
        )
        callee = f"llvm.experimental.constrained.{name}.{types}"
        result = c.external(callee, ty, *params, *modes, attributes="strictfp")
        switch_to(None)
        return result

    result = c.helper(f"{name}.{rounding}.{types}", ty, args, "noinline strictfp", build)
    # Without AVX-512, LLVM converts by subtracting a bias, and x - x rounds down to -0.
    return c.intrinsic("fabs", result) if op is Op.U_TO_FLOAT else result


_OTHERS: dict[Op, Callable[..., Term]] = {
    Op.MOV: lambda c, ty, a: a,
    Op.JOIN: lambda c, ty, low, high: c.binary(
        "or", c.binary("shl", c.resize(high, 64), 32), c.resize(low, 64)
    ),
    Op.SELECT: lambda c, ty, condition, a, b: c.select(condition, a, b),
    Op.MULHI_S: lambda c, ty, a, b: _high_product(c, a, b, signed=True),
    Op.MULHI_U: lambda c, ty, a, b: _high_product(c, a, b, signed=False),
    Op.CLZ: lambda c, ty, a: c.intrinsic("ctlz", a, constant(BOOL, 0)),
    Op.FNEG: lambda c, ty, a: c.op(ty, f"fneg {a}"),
    Op.SATURATE: _saturate,
    Op.FLUSH: _flush,
    Op.FLOAT_TO_S: lambda c, ty, a: _to_integer(c, ty, a, signed=True),
    Op.FLOAT_TO_U: lambda c, ty, a: _to_integer(c, ty, a, signed=False),
    Op.HALF_TO_FLOAT: lambda c, ty, a: c.cast(
        "fpext", c.cast("bitcast", a, ty.holding("half")), ty
    ),
    Op.FLOAT_TO_HALF: lambda c, ty, a: c.cast(
        "bitcast", c.cast("fptrunc", a, ty.holding("half")), ty
    ),
}
