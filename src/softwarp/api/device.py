"""Devices, and the functions that use the default one."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from softwarp import settings
from softwarp.api.files import Input, read_input
from softwarp.api.module import Module
from softwarp.api.nvidia_gpu import GpuBackend
from softwarp.arrays.array import DeviceArray, allocate, upload
from softwarp.arrays.strided import ShapeLike
from softwarp.devices.backend import Backend
from softwarp.devices.cpu import cpu_backend
from softwarp.errors import SettingsError
from softwarp.host.once import Once
from softwarp.loading.binary import Binary


class Device:
    """Where kernels run. Got from `softwarp.device`."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    @property
    def name(self) -> str:
        """Either "cpu" or "cuda"."""
        return self._backend.name

    @property
    def description(self) -> str:
        """For people: the model and the driver."""
        return self._backend.description

    def load(self, source: Input | Sequence[Input]) -> Module:
        """A module, from a path or from bytes. Several, in a list, are linked."""
        return Module(self._backend, Binary(read_input(source)))

    def compile(
        self, source: str, target: str = "ptx", language: str = "cuda", options: Sequence[str] = ()
    ) -> Module:
        """A module, from the text of CUDA C++ or of plain C. `options` are flags of nvcc."""
        from softwarp.building.modules import compile_text

        code = compile_text(source, target, language, options or ())
        return Module(self._backend, Binary([("<source>", code)], source))

    def to_device(self, host: ArrayLike) -> DeviceArray:
        """A copy of the array, in C order."""
        return upload(self._backend, host)

    def asarray(self, source: object) -> DeviceArray:
        """Another library's array, without a copy if it is on this device already."""
        from softwarp.arrays.borrowing import as_array

        return as_array(self._backend, source)

    def from_dlpack(self, source: object, *, copy: bool | None = None) -> DeviceArray:
        """Another library's array, through DLPack. It is copied only if it must be."""
        from softwarp.arrays.borrowing import from_dlpack

        return from_dlpack(self._backend, source, copy)

    def empty(self, shape: ShapeLike, dtype: DTypeLike = np.float64) -> DeviceArray:
        """An array whose elements are not set."""
        return allocate(self._backend, shape, dtype, is_set=False)

    def zeros(self, shape: ShapeLike, dtype: DTypeLike = np.float64) -> DeviceArray:
        """An array of zeros."""
        return allocate(self._backend, shape, dtype)

    def __repr__(self) -> str:
        return f"softwarp.device({self.name!r})"


def _virtual_gpu() -> Device:
    if settings.journal():
        from softwarp.tools.reports.journal import join

        join()
    return Device(cpu_backend())


_DEVICES = {"cpu": Once(_virtual_gpu), "cuda": Once(lambda: Device(GpuBackend()))}


def device(name: str | None = None) -> Device:
    """The device of this name, or the one that SOFTWARP_DEVICE names."""
    chosen = settings.device() if name is None else name
    if chosen not in _DEVICES:
        origin = "SOFTWARP_DEVICE" if name is None else "the device's name"
        raise SettingsError(f"{origin} is {chosen!r}, which is none of: {', '.join(_DEVICES)}")
    return _DEVICES[chosen]()


def load(source: Input | Sequence[Input]) -> Module:
    """A module on the default device, from a path or from bytes. Several, in a list, are linked."""
    return device().load(source)


def compile(
    source: str, target: str = "ptx", language: str = "cuda", options: Sequence[str] = ()
) -> Module:
    """A module on the default device, from the text of CUDA C++ or of plain C."""
    return device().compile(source, target, language, options)


def to_device(host: ArrayLike) -> DeviceArray:
    """A copy of the array on the default device, in C order."""
    return device().to_device(host)


def asarray(source: object) -> DeviceArray:
    """Another library's array on the default device, without a copy if it is there already."""
    return device().asarray(source)


def from_dlpack(source: object, *, copy: bool | None = None) -> DeviceArray:
    """Another library's array on the default device, through DLPack."""
    return device().from_dlpack(source, copy=copy)


def empty(shape: ShapeLike, dtype: DTypeLike = np.float64) -> DeviceArray:
    """An array on the default device whose elements are not set."""
    return device().empty(shape, dtype)


def zeros(shape: ShapeLike, dtype: DTypeLike = np.float64) -> DeviceArray:
    """An array of zeros on the default device."""
    return device().zeros(shape, dtype)
