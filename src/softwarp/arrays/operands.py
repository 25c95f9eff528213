"""The arguments of a generated kernel: their types in C, their shapes, and their overlaps."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from softwarp import types
from softwarp.arrays.array import DeviceArray
from softwarp.arrays.borrowing import as_array
from softwarp.arrays.dtypes import host_array
from softwarp.arrays.errors import asking_numpy
from softwarp.arrays.layout import Layout
from softwarp.arrays.loops import Cursor
from softwarp.devices.backend import Backend
from softwarp.errors import ArrayError, ArrayTypeError

Value = tuple[str, str, np.ndarray[Any, Any]]


def c_type(dtype: np.dtype[Any]) -> str:
    return "bool" if dtype == np.bool_ else str(types.lookup(dtype).cluda_name)


def is_weak(value: object) -> bool:
    """Whether it is a Python number, whose type gives way to an array's."""
    return type(value) in (int, float, complex)


def backend_of(values: Sequence[object]) -> Backend:
    backends = {value._backend for value in values if isinstance(value, DeviceArray)}
    if len(backends) > 1:
        names = " and ".join(sorted(repr(backend.name) for backend in backends))
        raise ArrayError(f"the arrays are on two devices, {names}")
    if not backends:
        raise ArrayTypeError("at least one argument must be a device array")
    return backends.pop()


def operand(backend: Backend, value: Any) -> Any:
    """A device array, a NumPy array with no dimensions, or a Python number."""
    if is_weak(value):
        return value
    is_scalar = isinstance(value, bool | np.generic | np.ndarray) and not np.ndim(value)
    return host_array(value) if is_scalar else as_array(backend, value)


def common_shape(inputs: Sequence[Any], outputs: Sequence[DeviceArray] = ()) -> tuple[int, ...]:
    with asking_numpy():
        shape = np.broadcast_shapes(*(getattr(each, "shape", ()) for each in (*inputs, *outputs)))
    for output in outputs:
        require_output(output, shape)
    return shape


def require_output(output: object, shape: tuple[int, ...]) -> None:
    if not isinstance(output, DeviceArray):
        raise ArrayTypeError(f"an output must be a device array, not {type(output).__name__}")
    if output.shape != shape:
        raise ArrayError(f"the output has the shape {output.shape}, and the result {shape}")
    if not output._writeable:
        raise ArrayError("the output is read-only")


def overlaps(a: DeviceArray, b: DeviceArray) -> bool:
    (a_low, a_high), (b_low, b_high) = (
        Layout(each.shape, each.strides, each.ptr).span(each.itemsize) for each in (a, b)
    )
    return max(a_low, b_low) < min(a_high, b_high)


def apart(source: Any, outputs: Sequence[DeviceArray], *, in_step: bool) -> Any:
    """A copy, if writing the outputs could change it. `in_step` is for one that is read at the
    very position that is written."""

    def place(array: DeviceArray) -> object:
        return array.ptr, array.shape, array.strides, array.itemsize

    is_at_risk = isinstance(source, DeviceArray) and any(
        overlaps(source, output) and not (in_step and place(source) == place(output))
        for output in outputs
    )
    return source.copy() if is_at_risk else source


class Binding(NamedTuple):
    """How one named argument gets into the body, and out of it."""

    cursors: list[Cursor]
    values: list[Value]
    load: str
    store: str = ""


def bind(name: str, value: Any, shape: Sequence[int], *, const: bool) -> Binding:
    type_, at = c_type(value.dtype), f"_at_{name}"
    declared = f"{'const ' * const}{type_} {name}"
    if not isinstance(value, DeviceArray):
        return Binding([], [(f"_given_{name}", type_, value)], f"{declared} = _given_{name};")
    stored = "unsigned char" if type_ == "bool" else type_
    align = types.lookup(value.dtype).align
    if any(number % align for number in (value.ptr, *value.strides)):
        place = f"((_Unaligned<{stored}> *){at})->value"
    else:
        place = f"*({stored} *){at}"
    cursor = Cursor.over(at, value._view(value._layout.broadcast(shape)))
    return Binding([cursor], [], f"{declared} = {place};", f"{place} = {name};")


def bind_whole(name: str, array: Any, *, const: bool) -> Binding:
    """For the body to index as it likes."""
    if not (isinstance(array, DeviceArray) and array.is_contiguous):
        raise ArrayError(f"the raw argument `{name}` must be a contiguous device array")
    pointer = f"{'const ' * const}{c_type(array.dtype)} *"
    return Binding([], [(name, pointer, np.array(array.ptr, np.uint64))], "")


UNALIGNED = "template <class T> struct __attribute__((packed)) _Unaligned { T value; };\n"
