"""The device array."""

import math
import operator
from collections.abc import Sequence
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from softwarp.errors import ArrayError
from softwarp.runtime.backend import Backend, Memory

ShapeLike = SupportsIndex | Sequence[SupportsIndex]


class DeviceArray:
    """Elements in C order, freed when unreferenced. Made by `to_device`, `empty` and `zeros`."""

    def __init__(
        self,
        backend: Backend,
        shape: tuple[int, ...],
        dtype: np.dtype[Any],
        memory: Memory,
        offset: int = 0,
    ) -> None:
        self._backend, self._memory, self._offset = backend, memory, offset
        self._shape, self._dtype = shape, dtype

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._dtype

    @property
    def ndim(self) -> int:
        return len(self._shape)

    @property
    def size(self) -> int:
        return math.prod(self._shape)

    @property
    def nbytes(self) -> int:
        return self.size * self._dtype.itemsize

    @property
    def ptr(self) -> int:
        """The device address of the first element."""
        return self._memory.address + self._offset

    def get(self) -> NDArray[Any]:
        """A copy on the host."""
        host = np.empty(self._shape, self._dtype)
        self._memory.read(self._offset, host.ctypes.data, host.nbytes)
        return host

    def set(self, host: ArrayLike) -> None:
        """Overwrite the elements with an array of this shape and dtype, or with Python numbers."""
        array = host_array(host, None if hasattr(host, "dtype") else self._dtype)
        if (array.shape, array.dtype) != (self._shape, self._dtype):
            raise ArrayError(
                f"cannot set a {self._dtype} array of shape {self._shape} from a {array.dtype}"
                f" array of shape {array.shape}"
            )
        self._memory.write(self._offset, array.ctypes.data, array.nbytes)

    def __len__(self) -> int:
        if not self._shape:
            raise TypeError("an array with no dimensions has no length")
        return self._shape[0]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ArrayError("a device array reaches the host only as a copy")
        return np.asarray(self.get(), dtype)

    def __reduce__(self) -> Any:
        raise TypeError("a device array cannot be pickled or copied this way; use `get()`")

    def __repr__(self) -> str:
        return (
            f"DeviceArray(shape={self._shape}, dtype={self._dtype}, device={self._backend.name!r})"
        )


def device_dtype(dtype: DTypeLike) -> np.dtype[Any]:
    """The same type in the device's byte order."""
    try:
        found = np.dtype(dtype)
    except (TypeError, ValueError) as error:
        raise ArrayError(f"not a dtype: {error}") from None
    if found.hasobject or found.kind == "T":
        raise ArrayError(f"dtype {found} holds Python objects, which a device cannot use")
    return found if found.isnative else found.newbyteorder("=")


def host_array(host: ArrayLike, dtype: DTypeLike | None = None) -> NDArray[Any]:
    """With the bytes that the device is to have."""
    try:
        array = np.asarray(host, dtype)
    except (TypeError, ValueError, OverflowError) as error:
        raise ArrayError(f"cannot make an array: {error}") from None
    return np.asarray(array, device_dtype(array.dtype), order="C")


def _layout(shape: ShapeLike, dtype: DTypeLike) -> tuple[tuple[int, ...], np.dtype[Any], int]:
    """The shape, the dtype and the bytes."""
    element = device_dtype(dtype)
    try:
        sizes = tuple(map(operator.index, shape if np.iterable(shape) else [shape]))
    except TypeError:
        raise ArrayError(f"a shape must be an integer or a tuple of them, not {shape!r}") from None
    if min(sizes, default=0) < 0:
        raise ArrayError(f"the shape {sizes} has a negative size")
    return sizes + element.shape, element.base, math.prod(sizes) * element.itemsize


def allocate(backend: Backend, shape: ShapeLike, dtype: DTypeLike) -> DeviceArray:
    sizes, element, size = _layout(shape, dtype)
    return DeviceArray(backend, sizes, element, backend.allocate(size))


def view(
    backend: Backend,
    memory: Memory,
    offset: int,
    size: int,
    dtype: DTypeLike,
    shape: ShapeLike | None,
) -> DeviceArray:
    """All of `size` bytes, along one axis unless a shape is given."""
    count = size // max(1, device_dtype(dtype).itemsize)
    sizes, element, covered = _layout(count if shape is None else shape, dtype)
    if covered != size:
        raise ArrayError(f"{element} of shape {sizes} is {covered:,} bytes, and there are {size:,}")
    return DeviceArray(backend, sizes, element, memory, offset)
