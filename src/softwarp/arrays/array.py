"""The device array."""

import math
import operator
from collections.abc import Iterator, Sequence
from types import ModuleType
from typing import Any, SupportsIndex

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import ArrayLike, DTypeLike, NDArray

from softwarp.arrays import exchange
from softwarp.arrays.dtypes import device_dtype, host_array
from softwarp.arrays.layout import Layout
from softwarp.devices.backend import Backend, Memory
from softwarp.errors import ArrayError, ArrayIndexError, ArrayTypeError

ShapeLike = SupportsIndex | Sequence[SupportsIndex]
Axes = int | tuple[int, ...] | None


def _operations() -> ModuleType:
    """They are kernels on arrays, and so come after this module."""
    from softwarp.arrays import operations

    return operations


def _reduction(name: str) -> Any:
    def method(
        self: "DeviceArray",
        axis: Axes = None,
        dtype: DTypeLike | None = None,
        out: "DeviceArray | None" = None,
        keepdims: bool = False,
    ) -> Any:
        return _operations().reduce(name, self, axis, dtype, out, keepdims)

    method.__name__, method.__doc__ = name, f"As NumPy's `{name}`, on the device."
    return method


class DeviceArray(NDArrayOperatorsMixin):
    """Made by `to_device`, `empty` and `zeros`. Its memory lasts while any view refers to it."""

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
    ) -> "DeviceArray":
        dtype = self._dtype if dtype is None else dtype
        return DeviceArray(
            self._backend, self._memory, layout, dtype, self._writeable and writeable
        )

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

    def get(self) -> NDArray[Any]:
        """A copy on the host."""
        if not self.is_contiguous:
            on_cpu = self._backend.name == "cpu"
            return exchange.in_place(self).copy() if on_cpu else self.copy().get()
        host = np.empty(self.shape, self._dtype)
        self._memory.read(self._layout.offset, host.ctypes.data, host.nbytes)
        return host

    def set(self, host: ArrayLike) -> None:
        """Overwrite the elements with an array of this shape and dtype, or with Python numbers."""
        array = host_array(host, None if hasattr(host, "dtype") else self._dtype)
        if (array.shape, array.dtype) != (self.shape, self._dtype):
            raise ArrayError(
                f"cannot set a {self._dtype} array of shape {self.shape} from a {array.dtype}"
                f" array of shape {array.shape}"
            )
        if self.is_contiguous and self._writeable:
            self._memory.write(self._layout.offset, array.ctypes.data, array.nbytes)
        else:
            self[...] = array

    def __getitem__(self, index: Any) -> "DeviceArray":
        """Always a view, even of one element."""
        if not isinstance(index, str):
            return self._view(self._layout.indexed(index))
        if index not in (self._dtype.fields or {}):
            raise ArrayIndexError(f"{self._dtype} has no field {index!r}")
        assert self._dtype.fields
        return self._part(*self._dtype.fields[index][:2])

    def _part(self, dtype: np.dtype[Any], offset: int) -> "DeviceArray":
        inner = Layout.dense(dtype.shape, dtype.base.itemsize)
        shape, strides, start = self._layout
        return self._view(
            Layout(shape + inner.shape, strides + inner.strides, start + offset), dtype.base
        )

    def __setitem__(self, index: Any, value: Any) -> None:
        _operations().assign(self[index], value)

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

    def transpose(self, *axes: Any) -> "DeviceArray":
        return self._view(self._layout.viewed(lambda array: array.transpose(*axes)))

    @property
    def T(self) -> "DeviceArray":
        return self.transpose()

    def swapaxes(self, axis1: int, axis2: int) -> "DeviceArray":
        return self._view(self._layout.viewed(lambda array: array.swapaxes(axis1, axis2)))

    def squeeze(self, axis: Axes = None) -> "DeviceArray":
        return self._view(self._layout.viewed(lambda array: array.squeeze(axis)))

    def broadcast_to(self, shape: ShapeLike) -> "DeviceArray":
        """A view that is read-only."""
        return self._view(self._layout.broadcast(_sizes(shape)), writeable=False)

    def view(self, dtype: DTypeLike) -> "DeviceArray":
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
    def real(self) -> "DeviceArray":
        return self._part(np.empty(0, self._dtype).real.dtype, 0)

    @property
    def imag(self) -> "DeviceArray":
        if self._dtype.kind != "c":
            return allocate(self._backend, (), self._dtype).broadcast_to(self.shape)
        return self._part(self.real.dtype, self.itemsize // 2)

    sum, prod, min, max, any, all = map(_reduction, ("sum", "prod", "min", "max", "any", "all"))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        return _operations().apply(ufunc, method, inputs, options)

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


def _sizes(shape: ShapeLike) -> tuple[int, ...]:
    try:
        sizes = tuple(map(operator.index, shape if np.iterable(shape) else [shape]))
    except TypeError:
        raise ArrayTypeError(f"a shape is an integer or a tuple of them, not {shape!r}") from None
    if min(sizes, default=0) < 0:
        raise ArrayError(f"the shape {sizes} has a negative size")
    return sizes


def allocate(
    backend: Backend, shape: ShapeLike, dtype: DTypeLike, is_set: bool = True
) -> DeviceArray:
    element, sizes = device_dtype(dtype), _sizes(shape)
    memory = backend.allocate(math.prod(sizes) * element.itemsize, is_set)
    return DeviceArray(backend, memory, Layout.dense(sizes, element.itemsize), element)._part(
        element, 0
    )


def upload(backend: Backend, host: ArrayLike, dtype: DTypeLike | None = None) -> DeviceArray:
    array = host_array(host, dtype)
    copy = allocate(backend, array.shape, array.dtype)
    copy.set(array)
    return copy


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
    sizes = _sizes(size // max(1, element.itemsize) if shape is None else shape)
    if (covered := math.prod(sizes) * element.itemsize) != size:
        raise ArrayError(f"{element} of shape {sizes} is {covered:,} bytes, and there are {size:,}")
    layout = Layout.dense(sizes, element.itemsize, offset)
    return DeviceArray(backend, memory, layout, element)._part(element, 0)
