"""Calls the stand-in libraries through ctypes, on copies of NumPy's arrays. It needs `softwarp run`."""

import ctypes
import os

import numpy as np

TYPES = {"S": np.float32, "D": np.float64, "C": np.complex64, "Z": np.complex128}
CODES = {"float32": 0, "float64": 1, "float16": 2, "int8": 3, "complex64": 4, "complex128": 5, "int32": 10, "bfloat16": 14, "float8_e4m3fn": 28, "float8_e5m2": 29}  # fmt: skip


def word(value):
    """A NumPy scalar or array is passed by its address on the host, and a type by its number."""
    if isinstance(value, Buffer):
        return ctypes.c_void_p(value.address)
    if isinstance(value, np.ndarray | np.generic):
        return np.asarray(value).ctypes.data_as(ctypes.c_void_p)
    if isinstance(value, type):
        value = CODES[np.dtype(value).name]
    return ctypes.c_int64(value or 0) if isinstance(value, int | None) else value


class Library:
    def __init__(self, soname, prefix):
        self.library, self.prefix = ctypes.CDLL(soname, os.RTLD_NOW | os.RTLD_DEEPBIND), prefix

    def status(self, name, *args):
        return self.library[self.prefix + name](*map(word, args))

    def __call__(self, name, *args):
        assert self.status(name, *args) == 0, name

    def create(self, name, *args):
        made = np.zeros(1, np.uint64)
        self(name, made, *args)
        return int(made[0])


cuda = Library("libcudart.so.13", "cuda")


class Buffer:
    """The array's bytes, in the order that they have in memory."""

    def __init__(self, array):
        self.original = np.array(array, order="K")
        self.address = cuda.create("Malloc", max(self.original.nbytes, 1))
        cuda("Memcpy", self, self.original, self.original.nbytes, 1)

    def get(self):
        found = np.empty_like(self.original)
        cuda("Memcpy", found, self, found.nbytes, 2)
        return found


class Matrix(Buffer):
    """Column-major, with a gap after each column that must stay as it is. A third axis comes first, as a batch."""

    def __init__(self, values, gap=2):
        *batch, self.rows, columns = values.shape
        self.ld = max(self.rows + gap, 1)
        self.stride, padded = (
            self.ld * columns,
            np.full((*batch, columns, self.ld), 7, values.dtype),
        )
        padded[..., : self.rows] = values.swapaxes(-1, -2)
        super().__init__(padded)

    def get(self):
        found = super().get()
        assert np.all(found[..., self.rows :] == 7)
        return found[..., : self.rows].swapaxes(-1, -2)

    def listed(self):
        return Buffer(np.uint64([self.address + i * each.nbytes for i, each in enumerate(self.original)]))  # fmt: skip


class Vector(Matrix):
    """With BLAS's step, which goes from the far end if it is negative."""

    def __init__(self, values, step):
        self.step = step
        super().__init__(values[None, :: np.sign(step)], abs(step) - 1)

    def get(self):
        return super().get()[0, :: np.sign(self.step)]


def draw(random, dtype, *shape):
    values = random.uniform(-1, 1, (2, *shape))
    return (values[0] + 1j * values[1] if np.dtype(dtype).kind == "c" else values[0]).astype(dtype)


def assert_close(found, expected, dtype=None, slack=200):
    tolerance = slack * np.finfo(dtype or found.dtype).eps * np.abs(expected).max(initial=1)
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance)


def op(matrix, trans):
    return [matrix, matrix.swapaxes(-1, -2), matrix.swapaxes(-1, -2).conj()][trans]
