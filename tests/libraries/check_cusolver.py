"""cuSOLVER against NumPy and SciPy, and against the equations that its results must satisfy."""

import ctypes

import numpy as np
import pytest
import scipy.linalg
from libraries.device import TYPES, Buffer, Library, Matrix, assert_close, draw, op

library = Library("libcusolver.so.12", "cusolverDn")
HANDLE, OPTIONS = library.create("Create"), library.create("CreateParams")
SPACE, INFO = Buffer(np.zeros(1024, "c16")), Buffer(np.ones(4, "i4"))
WORK, BUFFERS = (SPACE, 1024, INFO), (SPACE, 16384, None, 0, INFO)
pytestmark = pytest.mark.parametrize("letter", TYPES)


def solver(name, *args):
    """Matrices bring their leading dimensions. Gives the first `info`."""
    library(name, HANDLE, *(word for each in args for word in ([each, each.ld] if isinstance(each, Matrix) else [each])))  # fmt: skip
    return INFO.get()[0]


def named(letter, names):
    return letter + names.split()[-(letter in "CZ")]


def definite(random, t, *shape):
    root = draw(random, t, *shape, shape[-1])
    return root @ op(root, 2) + np.eye(shape[-1], dtype=t)


def reals(t, *shape):
    return Buffer(np.zeros(shape, t(0).real.dtype))


@pytest.mark.parametrize("upper", range(2))
def test_cholesky(letter, upper, random):
    t, n, size = TYPES[letter], int(random.integers(2, 9)), np.zeros(1, "i4")
    a, b, half = definite(random, t, 3, n), draw(random, t, n, 2), np.triu if upper else np.tril
    factor, wide, each, x = Matrix(a[0]), Matrix(a[0]), Matrix(a), Matrix(b)
    solver(f"{letter}potrf_bufferSize", upper, n, factor, size)
    assert solver(f"{letter}potrf", upper, n, factor, SPACE, int(size[0]), INFO) == 0
    solver("Xpotrf", OPTIONS, upper, n, t, wide, t, *BUFFERS)
    solver(f"{letter}potrfBatched", upper, n, each.listed(), each.ld, INFO, 3)
    expected = np.linalg.cholesky(a, upper=bool(upper))
    assert_close(
        half([factor.get(), wide.get(), *each.get()]), [expected[0], expected[0], *expected]
    )
    solver(f"{letter}potrs", upper, n, 2, factor, x, INFO)
    assert_close(a[0] @ x.get(), b)
    solver(f"{letter}potri", upper, n, factor, *WORK)
    assert_close(half(factor.get()), half(np.linalg.inv(a[0])))
    assert solver(f"{letter}potrf", upper, 3, Matrix(np.diag([1, -1, 1]).astype(t)), *WORK) == 2


@pytest.mark.parametrize("trans", range(3))
def test_lu(letter, trans, random):
    t, n = TYPES[letter], int(random.integers(2, 9))
    a, b = draw(random, t, n, n), draw(random, t, n, 3)
    lu, exchanges = scipy.linalg.lu_factor(a)
    factors, pivots, x = Matrix(a), Buffer(np.zeros(n, "i4")), Matrix(b)
    assert solver(f"{letter}getrf", n, n, factors, SPACE, pivots, INFO) == 0
    solver(f"{letter}getrs", trans, n, 3, factors, pivots, x, INFO)
    wide, wide_pivots, y = Matrix(a), Buffer(np.zeros(n, "i8")), Matrix(b)
    solver("Xgetrf", None, n, n, t, wide, wide_pivots, t, *BUFFERS)
    solver("Xgetrs", None, trans, n, 3, t, wide, wide_pivots, t, y, INFO)
    solver(f"{letter}{letter}gesv", n, 3, Matrix(op(a, trans)), Buffer(pivots.get()), Matrix(b), z := Matrix(b), SPACE, 256, np.zeros(1, "i4"), INFO)  # fmt: skip
    assert_close(np.array([factors.get(), wide.get()]), [lu, lu])
    assert np.array_equal([pivots.get(), wide_pivots.get()], [exchanges + 1] * 2)
    assert_close(np.array([x.get(), y.get(), z.get()]), [np.linalg.solve(op(a, trans), b)] * 3, slack=20000)  # fmt: skip
    assert solver(f"{letter}getrf", 2, 2, Matrix(np.ones((2, 2), t)), SPACE, pivots, INFO) == 2
    symmetric, x = Matrix(a + a.T), Matrix(b)
    solver(f"{letter}sytrf", 0, n, symmetric, pivots, *WORK)
    solver("Xsytrs", 0, n, 3, t, symmetric, Buffer(pivots.get().astype("i8")), t, x, *BUFFERS)
    assert_close(x.get(), np.linalg.solve(a + a.T, b), slack=20000)


def test_qr(letter, random):
    t, m, n = TYPES[letter], 7, 4
    a = draw(random, t, m, n)
    factors, tau, turned = Matrix(a), Buffer(np.zeros(n, t)), Matrix(a)
    solver(f"{letter}geqrf", m, n, factors, tau, *WORK)
    r = np.triu(factors.get())
    solver(
        named(letter, "ormqr unmqr"), 0, 1 + (letter in "CZ"), m, n, n, factors, tau, turned, *WORK
    )
    solver(named(letter, "orgqr ungqr"), m, n, n, factors, tau, *WORK)
    assert_close(turned.get(), r)
    assert_close(factors.get(), np.linalg.qr(a)[0])


def test_eigenproblems(letter, random):
    t, n, jacobi, count = TYPES[letter], 6, library.create("CreateSyevjInfo"), np.zeros(1, "i4")
    a, b, real = definite(random, t, 3, n), definite(random, t, n), type(t(0).real)
    expected = np.linalg.eigvalsh(a)
    for call in (
        lambda v, w: solver(named(letter, "syevd heevd"), 1, 0, n, v, w, *WORK),
        lambda v, w: solver(named(letter, "syevj heevj"), 1, 0, n, v, w, *WORK, jacobi),
        lambda v, w: solver("Xsyevd", None, 1, 0, n, t, v, real, w, t, *BUFFERS),
    ):
        v, w = Matrix(np.tril(a[0])), reals(t, n)
        assert call(v, w) == 0
        assert_close(w.get(), expected[0])
        assert_close(a[0] @ v.get(), v.get() * w.get())
    solver(named(letter, "syevjBatched heevjBatched"), 0, 1, n, Matrix(a), w := reals(t, 3, n), *WORK, jacobi, 3)  # fmt: skip
    assert_close(w.get(), expected)
    by_value = ctypes.c_float if real is np.float32 else ctypes.c_double
    bounds = [by_value((expected[0, i] + expected[0, i + 1]) / 2) for i in (0, 3)]
    for which in (1002, 1003):
        solver(named(letter, "syevdx heevdx"), 1, which, 0, n, v := Matrix(a[0]), *bounds, 2, 4, count, w := reals(t, n), *WORK)  # fmt: skip
        assert count == [3]
        assert_close(a[0] @ v.get()[:, :3], v.get()[:, :3] * expected[0, 1:4])
    solver(named(letter, "sygvd hegvd"), 1, 0, 0, n, Matrix(a[0]), Matrix(b), w, *WORK)
    assert_close(w.get(), scipy.linalg.eigvalsh(a[0], b))


@pytest.mark.parametrize(("m", "n"), [(6, 4), (3, 5)])
def test_singular_values(letter, m, n, random):
    t, k, jacobi = TYPES[letter], min(m, n), library.create("CreateGesvdjInfo")
    a = draw(random, t, 2, m, n)
    expected = np.linalg.svd(a, compute_uv=False)

    def results(*batch, columns=None):
        return reals(t, *batch, k), *(Matrix(np.zeros((*batch, size, columns or size), t)) for size in (m, n))  # fmt: skip

    def assert_gives(whole, s, u, v):
        assert_close((u[..., :k] * s[..., None, :]) @ op(v[..., :k], 2), whole)
        assert_close(op(u, 2) @ u, np.broadcast_to(np.eye(u.shape[-1]), (op(u, 2) @ u).shape))

    for is_thin in range(2):
        found = results(columns=k * is_thin)
        assert solver(f"{letter}gesvdj", 1, is_thin, m, n, Matrix(a[0]), *found, *WORK, jacobi) == 0
        assert_gives(a[0], *(each.get() for each in found))
    solver(f"{letter}gesvdjBatched", 1, m, n, Matrix(a), *(found := results(2)), *WORK, jacobi, 2)
    assert_gives(a, *(each.get() for each in found))
    assert_close(found[0].get(), expected)
    assert (
        solver(f"{letter}gesvdj", 0, 0, m, n, Matrix(a[0] * np.nan), *results(), *WORK, jacobi) > 0
    )
    s, u, vt = results()
    given = HANDLE, ord("A"), ord("A"), m, n, Matrix(a[0]), m + 2, s, u, u.ld, vt, vt.ld, SPACE, 256, None, INFO  # fmt: skip
    assert library.status(f"{letter}gesvd", *given) == (3 if m < n else 0)
    if m >= n:
        assert_gives(a[0], s.get(), u.get(), op(vt.get(), 2))
        (s, u, v), whole, dropped = results(2, columns=2), Matrix(a), np.zeros(2)
        solver(f"{letter}gesvdaStridedBatched", 1, 2, m, n, whole, whole.stride, s, k, u, u.stride, v, v.stride, *WORK, dropped, 2)  # fmt: skip
        assert_close(dropped, np.linalg.norm(expected[:, 2:], axis=1), t)
        assert_close(a @ v.get(), u.get() * expected[:, None, :2])
