"""Loaded code. A module is a library, and a function a kernel: both work in any context."""

import struct
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from softwarp.abi.protocol import KernelManifest, Variable
from softwarp.devices.launching import CpuKernel
from softwarp.errors import LoadError
from softwarp.loading.binary import Binary
from softwarp.standins.cuda import raw
from softwarp.standins.cuda.allocations import Allocation, Kind
from softwarp.standins.cuda.handles import Handled
from softwarp.standins.cuda.machine import Context, Owned, current, machine, refusing
from softwarp.standins.cuda.status import Status, require
from softwarp.targets import DEFAULT

_FATBIN, _WRAPPER, _ELF = 0xBA55ED50, 0x466243B1, 0x464C457F
# Linking gives its inputs back as one text, which clients take for a cubin.
_SEPARATOR = b"\n// softwarp: next unit\n"


def images_at(address: int) -> list[bytes]:
    """Each format tells its own length."""
    first = raw.get_bytes(address, 1)
    (magic,) = raw.get(address, "I") if first in (b"\x50", b"\xb1", b"\x7f") else (0,)
    if magic == _WRAPPER:
        _, version, data, extra = raw.get(address, "IIPP")
        if version != 2 or not extra:
            return images_at(data)
        images: list[bytes] = []  # with -rdc=true, only the objects from before linking have PTX
        while unit := raw.get(extra + 8 * len(images), "P")[0]:
            images += images_at(unit)
        return images
    if magic == _FATBIN:
        return [raw.get_bytes(address, sum(raw.get(address + 6, "=HQ")))]
    if magic == _ELF:
        return [raw.get_bytes(address, 64)]  # enough to say what it is
    return [raw.get_text(address).encode(errors="surrogateescape")]


def _is_device_runtime(image: bytes) -> bool:
    return image.startswith(b"!<arch>") and b"cuda_device_runtime" in image[: 1 << 20]


def _units_of(image: bytes) -> list[bytes]:
    if _is_device_runtime(image):
        return [(Path(__file__).parent / "native/device_runtime.ptx").read_bytes()]
    return [image] if image.startswith(struct.pack("I", _FATBIN)) else image.split(_SEPARATOR)


def binary_of(images: Sequence[bytes], name: str = "the module") -> Binary:
    units = [unit for image in images for unit in _units_of(image)]
    require(units, Status.INVALID_IMAGE)
    names = [f"unit {i} of {name}" for i in range(len(units))] if units[1:] else [name]
    return Binary(list(zip(names, units, strict=True)))


def linked(images: Sequence[bytes]) -> bytes:
    return _SEPARATOR.join(text.encode() for text in binary_of(images).ptx()) + b"\0"


class _Instance(Owned):
    """A library's variables and compiled kernels in one context."""

    def __init__(self, library: "Library") -> None:
        super().__init__()
        self.library, self.module = library, machine().backend.load(library.binary)
        self.kernels: dict[str, CpuKernel] = {}
        self.data: Allocation | None = None

    def destroy(self) -> None:
        super().destroy()
        if self.data:
            self.data.destroy()


class Library(Handled):
    def __init__(self, images: Sequence[bytes], name: str = "the module") -> None:
        super().__init__()
        self._images, self._name = images, name
        self._instances: dict[Context | None, _Instance] = {}
        self._functions: dict[str, Function] = {}
        self.has_managed = False  # then all contexts share its variables

    @cached_property
    def binary(self) -> Binary:
        return binary_of(self._images, self._name)

    def instance(self) -> _Instance:
        key = None if self.has_managed else current()
        found = self._instances.get(key)
        if found is None or not (found.is_live or self.has_managed):
            found = self._instances[key] = _Instance(self)
        return found

    def function(self, name: str) -> "Function":
        if name not in self._functions:
            self._functions[name] = Function(self, name)
        return self._functions[name]

    def variable(self, name: str, otherwise: Status = Status.NOT_FOUND) -> tuple[int, Variable]:
        with refusing():
            require(name in self.binary.variables, otherwise)
        instance = self.instance()
        memory, offset = instance.module.variable(name)
        if not (instance.data and instance.data.is_live):
            kind = Kind.MANAGED_VARIABLE if self.has_managed else Kind.VARIABLE
            instance.data = Allocation(kind, memory.address, memory.size, memory)
        return memory.address + offset, self.binary.variables[name]

    def destroy(self) -> None:
        super().destroy()
        for item in (*self._instances.values(), *self._functions.values()):
            item.destroy()


class Module(Library, Owned):
    """A library that ends with its context."""


registered_functions: dict[int, "Function"] = {}  # by the address of the host's stub


class Function(Handled):
    MAX_DYNAMIC_SHARED, CARVEOUT = 8, 9  # of CUfunction_attribute

    def __init__(self, library: Library, name: str) -> None:
        super().__init__()
        self.library, self.name = library, name
        self.attributes: dict[int, int] = {}
        self.accepted_shape: object = None  # of the last launch

    @classmethod
    def find(cls, handle: int) -> "Function":
        return registered_functions.get(handle) or super().find(handle)

    @cached_property
    def manifest(self) -> KernelManifest:
        with refusing():
            require(self.name in self.library.binary.manifest["kernels"], Status.NOT_FOUND)
            manifest = self.library.binary.kernel(self.name)
            if manifest["refusal"]:
                raise LoadError(f"`{self.name}` cannot run: {manifest['refusal']}")
        return manifest

    @cached_property
    def layout(self) -> list[tuple[int, int]]:
        """Each parameter's offset and size."""
        return [(p["offset"], p["size"]) for p in self.manifest["parameters"]]

    @property
    def max_dynamic_shared(self) -> int:
        default = DEFAULT.default_shared - self.manifest["shared_size"]
        return self.attributes.get(self.MAX_DYNAMIC_SHARED, max(0, default))

    def loaded(self) -> CpuKernel:
        instance = self.library.instance()
        if self.name not in instance.kernels:
            instance.kernels[self.name] = instance.module.kernel(self.manifest)
        return instance.kernels[self.name]
