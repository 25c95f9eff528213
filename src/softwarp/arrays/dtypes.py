"""The types of elements that a device can hold."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from softwarp import types
from softwarp.arrays.errors import asking_numpy
from softwarp.errors import ArrayTypeError


def device_dtype(dtype: DTypeLike) -> np.dtype[Any]:
    """The same type in the device's byte order."""
    with asking_numpy():
        found = np.dtype(dtype)
    if found.hasobject or found.kind == "T":
        raise ArrayTypeError(f"dtype {found} holds Python objects, which a device cannot use")
    return found if is_native(found) else found.newbyteorder("=")


def is_native(dtype: np.dtype[Any]) -> bool:
    """NumPy's own test does not look into arrays within records."""
    return dtype == dtype.newbyteorder("=")


def host_array(host: ArrayLike, dtype: DTypeLike | None = None) -> NDArray[Any]:
    """A NumPy array with the bytes that the device is to have: native, and in C order."""
    with asking_numpy():
        array = np.asarray(host, dtype)
    return np.asarray(array, device_dtype(array.dtype), order="C")


def c_type(dtype: np.dtype[Any]) -> str:
    return "bool" if dtype == np.bool_ else str(types.lookup(dtype).cluda_name)
