"""cuBLAS against NumPy, on seeded shapes, steps and modes."""

import itertools

import ml_dtypes
import numpy as np
import pytest
import scipy.linalg
from libraries.device import TYPES, Buffer, Library, Matrix, Vector, assert_close, cuda, draw, op

library = Library("libcublas.so.13", "cublas")
HANDLE = library.create("Create_v2")
INVALID, NOT_SUPPORTED = 7, 15
every_type = pytest.mark.parametrize("letter", TYPES)


def blas(name, *args, random=None):
    """Matrices and vectors bring their steps. At random, it is the wide form with scalars on the device."""
    name += "_v2" * hasattr(library.library, f"cublas{name}_v2")
    is_varied = random is not None and random.random() < 0.5
    name += "_64" * (is_varied and hasattr(library.library, f"cublas{name}_64"))
    words = []
    for each in args:
        words.append(Buffer(each) if is_varied and isinstance(each, np.generic) else each)
        words += [getattr(each, "step", each.ld)] if isinstance(each, Matrix) else []
    library("SetPointerMode_v2", HANDLE, is_varied)
    library(name, HANDLE, *words)
    library("SetPointerMode_v2", HANDLE, 0)


def sizes(random, count, least=1):
    return random.integers(least, 9, count).tolist()


def vector(random, values):
    return Vector(values, int(random.choice([1, 1, 3, -1, -2])))


def scalar_of(name, *args, dtype):
    result = np.zeros(1, dtype)
    blas(name, *args, result)
    return result[0]


def triangle(matrix, upper, unit=0):
    kept = np.triu(matrix, unit) if upper else np.tril(matrix, -unit)
    return kept + unit * np.eye(matrix.shape[-1], dtype=matrix.dtype)


def mirrored(matrix, conjugates):
    return matrix + op(matrix, 1 + conjugates)


def band(matrix, below, above):
    stored = np.zeros((below + above + 1, matrix.shape[1]), matrix.dtype)
    for (i, j), value in np.ndenumerate(matrix):
        if -above <= i - j <= below:
            stored[above + i - j, j] = value
    return Matrix(stored)


def packed(matrix, upper):
    return matrix.T[(np.tril_indices if upper else np.triu_indices)(len(matrix))]


@every_type
def test_level_1(letter, random):
    t, is_complex = TYPES[letter], letter in "CZ"
    real, mixed = type(t(0).real), {"C": "Sc", "Z": "Dz"}.get(letter, letter)
    for n in (1, 7, 100):
        x, y, (alpha,) = draw(random, t, n), draw(random, t, n), draw(random, t, 1)
        blas(f"{letter}axpy", n, alpha, vector(random, x), out := vector(random, y), random=random)
        assert_close(out.get(), alpha * x + y)
        blas(f"{letter}swap", n, a := vector(random, x), b := vector(random, y), random=random)
        assert np.array_equal([a.get(), b.get()], [y, x])
        blas(f"{letter}copy", n, a, b, random=random)
        assert np.array_equal(b.get(), y)
        blas(f"{letter}scal", n, alpha, out := Vector(x, 2), random=random)
        assert_close(out.get(), alpha * x)
        blas(f"{letter}rot", n, a := vector(random, x), b := vector(random, y), real(0.6), alpha, random=random)  # fmt: skip
        assert_close(np.array([a.get(), b.get()]), [0.6 * x + alpha * y, 0.6 * y - alpha.conjugate() * x])  # fmt: skip
        for ending, first in [("u", x), ("c", x.conj())] if is_complex else [("", x)]:
            found = scalar_of(f"{letter}dot{ending}", n, vector(random, x), vector(random, y), dtype=t)  # fmt: skip
            assert_close(found, first @ y)
        spaced, magnitudes = Vector(x, 3), abs(x.real) + abs(x.imag)
        assert_close(scalar_of(f"{mixed}nrm2", n, spaced, dtype=real), np.linalg.norm(x))
        assert_close(scalar_of(f"{mixed}asum", n, spaced, dtype=real), magnitudes.sum())
        assert scalar_of(f"I{letter.lower()}amax", n, spaced, dtype="i4") == magnitudes.argmax() + 1
        assert scalar_of(f"I{letter.lower()}amin", n, spaced, dtype="i4") == magnitudes.argmin() + 1
    a, b, c, s = np.array([3], t), np.array([4], t), np.zeros(1, real), np.zeros(1, t)
    blas(f"{letter}rotg", a, b, c, s)
    assert_close(np.array([a, c, s], t).ravel(), [5, 0.6, 0.8])


def test_a_result_can_stay_on_the_device():
    result, x = Buffer(np.int64([-1])), Buffer(np.float32([1, -5, 2]))
    library("SetPointerMode_v2", HANDLE, 1)
    library("Isamax_v2_64", HANDLE, 3, x, 1, result)
    library("SetPointerMode_v2", HANDLE, 0)
    assert result.get() == [2]


@every_type
@pytest.mark.parametrize("trans", range(3))
def test_general_matrices_with_vectors(letter, trans, random):
    t, (m, n, below, above) = TYPES[letter], sizes(random, 4)
    a, (alpha, beta) = np.triu(np.tril(draw(random, t, m, n), above), -below), draw(random, t, 2)
    y, x = (draw(random, t, size) for size in op(a, trans).shape)
    for name, *shape, stored in (
        ("gemv", Matrix(a)),
        ("gbmv", below, above, band(a, below, above)),
    ):
        blas(letter + name, trans, m, n, *shape, alpha, stored, vector(random, x), beta, out := vector(random, y), random=random)  # fmt: skip
        assert_close(out.get(), alpha * op(a, trans) @ x + beta * y)
    name = ["ger", "geru", "gerc"][(letter in "CZ") * (1 + trans % 2)]
    blas(letter + name, len(y), len(x), alpha, vector(random, y), vector(random, x), out := Matrix(op(a, trans)), random=random)  # fmt: skip
    assert_close(out.get(), op(a, trans) + alpha * np.outer(y, x.conj() if name == "gerc" else x))


@every_type
@pytest.mark.parametrize("upper", range(2))
def test_symmetric_matrices_with_vectors(letter, upper, random):
    t, (n, k) = TYPES[letter], sizes(random, 2)
    x, y, (alpha, beta) = draw(random, t, n), draw(random, t, n), draw(random, t, 2)
    for kind in ["sy", "he"][: 1 + (letter in "CZ")]:
        is_hermitian, has_packed = kind == "he", kind == "he" or letter in "SD"
        a = mirrored(np.triu(np.tril(draw(random, t, n, n), k), -k), is_hermitian)
        half, turn = triangle(a, upper), (lambda v: v.conj()) if is_hermitian else (lambda v: v)
        forms = [(f"{kind}mv", Matrix(half)), (f"{kind[0]}bmv", k, band(half, k * (1 - upper), k * upper)), (f"{kind[0]}pmv", Buffer(packed(a, upper)))]  # fmt: skip
        for name, *shape, stored in forms[: 3 if has_packed else 1]:
            blas(letter + name, upper, n, *shape, alpha, stored, vector(random, x), beta, out := vector(random, y), random=random)  # fmt: skip
            assert_close(out.get(), alpha * a @ x + beta * y)
        factor, pair = alpha.real if is_hermitian else alpha, alpha * np.outer(x, turn(y))
        updates = {"r": (factor, [x], factor * np.outer(x, turn(x))), "r2": (alpha, [x, y], pair + turn(pair.T))}  # fmt: skip
        for name, (scalar, vectors, added) in updates.items():
            given = upper, n, scalar, *(vector(random, each) for each in vectors)
            blas(f"{letter}{kind}{name}", *given, out := Matrix(half), random=random)
            assert_close(out.get(), triangle(a + added, upper))
            if has_packed:
                blas(f"{letter}{kind[0]}p{name}", *given, out := Buffer(packed(a, upper)), random=random)  # fmt: skip
                assert_close(out.get(), packed(a + added, upper))


@every_type
def test_triangular_matrices(letter, random):
    t = TYPES[letter]
    for form in itertools.product(range(2), range(3), range(2)):
        (upper, trans, unit), (n, k, others), right = (
            form,
            sizes(random, 3),
            int(random.integers(2)),
        )
        given = triangle(np.triu(np.tril(draw(random, t, n, n) / 4, k), -k) + np.eye(n, dtype=t) * 2, upper)  # fmt: skip
        a, x, (alpha,) = op(triangle(given, upper, unit), trans), draw(random, t, n), draw(random, t, 1)  # fmt: skip
        stored = {"tr": [Matrix(given)], "tb": [k, band(given, k * (1 - upper), k * upper)], "tp": [Buffer(packed(given, upper))]}  # fmt: skip
        for (kind, operands), (action, applied) in itertools.product(stored.items(), [("mv", a), ("sv", np.linalg.inv(a))]):  # fmt: skip
            blas(
                letter + kind + action, *form, n, *operands, out := vector(random, x), random=random
            )
            assert_close(out.get(), applied @ x)
        b = draw(random, t, *[(n, others), (others, n)][right])
        shape = right, *form, *b.shape, alpha, Matrix(given)
        blas(f"{letter}trmm", *shape, Matrix(b), out := Matrix(b * 0), random=random)
        assert_close(out.get(), alpha * (b @ a if right else a @ b))
        blas(f"{letter}trsm", *shape, out := Matrix(b), random=random)
        assert_close(out.get() @ a if right else a @ out.get(), alpha * b)


@every_type
def test_products_and_sums(letter, random):
    t = TYPES[letter]
    for ta, tb in itertools.product(range(3), repeat=2):
        (m, n, k, batch), (alpha, beta) = sizes(random, 4, least=0), draw(random, t, 2)
        a, b, c = (draw(random, t, batch + 1, *shape) for shape in ((m, k), (k, n), (m, n)))
        left, right, expected = Matrix(op(a, ta)), Matrix(op(b, tb)), alpha * a @ b + beta * c
        blas(f"{letter}gemm", ta, tb, m, n, k, alpha, left, right, beta, out := Matrix(c), random=random)  # fmt: skip
        assert_close(out.get(), [expected[0], *c[1:]])
        out = Matrix(c)
        blas(f"{letter}gemmStridedBatched", ta, tb, m, n, k, alpha, left, left.stride, right, right.stride, beta, out, out.stride, len(c), random=random)  # fmt: skip
        assert_close(out.get(), expected)
        out = Matrix(c)
        blas(f"{letter}gemmBatched", ta, tb, m, n, k, alpha, left.listed(), left.ld, right.listed(), right.ld, beta, out.listed(), out.ld, len(c), random=random)  # fmt: skip
        assert_close(out.get(), expected)
        blas(f"{letter}geam", ta, tb, m, n, alpha, Matrix(op(c[0], ta)), beta, Matrix(op(expected[0], tb)), out := Matrix(c[0] * 0), random=random)  # fmt: skip
        assert_close(out.get(), alpha * c[0] + beta * expected[0])
        x = draw(random, t, n if ta % 2 else m)
        blas(f"{letter}dgmm", ta % 2, m, n, Matrix(c[0]), vector(random, x), out, random=random)
        assert_close(out.get(), c[0] * (x if ta % 2 else x[:, None]))


@every_type
def test_symmetric_products(letter, random):
    t = TYPES[letter]
    for kind, upper, other in itertools.product(["sy", "he"][: 1 + (letter in "CZ")], range(2), range(2)):  # fmt: skip
        (n, k), (alpha, beta), turn = sizes(random, 2), draw(random, t, 2), 1 + (kind == "he")
        c, a, b = mirrored(draw(random, t, n, n), turn - 1), draw(random, t, n, k), draw(random, t, n, k)  # fmt: skip
        x, half, trans = a.T if other else a, triangle(c, upper), turn * other
        blas(f"{letter}{kind}mm", other, upper, *x.shape, alpha, Matrix(half), Matrix(x), beta, out := Matrix(x), random=random)  # fmt: skip
        assert_close(out.get(), alpha * (x @ c if other else c @ x) + beta * x)
        own, kept = (alpha.real, beta.real) if kind == "he" else (alpha, beta)
        for name, factor, operands, added in (
            ("rk", own, [a], own * a @ op(a, turn)),
            ("r2k", alpha, [a, b], mirrored(alpha * a @ op(b, turn), turn - 1)),
            ("rkx", t(own), [a, a * t(2)], 2 * own * a @ op(a, turn)),
        ):
            stored = (Matrix(op(each, trans)) for each in operands)
            blas(letter + kind + name, upper, trans, n, k, factor, *stored, kept, out := Matrix(half), random=random)  # fmt: skip
            assert_close(out.get(), triangle(added + kept * c, upper))


def product_ex(a, b, result, compute, scalar=np.float32, transa=0, check=library):
    left, right = Matrix(op(a, transa), gap=-op(a, transa).shape[0] % 4), Matrix(b, gap=-len(b) % 4)
    out = Matrix(np.ones((len(a), b.shape[1]), result))
    operands = left, a.dtype.type, left.ld, right, b.dtype.type, right.ld, scalar(1), out, result, out.ld  # fmt: skip
    status = check("GemmEx", HANDLE, transa, 0, len(a), b.shape[1], len(b), scalar(2), *operands, compute, -1)  # fmt: skip
    return status or out.get()


@pytest.mark.parametrize(
    ("given", "result", "compute", "scalar"),
    [
        (np.float16, np.float16, 64, np.float16),
        (np.float16, np.float16, 68, np.float32),
        (np.float16, np.float32, 0, np.float32),
        (ml_dtypes.bfloat16, ml_dtypes.bfloat16, 68, np.float32),
        (ml_dtypes.bfloat16, np.float32, 68, np.float32),
        (np.int8, np.float32, 68, np.float32),
    ],
)
def test_narrow_products_are_rounded_once(given, result, compute, scalar, random):
    a, b = (random.integers(-16, 16, shape).astype(given) for shape in ((5, 70), (70, 9)))
    expected = (2 * a.astype(float) @ b.astype(float) + 1).astype(result)
    assert np.array_equal(product_ex(a, b, result, compute, scalar), expected)


@pytest.mark.parametrize("transa", range(2))
def test_long_products_of_bytes_are_exact(transa, random):
    a, b = (random.integers(100, 128, shape).astype("i1") for shape in ((4, 5001), (5001, 3)))
    found = product_ex(a, b, np.int32, 72, np.int32, transa)
    assert np.array_equal(found, 2 * a.astype(int) @ b.astype(int) + 1)


@pytest.mark.parametrize(
    ("math", "compute", "bits"), [(0, 68, 23), (3, 68, 10), (3, 69, 23), (0, 77, 10), (0, 74, 10), (0, 75, 7)]
)  # fmt: skip
def test_fast_modes_round_their_inputs(math, compute, bits, random):
    a = random.uniform(1, 2, (8, 1)).astype("f4")
    library("SetMathMode", HANDLE, math)
    found = product_ex(a, np.ones((1, 1), "f4"), np.float32, compute)
    library("SetMathMode", HANDLE, 0)
    assert np.array_equal(found, 2 * np.round(a * 2**bits) / 2**bits + 1)


def test_narrow_vectors(random):
    x, y, a = (random.integers(-9, 9, shape).astype("f2") for shape in (6, 6, (2, 6, 6)))
    half, single, result = np.float16, np.float32, np.zeros(1, "f2")
    first, second = Vector(x, -2), Vector(y, 3)
    library("DotEx", HANDLE, 6, first, half, -2, second, half, 3, result, half, single)
    assert result == [x @ y]
    library("Nrm2Ex", HANDLE, 6, second, half, 3, result, half, single)
    assert result == [half(np.linalg.norm(y.astype(float)))]
    library("AxpyEx", HANDLE, 6, single(2), single, first, half, -2, second, half, 3, single)
    assert np.array_equal(second.get(), 2 * x + y)
    stored, out = Matrix(a), Buffer(np.zeros((2, 6), single))
    blas("HSSgemvStridedBatched", 1, 6, 6, single(1), stored, stored.stride, first, 0, single(0), out, 1, 6, 2)  # fmt: skip
    assert np.array_equal(out.get(), x @ a)


@every_type
def test_batches_of_factorisations(letter, random):
    t, n, batch, host_info = TYPES[letter], 5, 3, np.ones(1, "i4")
    a, b = draw(random, t, batch, n, n), draw(random, t, batch, n, 2)
    a[2, :, 3] = 0
    factors, pivots, info = Matrix(a), Buffer(np.zeros((batch, n), "i4")), Buffer(np.ones(batch, "i4"))  # fmt: skip
    blas(f"{letter}getrfBatched", n, factors.listed(), factors.ld, pivots, info, batch)
    lu, exchanges = scipy.linalg.lu_factor(a[1])
    assert_close(factors.get()[1], lu)
    assert info.get().tolist() == [0, 0, 4] and np.array_equal(pivots.get()[1], exchanges + 1)
    given, x, inverse = (factors.listed(), factors.ld, pivots), Matrix(b), Matrix(a)
    blas(f"{letter}getrsBatched", 0, n, 2, *given, x.listed(), x.ld, host_info, 2)
    assert_close(a[:2] @ x.get()[:2], b[:2], slack=5000)
    blas(f"{letter}getriBatched", n, *given, inverse.listed(), inverse.ld, info, 2)
    assert_close(inverse.get()[:2], np.linalg.inv(a[:2]), slack=5000)
    steady = a + 9 * np.eye(n, dtype=t)
    blas(
        f"{letter}getrfBatched", n, (plain := Matrix(steady)).listed(), plain.ld, None, info, batch
    )
    assert_close(triangle(plain.get(), 0, 1) @ np.triu(plain.get()), steady)
    tall, x = Matrix(steady[..., :3]), Matrix(b)
    blas(f"{letter}gelsBatched", 0, n, 3, 2, tall.listed(), tall.ld, x.listed(), x.ld, host_info, None, batch)  # fmt: skip
    assert_close(x.get()[0, :3], np.linalg.lstsq(steady[0, :, :3], b[0])[0])
    assert host_info == [0]


def test_copies_and_products_of_the_hosts_memory(random):
    a, back, on_device = draw(random, "f4", 4, 6), np.zeros((4, 3), "f4"), Matrix(np.zeros((3, 4), "f4"))  # fmt: skip
    library("SetMatrix", 3, 4, 4, a, 6, on_device, on_device.ld)
    library("GetMatrix", 3, 4, 4, on_device, on_device.ld, back, 3)
    assert np.array_equal(back, a[:, :3]) and np.array_equal(on_device.get(), back.T)
    library("GetVector_64", 4, 4, on_device, on_device.ld, row := np.zeros(8, "f4"), 2)
    assert np.array_equal(row[::2], a[:, 0])
    square, one = np.zeros((4, 4), "f4"), np.float32(1)
    library("XtSgemm", library.create("XtCreate"), 1, 0, 4, 4, 3, one, a, 6, on_device, on_device.ld, one, square, 4)  # fmt: skip
    assert_close(square, back @ back.T)


def test_bad_arguments_touch_nothing():
    c, one = Matrix(np.ones((2, 2), "f4")), np.float32(1)
    good = [HANDLE, 0, 0, 2, 2, 2, one, c, c.ld, c, c.ld, one, c, c.ld]
    for place, value, status in [(0, 8, 1), (1, 9, INVALID), (2, 3, INVALID), (3, -1, INVALID), (4, -1, INVALID), (5, -1, INVALID), (6, None, INVALID), (7, None, INVALID), (8, 1, INVALID), (13, 0, INVALID)]:  # fmt: skip
        assert library.status("Sgemm_v2", *good[:place], value, *good[place + 1 :]) == status, place
    assert library.status("Sgemv_v2", HANDLE, 0, 2, 2, one, c, c.ld, c, 0, one, c, 1) == INVALID
    floats = np.ones((4, 4), "f4")
    assert product_ex(floats, floats, np.float16, 68, check=library.status) == NOT_SUPPORTED
    cuda("DeviceSynchronize")
    assert np.all(c.get() == 1)


def test_zero_factors_ignore_their_operands():
    c, zero, two = Matrix(np.full((2, 2), np.nan, "f4")), np.float32(0), np.float32(2)
    blas("Sgemm", 0, 0, 2, 2, 2, zero, None, 2, None, 2, zero, c)
    blas("Sgeam", 0, 0, 2, 2, two, c, zero, None, 2, c)
    assert np.all(c.get() == 0)
