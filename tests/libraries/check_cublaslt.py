"""cuBLASLt against NumPy. It needs a GPU of sm_89."""

import itertools

import ml_dtypes
import numpy as np
import pytest
from libraries.device import Buffer, Library, Matrix, assert_close, draw, op

lt = Library("libcublasLt.so.13", "cublasLt")
HANDLE = lt.create("Create")
ATTRIBUTES = {"mode": 2, "transa": 3, "transb": 4, "epilogue": 7, "bias": 8, "aux": 11, "aux_ld": 12, "a_scale": 17, "b_scale": 18, "d_scale": 20, "amax": 21}  # fmt: skip
E4M3, E5M2, BFLOAT = ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2, ml_dtypes.bfloat16


def set_attribute(kind, description, number, value):
    value = np.uint64(value.address) if isinstance(value, Buffer) else np.int32(value) if isinstance(value, int) else value  # fmt: skip
    lt(f"{kind}SetAttribute", description, number, value, value.nbytes)


def stored(values, by_rows=False):
    matrix = Matrix(op(values, by_rows), gap=-op(values, by_rows).shape[-2] % 16)
    layout = lt.create("MatrixLayoutCreate", values.dtype.type, *values.shape[-2:], matrix.ld)
    batch = len(values) if values.ndim == 3 else 1
    for number, value in {1: int(by_rows), 5: batch, 6: np.int64(matrix.stride)}.items():
        set_attribute("MatrixLayout", layout, number, value)
    return matrix, layout


def matmul(a, b, c=None, alpha=1, beta=0, result=None, orders=(0, 0, 0), compute=68, scalar=np.float32, **attributes):  # fmt: skip
    """Gives D, or the status of a refusal."""
    description = lt.create("MatmulDescCreate", compute, scalar)
    for name, value in attributes.items():
        set_attribute("MatmulDesc", description, ATTRIBUTES[name], value)
    c = np.zeros((*a.shape[:-1], b.shape[-1]), a.dtype) if c is None else c
    given = op(a, attributes.get("transa", 0)), op(b, attributes.get("transb", 0)), c, np.zeros_like(c, result)  # fmt: skip
    operands = [stored(*pair) for pair in zip(given, [*orders, orders[2]], strict=True)]
    found, count = np.zeros(96, "u1"), np.zeros(1, "i4")
    layouts, preference = [layout for _, layout in operands], lt.create("MatmulPreferenceCreate")
    if status := lt.status("MatmulAlgoGetHeuristic", HANDLE, description, *layouts, preference, 1, found, count):  # fmt: skip
        return status
    first, second = (each if isinstance(each, Buffer) else scalar(each) for each in (alpha, beta))
    lt("Matmul", HANDLE, description, first, *operands[0], *operands[1], second, *operands[2], *operands[3], found, None, 0, None)  # fmt: skip
    assert count == [1] and np.array_equal(op(operands[2][0].get(), orders[2]), c)
    return op(operands[3][0].get(), orders[2])


def gelu(x):
    return x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))


@pytest.mark.parametrize(("t", "compute", "scalar"), [(np.float32, 68, np.float32), (np.float16, 68, np.float32), (np.float64, 70, np.float64)])  # fmt: skip
def test_every_order_and_transposition(t, compute, scalar, random):
    for *orders, transa, transb in itertools.product(range(2), repeat=5):
        m, n, k, batch = random.integers(1, 7, 4)
        a, b, c = (draw(random, t, batch, *shape) for shape in ((m, k), (k, n), (m, n)))
        found = matmul(a, b, c, 2, -1, None, orders, compute, scalar, transa=transa, transb=transb)
        assert_close(found, 2 * a.astype(float) @ b - c, slack=8)


@pytest.mark.parametrize("t", [np.float32, np.float16])
def test_activations_and_their_gradients(t, random):
    a, b, bias = draw(random, t, 11, 4), draw(random, t, 4, 5), draw(random, t, 11)
    plain = a.astype(float) @ b
    biased, with_bias, sums = plain + bias[:, None], {"bias": Buffer(bias)}, Buffer(bias)
    assert_close(matmul(a, b, epilogue=4, **with_bias), biased, slack=4)
    bits = {"aux": Buffer(np.zeros((5, 16), "u1")), "aux_ld": np.int64(128)}
    assert_close(matmul(a, b, epilogue=134, **with_bias, **bits), np.maximum(biased, 0), slack=4)
    assert np.array_equal(np.unpackbits(bits["aux"].get(), 1, 11, "little").T, biased > 0)
    assert_close(matmul(a, b, epilogue=152, bias=sums, **bits), plain * (biased > 0), slack=4)
    assert_close(sums.get(), (plain * (biased > 0)).sum(1), slack=8)
    inputs = {"aux": Matrix(np.zeros((11, 5), t), gap=5), "aux_ld": np.int64(16)}
    assert_close(matmul(a, b, epilogue=164, **with_bias, **inputs), gelu(biased), slack=4)
    assert_close(inputs["aux"].get(), biased, slack=4)
    slope = (gelu(biased + 1e-6) - gelu(biased - 1e-6)) / 2e-6
    assert_close(matmul(a, b, epilogue=192, **inputs), plain * slope, slack=8)
    for trans in range(2):
        matmul(a, b, epilogue=256, bias=sums, transa=trans)
        assert_close(sums.get(), a.astype(float).sum(1), slack=4)
        matmul(a, b, epilogue=512, bias=sums, transb=trans)
        assert_close(sums.get()[:5], b.astype(float).sum(0), slack=4)


@pytest.mark.parametrize("result", [np.float16, E4M3, E5M2])
def test_fp8_with_scales(result, random):
    a, b = (9 * draw(random, "f4", 16, 32)).astype(E4M3), (9 * draw(random, "f4", 32, 48)).astype(E5M2)  # fmt: skip
    scales = {name: Buffer(np.float32([value])) for name, value in {"a_scale": 2, "b_scale": 0.25, "d_scale": 4, "amax": 0}.items()}  # fmt: skip
    found = matmul(a, b, np.zeros((16, 48), "f2"), result=result, transa=1, **scales)
    exact = a.astype("f4") @ b.astype("f4") / 2
    largest = float(ml_dtypes.finfo(result).max)
    expected = np.clip(exact * (1 if result is np.float16 else 4), -largest, largest).astype(result)
    assert np.mean(found != expected) < 0.01 and np.allclose(found.astype("f4"), expected.astype("f4"), rtol=0.26)  # fmt: skip
    assert_close(scales["amax"].get(), [abs(exact).max()])


def test_factors_for_rows_and_saturated_bytes(random):
    a, b, c, alpha, beta = (draw(random, "f4", *shape) for shape in ((4, 3), (3, 5), (4, 5), (4, 1), (4, 1)))  # fmt: skip
    assert_close(matmul(a, b, c, Buffer(alpha), Buffer(beta), mode=2), alpha * (a @ b) + beta * c)
    assert_close(matmul(a, b, c, Buffer(alpha), Buffer(beta), mode=1), alpha[0] * (a @ b) + beta[0] * c)  # fmt: skip
    a, b = (random.integers(-20, 20, shape).astype("i1") for shape in ((4, 8), (8, 4)))
    expected = np.clip(np.rint(a.astype(int) @ b / 2), -128, 127)
    assert np.array_equal(matmul(a, b, alpha=0.5, compute=72, transa=1), expected)


def test_a_transform_turns_and_converts(random):
    a, one = draw(random, "f4", 3, 5), np.float32(1)
    out = stored(np.zeros((3, 5), "f2"), by_rows=True)
    lt("MatrixTransform", HANDLE, lt.create("MatrixTransformDescCreate", np.float32), one, *stored(a), None, None, None, *out, None)  # fmt: skip
    assert np.array_equal(out[0].get().T, a.astype("f2"))


def test_what_a_gpu_refuses():
    floats, narrow = np.ones((16, 16), "f4"), np.ones((16, 16), E4M3)
    assert matmul(floats, floats[:8]) == 7
    assert matmul(floats, floats, scalar=np.float64) == 15
    assert matmul(floats, floats, orders=(1, 1, 1), epilogue=4, bias=Buffer(floats)) == 15
    assert matmul(narrow, narrow, floats) == 15  # A is not transposed
    assert lt.status("MatmulDescSetAttribute", lt.create("MatmulDescCreate", 68, np.float32), 3, np.int64(1), 8) == 7  # fmt: skip


def test_its_functions_are_found_through_cublas():
    assert Library("libcublas.so", "cublasLt").create("Create")
