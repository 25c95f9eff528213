"""The device's math functions against mpmath, and their special values against the C library."""

import ctypes
import math
from functools import cache

import mpmath as mp
import numpy as np
import pytest

import softwarp as sw

SAMPLES = 160
mp.mp.prec = 200
LIBM = ctypes.CDLL("libm.so.6")


def erfcx(x):
    return mp.exp(x * x) * mp.erfc(x) if x < 1e9 else (1 - 0.5 / x**2) / x / mp.sqrt(mp.pi)


def erfcinv(q):
    if q > 1e-30:
        return mp.erfinv(1 - q)
    return mp.findroot(lambda x: mp.log(mp.erfc(x) / q), mp.sqrt(-mp.log(q)))


def exact_remainder(nearest):
    return mp.workprec(2400)(lambda x, y: x - y * (mp.nint(x / y) if nearest else int(x / y)))


EVERY = (-math.inf, math.inf)
# The reference, the domain, and the largest error in ulps in single and double precision. Each is
# within the bound of CUDA's programming guide.
FUNCTIONS = {
    "exp": (mp.exp, (-750, 710), 1, 1), "exp2": (lambda x: 2**x, (-1080, 1025), 1, 1),
    "exp10": (lambda x: 10**x, (-330, 310), 1, 1), "expm1": (mp.expm1, (-60, 710), 1, 1),
    "log": (mp.log, (0, math.inf), 1, 1), "log2": (lambda x: mp.log(x, 2), (0, math.inf), 1, 1),
    "log10": (mp.log10, (0, math.inf), 1, 1), "log1p": (mp.log1p, (-1, math.inf), 1, 1),
    "sqrt": (mp.sqrt, (0, math.inf), 0, 0), "rsqrt": (lambda x: 1 / mp.sqrt(x), (0, math.inf), 2, 1),
    "cbrt": (lambda x: mp.sign(x) * mp.cbrt(abs(x)), EVERY, 1, 1),
    "rcbrt": (lambda x: mp.sign(x) / mp.cbrt(abs(x)), EVERY, 1, 1),
    "sin": (mp.sin, EVERY, 2, 1), "cos": (mp.cos, EVERY, 2, 1), "tan": (mp.tan, EVERY, 1, 2),
    "sinpi": (mp.sinpi, EVERY, 1, 1), "cospi": (mp.cospi, EVERY, 1, 1),
    "asin": (mp.asin, (-1, 1), 1, 1), "acos": (mp.acos, (-1, 1), 1, 1), "atan": (mp.atan, EVERY, 1, 1),
    "sinh": (mp.sinh, (-720, 720), 1, 1), "cosh": (mp.cosh, (-720, 720), 1, 1), "tanh": (mp.tanh, (-50, 50), 2, 1),
    "asinh": (mp.asinh, EVERY, 1, 1), "acosh": (mp.acosh, (1, math.inf), 1, 1), "atanh": (mp.atanh, (-1, 1), 1, 1),
    "erf": (mp.erf, (-7, 7), 1, 1), "erfc": (mp.erfc, (-7, 28), 1, 3), "erfcx": (erfcx, (-27, math.inf), 1, 3),
    "erfinv": (mp.erfinv, (-1, 1), 1, 4), "erfcinv": (erfcinv, (0, 2), 1, 4),
    "normcdf": (mp.ncdf, (-39, 9), 1, 4), "normcdfinv": (lambda p: -mp.sqrt(2) * erfcinv(2 * p), (0, 1), 1, 6),
    "lgamma": (lambda x: mp.loggamma(x).real, (-2.2, math.inf), 1, 3), "tgamma": (mp.gamma, (-180, 175), 1, 2),
}  # fmt: skip
BINARY = {
    "pow": (lambda x, y: x**y, (0, math.inf), 1, 1), "atan2": (mp.atan2, EVERY, 1, 1),
    "hypot": (mp.hypot, EVERY, 1, 1), "rhypot": (lambda x, y: 1 / mp.hypot(x, y), EVERY, 1, 1),
    "fmod": (exact_remainder(False), EVERY, 0, 0), "remainder": (exact_remainder(True), EVERY, 0, 0),
}  # fmt: skip
ALL = FUNCTIONS | BINARY
EXACT = {"ceil": 1, "floor": 1, "trunc": 1, "rint": 1, "nearbyint": 1, "round": 1, "logb": 1, "fabs": 1,
         "fdim": 2, "nextafter": 2, "copysign": 2}  # fmt: skip
each_type = pytest.mark.parametrize("dtype", [np.float32, np.float64])


@cache
def module(setting, expressions):
    kernels = (
        f'extern "C" __global__ void k{i}_{t}(int n, {t} *xs, {t} *ys, {t} *out) {{ int i = blockIdx.x * 64 + threadIdx.x, e;'
        f" if (i < n) {{ {t} x = xs[i], y = ys[i], w; out[i] = {expression}; }} }}"
        for i, expression in enumerate(expressions)
        for t in ("float", "double")
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SOFTWARP_CUDA", setting)
        return sw.compile("\n".join(kernels))


def evaluate(expression, x, y, setting="none"):
    out, name = np.empty_like(x), "float" if x.dtype == np.float32 else "double"
    module(setting, (expression,))[f"k0_{name}"].launch(
        -(-x.size // 64), 64, x.size, x, y, out, timeout=20
    )
    return out


def call(name, arity):
    return f"sizeof x == 4 ? {name}f({'x, y'[: 3 * arity - 2]}) : {name}({'x, y'[: 3 * arity - 2]})"


def samples(low, high, dtype, seed):
    """Of every size, of everyday sizes, and close to 1 and to the ends."""
    random, info, n = np.random.default_rng(seed), np.finfo(dtype), SAMPLES
    sizes = np.exp2(random.uniform(info.minexp - info.nmant, info.maxexp, n))
    small = np.exp2(random.uniform(-info.nmant, 0, n)) * random.choice([-1, 1], n)
    groups = [
        sizes,
        -sizes,
        small,
        1 + small,
        2 + small,
        -1 + small,
        1e6 * small,
        np.arange(n) * np.pi / 2,
    ]
    groups += [
        random.uniform(max(low, -span), min(high, span), 2 * n) for span in (3, 12, 100, 1100)
    ]
    with np.errstate(over="ignore"):
        found = np.concatenate(groups).astype(dtype)
    return random.permutation(found[(low < found) & (found < high) & (found != 0)])


def ulps(found, exact, dtype):
    """From the correctly rounded result."""
    with np.errstate(over="ignore"):
        expected = np.array([float(x) for x in exact]).astype(dtype)
    a, b = (x.view(f"i{x.itemsize}").astype(object) for x in (np.abs(found), np.abs(expected)))
    return np.abs(a * np.copysign(1, found).astype(int) - b * np.copysign(1, expected).astype(int))


@each_type
@pytest.mark.parametrize("name", ALL)
def test_accuracy(name, dtype):
    reference, domain, *bounds = ALL[name]
    x, arity = samples(*domain, dtype, 1), 1 + (name in BINARY)
    if name.endswith("gamma"):
        x = x[(x > 0) | (x != np.rint(x))]
    y = np.resize(samples(*(-1100, 1100) if name == "pow" else EVERY, dtype, 2), x.size)
    exact = [
        reference(*(mp.mpf(float(v)) for v in pair[:arity])) for pair in zip(x, y, strict=True)
    ]
    errors = ulps(evaluate(call(name, arity), x, y), exact, dtype)
    worst = errors.argmax()
    assert errors[worst] <= bounds[dtype is np.float64], (x[worst], y[worst])


def specials(dtype):
    info = np.finfo(dtype)
    sizes = np.array([0, info.smallest_subnormal, 0.5, 1, 2, 2.5, 3, 1e30, info.max, np.inf], dtype)
    values = np.concatenate([sizes, -sizes, [dtype("nan")]])
    return (grid.ravel() for grid in np.meshgrid(values, values))


def of_libm(name, dtype, *columns):
    function = LIBM[name + "f" * (dtype is np.float32)]
    function.restype = np.ctypeslib.as_ctypes_type(dtype)
    function.argtypes = [np.ctypeslib.as_ctypes_type(column.dtype) for column in columns]
    return np.array([function(*row) for row in zip(*columns, strict=True)], dtype)


def assert_alike(found, expected, tolerance=0):
    np.testing.assert_allclose(
        found, expected, rtol=tolerance, atol=tolerance and np.finfo(found.dtype).smallest_subnormal
    )
    assert (np.signbit(found) == np.signbit(expected))[~np.isnan(expected)].all()


@each_type
@pytest.mark.parametrize(
    "name",
    [
        name
        for name in ALL | EXACT
        if name[0] != "r" or name in EXACT or name == "remainder"
        if hasattr(LIBM, name)
    ],
)
def test_special_values(name, dtype):
    arity = EXACT.get(name, 1 + (name in BINARY))
    x, y = specials(dtype)
    if name == "lgamma":
        x[x == -2.5] = -1.5  # CUDA promises little near the roots
    expected = of_libm(name, dtype, *(x, y)[:arity])
    assert_alike(
        evaluate(call(name, arity), x, y), expected, 0 if name in EXACT else 8 * np.finfo(dtype).eps
    )


@each_type
def test_functions_with_integers_and_pointers(dtype):
    x, y = specials(dtype)
    shifts = np.resize(np.array([0, 1, -1, 140, -150, 1100, -1075, 5000, -5000], np.int32), x.size)
    with np.errstate(all="ignore"):
        finite = np.where(np.isfinite(x), x, 0)
        for expression, first, second, expected in [
            ("frexp(x, &e)", x, y, np.frexp(x)[0]),
            ("(frexp(x, &e), e)", x, y, np.frexp(finite)[1]),
            ("ldexp(x, int(y))", x, shifts.astype(dtype), np.ldexp(x, shifts)),
            ("modf(x, &w)", x, y, np.modf(x)[0]),
            ("(std::modf(x, &w), w)", x, y, np.modf(x)[1]),
            ("(remquo(x, y, &e), e % 8)", *np.array([[7, -29, 5], [2, 3, 2]], dtype), [4, -2, 2]),
            (
                "lround(x) + 10 * llrint(y) + 100 * ilogb(y)",
                *np.array([[2.5, -0.5], [2.5, 9]], dtype),
                [123, 389],
            ),
            ("(sincos(x, &w, &y), w / y)", *np.array([[1], [0]], dtype), [math.tan(1)]),
        ]:
            assert_alike(
                evaluate(expression, first, second),
                np.asarray(expected, dtype),
                4e-7 * ("sincos" in expression),
            )


@each_type
def test_libdevice_takes_over_with_the_extra(dtype):
    x = np.linspace(0.1, 2, 64, dtype=dtype)
    expected = [float(mp.besselj(0, float(v)) + mp.exp(float(v))) for v in x]
    np.testing.assert_allclose(
        evaluate("j0(x) + std::exp(x)", x, x, ""), expected, rtol=8 * np.finfo(dtype).eps
    )
    with pytest.raises(sw.CompileError, match=r"`j0`.*softwarp\[cuda\]"):
        evaluate("j0(x)", x, x)
