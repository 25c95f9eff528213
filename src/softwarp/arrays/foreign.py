"""Takes arrays from other libraries, without a copy if the device can reach their memory."""

from typing import Any

import ml_dtypes
import numpy as np
from numpy.lib.format import descr_to_dtype

from softwarp.arrays.copying import copy_of
from softwarp.arrays.dtypes import is_native
from softwarp.arrays.errors import asking_numpy
from softwarp.arrays.exchange import DLPACK_CODES, DLPACK_DEVICES, UNSIGNED_CODE, tensor_in
from softwarp.arrays.layout import Layout
from softwarp.arrays.strided import StridedArray, upload
from softwarp.devices.backend import Backend
from softwarp.errors import ArrayError, ArrayTypeError

_ON_CUDA = (2, 13)  # DLPack's device types: device memory, and managed memory


class _Offer:
    """A capsule, for NumPy to take."""

    def __init__(self, capsule: object) -> None:
        self.capsule = capsule

    def __dlpack__(self, **_: object) -> Any:
        return self.capsule


def _borrowed(
    backend: Backend,
    address: int,
    layout: Layout,
    dtype: np.dtype[Any],
    owner: object,
    writes: bool,
) -> StridedArray | None:
    low, high = layout.span(dtype.itemsize)
    memory = backend.borrow(address + low, high - low, owner) if high > low else backend.allocate(0)
    if memory is None:
        return None
    return StridedArray(backend, memory, layout._replace(offset=-low), dtype, writes)


def from_dlpack(backend: Backend, source: Any, copy: bool | None) -> StridedArray:
    if not hasattr(source, "__dlpack__"):
        raise ArrayTypeError(f"{type(source).__name__} does not offer DLPack")
    try:
        capsule = source.__dlpack__(max_version=(1, 0))
    except TypeError:  # from before DLPack 1.0
        capsule = source.__dlpack__()
    tensor = tensor_in(capsule)
    on_gpu = tensor.device_type in _ON_CUDA
    if on_gpu and (backend.name != "cuda" or tensor.device_id):
        raise ArrayError(f"the array is on GPU {tensor.device_id}, not on {backend.name!r}")
    name = next((name for name, code in DLPACK_CODES.items() if code == tensor.code), None)
    tensor.code = UNSIGNED_CODE if name else tensor.code
    tensor.device_type = DLPACK_DEVICES["cpu"][0] if on_gpu else tensor.device_type
    host = np.from_dlpack(_Offer(capsule))  # which on a GPU must not be read
    host = host.view(getattr(ml_dtypes, name)) if name else host
    found, layout = None, Layout(host.shape, host.strides)
    if on_gpu or backend.name == "cpu":
        found = _borrowed(backend, host.ctypes.data, layout, host.dtype, host, host.flags.writeable)
    if found is not None:
        return copy_of(found) if copy else found
    if copy is False:
        raise ArrayError("kernels cannot reach the host's memory, so this array needs a copy")
    return upload(backend, host)


def from_cuda_interface(backend: Backend, source: Any) -> StridedArray:
    interface = source.__cuda_array_interface__
    if interface.get("mask") is not None:
        raise ArrayTypeError("an array with a mask cannot be used")
    with asking_numpy():
        dtype, shape = np.dtype(interface["typestr"]), tuple(interface["shape"])
        if dtype.kind == "V" and interface.get("descr"):
            dtype = descr_to_dtype(interface["descr"])
    if dtype.hasobject or not is_native(dtype):
        raise ArrayTypeError(f"the device cannot use an array of dtype {dtype}")
    strides, (address, is_read_only) = interface.get("strides"), interface["data"]
    layout = Layout(shape, tuple(strides)) if strides else Layout.dense(shape, dtype.itemsize)
    found = _borrowed(backend, address, layout, dtype, source, not is_read_only)
    if found is None:
        raise ArrayError(f"this {type(source).__name__} is not on the device {backend.name!r}")
    return found


def as_array(backend: Backend, source: Any) -> StridedArray:
    if isinstance(source, StridedArray):
        if source._backend is not backend:
            raise ArrayError(f"the array is on {source._backend.name!r}, not on {backend.name!r}")
        return source
    if hasattr(source, "__cuda_array_interface__"):
        return from_cuda_interface(backend, source)
    is_tensor = hasattr(source, "__dlpack__") and not isinstance(source, np.ndarray)
    return from_dlpack(backend, source, None) if is_tensor else upload(backend, source)
