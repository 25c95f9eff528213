"""A virtual GPU: runs real GPU code on the CPU, vectorised and threaded.

The names in `__all__` are the public interface, with those of `gcn3`, `hsail` and `types`. The rest
is internal.
"""

import importlib
from typing import TYPE_CHECKING

from softwarp._version import __version__
from softwarp.errors import (
    ArrayError,
    ArrayIndexError,
    ArrayTypeError,
    CompileError,
    DeviceError,
    Error,
    KernelFault,
    KernelTimeout,
    LaunchError,
    LoadError,
    OutOfMemory,
    SettingsError,
    UnknownTypeError,
    WriteError,
)

if TYPE_CHECKING:
    from softwarp.api.arguments import LocalMemory
    from softwarp.api.device import (
        Device,
        asarray,
        compile,
        device,
        empty,
        from_dlpack,
        load,
        to_device,
        zeros,
    )
    from softwarp.api.module import Kernel, Module, WorkItems
    from softwarp.arrays.array import DeviceArray
    from softwarp.arrays.elementwise import ElementwiseKernel
    from softwarp.arrays.images import Image, Sampler
    from softwarp.arrays.reduction import ReductionKernel
    from softwarp.arrays.signals import Queue, Signal
    from softwarp.arrays.texture import Texture
    from softwarp.tools.reports.checking import checking
    from softwarp.tools.reports.findings import Finding, Location, Report
    from softwarp.tools.reports.profile import (
        InstructionProfile,
        KernelProfile,
        LaunchProfile,
        LineProfile,
        Profile,
    )
    from softwarp.tools.reports.profiling import profiling

# Most of these need NumPy, which the compiling process and the runtime do without.
_LAZY = {
    **dict.fromkeys(
        ("Device", "compile", "device", "empty", "load", "to_device", "zeros"), "api.device"
    ),
    **dict.fromkeys(("Kernel", "Module", "WorkItems"), "api.module"),
    **dict.fromkeys(("asarray", "from_dlpack"), "api.device"),
    "LocalMemory": "api.arguments",
    "ElementwiseKernel": "arrays.elementwise",
    "ReductionKernel": "arrays.reduction",
    "DeviceArray": "arrays.array",
    "Texture": "arrays.texture",
    **dict.fromkeys(("Image", "Sampler"), "arrays.images"),
    **dict.fromkeys(("Queue", "Signal"), "arrays.signals"),
    "checking": "tools.reports.checking",
    "profiling": "tools.reports.profiling",
    **dict.fromkeys(("Finding", "Location", "Report"), "tools.reports.findings"),
    **{
        f"{of}Profile": "tools.reports.profile"
        for of in ("", "Kernel", "Launch", "Line", "Instruction")
    },
}
_PUBLIC_MODULES = ("gcn3", "hsail", "types")

__all__ = [
    "ArrayError", "ArrayIndexError", "ArrayTypeError", "CompileError", "Device", "DeviceArray",
    "DeviceError", "ElementwiseKernel", "Error", "Finding", "Image", "InstructionProfile", "Kernel",
    "KernelFault", "KernelProfile", "KernelTimeout", "LaunchError", "LaunchProfile", "LineProfile",
    "LoadError", "LocalMemory", "Location", "Module", "OutOfMemory", "Profile", "Queue",
    "ReductionKernel", "Report", "Sampler", "SettingsError", "Signal", "Texture",
    "UnknownTypeError", "WorkItems", "WriteError", "__version__", "asarray", "checking", "compile",
    "device", "empty", "from_dlpack", "load", "profiling", "to_device", "zeros",
]  # fmt: skip

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in _PUBLIC_MODULES:
            return importlib.import_module(f"softwarp.{name}")
        if name not in _LAZY:
            raise AttributeError(f"module 'softwarp' has no attribute {name!r}")
        value = globals()[name] = getattr(importlib.import_module(f"softwarp.{_LAZY[name]}"), name)
        return value


def load_ipython_extension(shell: object) -> None:
    """For `%load_ext softwarp`."""
    from softwarp.notebooks.extension import load

    load(shell)


def __dir__() -> list[str]:
    return list(__all__)
