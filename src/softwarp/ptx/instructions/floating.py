"""Floating-point arithmetic. Halves are computed in a wider type and rounded once."""

import math
from collections.abc import Callable
from functools import reduce

from softwarp.ir import F32, F64, I16, I32, Builder, Const, Op, Rounding, Value
from softwarp.ir.library import approximations, bits, formats
from softwarp.ptx.instructions.operands import Operands
from softwarp.ptx.instructions.registry import handles
from softwarp.ptx.types import B64, FLOAT, FLOATS, HALVES, PRED, PtxType

ROUNDINGS = {"": None, "rn": None, "rz": Rounding.ZERO, "rm": Rounding.DOWN, "rp": Rounding.UP}
_GROSS_NAN = Const(F64, 0x7FFF_FFFF << 32)
_MODES = "rn rz rm rp"
_ARITHMETIC = {"add": Op.FADD, "sub": Op.FSUB, "mul": Op.FMUL}


def flushes(ins: Operands, type_: PtxType) -> bool:
    return type_.name in ("f32", "f16", "f16x2") and ins.flag("ftz")


def unpack(b: Builder, value: Value, type_: PtxType, flush: bool) -> list[Value]:
    """The elements of an operand, as f32s if they are narrower."""
    if type_.format is None:
        return [b.flush(value) if flush else value]
    halves = bits.split(b, value, I16)
    if flush:
        halves = [formats.flush(b, half, type_.format) for half in halves]
    return [formats.widen(b, half, type_.format) for half in halves]


def canonical(b: Builder, result: Value) -> Value:
    """Only doubles keep the bits of a NaN through an operation."""
    return b.apply(Op.CANONICALISE, result) if result.type is F32 else result


def pack(b: Builder, values: list[Value], type_: PtxType, flush: bool) -> Value:
    if type_.format is None:
        return canonical(b, b.flush(values[0]) if flush else values[0])
    halves = [b.resize(formats.narrow(b, value, type_.format), I16) for value in values]
    if flush:
        halves = [formats.flush(b, half, type_.format) for half in halves]
    return bits.join(b, halves)


def rectify(b: Builder, value: Value) -> Value:
    """`.relu`: what is negative becomes +0, and a NaN stays."""
    return b.select(b.compare(value, "ole", 0.0), 0.0, value)


def _elementwise(
    ins: Operands, type_: PtxType, sources: list[Value], compute: Callable[..., Value], flush: bool
) -> None:
    operands = [unpack(ins.b, x, type_, flush) for x in sources]
    results = [compute(*elements) for elements in zip(*operands, strict=True)]
    ins.result(pack(ins.b, results, type_, flush), type_)


def _saturates(ins: Operands, type_: PtxType) -> bool:
    return type_.name in ("f32", "f16", "f16x2") and ins.flag("sat")


@handles("add sub mul fma mad", floats=True)
def arithmetic(ins: Operands) -> None:
    b, op = ins.b, _ARITHMETIC.get(ins.opcode, Op.FMA)
    if ins.opcode != "mad" and ins.flag("f32x2"):
        _on_pairs(ins, op)
        return
    if (
        ins.opcode not in ("mad", "mul")
        and "f32" in ins.modifiers
        and {"f16", "bf16"} & {*ins.modifiers}
    ):
        _with_halves(ins, op)
        return
    type_ = ins.type(FLOATS if ins.opcode == "mad" else FLOATS + HALVES)
    modes = "rn" if type_.format else _MODES
    rounding = ROUNDINGS[ins.choice(modes) if ins.opcode == "fma" else ins.option(modes)]
    saturate = _saturates(ins, type_)
    relu = op is Op.FMA and type_.format is not None and not saturate and ins.flag("relu")
    sources = ins.sources(*[type_] * (3 if op is Op.FMA else 2))
    if ins.instruction in ins.env.factors:
        ins.env.factors[ins.instruction] = [b.copy(factor) for factor in sources]
    negated = [False] * len(sources)
    if term := ins.env.fused_terms.get(ins.instruction):
        signs = False, op is Op.FSUB
        negated = [signs[term.position] ^ term.is_negated, False, signs[1 - term.position]]
        op, sources = Op.FMA, [*ins.env.factors[term.product], sources[1 - term.position]]

    def compute(*given: Value) -> Value:
        x = [b.fneg(each) if sign else each for each, sign in zip(given, negated, strict=True)]
        if op is Op.FMA and type_.format:
            value = formats.fma_rounded_to_odd(b, *x)
        else:
            value = b.apply(op, *x, rounding=rounding)
        return b.apply(Op.SATURATE, value) if saturate else rectify(b, value) if relu else value

    _elementwise(ins, type_, sources, compute, flushes(ins, type_))


def _on_pairs(ins: Operands, op: Op) -> None:
    b, flush = ins.b, ins.flag("ftz")
    rounding = ROUNDINGS[ins.choice(_MODES) if op is Op.FMA else ins.option(_MODES)]
    pairs = (bits.split(b, x, I32) for x in ins.sources(*[B64] * (3 if op is Op.FMA else 2)))
    results = []
    for words in zip(*pairs, strict=True):
        given = (unpack(b, b.bitcast(word, F32), FLOAT, flush)[0] for word in words)
        results.append(b.bits(pack(b, [b.apply(op, *given, rounding=rounding)], FLOAT, flush)))
    ins.result(bits.join(b, results), B64)


def _with_halves(ins: Operands, op: Op) -> None:
    """All operands but the last are halves."""
    b, types = ins.b, [ins.type("f16 bf16")] * (2 if op is Op.FMA else 1) + [ins.type("f32")]
    given = (unpack(b, x, t, False)[0] for x, t in zip(ins.sources(*types), types, strict=True))
    value = b.apply(op, *given, rounding=ROUNDINGS[ins.option(_MODES)])
    ins.result(canonical(b, b.apply(Op.SATURATE, value) if ins.flag("sat") else value), FLOAT)


@handles("div", floats=True)
def divide(ins: Operands) -> None:
    b, type_ = ins.b, ins.type(FLOATS)
    mode = ins.choice(_MODES + " approx full" * (type_ is FLOAT))

    def compute(x: Value, y: Value) -> Value:
        if mode == "approx":  # it multiplies by a reciprocal, which is zero for a huge divisor
            y = b.select(b.compare(b.fabs(y), "ogt", 2.0**126), b.fmul(y, math.inf), y)
        return b.apply(Op.FDIV, x, y, rounding=ROUNDINGS.get(mode))

    _elementwise(ins, type_, ins.sources(type_, type_), compute, flushes(ins, type_))


@handles("rcp sqrt rsqrt", floats=True)
def root_or_reciprocal(ins: Operands) -> None:
    b, type_ = ins.b, ins.type(FLOATS)
    gross = type_ is not FLOAT and ins.opcode != "sqrt" and {"approx", "ftz"} <= {*ins.modifiers}
    exact = _MODES + " approx" * (type_ is FLOAT or gross)
    rounding = ROUNDINGS.get(ins.choice("approx" if ins.opcode == "rsqrt" else exact))

    def compute(x: Value) -> Value:
        if ins.opcode != "rcp":
            x = b.apply(Op.FSQRT, x, rounding=rounding)
        return x if ins.opcode == "sqrt" else b.apply(Op.FDIV, 1.0, x, rounding=rounding)

    def upper_word(x: Value) -> Value:
        return b.flush(b.bitcast(b.and_(b.bits(x), -1 << 32), F64))

    if gross and ins.flag("ftz"):
        (x,) = ins.sources(type_)
        value = upper_word(compute(upper_word(x)))
        ins.result(b.select(b.compare(x, "uno", value), _GROSS_NAN, value), type_)
    else:
        _elementwise(ins, type_, ins.sources(type_), compute, flushes(ins, type_))


@handles("sin cos lg2 ex2 tanh", floats=True)
def transcendental(ins: Operands) -> None:
    ins.choice("approx")
    type_ = ins.type("f32 " + HALVES * (ins.opcode in ("ex2", "tanh")))
    flush = ins.opcode != "tanh" and type_.format is not formats.HALF and ins.flag("ftz")
    function = {
        "sin": approximations.sine,
        "cos": approximations.cosine,
        "lg2": approximations.log2,
        "ex2": approximations.exp2_flushed if flush else approximations.exp2,
        "tanh": approximations.tanh,
    }[ins.opcode]
    _elementwise(
        ins, type_, ins.sources(type_), lambda x: function(ins.b, x), flush and ins.opcode != "ex2"
    )


@handles("abs neg", floats=True)
def change_sign(ins: Operands) -> None:
    type_ = ins.type(FLOATS + HALVES)
    change = ins.b.fabs if ins.opcode == "abs" else ins.b.fneg
    _elementwise(ins, type_, ins.sources(type_), change, flushes(ins, type_))


@handles("min max", floats=True)
def extremum(ins: Operands) -> None:
    b, type_ = ins.b, ins.type(FLOATS + HALVES)
    op = Op.FMIN if ins.opcode == "min" else Op.FMAX
    keep_nan = type_.storage is not F64 and ins.flag("NaN")
    xor_sign = type_.storage is not F64 and ins.flag("xorsign") and bool(ins.choice("abs"))

    def compute(x: Value, y: Value) -> Value:
        if xor_sign:
            signs = b.bitcast(b.xor(b.bits(x), b.bits(y)), F32)
            value = formats.copy_sign(b, b.apply(op, b.fabs(x), b.fabs(y)), signs)
        else:
            value = b.apply(op, x, y)
        if not (keep_nan or xor_sign):
            return value
        undefined = b.compare(x, "uno", y) if keep_nan else b.is_nan(value)
        return b.select(undefined, Const(F32, formats.NATIVE[F32].nan), value)

    if type_ is FLOAT and len(ins.all) == 4:
        if ins.env.unit.outline.architecture < 100:
            raise ins.error("three operands need sm_100 or later")
        given = ins.sources(FLOAT, FLOAT, FLOAT)
        given = [*map(b.fabs, given)] if not xor_sign and ins.flag("abs") else given
    else:
        given = ins.sources(type_, type_)
    _elementwise(ins, type_, given, lambda *x: reduce(compute, x), flushes(ins, type_))


@handles("copysign", floats=True)
def copy_sign(ins: Operands) -> None:
    type_ = ins.type(FLOATS)
    sign, magnitude = ins.sources(type_, type_)
    ins.result(formats.copy_sign(ins.b, magnitude, sign), type_)


@handles("testp", floats=True)
def classify(ins: Operands) -> None:
    b, type_ = ins.b, ins.type(FLOATS)
    size = b.fabs(*ins.sources(type_))
    smallest_normal = 2.0 ** (1 - formats.NATIVE[type_.storage].bias)
    tests: dict[str, list[tuple[Value, str, Value | float]]] = {
        "finite": [(size, "olt", math.inf)],
        "infinite": [(size, "oeq", math.inf)],
        "number": [(size, "ord", 0.0)],
        "notanumber": [(size, "uno", 0.0)],
        "normal": [(size, "olt", math.inf), (size, "oeq", b.flush(size))],
        "subnormal": [(size, "ogt", 0.0), (size, "olt", smallest_normal)],
    }
    chosen = tests[ins.choice(" ".join(tests))]
    ins.result(reduce(b.and_, (b.compare(*test) for test in chosen)), PRED)
