import numpy as np
import pytest

import softwarp as sw

X = np.arange(12, dtype="f4").reshape(3, 4)


def test_elementwise():
    axpby = sw.ElementwiseKernel("T a, T x, T b, T y", "T z", "z = a * x + b * y")
    x = sw.to_device(X)
    np.testing.assert_array_equal(axpby(2, x, 3, x[0, ::-1]).get(), 2 * X + 3 * X[0, ::-1])
    assert axpby(2, x, 0, x, out=x) is x
    np.testing.assert_array_equal(x.get(), 2 * X)
    with pytest.raises(TypeError, match="`y` is of the type float32, not int64"):
        axpby(2, x, 3, sw.zeros(4, "i8"))


def test_raw_arguments_the_index_and_several_outputs():
    kernel = sw.ElementwiseKernel(
        "raw float32 x", "float32 y, int64 at", "y = twice(x[11 - i]); at = i",
        preamble="__device__ float twice(float x) { return 2 * x; }",
    )  # fmt: skip
    y, at = kernel(sw.to_device(X), size=12)
    assert (y.get().tolist(), at.get().tolist()) == ((2 * X.ravel()[::-1]).tolist(), [*range(12)])


def test_reduction():
    norm = sw.ReductionKernel(
        "T x", "T z", "x * x", "a + b", "z = sqrt(a)", "0", reduce_type="double"
    )
    for axis in (None, 0, -1):
        np.testing.assert_allclose(
            norm(sw.to_device(X), axis=axis).get(), np.linalg.norm(X, axis=axis), 1e-6
        )


def test_an_error_names_the_argument_that_has_it():
    with pytest.raises(sw.CompileError, match=r"<operation>:2:.*'nothing'"):
        sw.ElementwiseKernel("T x", "T y", "y = x;\ny += nothing")(sw.to_device(X))


@pytest.mark.parametrize(
    ("inputs", "outputs"), [("x", "T y"), ("T x", ""), ("T x", "T x"), ("flaot x", "T y")]
)
def test_bad_parameters(inputs, outputs):
    with pytest.raises(sw.Error):
        sw.ElementwiseKernel(inputs, outputs, "")
