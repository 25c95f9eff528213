"""A virtual GPU: runs real GPU code on the CPU, vectorised and threaded.

The names in `__all__` are the public interface, with those of `gcn3` and `hsail`. The rest is
internal.
"""

import importlib
from typing import TYPE_CHECKING

from softwarp._version import __version__
from softwarp.errors import (
    ArrayError,
    CompileError,
    DeviceError,
    Error,
    KernelFault,
    KernelTimeout,
    LaunchError,
    LoadError,
    OutOfMemory,
    SettingsError,
)

if TYPE_CHECKING:
    from softwarp._arguments import LocalMemory
    from softwarp._device import Device, compile, device, empty, load, to_device, zeros
    from softwarp._module import Kernel, Module, WorkItems
    from softwarp.arrays.array import DeviceArray
    from softwarp.arrays.images import Image, Sampler
    from softwarp.arrays.signals import Queue, Signal
    from softwarp.arrays.texture import Texture

# These need NumPy, which the compiling process and the runtime do without.
_LAZY = {
    **dict.fromkeys(
        ("Device", "compile", "device", "empty", "load", "to_device", "zeros"), "_device"
    ),
    **dict.fromkeys(("Kernel", "Module", "WorkItems"), "_module"),
    "LocalMemory": "_arguments",
    "DeviceArray": "arrays.array",
    "Texture": "arrays.texture",
    **dict.fromkeys(("Image", "Sampler"), "arrays.images"),
    **dict.fromkeys(("Queue", "Signal"), "arrays.signals"),
}
_PUBLIC_MODULES = ("gcn3", "hsail")

__all__ = [
    "ArrayError", "CompileError", "Device", "DeviceArray", "DeviceError", "Error", "Image",
    "Kernel", "KernelFault", "KernelTimeout", "LaunchError", "LoadError", "LocalMemory", "Module",
    "OutOfMemory", "Queue", "Sampler", "SettingsError", "Signal", "Texture", "WorkItems",
    "__version__", "compile", "device", "empty", "load", "to_device", "zeros",
]  # fmt: skip

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in _PUBLIC_MODULES:
            return importlib.import_module(f"softwarp.{name}")
        if name not in _LAZY:
            raise AttributeError(f"module 'softwarp' has no attribute {name!r}")
        value = globals()[name] = getattr(importlib.import_module(f"softwarp.{_LAZY[name]}"), name)
        return value


def __dir__() -> list[str]:
    return list(__all__)
