"""Compiled kernels, and the words that describe their launches to the core."""

import ctypes
import math
import struct
import weakref
from itertools import count
from typing import TYPE_CHECKING

from softwarp.abi.implicit import filled, launch_facts
from softwarp.abi.kernels import ENTRY_SYMBOL, Fault, Launch, Service
from softwarp.abi.protocol import KernelManifest, Variant
from softwarp.abi.tools import STATEFUL_CHECKS, Check
from softwarp.devices import observation
from softwarp.devices.backend import Configuration
from softwarp.devices.faults import Culprit, Failure
from softwarp.host import libc
from softwarp.host.word_functions import words_of
from softwarp.supervision import Fact, note
from softwarp.targets import occupancy

if TYPE_CHECKING:
    from softwarp.devices.modules import CpuModule

HASTY_TIME = 10_000_000  # ns for which hasty code runs before it is replaced
_PER_LAUNCH = struct.Struct(f"<{len(Launch) - Launch.GRID_X}Q")
_HEAP_SERVICES = {Service.ALLOCATE, Service.ALLOCATE_ALIGNED, Service.FREE}
_packets, _tags = count(), count(1)
by_tag: "weakref.WeakValueDictionary[int, Code]" = weakref.WeakValueDictionary()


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
        self._size, tag = len(content), next(_tags)
        by_tag[tag] = self
        # It is not Python's memory, since a kernel can still be running when Python ends.
        self._time_spent = ctypes.c_uint64.from_address(libc.allocate_word())
        weakref.finalize(self, libc.free, ctypes.addressof(self._time_spent)).atexit = False
        self._implicit, self.static_shared = kernel.get("implicit"), kernel["shared_size"]
        self.prints = Service.PRINT in manifest["services"]
        self.uses_heap = not _HEAP_SERVICES.isdisjoint(manifest["services"])
        self._heap = module.domain.heap() if self.uses_heap else None
        # Where the order of blocks can show in a report, it must be the same each time.
        is_serial = bool(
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
        data = module.data() if manifest["uses_module_data"] else None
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
            **self._residence(),
            Launch.ARGUMENT_SIZE: kernel["argument_size"],
            Launch.MODULE_DATA: data.ordinary.address if data else 0,
            Launch.MANAGED_DATA: data.managed.address if data and data.managed else 0,
            Launch.HEAP: self._heap.handle if self._heap else 0,
            Launch.GUARDS: variant.guards,
            Launch.SERIAL: is_serial,
            Launch.SHUFFLE: module.backend.shuffle_key,
            Launch.MAY_GET_STUCK: variant.checks >> Check.BARRIER & 1,
            Launch.TAG: tag,
            Launch.TIME_SPENT: ctypes.addressof(self._time_spent),
            Launch.ARGUMENTS: manifest["uses_argument_address"],
        }
        self.fixed_words = struct.pack(f"<{len(words)}Q", *(words[word] for word in sorted(words)))

    def _residence(self) -> dict[Launch, int]:
        """Only blocks that can wait stay resident together, so only those need ptxas."""
        binary, target = self.module.binary, self.module.binary.target
        registers = binary.registers(self.name) if self.manifest["scheduled"] else None
        blocks = occupancy.resident_blocks(target, math.prod(self.variant.block), 0, registers)
        return {
            Launch.MULTIPROCESSORS: target.multiprocessors,
            Launch.BLOCKS_ON_EACH: blocks,
            Launch.SHARED_ON_EACH: target.shared_per_multiprocessor,
            Launch.SHARED_TAKEN: self.static_shared + target.reserved_shared,
            Launch.SHARED_UNIT: target.shared_unit,
        }

    @property
    def is_outgrown(self) -> bool:
        return self.variant.hasty and self._time_spent.value > HASTY_TIME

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

    def describe(
        self, configuration: Configuration, arguments: bytes, cooperative: bool = False
    ) -> tuple[bytes, observation.Watch | None]:
        """The words of `Launch` and the arguments, and the watch that the caller must close."""
        if self._implicit:
            arguments = filled(arguments, self._implicit, self._facts(configuration))
        watch = None
        if "tools" in self.manifest:
            assert observation.latest  # which asked for this code, though it may have just ended
            watch = observation.latest.watch(self, configuration, arguments)
        tool = watch.handle if watch else 0
        words = _PER_LAUNCH.pack(*configuration.grid, configuration.shared, cooperative, tool)
        note(Fact.LAUNCHED)
        return self.fixed_words + words + arguments, watch
