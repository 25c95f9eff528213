"""Seeded comparisons with NumPy. Each new type or operation is a compilation, so they are few."""

import operator
import random
from contextlib import ExitStack

import ml_dtypes
import numpy as np
import pytest

import softwarp as sw
from softwarp.arrays.operations import _FOR_ALL, _FOR_REALS

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
DTYPES = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "c8", "c16"]


@pytest.fixture(autouse=True, params=["plain", pytest.param("checked", marks=pytest.mark.heavy)])
def _either_way(request):
    with ExitStack() as stack:
        report = stack.enter_context(sw.checking()) if request.param == "checked" else None
        yield
    assert not (report and report.findings), report


def filled(rng, shape, dtype):
    values = np.random.default_rng(rng.getrandbits(32)).integers(-40, 40, (2, *shape)) / 4
    return np.asarray(values[0] + 1j * values[1] if "c" in dtype else values[0]).astype(dtype)


def random_shape(rng):
    return tuple(
        rng.choice([0, 1, 1, 2, 3, 3, 5, 5, 70, 300][: 10 - i]) for i in range(rng.randrange(4))
    )


def random_view(rng, shape):
    def part(size):
        ends = [rng.choice([None, rng.randint(-size - 1, size + 1)]) for _ in range(2)]
        if size and rng.random() < 0.2:
            return rng.randrange(-size, size)
        return slice(*ends, rng.choice([1, 1, 2, -1, -3]))

    index = (*(part(size) for size in shape), *[None] * rng.randrange(2), ...)
    order = rng.sample(range(len(shape)), len(shape))
    return rng.choice([lambda a: a[index], lambda a: a.transpose(order), lambda a: a.T[...]])


def pair(rng, dtype="f4"):
    """The same view, of a host array and of its copy on the device."""
    host = filled(rng, random_shape(rng), dtype)
    device = sw.to_device(host)
    for _ in range(rng.randrange(3)):
        view = random_view(rng, host.shape)
        host, device = view(host), view(device)
    return host, device


def assert_same(device, host, ulps=8):
    assert (device.shape, device.dtype) == (host.shape, host.dtype)
    if host.dtype.kind in "fc":
        tolerance = ulps * np.finfo(host.dtype).eps
        np.testing.assert_allclose(device.get(), host, rtol=tolerance, atol=tolerance)
    else:
        np.testing.assert_array_equal(device.get(), host)


def test_views_copies_and_reshapes():
    rng = random.Random(0)
    for _ in range(300):
        host, device = pair(rng)
        assert_same(device, host)
        assert_same(device.copy(), host)
        assert device.is_contiguous == host.flags.c_contiguous
        assert_same(device.reshape(-1, 1), host.reshape(-1, 1))


def test_assignment_changes_the_base_as_numpy_does():
    rng = random.Random(1)
    for _ in range(200):
        host = filled(rng, random_shape(rng), "f4")
        device, view = sw.to_device(host), random_view(rng, host.shape)
        shape = [rng.choice([1, n]) for n in view(host).shape][rng.randrange(2) :]
        value = filled(rng, shape, rng.choice(["f4", "i2"]))
        view(host)[...] = value
        view(device)[...] = rng.choice([np.asarray, sw.to_device])(value)
        assert_same(device, host)


def test_broadcasting():
    rng = random.Random(2)
    for _ in range(200):
        host, device = pair(rng)
        other = filled(
            rng, [rng.choice([n, 1]) for n in (2, *host.shape)][rng.randrange(3) :], "f4"
        )
        assert_same(device - sw.to_device(other), np.asarray(host - other))


OVERLAPPING = [
    "a[1:] += a[:-1]",
    "a[::-1] = a * a[::-1] - a[5:6]",
    "np.subtract(a[:-2], a[2:], out=a[1:-1])",
    "a[2:] = a[:-2]",
    "a[: n // 2] = a.view('i4')[n // 4 : n // 4 + n // 2] & 7",
    "a.reshape(2, -1).max(axis=0, out=a[1 : n // 2 + 1])",
]


@pytest.mark.parametrize("n", [8, 32768 - 2, 32768 + 2, 100_000])
def test_an_output_may_overlap_an_input(n):
    """Small allocations share pages and outlive their owners, but those over 128 KiB do not."""
    for statement in OVERLAPPING:
        host = np.arange(n, dtype="f4") % 251
        device = sw.to_device(host)
        with sw.checking() as report:
            for array in (host, device):
                exec(statement, {"a": array, "n": n, "np": np})
        assert report.findings == []
        assert_same(device, host)


def test_random_views_of_one_array_may_overlap():
    rng = random.Random(4)
    with sw.checking() as report:
        for _ in range(60):
            side = rng.choice([5, 150, 230])
            host = filled(rng, (side + 3, side + 3), "f4")
            device, starts = sw.to_device(host), [rng.choices(range(4), k=2) for _ in range(3)]
            turn = rng.choice([np.transpose, lambda a: a[::-1], lambda a: a])
            for array in (host, device):
                x, y, z = (array[i : i + side, j : j + side] for i, j in starts)
                np.subtract(x, turn(y), out=z)
            assert_same(device, host)
    assert report.findings == []


BINARY = "add sub mul truediv floordiv mod pow and_ xor lshift rshift lt ge eq"


@pytest.mark.parametrize("name", BINARY.split())
def test_promotion(name):
    rng, operation = random.Random(name), getattr(operator, name)
    for _ in range(4):
        a, b = (filled(rng, (50,), rng.choice(DTYPES)) for _ in range(2))
        b = rng.choice([b, b, b[0], 3, -2.5, 300])
        given = sw.to_device(a), sw.to_device(b) if np.ndim(b) else b
        try:
            expected = operation(a, b)
        except (TypeError, OverflowError, ValueError) as error:
            kind = next(k for k in (TypeError, OverflowError, ValueError) if isinstance(error, k))
            with pytest.raises(kind):
                operation(*given)
        else:
            if name == "pow" and expected.dtype.kind == "c":
                np.testing.assert_allclose(operation(*given).get()[a != 0], expected[a != 0], 1e-4)
            else:
                assert_same(operation(*given), expected)


UNARY = "absolute negative sign sqrt exp log1p sin tanh arctan floor rint isnan signbit"


@pytest.mark.parametrize("name", UNARY.split())
def test_functions(name):
    dtype = random.Random(name).choice(["f2", "f4", "f8"])
    host = np.array([*np.linspace(-9, 9, 73), -0.0, np.inf, -np.inf, np.nan], dtype)
    assert_same(getattr(np, name)(sw.to_device(host)), getattr(np, name)(host))


@pytest.mark.parametrize("narrow", ["bfloat16", "float8_e4m3fn", "float8_e5m2"])
def test_narrow_floats_round_as_ml_dtypes_does(narrow):
    dtype = np.dtype(getattr(ml_dtypes, narrow))
    host = (np.arange(1 << 17, dtype="u4") << 15).view("f4")
    converted = sw.to_device(host).astype(dtype)
    for found in (converted.get().astype("f4"), converted.astype("f4").get()):
        np.testing.assert_array_equal(found, host.astype(dtype).astype("f4"))


@pytest.mark.parametrize(
    ("name", "dtype"),
    [("sum", "f8"), ("sum", "i1"), ("prod", "u4"), ("min", "f2"), ("max", "i8"), ("any", "f4"), ("all", "?")],
)  # fmt: skip
def test_reductions(name, dtype):
    rng = random.Random(name + dtype)
    for _ in range(40):
        host, device = pair(rng, dtype)
        axes = tuple(rng.sample(range(host.ndim), rng.randint(0, host.ndim)))
        options = {"axis": rng.choice([None, axes]), "keepdims": rng.random() < 0.3}
        try:
            expected = np.asarray(getattr(host, name)(**options))
        except ValueError:
            with pytest.raises(ValueError, match="zero-size"):
                getattr(device, name)(**options)
        else:
            assert_same(getattr(device, name)(**options), expected)


def test_a_long_sum_is_accurate_and_nans_spread():
    host = np.random.default_rng(3).random(3_000_001, np.float32)
    device = sw.to_device(host)
    assert float(device.sum()) == pytest.approx(host.sum(dtype="f8"), rel=1e-6)
    device[77] = np.nan
    assert np.isnan(float(device.max()))


@pytest.mark.parametrize(
    "action",
    [
        lambda a: a[3],
        lambda a: a[0, 0, 0],
        lambda a: a[::0],
        lambda a: a + a.T,
        lambda a: a.reshape(5),
        lambda a: a.sum(axis=2),
        lambda a: a & a,
        lambda a: bool(a),
        lambda a: len(a[0, 0, ...]),
        lambda a: a.__iadd__(1j),
        lambda a: a.__setitem__(0, [1, 2]),
    ],
)
def test_errors_are_of_numpys_kinds(action):
    host = np.zeros((3, 4), "f4")
    with pytest.raises((IndexError, ValueError, TypeError)) as expected:
        action(host)
    kinds = (np.exceptions.AxisError, IndexError, ValueError, TypeError)
    with pytest.raises(next(kind for kind in kinds if isinstance(expected.value, kind))) as found:
        action(sw.to_device(host))
    assert isinstance(found.value, sw.Error)


def test_repr():
    array = sw.to_device(np.arange(4, dtype="i2"))[::-2]
    assert repr(array) == f"DeviceArray([3, 1], dtype=int16, device={sw.device().name!r})"


def test_a_raw_kernel_is_not_given_an_array_with_gaps():
    kernel = sw.compile("__global__ void k(float *x) { x[1] = 1; }")["k"]
    with pytest.raises(sw.LaunchError, match="contiguous"):
        kernel[1, 1](sw.zeros(8, "f4")[::2])


@pytest.mark.heavy
@pytest.mark.parametrize("dtype", ["?", "i1", "u8", "i8", "f2", "f4", "f8", "c16"])
@pytest.mark.parametrize("name", _FOR_ALL | _FOR_REALS)
def test_every_operation(name, dtype):
    rng, ufunc = random.Random(name), getattr(np, name)
    hosts = [filled(rng, (200,), dtype) for _ in range(ufunc.nin)]
    hosts[-1] = abs(hosts[-1]) if name == "power" else hosts[-1]
    devices = [*map(sw.to_device, hosts)]
    try:
        expected = ufunc(*hosts)
    except TypeError:
        expected = None
    if expected is None or ("c" in dtype and name in _FOR_REALS):
        with pytest.raises(TypeError):
            ufunc(*devices)
    else:
        assert_same(ufunc(*devices), expected, ulps=64 if "c" in dtype else 8)
