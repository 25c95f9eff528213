"""The device array."""

import math
import operator
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import ArrayLike, DTypeLike, NDArray

from softwarp.arrays import exchange, operations, strided
from softwarp.arrays.dtypes import device_dtype, host_array
from softwarp.arrays.layout import Layout
from softwarp.arrays.strided import Axes, ShapeLike, StridedArray, sizes_of
from softwarp.devices.backend import Backend, Memory
from softwarp.errors import ArrayError, ArrayTypeError


def _reduction(name: str) -> Any:
    def method(
        self: "DeviceArray",
        axis: Axes = None,
        dtype: DTypeLike | None = None,
        out: "DeviceArray | None" = None,
        keepdims: bool = False,
    ) -> Any:
        return DeviceArray._of(operations.reduce(name, self, axis, dtype, out, keepdims))

    method.__name__, method.__doc__ = name, f"As NumPy's `{name}`, on the device."
    return method


class DeviceArray(StridedArray, NDArrayOperatorsMixin):
    """An array on a device. Its members follow NumPy's, and its memory lasts while a view does."""

    @staticmethod
    def _of(array: StridedArray) -> "DeviceArray":
        """The same elements, with the whole interface. A device array is returned as it is."""
        if isinstance(array, DeviceArray):
            return array
        return DeviceArray(
            array._backend, array._memory, array._layout, array._dtype, array._writeable
        )

    def get(self) -> NDArray[Any]:
        """A copy on the host."""
        return exchange.to_host(self)

    def set(self, host: ArrayLike) -> None:
        """Overwrite the elements with an array of this shape and dtype, or with Python numbers."""
        array = host_array(host, None if hasattr(host, "dtype") else self._dtype)
        if (array.shape, array.dtype) != (self.shape, self._dtype):
            raise ArrayError(
                f"cannot set a {self._dtype} array of shape {self.shape} from a {array.dtype}"
                f" array of shape {array.shape}"
            )
        if self.is_contiguous and self._writeable:
            self._write(array)
        else:
            self[...] = array

    def __setitem__(self, index: Any, value: Any) -> None:
        operations.assign(self[index], value)

    def fill(self, value: Any) -> None:
        self[...] = value

    def copy(self) -> "DeviceArray":
        """In C order."""
        return self.astype(self._dtype)

    def astype(self, dtype: DTypeLike, *, copy: bool = True) -> "DeviceArray":
        if not copy and device_dtype(dtype) == self._dtype:
            return self
        converted = allocate(self._backend, self.shape, dtype)
        converted[...] = self
        return converted

    def reshape(self, *shape: Any, order: str = "C") -> "DeviceArray":
        """A view where NumPy would give one, and else a copy."""
        if order != "C":
            raise ArrayError("a device array is reshaped only in C order")
        sizes = Layout(self.shape, (0,) * self.ndim).viewed(lambda a: a.reshape(*shape)).shape
        if self.is_contiguous:
            return self._view(Layout.dense(sizes, self.itemsize, self._layout.offset))
        layout = self._layout.reshaped(sizes)
        return self._view(layout) if layout else self.copy().reshape(sizes)

    def ravel(self) -> "DeviceArray":
        return (self if self.is_contiguous else self.copy()).reshape(-1)

    @property
    def imag(self) -> "DeviceArray":
        if self._dtype.kind != "c":
            return allocate(self._backend, (), self._dtype).broadcast_to(self.shape)
        return self._part(self.real.dtype, self.itemsize // 2)

    sum, prod, min, max, any, all = map(_reduction, ("sum", "prod", "min", "max", "any", "all"))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        result = operations.apply(ufunc, method, inputs, options)
        return DeviceArray._of(result) if isinstance(result, StridedArray) else result

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        """It shares the virtual GPU's memory, unless a copy is asked for."""
        if self._backend.name == "cpu" and not copy:
            self._backend.expose(self.ptr)
            return np.asarray(exchange.in_place(self), dtype, copy=copy)
        if copy is False:
            raise ArrayError("an array on a real GPU reaches the host only as a copy")
        return np.asarray(self.get(), dtype)

    def __dlpack__(self, *, stream: Any = None, **options: Any) -> Any:
        """Every operation has finished when it returns, so no stream need wait."""
        return exchange.to_dlpack(self, **options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return exchange.DLPACK_DEVICES[self._backend.name]

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return exchange.cuda_interface(self)

    def item(self) -> Any:
        if self.size != 1:
            raise ArrayError(f"an array of {self.size} elements is not one value")
        return self.get().item()

    def _scalar(self) -> Any:
        if self.ndim:
            raise ArrayTypeError("only an array with no dimensions is a Python number")
        return self.get()[()]

    def __bool__(self) -> bool:
        return bool(self.item())

    def __int__(self) -> int:
        return int(self._scalar())

    def __index__(self) -> int:
        return operator.index(self._scalar())

    def __float__(self) -> float:
        return float(self._scalar())

    def __complex__(self) -> complex:
        return complex(self._scalar())

    def __len__(self) -> int:
        if not self.shape:
            raise ArrayTypeError("an array with no dimensions has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator["DeviceArray"]:
        return map(self.__getitem__, range(len(self)))

    def __copy__(self) -> "DeviceArray":
        return self.copy()

    def __deepcopy__(self, _: object) -> "DeviceArray":
        return self.copy()

    def __reduce__(self) -> Any:
        raise ArrayTypeError("a device array cannot be pickled; use `get()`")

    def __repr__(self) -> str:
        prefix = "DeviceArray("
        host = exchange.in_place(self) if self._backend.name == "cpu" else self.get()
        values = np.array2string(host, separator=", ", prefix=prefix)
        shape = f", shape={self.shape}" * ("..." in values or not self.size)
        return f"{prefix}{values}{shape}, dtype={self._dtype}, device={self._backend.name!r})"


def allocate(
    backend: Backend, shape: ShapeLike, dtype: DTypeLike, is_set: bool = True
) -> DeviceArray:
    return DeviceArray._of(strided.allocate(backend, shape, dtype, is_set))


def upload(backend: Backend, host: ArrayLike, dtype: DTypeLike | None = None) -> DeviceArray:
    return DeviceArray._of(strided.upload(backend, host, dtype))


def view(
    backend: Backend,
    memory: Memory,
    offset: int,
    size: int,
    dtype: DTypeLike,
    shape: ShapeLike | None,
) -> DeviceArray:
    """All of `size` bytes, along one axis unless a shape is given."""
    element = device_dtype(dtype)
    sizes = sizes_of(size // max(1, element.itemsize) if shape is None else shape)
    if (covered := math.prod(sizes) * element.itemsize) != size:
        raise ArrayError(f"{element} of shape {sizes} is {covered:,} bytes, and there are {size:,}")
    layout = Layout.dense(sizes, element.itemsize, offset)
    return DeviceArray(backend, memory, layout, element)._part(element, 0)
