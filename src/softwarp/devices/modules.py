"""A module as one domain has it: with variables of its own."""

import ctypes
from typing import TYPE_CHECKING

from softwarp.abi.protocol import KernelManifest
from softwarp.abi.tools import State
from softwarp.devices.domains import Domain
from softwarp.devices.launching import CpuKernel
from softwarp.devices.ledger import Part
from softwarp.devices.memory import CpuMemory
from softwarp.errors import LoadError
from softwarp.host.once import Once
from softwarp.loading.binary import Binary

if TYPE_CHECKING:
    from softwarp.devices.cpu import CpuBackend


class ManagedVariables:
    """What all domains that load a module share."""

    def __init__(self, backend: "CpuBackend", binary: Binary) -> None:
        self.data = Once(lambda: _ModuleData(backend, binary))


class CpuModule:
    def __init__(
        self, domain: Domain, binary: Binary, managed: ManagedVariables | None = None
    ) -> None:
        backend = domain.backend
        self.domain, self.backend, self.binary = domain, backend, binary
        self.managed = managed or ManagedVariables(backend, binary)
        self.data = Once(lambda: _ModuleData(backend, binary))

    def kernel(self, manifest: KernelManifest) -> CpuKernel:
        if manifest["refusal"]:
            raise LoadError(manifest["refusal"])
        return CpuKernel(self, manifest)

    def variable(self, name: str) -> tuple[CpuMemory, int]:
        return self.data().memory, self.data().offsets[name]


class _ModuleData:
    """The module's variables, with their initial values."""

    def __init__(self, backend: "CpuBackend", binary: Binary) -> None:
        manifest, contents = binary.data()
        self.memory = backend.allocate(manifest["size"] + manifest["align"] - 1)
        padding = -self.memory.address % manifest["align"]
        self.address = self.memory.address + padding
        self.offsets = {v["name"]: padding + v["offset"] for v in manifest["variables"]}
        parts = [(v["demangled"], v["offset"], v["size"]) for v in manifest["variables"]]
        parts += [("", *each) for each in manifest.get("unnamed", ())]
        named = [
            Part(name, self.address + offset, size)
            for name, offset, size in sorted(parts, key=lambda part: part[1:])
        ]
        backend.ledger.describe(self.memory.region, State.SET, named)
        start = 0
        for offset, size in manifest["stretches"]:
            ctypes.memmove(self.address + offset, contents[start : start + size], size)
            start += size
        for offset, size, first, target in manifest["relocations"]:
            pointer = ((self.address + target) % 2**64).to_bytes(8, "little")
            ctypes.memmove(self.address + offset, pointer[first:].ljust(size, b"\0"), size)
