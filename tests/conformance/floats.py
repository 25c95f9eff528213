"""Floating-point instructions: exact ones to the bit, and approximate ones within their bounds."""

import math
import operator
from fractions import Fraction
from functools import partial
from itertools import product

from conformance.form import Form, plain
from conformance.integers import RELATIONS
from conformance.numbers import (
    FORMATS,
    add,
    element_of,
    is_nan,
    is_negative,
    multiply,
    reciprocal,
    square_root,
)

MODES = ["rn", "rz", "rm", "rp"]
HALVES = ["f16", "f16x2", "bf16", "bf16x2"]
_ARITHMETIC = {
    "add": add,
    "sub": lambda x, y, mode: add(x, -y, mode),
    "mul": lambda x, y, mode: multiply(x, y),
    "fma": lambda x, y, z, mode: add(multiply(x, y), z, mode),
    "div": lambda x, y, mode: multiply(x, reciprocal(y)),
    "rcp": lambda x, mode: reciprocal(x),
    "sqrt": lambda x, mode: square_root(x),
}


def rounded(format_, value, mode="rn", options="", finite=False):
    """The expectation for one element."""
    if options.endswith("sat"):
        value = 0.0 if is_nan(value) or value <= 0 else min(value, 1)
    if is_nan(value):
        return (
            format_.canonical_nan
            if "relu" in options
            else lambda bits: is_nan(format_.decode(bits))
        )
    if "relu" in options and is_negative(value):
        return 0 if value else lambda bits: format_.decode(bits) == 0
    bits = format_.encode(value, mode, finite)
    if "ftz" in options and abs(value) < format_.smallest_normal:
        zero = is_negative(value) << format_.bits - 1
        # Whether what rounds up to the smallest normal number is flushed is left open.
        return (
            (lambda got: got in (zero, bits))
            if abs(format_.decode(bits)) >= format_.smallest_normal
            else zero
        )
    return bits


def packed(size, parts):
    if all(isinstance(part, int) for part in parts):
        return sum(part << size * i for i, part in enumerate(parts))

    def fits(bits):
        got = [bits >> size * i & 2**size - 1 for i in range(len(parts))]
        return all(
            p is None or (p == g if isinstance(p, int) else p(g))
            for p, g in zip(parts, got, strict=True)
        )

    return fits


def elements(bits, type_, flush=False):
    format_, count = element_of(type_)
    values = [format_.decode(bits >> format_.bits * i & 2**format_.bits - 1) for i in range(count)]
    return list(map(format_.flush, values)) if flush else values


def elementwise(instruction, type_, arity, model):
    """The model takes one element of each operand, and gives its expectation."""

    def whole(*operands):
        columns = (elements(bits, type_, ".ftz" in instruction) for bits in operands)
        return packed(element_of(type_)[0].bits, list(map(model, *columns)))

    return plain(f"{instruction}.{type_}", type_, " ".join([type_] * arity), whole)


def flushing(type_):
    return ["", ".ftz"] if type_ in ("f32", "f16", "f16x2") else [""]


def arithmetic(t):
    format_, narrow = element_of(t)[0], t in HALVES

    def model(name, mode, options, *values):
        return rounded(format_, _ARITHMETIC[name](*values, mode), mode, options)

    for name, ftz, mode in product(_ARITHMETIC, flushing(t), ["rn"] if narrow else MODES):
        basic, arity = (
            name in ("add", "sub", "mul", "fma"),
            {"fma": 3, "rcp": 1, "sqrt": 1}.get(name, 2),
        )
        if narrow and not (basic and (name == "fma" or "bf16" not in t)):
            continue  # the others of bf16 need sm_90
        clamps = [
            "",
            *[".sat"] * (basic and len(flushing(t)) > 1),
            *[".relu"] * (narrow and name == "fma"),
        ]
        for clamp in clamps:
            yield elementwise(
                f"{name}.{mode}{ftz}{clamp}", t, arity, partial(model, name, mode, ftz + clamp)
            )
    if not narrow:
        yield elementwise("mad.rn", t, 3, partial(model, "fma", "rn", ""))
    if "bf16" not in t:
        yield elementwise("add", t, 2, partial(model, "add", "rn", ""))


def signs_and_extremes(t):
    format_ = element_of(t)[0]

    def extreme(choose, options, x, y):
        numbers = [v for v in (x, y) if not is_nan(v)]
        if not numbers or (len(numbers) == 1 and "NaN" in options):
            return format_.canonical_nan if "NaN" in options else rounded(format_, math.nan)
        if "xorsign" not in options:
            return format_.encode(choose(numbers, key=lambda v: (v, not is_negative(v))))
        magnitude = format_.encode(choose(map(abs, numbers)))
        if len(numbers) == 1:  # the sign of the NaN counts, and the model has lost it
            return lambda bits: bits & format_.canonical_nan == magnitude
        return magnitude | (is_negative(x) != is_negative(y)) << format_.bits - 1

    for ftz in flushing(t):
        yield elementwise(f"abs{ftz}", t, 1, lambda x: rounded(format_, abs(x)))
        yield elementwise(f"neg{ftz}", t, 1, lambda x: rounded(format_, -x))
        for choose, options in product(
            (min, max), [""] if t == "f64" else ["", ".NaN", ".xorsign.abs", ".NaN.xorsign.abs"]
        ):
            yield elementwise(
                f"{choose.__name__}{ftz}{options}", t, 2, partial(extreme, choose, options)
            )


def classes(t):
    format_ = FORMATS[t]
    sign = 1 << format_.bits - 1
    yield plain(f"copysign.{t}", t, f"{t} {t}", lambda a, b: a & sign | b & ~sign)
    for name, test in {
        "finite": lambda x: abs(x) < math.inf, "infinite": lambda x: abs(x) == math.inf,
        "number": lambda x: not is_nan(x), "notanumber": is_nan,
        "normal": lambda x: x == 0 or format_.smallest_normal <= abs(x) < math.inf,
        "subnormal": lambda x: 0 < abs(x) < format_.smallest_normal,
    }.items():  # fmt: skip
        yield plain(f"testp.{name}.{t}", "pred", t, lambda a, test=test: test(format_.decode(a)))


def comparisons(t):
    tests = {
        "num": lambda x, y: not (is_nan(x) or is_nan(y)),
        "nan": lambda x, y: is_nan(x) or is_nan(y),
    }
    for name, test in RELATIONS.items():
        tests[name] = lambda x, y, test=test: tests["num"](x, y) and test(x, y)
        tests[f"{name}u"] = lambda x, y, test=test: tests["nan"](x, y) or test(x, y)

    def outcomes(name, ftz, a, b):
        return tuple(map(tests[name], elements(a, t, ftz), elements(b, t, ftz)))

    pair = element_of(t)[1] == 2
    for name, ftz in product(tests, flushing(t)):
        text = f"setp.{name}{ftz}.{t} {'d|q' if pair else 'd'}, a, b"
        yield Form(text, "pred pred" if pair else "pred", f"{t} {t}", partial(outcomes, name, ftz))
    size, result = (16, t) if t in HALVES else (32, "f32")
    one = element_of(result)[0].encode(1)
    yield plain(
        f"set.gtu.{result}.{t}",
        result,
        f"{t} {t}",
        lambda a, b: packed(size, [one * x for x in outcomes("gtu", "", a, b)]),
    )
    yield plain(
        f"set.le.u32.{t}",
        "u32",
        f"{t} {t}",
        lambda a, b: packed(
            32 >> pair, [(2 ** (32 >> pair) - 1) * x for x in outcomes("le", "", a, b)]
        ),
    )


def near(format_, function, error, flush, *values):
    """`error` gives the bound from the true value and the operands, or None if there is none."""
    true = function(*values)
    if is_nan(true) or abs(true) == math.inf:
        return rounded(format_, true)
    bound = error(true, *values)
    if bound is None:
        return None
    bound = max(Fraction(bound), format_.ulp(0))

    def fits(bits):
        got = format_.decode(bits)
        if is_nan(got) or abs(got) == math.inf:
            return got * (1 if true > 0 else -1) > 0 and abs(true) + bound > format_.decode(
                format_.largest_bits
            )
        flushed = flush and got == 0 and abs(true) - bound < format_.smallest_normal
        return flushed or abs(Fraction(got) - Fraction(true)) <= bound

    return fits


def approximations():
    single = FORMATS["f32"]

    def ulps(count):
        return lambda true, *_: count * single.ulp(true)

    def relative(exponent):
        return lambda true, *_: abs(true) * Fraction(2**exponent)

    def wave(function):
        return lambda x: function(x) if math.isfinite(x) else math.nan

    def wave_error(true, x):
        return 2**-20.5 if abs(x) <= 2 * math.pi else 2**-14.7 if abs(x) <= 100 * math.pi else None

    def power(x):
        return math.inf if x >= 128 else 2.0 ** float(x)

    def logarithm(x):
        return math.nan if x < 0 else -math.inf if x == 0 else math.log2(x)

    def fast_quotient(x, y):
        huge = 2**126 < abs(y) < math.inf
        return multiply(x, (-0.0 if y < 0 else 0.0) if huge else reciprocal(y))

    table = [
        ("rcp.approx", "f32", reciprocal, ulps(1)),
        ("sqrt.approx", "f32", square_root, relative(-23)),
        ("rsqrt.approx", "f32", lambda x: reciprocal(square_root(x)), relative(-22.9)),
        ("sin.approx", "f32", wave(math.sin), wave_error),
        ("cos.approx", "f32", wave(math.cos), wave_error),
        (
            "lg2.approx",
            "f32",
            logarithm,
            lambda true, x: 2**-22 * (1 if 0.5 < x < 2 else abs(true)),
        ),
        ("ex2.approx", "f32", power, ulps(2.5)),  # from the rounded result
        ("div.full", "f32", lambda x, y: multiply(x, reciprocal(y)), ulps(2)),
        (
            "div.approx",
            "f32",
            fast_quotient,
            lambda true, x, y: None if abs(y) < 2**-126 else 2 * single.ulp(true),
        ),
    ]
    table += [(f"{name}.ftz", *rest) for name, *rest in table]
    table.append(("tanh.approx", "f32", math.tanh, relative(-11)))
    table += [("tanh.approx", t, math.tanh, lambda *_: 2**-10.987) for t in HALVES[:2]]
    table += [("ex2.approx", t, power, relative(-9.9)) for t in HALVES[:2]]
    for name, t, function, error in table:
        model = partial(near, element_of(t)[0], function, error, "ftz" in name)
        yield elementwise(name, t, 2 if name.startswith("div") else 1, model)


def forms():
    for t in ["f32", "f64", *HALVES]:
        yield from arithmetic(t)
        yield from signs_and_extremes(t)
        if "bf16" not in t:
            yield from comparisons(t)
    yield from classes("f32")
    yield from classes("f64")
    for ftz in flushing("f32"):
        yield plain(
            f"slct{ftz}.b32.f32",
            "b32",
            "b32 b32 f32",
            lambda a, b, c, f=ftz: a if operator.ge(*elements(c, "f32", f), 0) else b,
        )
    yield from approximations()
