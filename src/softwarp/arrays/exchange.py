"""Lends device arrays to other libraries. NumPy makes DLPack's capsules, which are amended here."""

import ctypes
from typing import Any

import numpy as np
from numpy.typing import NDArray

from softwarp.arrays.copying import copy_of
from softwarp.arrays.strided import StridedArray

DLPACK_DEVICES = {"cpu": (1, 0), "cuda": (2, 0)}
# DLPack's codes for the types that NumPy can carry only as unsigned integers.
DLPACK_CODES = {"bfloat16": 4, "float8_e4m3fn": 10, "float8_e5m2": 12}
UNSIGNED_CODE = 1
_TENSOR_OFFSETS = {b"dltensor": 0, b"dltensor_versioned": 32}

_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Tensor(ctypes.Structure):
    """The start of a DLTensor."""

    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
    )


def tensor_in(capsule: object) -> Tensor:
    name = _capsule_name(capsule)
    if name not in _TENSOR_OFFSETS:
        raise BufferError("the capsule holds no DLPack tensor, or has been used already")
    return Tensor.from_address(_capsule_pointer(capsule, name) + _TENSOR_OFFSETS[name])


def in_place(array: StridedArray) -> NDArray[Any]:
    """A NumPy array at the same address, which keeps the memory alive. A GPU's must not be read."""
    layout, memory = array._layout, array._memory
    low, high = layout.span(array.itemsize)
    buffer: Any = (ctypes.c_char * (high - low)).from_address(memory.address + low)
    buffer.owner = memory
    found = np.ndarray(layout.shape, array.dtype, buffer, layout.offset - low, layout.strides)
    found.flags.writeable = array._writeable
    return found


def to_host(array: StridedArray) -> NDArray[Any]:
    """A copy, in C order."""
    if array.is_contiguous:
        return array._read()
    return in_place(array).copy() if array._backend.name == "cpu" else copy_of(array)._read()


def to_dlpack(
    array: StridedArray,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
) -> object:
    device = DLPACK_DEVICES[array._backend.name]
    array._backend.expose(array.ptr)
    if dl_device is None or tuple(dl_device) == device:
        carrier = in_place(copy_of(array) if copy else array)
    elif tuple(dl_device) == DLPACK_DEVICES["cpu"] and copy is not False:
        carrier, device = to_host(array), DLPACK_DEVICES["cpu"]
    else:
        raise BufferError(f"an array on {array._backend.name!r} cannot be lent to {dl_device}")
    code = DLPACK_CODES.get(array.dtype.name)
    carrier = carrier.view(f"u{array.itemsize}") if code else carrier
    capsule = carrier.__dlpack__(max_version=max_version)
    tensor = tensor_in(capsule)
    tensor.code, (tensor.device_type, tensor.device_id) = code or tensor.code, device
    return capsule


def cuda_interface(array: StridedArray) -> dict[str, Any]:
    return {
        "version": 3,
        "shape": array.shape,
        "typestr": array.dtype.str,
        "descr": array.dtype.descr,
        "data": (array.ptr if array.size else 0, not array._writeable),
        "strides": None if array.is_contiguous else array.strides,
        "stream": None,
    }
