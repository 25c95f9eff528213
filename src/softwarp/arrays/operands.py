"""The arguments of a generated kernel: their devices and their shapes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from softwarp.arrays.dtypes import host_array
from softwarp.arrays.errors import asking_numpy
from softwarp.arrays.foreign import as_array
from softwarp.arrays.strided import StridedArray
from softwarp.devices.backend import Backend
from softwarp.errors import ArrayError, ArrayTypeError


def is_weak(value: object) -> bool:
    """Whether it is a Python number, whose type gives way to an array's."""
    return type(value) in (int, float, complex)


def backend_of(values: Sequence[object]) -> Backend:
    backends = {value._backend for value in values if isinstance(value, StridedArray)}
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


def common_shape(inputs: Sequence[Any], outputs: Sequence[StridedArray] = ()) -> tuple[int, ...]:
    with asking_numpy():
        shape = np.broadcast_shapes(*(getattr(each, "shape", ()) for each in (*inputs, *outputs)))
    for output in outputs:
        require_output(output, shape)
    return shape


def require_output(output: object, shape: tuple[int, ...]) -> None:
    if not isinstance(output, StridedArray):
        raise ArrayTypeError(f"an output must be a device array, not {type(output).__name__}")
    if output.shape != shape:
        raise ArrayError(f"the output has the shape {output.shape}, and the result {shape}")
    if not output._writeable:
        raise ArrayError("the output is read-only")
