"""A module as one domain has it: with variables of its own."""

import ctypes
import io
from typing import TYPE_CHECKING, NamedTuple

from softwarp.abi.protocol import KernelManifest, Segment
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


class _Segment:
    """An allocation with the module's ordinary variables, or with its managed ones."""

    def __init__(self, backend: "CpuBackend", binary: Binary, *, is_managed: bool) -> None:
        manifest, contents = binary.data()
        layout: Segment = manifest["managed"] if is_managed else manifest
        allocate = backend.allocate if is_managed else backend.allocate_for_kernels
        self.memory = allocate(layout["size"] + layout["align"] - 1)
        self.padding = -self.memory.address % layout["align"]
        self.address, self._layout = self.memory.address + self.padding, layout
        self._opened = backend.arena.opened(self.address)
        variables = (v for v in manifest["variables"] if v["is_managed"] == is_managed)
        parts = [(v["demangled"], v["offset"], v["size"]) for v in variables]
        parts += [("", *each) for each in layout.get("unnamed", ())]
        named = [
            Part(name, self.address + offset, size)
            for name, offset, size in sorted(parts, key=lambda part: part[1:])
        ]
        backend.ledger.describe(self.memory.region, State.SET, named)
        initial = io.BytesIO(contents)
        initial.seek(is_managed * sum(size for _, size in manifest["stretches"]))
        for offset, size in layout["stretches"]:
            ctypes.memmove(self._opened + offset, initial.read(size), size)

    def relocate(self, ordinary: "_Segment", managed: "_Segment | None") -> None:
        self._point_at(ordinary, self._layout["relocations"])
        if managed:
            self._point_at(managed, self._layout.get("managed_relocations", []))

    def _point_at(self, other: "_Segment", relocations: list[tuple[int, int, int, int]]) -> None:
        for offset, size, first, target in relocations:
            pointer = ((other.address + target) % 2**64).to_bytes(8, "little")
            ctypes.memmove(self._opened + offset, pointer[first:].ljust(size, b"\0"), size)


class _ModuleData(NamedTuple):
    ordinary: _Segment
    managed: _Segment | None


class ManagedVariables:
    """What all domains that load a module share."""

    def __init__(self, backend: "CpuBackend", binary: Binary) -> None:
        self._backend, self._binary = backend, binary
        self._first: _ModuleData | None = None  # initial values may point into both segments

    def beside(self, ordinary: _Segment) -> _Segment | None:
        """Their segment, if there are any. Callers are inside a `Once`, so they take turns."""
        if not self._first and any(v["is_managed"] for v in self._binary.variables.values()):
            managed = _Segment(self._backend, self._binary, is_managed=True)
            managed.relocate(ordinary, managed)
            self._first = _ModuleData(ordinary, managed)
        return self._first.managed if self._first else None


class CpuModule:
    def __init__(
        self, domain: Domain, binary: Binary, managed: ManagedVariables | None = None
    ) -> None:
        backend = domain.backend
        self.domain, self.backend, self.binary = domain, backend, binary
        self.managed = shared = managed or ManagedVariables(backend, binary)

        def load() -> _ModuleData:  # without `self`, whose memory would then wait for the collector
            ordinary = _Segment(backend, binary, is_managed=False)
            data = _ModuleData(ordinary, shared.beside(ordinary))
            ordinary.relocate(*data)
            return data

        self.data = Once(load)

    def kernel(self, manifest: KernelManifest) -> CpuKernel:
        if manifest["refusal"]:
            raise LoadError(manifest["refusal"])
        return CpuKernel(self, manifest)

    def variable(self, name: str) -> tuple[CpuMemory, int]:
        variable, (ordinary, managed) = self.binary.variables[name], self.data()
        segment = managed if managed and variable["is_managed"] else ordinary
        return segment.memory, segment.padding + variable["offset"]
