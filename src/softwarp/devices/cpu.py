"""The virtual GPU, with its memory and its modules."""

import ctypes
import weakref

from softwarp import settings
from softwarp._version import __version__
from softwarp.abi.kernels import MIB
from softwarp.abi.protocol import KernelManifest
from softwarp.abi.tools import State
from softwarp.devices.arena import Arena
from softwarp.devices.launching import CpuKernel
from softwarp.devices.ledger import Ledger, Part, Region
from softwarp.devices.pool import Pool
from softwarp.errors import LoadError
from softwarp.host.once import Once
from softwarp.loading.binary import Binary
from softwarp.tools.watching import Tools

DEFAULT_HEAP_SIZE = 8 * MIB  # as in CUDA


class CpuBackend:
    name = "cpu"

    def __init__(self, capacity: int | None = None) -> None:
        self.arena = Arena(settings.memory_size() if capacity is None else capacity)
        self.heap_size, self.default_timeout = DEFAULT_HEAP_SIZE, settings.kernel_timeout()
        threads = settings.threads()
        self.description = f"softwarp {__version__} on {threads} threads"
        self.pool = Once(lambda: Pool(threads))
        self.heap = Once(self._make_heap)
        seed = settings.shuffle_seed()
        self.shuffle_key = 0 if seed is None else (seed + 1) * 0x9E3779B97F4A7C15 % 2**64
        self.tools = Tools(self)

    def _make_heap(self) -> "CpuMemory":
        heap = self.allocate(self.heap_size)
        self.pool().set_heap(heap.address, heap.size)
        heap.region.state = State.HEAP
        self.arena.ledger.put(heap.region)
        return heap

    def allocate(self, size: int, is_set: bool = True) -> "CpuMemory":
        region = self.arena.allocate(size, State.SET if is_set else State.UNSET)
        memory = CpuMemory(self.arena.ledger, region)
        weakref.finalize(memory, self.arena.free, region).atexit = False
        return memory

    def expose(self, address: int) -> None:
        self.arena.ledger.expose(address)

    def borrow(self, address: int, size: int, owner: object) -> "CpuMemory | None":
        if not self.arena.holds(address):
            return None
        return CpuMemory(self.arena.ledger, Region(address, size), owner)

    def load(self, binary: Binary) -> "CpuModule":
        return CpuModule(self, binary)


cpu_backend = Once(CpuBackend)  # that of the Python interface


class CpuMemory:
    def __init__(self, ledger: Ledger, region: Region, owner: object = None) -> None:
        self.region, self.size, self._ledger, self._owner = region, region.size, ledger, owner

    @property
    def address(self) -> int:
        self.region.is_addressed = True
        return self.region.address

    def write(self, offset: int, host_address: int, size: int) -> None:
        ctypes.memmove(self.address + offset, host_address, size)
        self._ledger.written(self.address + offset, size)

    def read(self, offset: int, host_address: int, size: int) -> None:
        ctypes.memmove(host_address, self.region.address + offset, size)


class CpuModule:
    def __init__(self, backend: CpuBackend, binary: Binary) -> None:
        self.backend, self.binary = backend, binary
        self.data = Once(lambda: _ModuleData(backend, binary))

    def kernel(self, manifest: KernelManifest) -> "CpuKernel":
        if manifest["refusal"]:
            raise LoadError(manifest["refusal"])
        return CpuKernel(self, manifest)

    def variable(self, name: str) -> tuple[CpuMemory, int]:
        return self.data().memory, self.data().offsets[name]


class _ModuleData:
    """The module's variables, with their initial values."""

    def __init__(self, backend: CpuBackend, binary: Binary) -> None:
        manifest, contents = binary.data()
        self.memory = backend.allocate(manifest["size"] + manifest["align"] - 1)
        padding = -self.memory.address % manifest["align"]
        self.address = self.memory.address + padding
        self.offsets = {v["name"]: padding + v["offset"] for v in manifest["variables"]}
        parts = [(v["demangled"], v["offset"], v["size"]) for v in manifest["variables"]]
        parts += [("", *each) for each in manifest.get("unnamed", ())]
        self.memory.region.parts = [
            Part(name, self.address + offset, size)
            for name, offset, size in sorted(parts, key=lambda part: part[1:])
        ]
        backend.arena.ledger.put(self.memory.region)
        start = 0
        for offset, size in manifest["stretches"]:
            ctypes.memmove(self.address + offset, contents[start : start + size], size)
            start += size
        for offset, size, first, target in manifest["relocations"]:
            pointer = ((self.address + target) % 2**64).to_bytes(8, "little")
            ctypes.memmove(self.address + offset, pointer[first:].ljust(size, b"\0"), size)
