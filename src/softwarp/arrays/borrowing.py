"""Gives other libraries' arrays to users as device arrays. `foreign.py` finds their memory."""

from softwarp.arrays import foreign
from softwarp.arrays.array import DeviceArray
from softwarp.devices.backend import Backend


def from_dlpack(backend: Backend, source: object, copy: bool | None) -> DeviceArray:
    return DeviceArray._of(foreign.from_dlpack(backend, source, copy))


def from_cuda_interface(backend: Backend, source: object) -> DeviceArray:
    return DeviceArray._of(foreign.from_cuda_interface(backend, source))


def as_array(backend: Backend, source: object) -> DeviceArray:
    return DeviceArray._of(foreign.as_array(backend, source))
