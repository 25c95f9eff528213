"""The native library of the checks and the profiler, and the launches that use it."""

import ctypes
import itertools
import threading
from array import array
from collections.abc import Callable, Iterable, Iterator
from ctypes import c_bool, c_uint64, c_void_p
from typing import TYPE_CHECKING

from softwarp.abi.kernels import MAX_LANES
from softwarp.abi.tools import Flaw, Record, Setup, State, Traffic
from softwarp.devices import observers
from softwarp.devices.backend import Configuration
from softwarp.devices.ledger import Part, Region
from softwarp.devices.observers import Checker, Observers
from softwarp.errors import OutOfMemory
from softwarp.host import libc
from softwarp.host.once import Once
from softwarp.host.origins import here
from softwarp.loading.binary import native_runtime

if TYPE_CHECKING:
    from softwarp.devices.cpu import CpuBackend
    from softwarp.devices.launching import Code

TRAFFIC_WORDS = Traffic.ADDRESSES + MAX_LANES
_SIGNATURES = {
    "add_region": (c_bool, 5), "remove_region": (None, 1), "written": (None, 3),
    "watch": (c_void_p, 1), "unwatch": (None, 3), "take_finding": (c_uint64, 3),
    "heap_object": (c_bool, 3),
}  # fmt: skip


def words_of(values: Iterable[int]) -> "array[int]":
    """With one to spare, so that it has an address."""
    return array("Q", [*values, 0])


def _address(table: "array[int]") -> int:
    return table.buffer_info()[0]


def _load() -> ctypes.CDLL:
    library = libc.load_library(native_runtime(tools=True))
    for name, (result, count) in _SIGNATURES.items():
        function = getattr(library, f"softwarp_{name}")
        function.restype, function.argtypes = result, (c_uint64,) * count
    return library


class Tools:
    """One device's. It mirrors the ledger while anything is being checked."""

    def __init__(self, backend: "CpuBackend") -> None:
        self.backend, self.library = backend, Once(_load)
        self.running: set[Watch] = set()
        self.makers: list[Code] = []  # the kernels that use the heap
        observers.devices.add(self)
        self.follow_memory(bool(observers.current and observers.current.checker))

    def follow_memory(self, follows: bool) -> None:
        self.backend.arena.ledger.mirror_to(self if follows else None)

    def add(self, region: Region) -> None:
        library, parts = self.library(), region.parts
        if region.state is State.HEAP:
            parts = [Part("", *each) for each in self.backend.pool().heap_objects()]
        table = words_of(word for part in parts or () for word in part[1:])
        listed = (0, 0) if parts is None else (_address(table), len(parts))
        if not library.softwarp_add_region(region.address, region.size, region.state, *listed):
            raise OutOfMemory("the checks have no memory left")
        for part in (parts or ()) if region.state is State.HEAP else ():
            self.written(part.start, part.size, 0)

    def remove(self, region: Region) -> None:
        self.library().softwarp_remove_region(region.address)

    def written(self, address: int, size: int, source: int) -> None:
        self.library().softwarp_written(address, size, source)

    def collect(self, ending: Checker | None) -> None:
        for watch in list(self.running):
            watch.collect()
        heap, found = self.backend.heap.made, words_of([0] * 4)
        for number in itertools.count() if heap and ending else ():
            assert heap and ending
            if not self.library().softwarp_heap_object(heap.address, number, _address(found)):
                break
            _, size, maker, freer, _ = found
            if maker and not freer:
                ending.left_on_heap(self, size, maker)

    def maker(self, number: int) -> tuple["Code", int]:
        """The kernel, and its probe."""
        return self.makers[(number >> 32) - 1], number & 0xFFFF_FFFF


class Watch:
    """One instrumented launch."""

    def __init__(
        self, code: "Code", configuration: Configuration, arguments: bytes, chosen: Observers
    ) -> None:
        self.code, self.configuration, self.tools = code, configuration, code.module.backend.tools
        self.checker, self.profiler = chosen
        self.origin = here(native=True) if self.checker else None
        self.reported_stuck, self._lock = False, threading.Lock()
        facts, arena = code.manifest["tools"], code.module.backend.arena
        if code.uses_heap and code not in self.tools.makers:
            self.tools.makers.append(code)
        self.tallies = array("Q", bytes(8 * facts["tallies"] + 8))
        self.traffic = array(
            "Q", bytes(8 * TRAFFIC_WORDS * len(facts["probes"]) * code.variant.profile + 8)
        )
        self.shared = self._shared_parts()
        self._shared_table = words_of(word for part in self.shared for word in part[1:])
        self._written_table = words_of(
            address
            for roots in facts["written"]
            for address in (
                *(int.from_bytes(arguments[at : at + 8], "little") or 1 for at in roots),
                0,
            )
        )
        setup = {
            Setup.CHECKS: code.variant.checks,
            Setup.LOCKSTEP: facts["lockstep"],
            Setup.ARENA: arena.window,
            Setup.ARENA_SIZE: arena.window_size,
            Setup.CODE: self.tools.makers.index(code) + 1 << 32 if code.uses_heap else 0,
            Setup.PROBES: len(facts["probes"]),
            Setup.PROBE_TABLE: _address(code.probe_table),
            Setup.SHARED_PARTS: len(self.shared),
            Setup.SHARED_TABLE: _address(self._shared_table),
            Setup.WRITTEN: len(facts["written"]),
            Setup.WRITTEN_TABLE: _address(self._written_table),
            Setup.TALLIES: facts["tallies"],
            Setup.TALLY_TABLE: _address(self.tallies),
            Setup.TRAFFIC_TABLE: _address(self.traffic),
        }
        table = words_of(setup[word] for word in Setup)
        self.handle: int = self.tools.library().softwarp_watch(_address(table))
        if not self.handle:
            raise OutOfMemory("the checks have no memory left")
        self.tools.running.add(self)

    def _shared_parts(self) -> list[Part]:
        facts, dynamic = self.code.manifest["tools"], self.configuration.shared
        if facts["lockstep"]:  # machine code does not tell where its variables end
            return [Part("", 0, self.code.static_shared + dynamic)]
        parts = [Part(*variable) for variable in facts["shared"]]
        parts += [Part("", self.code.static_shared, dynamic)] * bool(dynamic)
        return sorted(parts, key=lambda part: part.start)

    def _records(self) -> Iterator[list[int]]:
        record, position = words_of([0] * len(Record)), 0
        take: Callable[..., int] = self.tools.library().softwarp_take_finding
        while self.handle and (position := take(self.handle, position, _address(record))):
            yield record.tolist()

    def collect(self) -> None:
        with self._lock:
            for record in self._records() if self.checker else ():
                assert self.checker
                is_reported = self.checker.found(self, record)
                self.reported_stuck |= is_reported and record[Record.FLAW] >= Flaw.DEADLOCK

    def close(self) -> None:
        """Once the launch has ended."""
        self.collect()
        manifest = self.code.manifest
        stacks = manifest["warps"] * manifest["lanes"] * manifest["stack_size"]
        with self._lock:
            self.tools.library().softwarp_unwatch(self.handle, manifest["warps"], stacks)
            self.handle = 0
        self.tools.running.remove(self)
        if self.profiler and self.code.variant.profile:
            self.profiler.counted(self)
