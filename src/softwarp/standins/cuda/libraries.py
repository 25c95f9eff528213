"""Loaded code. A module is a library, and a function a kernel: both work in any context."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

from softwarp.abi.core import Kind
from softwarp.abi.fatbin import MAGIC
from softwarp.abi.protocol import KernelManifest, Variable
from softwarp.abi.ptxas_options import PtxasOptions
from softwarp.devices.launching import CpuKernel
from softwarp.devices.modules import CpuModule, ManagedVariables
from softwarp.errors import LoadError
from softwarp.host.once import Once
from softwarp.loading.binary import Binary
from softwarp.standins.cuda.core import native
from softwarp.standins.cuda.handles import Handled
from softwarp.standins.cuda.machine import (
    Context,
    Owned,
    current,
    initialise,
    machine,
    refusing,
    retire,
)
from softwarp.standins.cuda.status import Status, require
from softwarp.supervision import Fact, note
from softwarp.targets import STATIC_SHARED

# Linking gives its inputs back as one text, which clients take for a cubin.
_SEPARATOR = b"\n// softwarp: next unit\n"


def _is_device_runtime(image: bytes) -> bool:
    return image.startswith(b"!<arch>") and b"cuda_device_runtime" in image[: 1 << 20]


def _units_of(image: bytes) -> list[bytes]:
    if _is_device_runtime(image):
        return [(Path(__file__).parent / "native/device_runtime.ptx").read_bytes()]
    return [image] if image.startswith(MAGIC) else image.split(_SEPARATOR)


def binary_of(images: Sequence[bytes], name: str = "the module") -> Binary:
    units = [unit for image in images for unit in _units_of(image)]
    require(units, Status.INVALID_IMAGE)
    names = [f"unit {i} of {name}" for i in range(len(units))] if units[1:] else [name]
    target = initialise.made.target if initialise.made else None  # nvJitLink needs no driver
    return Binary(list(zip(names, units, strict=True)), target=target)


def linked(images: Sequence[bytes], options: PtxasOptions) -> bytes:
    units = (text.encode() + options.comment for text in binary_of(images).ptx())
    return _SEPARATOR.join(units) + b"\0"


class Instance(Owned):
    """A library's variables, compiled kernels and their attributes in one context."""

    def __init__(self, library: "Library", context: Context) -> None:
        self.library, self.module = (
            library,
            CpuModule(context.domain, library.binary, library.managed()),
        )
        self.kernels: dict[str, CpuKernel] = {}
        self.attributes: dict[tuple[str, int], int] = {}
        super().__init__(context)

    def destroy(self) -> None:
        super().destroy()
        self.library.instances.pop(self.context, None)
        if data := self.module.data.made:
            data.ordinary.memory.region.kind = Kind.INTERNAL
        native().forget()
        retire(self)


class Library(Handled):
    def __init__(self, read: Callable[[], Sequence[bytes]], name: str = "the module") -> None:
        """The images are read when they are first needed."""
        super().__init__()
        self._read, self._name = read, name
        self.instances: dict[Context, Instance] = {}
        self._functions: dict[str, Function] = {}
        self.managed = Once(lambda: ManagedVariables(machine().backend, self.binary))

    @cached_property
    def binary(self) -> Binary:
        binary = binary_of(self._read(), self._name)
        binary.require_compatible()
        return binary

    def instance(self, context: Context | None = None) -> Instance:
        context = context or current()
        return self.instances.get(context) or self.instances.setdefault(
            context, Instance(self, context)
        )

    def function(self, name: str) -> "Function":
        if name not in self._functions:
            self._functions.setdefault(name, Function(self, name))
        return self._functions[name]

    def variable(self, name: str, otherwise: Status = Status.NOT_FOUND) -> tuple[int, Variable]:
        with refusing():
            require(name in self.binary.variables, otherwise)
        instance = self.instance()
        memory, offset = instance.module.variable(name)
        region, context = memory.region, instance.context
        region.domain, region.device = context.handle, context.gpu.ordinal
        is_managed = self.binary.variables[name]["is_managed"]
        region.kind = Kind.MANAGED_VARIABLE if is_managed else Kind.VARIABLE
        return memory.address + offset, self.binary.variables[name]

    def destroy(self) -> None:
        super().destroy()
        for item in (*self.instances.values(), *self._functions.values()):
            item.destroy()
        retire(self)


class Module(Library, Owned):
    """A library that ends with its context."""


registered_functions: dict[int, "Function"] = {}  # by the address of the host's stub


class Function(Handled):
    # Of CUfunction_attribute.
    MAX_DYNAMIC_SHARED, CARVEOUT, CLUSTER_SIDES, LARGE_CLUSTERS, CLUSTER_POLICY = 8, 9, 11, 14, 15

    def __init__(self, library: Library, name: str) -> None:
        super().__init__()
        self.library, self.name = library, name
        self.accepted_shape: object = None  # of the last launch

    @classmethod
    def find(cls, handle: int) -> "Function":
        return registered_functions.get(handle) or super().find(handle)

    @cached_property
    def description(self) -> KernelManifest:
        """Unlike `manifest`, this leaves no sticky error if the kernel is refused."""
        require(self.name in self.library.binary.manifest["kernels"], Status.NOT_FOUND)
        manifest = self.library.binary.kernel(self.name)
        if manifest["refusal"]:
            note(Fact.REFUSED)
            raise LoadError(f"`{self.name}` cannot run: {manifest['refusal']}")
        return manifest

    @cached_property
    def manifest(self) -> KernelManifest:
        with refusing():
            return self.description

    @cached_property
    def layout(self) -> list[tuple[int, int]]:
        """Each parameter's offset and size."""
        return [(p["offset"], p["size"]) for p in self.manifest["parameters"]]

    def attribute(self, number: int, default: int, context: Context | None = None) -> int:
        return self.library.instance(context).attributes.get((self.name, number), default)

    def max_dynamic_shared(self, context: Context | None = None) -> int:
        default = max(0, STATIC_SHARED - self.manifest["shared_size"])
        return self.attribute(self.MAX_DYNAMIC_SHARED, default, context)

    def loaded(self) -> CpuKernel:
        instance = self.library.instance()
        if self.name not in instance.kernels:
            instance.kernels.setdefault(self.name, instance.module.kernel(self.manifest))
        return instance.kernels[self.name]
