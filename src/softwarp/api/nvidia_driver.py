"""NVIDIA's driver, through ctypes."""

import ctypes
from ctypes import POINTER, c_char_p, c_int, c_size_t, c_ubyte, c_uint, c_uint64, c_void_p
from typing import Any

from softwarp.errors import DeviceError, OutOfMemory

_OUT, _INT_OUT = POINTER(c_void_p), POINTER(c_int)
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "cuInit": (c_uint,),
    "cuGetErrorName": (c_int, POINTER(c_char_p)),
    "cuDriverGetVersion": (_INT_OUT,),
    "cuDeviceGet": (_INT_OUT, c_int),
    "cuDeviceGetName": (c_char_p, c_int, c_int),
    "cuDevicePrimaryCtxRetain": (_OUT, c_int),
    "cuCtxPushCurrent_v2": (c_void_p,),
    "cuCtxPopCurrent_v2": (_OUT,),
    "cuMemAlloc_v2": (POINTER(c_uint64), c_size_t),
    "cuMemFree_v2": (c_uint64,),
    "cuMemsetD8_v2": (c_uint64, c_ubyte, c_size_t),
    "cuMemcpyHtoD_v2": (c_uint64, c_void_p, c_size_t),
    "cuMemcpyDtoH_v2": (c_void_p, c_uint64, c_size_t),
    "cuLinkCreate_v2": (c_uint, _INT_OUT, _OUT, _OUT),
    "cuLinkAddData_v2": (c_void_p, c_int, c_char_p, c_size_t, c_char_p, c_uint, _INT_OUT, _OUT),
    "cuLinkComplete": (c_void_p, _OUT, POINTER(c_size_t)),
    "cuLinkDestroy": (c_void_p,),
    "cuModuleLoadDataEx": (_OUT, c_void_p, c_uint, _INT_OUT, _OUT),
    "cuModuleUnload": (c_void_p,),
    "cuModuleGetFunction": (_OUT, c_void_p, c_char_p),
    "cuModuleGetGlobal_v2": (POINTER(c_uint64), POINTER(c_size_t), c_void_p, c_char_p),
    "cuFuncSetAttribute": (c_void_p, c_int, c_int),
    "cuLaunchKernel": (c_void_p, *[c_uint] * 7, c_void_p, _OUT, _OUT),
    "cuCtxSynchronize": (),
    "cuStreamQuery": (c_void_p,),
    "cuStreamSynchronize": (c_void_p,),
}
_OUT_OF_MEMORY, NOT_READY = 2, 600


class DriverError(DeviceError):
    def __init__(self, function: str, status: int, name: str) -> None:
        super().__init__(f"{function} gave {name}")
        self.status = status


class Driver:
    """Calls go to the first GPU's primary context, and leave the thread's own one as it was."""

    def __init__(self) -> None:
        try:
            self._library = ctypes.CDLL("libcuda.so.1")
            for name, parameters in _SIGNATURES.items():
                getattr(self._library, name).argtypes = parameters
        except (OSError, AttributeError) as error:
            raise DeviceError(f"the device 'cuda' needs NVIDIA's driver: {error}") from None
        self.lost = ""  # why the context can no longer be used
        self._context, device, version = c_void_p(), c_int(), c_int()
        model = ctypes.create_string_buffer(256)
        try:
            self._call("cuInit", 0)
            self._call("cuDeviceGet", device, 0)
            self._call("cuDeviceGetName", model, len(model), device)
            self._call("cuDriverGetVersion", version)
            self._call("cuDevicePrimaryCtxRetain", self._context, device)
        except DriverError as error:
            raise DeviceError(f"NVIDIA's driver offers no usable GPU: {error}") from None
        self.description = (
            f"{model.value.decode(errors='replace')},"
            f" driver for CUDA {version.value // 1000}.{version.value % 1000 // 10}"
        )

    def __call__(self, function: str, *args: object) -> None:
        if self.lost:
            raise DeviceError(f"this process can no longer use the GPU, since {self.lost}")
        self._call("cuCtxPushCurrent_v2", self._context)
        try:
            self._call(function, *args)
        finally:
            self._library.cuCtxPopCurrent_v2(c_void_p())

    def _call(self, function: str, *args: object) -> None:
        status = getattr(self._library, function)(*args)
        if status == _OUT_OF_MEMORY:
            raise OutOfMemory(f"the GPU's memory is full ({function})")
        if status:
            name = c_char_p()
            self._library.cuGetErrorName(status, name)
            raise DriverError(function, status, name.value.decode() if name.value else str(status))
