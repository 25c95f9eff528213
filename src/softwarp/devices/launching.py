"""Kernels on the virtual GPU: which code a launch gets, and how it starts and ends."""

import ctypes
import math
import struct
import weakref
from collections.abc import Callable
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

from softwarp import settings
from softwarp.abi.implicit import filled, launch_facts
from softwarp.abi.kernels import ENTRY_SYMBOL, KIB, Fault, Launch, Service
from softwarp.abi.protocol import KernelManifest, Variant
from softwarp.abi.tools import STATEFUL_CHECKS, Check
from softwarp.devices import observers
from softwarp.devices.backend import Configuration
from softwarp.devices.faults import Culprit, Failure, describe_fault
from softwarp.devices.observers import Observers
from softwarp.host import libc
from softwarp.supervision import Fact, note
from softwarp.targets import DEFAULT
from softwarp.tools.watching import Watch, words_of

if TYPE_CHECKING:
    from softwarp.devices.cpu import CpuModule


# Below this many blocks along x, a thread's global index provably fits in 31 bits.
_SMALL_GRID_X = 1 << 20
_PER_LAUNCH = struct.Struct(f"<{len(Launch) - Launch.WINDOW}Q")
_GRID_WORKSPACE = 8  # bytes in which cooperative groups count the blocks at a barrier
_LONGEST_TIMEOUT = 1e9  # seconds
_HEAP_SERVICES = {Service.ALLOCATE, Service.ALLOCATE_ALIGNED, Service.FREE}
# Test suites mostly wait for the compiler. So a launch of so few threads gets hasty code, until
# that has run for so many nanoseconds, beyond what any launch takes.
_HASTY_THREADS, _HASTY_TIME, _LAUNCH_TIME = 1 << 14, 10_000_000, 50_000
_packets = count()


class Code:
    """A kernel, compiled for one shape of block."""

    def __init__(self, module: "CpuModule", kernel: KernelManifest, variant: Variant) -> None:
        manifest, content = module.binary.code(kernel["name"], variant)
        library = libc.load_library(content)
        weakref.finalize(self, libc.unload_library, library).atexit = False
        self.module = module
        self.name = kernel["name"]
        self.variant = variant
        self.manifest = manifest
        self._entry = ctypes.cast(library[ENTRY_SYMBOL], ctypes.c_void_p).value or 0
        self._size, self.time_spent = len(content), 0
        self._implicit, self.static_shared = kernel.get("implicit"), kernel["shared_size"]
        self.uses_argument_address = manifest["uses_argument_address"]
        self.prints = Service.PRINT in manifest["services"]
        self.uses_heap = not _HEAP_SERVICES.isdisjoint(manifest["services"])
        if self.uses_heap:
            module.backend.heap()
        # Where the order of blocks can show in a report, it must be the same each time.
        self._is_serial = bool(
            variant.checks & STATEFUL_CHECKS or (variant.checks and self.uses_heap)
            or manifest["communicates"] or variant.shuffled
        )  # fmt: skip
        shared_size = kernel["shared_size"]
        if "tools" in manifest:
            self.probe_table = words_of(
                w for _, probe in manifest["tools"]["probes"] for w in probe
            )
            shared_size = max(
                [shared_size, *(start + size for _, start, size in manifest["tools"]["shared"])]
            )
        words = {
            Launch.ENTRY: self._entry,
            Launch.SCHEDULED: manifest["scheduled"],
            Launch.WARPS: manifest["warps"],
            Launch.LANES: manifest["lanes"],
            Launch.FULL_MASK: manifest["full_mask"],
            Launch.STACK_SIZE: manifest["stack_size"],
            Launch.SCRATCH_SIZE: manifest["scratch_size"],
            Launch.FRAME_SIZE: manifest["frame_size"],
            Launch.STATIC_SHARED: shared_size,
            Launch.ARGUMENT_SIZE: kernel["argument_size"],
            Launch.MODULE_DATA: module.data().address if manifest["uses_module_data"] else 0,
        }
        self.fixed_words = struct.pack(f"<{len(words)}Q", *(words[word] for word in sorted(words)))

    @property
    def is_outgrown(self) -> bool:
        return self.variant.hasty and self.time_spent > _HASTY_TIME

    def culprit(self, failure: Failure) -> Culprit:
        binary, distances = self.module.binary, (address - self._entry for address in failure.trace)
        trace = [distance for distance in distances if abs(distance) < self._size]
        wanted = trace and failure.fault != Fault.ASSERTION  # which tells its own line
        place = binary.locate(self.name, self.variant, trace) if wanted else None
        return Culprit(self.name, binary.demangled[self.name], place)

    def _facts(self, given: Configuration) -> dict[str, int]:
        return launch_facts(given.grid, given.block, given.threads) | {
            "shared": self.static_shared + given.shared,
            "dynamic_shared": given.shared,
            "spelt_dimensions": given.dimensions,
            "packet": next(_packets),
            "memory_base": self.module.backend.arena.base,
        }

    def start(
        self,
        configuration: Configuration,
        arguments: bytes,
        cooperative: bool = False,
        unfenced: bool = False,
    ) -> "Running":
        """An unfenced kernel can reach the host's memory, by design or by accident."""
        backend, (grid, _, shared, timeout, *_) = self.module.backend, configuration
        if self._implicit:
            arguments = filled(arguments, self._implicit, self._facts(configuration))
        copy = backend.allocate(len(arguments)) if self.uses_argument_address else None
        if copy:
            ctypes.memmove(copy.address, arguments, len(arguments))
        workspace = backend.allocate(_GRID_WORKSPACE) if cooperative else None
        nanoseconds = 0 if timeout is None else 1 + int(min(timeout, _LONGEST_TIMEOUT) * 1e9)
        addresses = (copy.address if copy else 0, workspace.address if workspace else 0)
        window = (0, 2**64 - 1) if unfenced else (backend.arena.window, backend.arena.window_size)
        is_watched = "tools" in self.manifest
        watch = (
            Watch(self, configuration, arguments, observers.current or Observers())
            if is_watched
            else None
        )
        order = (watch.handle if watch else 0, self._is_serial, backend.shuffle_key)
        words = _PER_LAUNCH.pack(*window, *grid, shared, *addresses, *order, nanoseconds)
        note(Fact.LAUNCHED)
        launch = backend.pool().submit(self.fixed_words + words + arguments)
        return Running(self, configuration, launch, (copy, workspace), watch)


class Running(NamedTuple):
    """A queued launch, which must be waited for exactly once."""

    code: Code
    configuration: Configuration
    launch: int
    kept_alive: object
    watch: Watch | None

    def has_finished(self, patience: float = 0) -> bool:
        return self.code.module.backend.pool().has_finished(self.launch, patience)

    def wait(self, write: Callable[[str], None]) -> None:
        """`write` receives what the kernel prints."""
        backend, watch = self.code.module.backend, self.watch
        try:
            outcome = backend.pool().finish(
                self.launch, write if self.code.prints else None, watch.collect if watch else None
            )
        finally:
            if watch:
                watch.close()
        if isinstance(outcome, int):
            self.code.time_spent += max(outcome - _LAUNCH_TIME, 0)
        elif not (watch and watch.reported_stuck):
            raise describe_fault(
                self.code.culprit(outcome), self.configuration, outcome, backend.arena
            )


class CpuKernel:
    def __init__(self, module: "CpuModule", manifest: KernelManifest) -> None:
        self.module, self.manifest = module, manifest
        self._variants: dict[Variant, Code] = {}
        self._last: tuple[object, object, Code | None] = None, None, None

    def compiled(self, configuration: Configuration) -> Code:
        last, chosen, code = self._last
        if not (code and last is configuration and chosen is observers.current) or code.is_outgrown:
            chosen, code = observers.current, self._choose(configuration)
            self._last = configuration, chosen, code
        return code

    def _choose(self, configuration: Configuration) -> Code:
        small = configuration.grid[0] <= _SMALL_GRID_X
        most = _SMALL_GRID_X if small else DEFAULT.max_grid[0]
        key = Variant(
            configuration.block,
            most,
            configuration.is_partial,
            shuffled=bool(self.module.backend.shuffle_key),
        )
        if chosen := observers.current:
            key = self._instrumented(key, chosen, configuration.shared)
        code = self._variants.get(key)
        if code and not code.variant.hasty:
            return code
        is_brief = math.prod(configuration.threads) <= _HASTY_THREADS and not (
            code and code.is_outgrown
        )
        if not (code and is_brief):
            hasty = is_brief and not any(settings.compiler_options().values())
            code = self._variants[key] = Code(self.module, self.manifest, key._replace(hasty=hasty))
        return code

    def _instrumented(self, plain: Variant, chosen: Observers, dynamic_shared: int) -> Variant:
        symbol, (checker, profiler) = self.manifest["name"], chosen
        checks = checker.checks if checker else 0
        spreads = checks >> Check.OUT_OF_BOUNDS & 1 and self.manifest["shared_size"]
        # Rounded, so that few sizes of dynamic memory need code of their own.
        end = 1 << (self.manifest["shared_size"] + dynamic_shared + 4 * KIB).bit_length()
        profile = bool(profiler and profiler.wants(symbol, self.module.binary.demangled[symbol]))
        return plain._replace(checks=checks, profile=profile, spread_from=end if spreads else 0)

    def launch(self, configuration: Configuration, arguments: bytes) -> None:
        if configuration.timeout is None and self.module.backend.default_timeout:
            configuration = configuration._replace(timeout=self.module.backend.default_timeout)
        self.compiled(configuration).start(configuration, arguments).wait(_print)


def _print(text: str) -> None:
    """Through `sys.stdout`, so that notebooks and test runners see it."""
    print(text, end="", flush=True)
