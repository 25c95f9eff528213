"""Elements in device memory, and the views of them. Nothing here runs a kernel.

The operations work on this class, and `DeviceArray` adds to it the methods that call them.
"""

import math
import operator
from collections.abc import Sequence
from typing import Any, Self, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from softwarp.arrays.dtypes import device_dtype, host_array
from softwarp.arrays.layout import Layout
from softwarp.devices.backend import Backend, Memory
from softwarp.errors import ArrayError, ArrayIndexError, ArrayTypeError

ShapeLike = SupportsIndex | Sequence[SupportsIndex]
Axes = int | tuple[int, ...] | None


class StridedArray:
    def __init__(
        self,
        backend: Backend,
        memory: Memory,
        layout: Layout,
        dtype: np.dtype[Any],
        writeable: bool = True,
    ) -> None:
        self._backend, self._memory, self._layout = backend, memory, layout
        self._dtype, self._writeable = dtype, writeable

    def _view(
        self, layout: Layout, dtype: np.dtype[Any] | None = None, writeable: bool = True
    ) -> Self:
        dtype = self._dtype if dtype is None else dtype
        return type(self)(self._backend, self._memory, layout, dtype, self._writeable and writeable)

    @property
    def shape(self) -> tuple[int, ...]:
        return self._layout.shape

    @property
    def strides(self) -> tuple[int, ...]:
        """In bytes."""
        return self._layout.strides

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._dtype

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def itemsize(self) -> int:
        return self._dtype.itemsize

    @property
    def nbytes(self) -> int:
        return self.size * self.itemsize

    @property
    def ptr(self) -> int:
        """The device address of the first element."""
        return self._memory.address + self._layout.offset

    @property
    def is_contiguous(self) -> bool:
        """In C order, as a raw kernel needs it."""
        return self._layout.is_dense(self.itemsize)

    def _read(self) -> NDArray[Any]:
        """A copy on the host. The array must be contiguous."""
        host = np.empty(self.shape, self._dtype)
        self._memory.read(self._layout.offset, host.ctypes.data, host.nbytes)
        return host

    def _write(self, host: NDArray[Any]) -> None:
        """Both arrays must be contiguous, and of one shape and dtype."""
        self._memory.write(self._layout.offset, host.ctypes.data, host.nbytes)

    def __getitem__(self, index: Any) -> Self:
        """Always a view, even of one element."""
        if not isinstance(index, str):
            return self._view(self._layout.indexed(index))
        if index not in (self._dtype.fields or {}):
            raise ArrayIndexError(f"{self._dtype} has no field {index!r}")
        assert self._dtype.fields
        return self._part(*self._dtype.fields[index][:2])

    def _part(self, dtype: np.dtype[Any], offset: int) -> Self:
        inner = Layout.dense(dtype.shape, dtype.base.itemsize)
        shape, strides, start = self._layout
        return self._view(
            Layout(shape + inner.shape, strides + inner.strides, start + offset), dtype.base
        )

    def transpose(self, *axes: Any) -> Self:
        return self._view(self._layout.viewed(lambda array: array.transpose(*axes)))

    @property
    def T(self) -> Self:
        return self.transpose()

    def swapaxes(self, axis1: int, axis2: int) -> Self:
        return self._view(self._layout.viewed(lambda array: array.swapaxes(axis1, axis2)))

    def squeeze(self, axis: Axes = None) -> Self:
        return self._view(self._layout.viewed(lambda array: array.squeeze(axis)))

    def broadcast_to(self, shape: ShapeLike) -> Self:
        """A view that is read-only."""
        return self._view(self._layout.broadcast(sizes_of(shape)), writeable=False)

    def view(self, dtype: DTypeLike) -> Self:
        """The same bytes as another type. The last axis changes if the sizes differ."""
        other, (shape, strides, offset) = device_dtype(dtype), self._layout
        if other.itemsize == self.itemsize:
            return self._part(other, 0)
        is_dense = shape and Layout(shape[-1:], strides[-1:]).is_dense(self.itemsize)
        if not (is_dense and other.itemsize) or shape[-1] * self.itemsize % other.itemsize:
            raise ArrayError(f"the last axis is not contiguous, or cannot be divided into {other}")
        length = shape[-1] * self.itemsize // other.itemsize
        layout = Layout((*shape[:-1], length), (*strides[:-1], other.itemsize), offset)
        return self._view(layout)._part(other, 0)

    @property
    def real(self) -> Self:
        return self._part(np.empty(0, self._dtype).real.dtype, 0)


def sizes_of(shape: ShapeLike) -> tuple[int, ...]:
    try:
        sizes = tuple(map(operator.index, shape if np.iterable(shape) else [shape]))
    except TypeError:
        raise ArrayTypeError(f"a shape is an integer or a tuple of them, not {shape!r}") from None
    if min(sizes, default=0) < 0:
        raise ArrayError(f"the shape {sizes} has a negative size")
    return sizes


def allocate(
    backend: Backend, shape: ShapeLike, dtype: DTypeLike, is_set: bool = True
) -> StridedArray:
    element, sizes = device_dtype(dtype), sizes_of(shape)
    memory = backend.allocate(math.prod(sizes) * element.itemsize, is_set)
    return StridedArray(backend, memory, Layout.dense(sizes, element.itemsize), element)._part(
        element, 0
    )


def upload(backend: Backend, host: ArrayLike, dtype: DTypeLike | None = None) -> StridedArray:
    array = host_array(host, dtype)
    copy = allocate(backend, array.shape, array.dtype)
    copy._write(array)
    return copy
