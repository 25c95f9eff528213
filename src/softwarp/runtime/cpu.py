"""The virtual GPU."""

import ctypes
import struct
import weakref

from softwarp._abi import ENTRY_SYMBOL, MIB, Launch, Service
from softwarp._protocol import KernelManifest
from softwarp._version import __version__
from softwarp.errors import LoadError
from softwarp.runtime import libc, settings
from softwarp.runtime.arena import Arena
from softwarp.runtime.backend import Configuration, Triple
from softwarp.runtime.binary import Binary
from softwarp.runtime.faults import describe_fault
from softwarp.runtime.limits import MAX_GRID
from softwarp.runtime.once import Once
from softwarp.runtime.pool import Pool

# Below this many blocks along x, a thread's global index provably fits in 31 bits.
_SMALL_GRID_X = 1 << 20
_PER_LAUNCH = struct.Struct(f"<{len(Launch) - Launch.GRID_X}Q")
_HEAP_SIZE = 8 * MIB  # CUDA's default
_LONGEST_TIMEOUT = 1e9  # seconds


class CpuBackend:
    name = "cpu"

    def __init__(self) -> None:
        self.arena = Arena(settings.memory_size())
        threads = settings.threads()
        self.description = f"softwarp {__version__} on {threads} threads"
        self.pool = Once(lambda: Pool(threads))
        self.heap = Once(self._make_heap)

    def _make_heap(self) -> "CpuMemory":
        heap = self.allocate(_HEAP_SIZE)
        self.pool().set_heap(heap.address, heap.size)
        return heap

    def allocate(self, size: int) -> "CpuMemory":
        return CpuMemory(self.arena, size)

    def load(self, binary: Binary) -> "CpuModule":
        return CpuModule(self, binary)


class CpuMemory:
    def __init__(self, arena: Arena, size: int) -> None:
        self.address, self.size = arena.allocate(size), size
        weakref.finalize(self, arena.free, self.address, size).atexit = False

    def write(self, offset: int, host_address: int, size: int) -> None:
        ctypes.memmove(self.address + offset, host_address, size)

    def read(self, offset: int, host_address: int, size: int) -> None:
        ctypes.memmove(host_address, self.address + offset, size)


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
        start = 0
        for offset, size in manifest["stretches"]:
            ctypes.memmove(self.address + offset, contents[start : start + size], size)
            start += size
        for offset, size, first, target in manifest["relocations"]:
            pointer = ((self.address + target) % 2**64).to_bytes(8, "little")
            ctypes.memmove(self.address + offset, pointer[first:].ljust(size, b"\0"), size)


class _Code:
    """A kernel, compiled for one shape of block."""

    def __init__(
        self, module: CpuModule, kernel: KernelManifest, block: Triple, max_grid_x: int
    ) -> None:
        manifest, content = module.binary.code(kernel["name"], block, max_grid_x)
        library, arena = libc.load_library(content), module.backend.arena
        weakref.finalize(self, libc.unload_library, library).atexit = False
        self.uses_argument_address = manifest["uses_argument_address"]
        self.prints = Service.PRINT in manifest["services"]
        if {Service.ALLOCATE, Service.ALLOCATE_ALIGNED} & {*manifest["services"]}:
            module.backend.heap()
        words = {
            Launch.ENTRY: ctypes.cast(library[ENTRY_SYMBOL], ctypes.c_void_p).value,
            Launch.SCHEDULED: manifest["scheduled"],
            Launch.WARPS: manifest["warps"],
            Launch.LANES: manifest["lanes"],
            Launch.FULL_MASK: manifest["full_mask"],
            Launch.STACK_SIZE: manifest["stack_size"],
            Launch.SCRATCH_SIZE: manifest["scratch_size"],
            Launch.FRAME_SIZE: manifest["frame_size"],
            Launch.STATIC_SHARED: kernel["shared_size"],
            Launch.ARGUMENT_SIZE: kernel["argument_size"],
            Launch.MODULE_DATA: module.data().address if manifest["uses_module_data"] else 0,
            Launch.WINDOW: arena.window,
            Launch.WINDOW_SIZE: arena.window_size,
        }
        self.fixed_words = struct.pack(f"<{len(words)}Q", *(words[word] for word in sorted(words)))


class CpuKernel:
    def __init__(self, module: CpuModule, manifest: KernelManifest) -> None:
        self.module, self.manifest = module, manifest
        self._variants: dict[tuple[Triple, int], _Code] = {}

    def launch(self, configuration: Configuration, arguments: bytes) -> None:
        backend, (grid, block, shared, timeout) = self.module.backend, configuration
        key = (block, _SMALL_GRID_X if grid[0] <= _SMALL_GRID_X else MAX_GRID[0])
        code = self._variants.get(key) or self._variants.setdefault(
            key, _Code(self.module, self.manifest, *key)
        )
        copy = backend.allocate(len(arguments)) if code.uses_argument_address else None
        if copy:
            ctypes.memmove(copy.address, arguments, len(arguments))
        nanoseconds = 0 if timeout is None else 1 + int(min(timeout, _LONGEST_TIMEOUT) * 1e9)
        words = _PER_LAUNCH.pack(*grid, shared, copy.address if copy else 0, nanoseconds)
        pool = backend.pool()
        failure = pool.finish(pool.submit(code.fixed_words + words + arguments), code.prints)
        if failure:
            raise describe_fault(self.manifest["name"], configuration, failure, backend.arena)
