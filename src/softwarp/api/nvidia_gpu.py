"""A real NVIDIA GPU, behind the same interface as the virtual one."""

import ctypes
import time
import weakref
from contextlib import suppress
from ctypes import c_int, c_size_t, c_uint64, c_void_p

from softwarp.abi.protocol import KernelManifest
from softwarp.api.nvidia_driver import NOT_READY, Driver, DriverError
from softwarp.devices.backend import Configuration
from softwarp.errors import DeviceError, KernelFault, KernelTimeout, LaunchError, LoadError
from softwarp.loading.binary import Binary

_ERROR_LOG, _ERROR_LOG_SIZE = 5, 6  # of CUjit_option
_PTX_INPUT = 1
_MAX_DYNAMIC_SHARED = 8  # of CUfunction_attribute
_LONGEST_NAP = 0.005  # seconds


class GpuBackend:
    name = "cuda"

    def __init__(self) -> None:
        self.driver = Driver()
        self.description = self.driver.description

    def expose(self, address: int) -> None:
        """Nothing is checked here."""

    def allocate(self, size: int, is_set: bool = True) -> "GpuMemory":
        address = c_uint64()
        self.driver("cuMemAlloc_v2", address, min(max(size, 1), 1 << 63))
        memory = GpuMemory(self.driver, address.value, size, None)
        _release_with(memory, self.driver, "cuMemFree_v2", address)
        self.driver("cuMemsetD8_v2", address, 0, max(size, 1))
        return memory

    def borrow(self, address: int, size: int, owner: object) -> "GpuMemory":
        self.driver("cuCtxSynchronize")  # its owner may still be writing to it, on any stream
        return GpuMemory(self.driver, address, size, owner)

    def load(self, binary: Binary) -> "GpuModule":
        return GpuModule(self.driver, binary)


def _release_with(owner: object, driver: Driver, function: str, handle: object) -> None:
    def release() -> None:
        with suppress(DeviceError):  # a lost context has nothing left to release
            driver(function, handle)

    weakref.finalize(owner, release).atexit = False


class GpuMemory:
    def __init__(self, driver: Driver, address: int, size: int, owner: object) -> None:
        self.driver, self.address, self.size, self._owner = driver, address, size, owner

    def write(self, offset: int, host_address: int, size: int) -> None:
        if size:
            self.driver("cuMemcpyHtoD_v2", self.address + offset, host_address, size)

    def read(self, offset: int, host_address: int, size: int) -> None:
        if size:
            self.driver("cuMemcpyDtoH_v2", host_address, self.address + offset, size)


class GpuModule:
    """It is given the PTX that the virtual GPU would run, even if a fatbin has machine code too."""

    def __init__(self, driver: Driver, binary: Binary) -> None:
        self.driver, self.handle = driver, c_void_p()
        log = ctypes.create_string_buffer(1 << 14)
        names = (c_int * 2)(_ERROR_LOG, _ERROR_LOG_SIZE)
        values = (c_void_p * 2)(ctypes.addressof(log), len(log))
        texts = [text.encode() + b"\0" for text in binary.ptx()]
        try:
            if len(texts) == 1:
                driver("cuModuleLoadDataEx", self.handle, texts[0], 2, names, values)
            else:
                self._link(texts, names, values)
        except DriverError as error:
            raise LoadError(
                f"{binary.name}: {error}\n{log.value.decode(errors='replace')}".strip()
            ) from None
        _release_with(self, driver, "cuModuleUnload", self.handle)

    def _link(self, texts: list[bytes], *options: object) -> None:
        linker, image = c_void_p(), c_void_p()
        self.driver("cuLinkCreate_v2", 2, *options, linker)
        try:
            for text in texts:
                self.driver(
                    "cuLinkAddData_v2", linker, _PTX_INPUT, text, len(text), None, 0, None, None
                )
            self.driver("cuLinkComplete", linker, image, c_size_t())
            self.driver("cuModuleLoadDataEx", self.handle, image, 0, None, None)
        finally:
            self.driver("cuLinkDestroy", linker)

    def kernel(self, manifest: KernelManifest) -> "GpuKernel":
        return GpuKernel(self, manifest)

    def variable(self, name: str) -> tuple[GpuMemory, int]:
        address, size = c_uint64(), c_size_t()
        self.driver("cuModuleGetGlobal_v2", address, size, self.handle, name.encode())
        return GpuMemory(self.driver, address.value, size.value, self), 0


class GpuKernel:
    def __init__(self, module: GpuModule, manifest: KernelManifest) -> None:
        self.module = module
        self.driver = module.driver
        self.manifest = manifest
        self.handle = c_void_p()
        self.driver("cuModuleGetFunction", self.handle, module.handle, manifest["name"].encode())

    def launch(self, configuration: Configuration, arguments: bytes) -> None:
        (grid, block, shared, timeout, *_), name = configuration, self.manifest["name"]
        packed = ctypes.create_string_buffer(arguments)
        places = [ctypes.addressof(packed) + p["offset"] for p in self.manifest["parameters"]]
        try:
            if shared:
                self.driver("cuFuncSetAttribute", self.handle, _MAX_DYNAMIC_SHARED, shared)
            self.driver(
                "cuLaunchKernel",
                self.handle,
                *grid,
                *block,
                shared,
                None,
                (c_void_p * len(places))(*places),
                None,
            )
        except DriverError as error:
            raise LaunchError(f"cannot launch `{name}`: {error}") from None
        try:
            self._wait(timeout)
        except DriverError as error:
            self.driver.lost = f"`{name}` failed"
            raise KernelFault(f"`{name}` failed on the GPU: {error}", name) from None

    def _wait(self, timeout: float | None) -> None:
        """By polling, so that Ctrl-C and the timeout are seen."""
        began, name = time.monotonic(), self.manifest["name"]
        while not self._is_idle():
            waited = time.monotonic() - began
            if timeout is not None and waited > timeout:
                self.driver.lost = f"`{name}` is still running, and the driver cannot stop it"
                raise KernelTimeout(
                    f"`{name}` ran for longer than its timeout of {timeout} s", name
                )
            time.sleep(min(waited / 10, _LONGEST_NAP))
        self.driver("cuStreamSynchronize", None)  # which also prints what the kernel did

    def _is_idle(self) -> bool:
        try:
            self.driver("cuStreamQuery", None)
        except DriverError as error:
            if error.status != NOT_READY:
                raise
            return False
        return True
