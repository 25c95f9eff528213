"""The native library of the checks and the profiler, and the launches that use it."""

import itertools
import math
import threading
from array import array
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Protocol

from softwarp.abi.kernels import MAX_LANES
from softwarp.abi.tools import Check, Clash, Flaw, Probe, Record, Setup, State, Traffic
from softwarp.devices.backend import Configuration
from softwarp.devices.code import Code
from softwarp.devices.cpu import CpuBackend
from softwarp.devices.ledger import Ledger, Part, Region
from softwarp.errors import OutOfMemory
from softwarp.host.once import Once
from softwarp.host.origins import Origin, here
from softwarp.host.word_functions import WordFunctions, start_of, words_of
from softwarp.loading.binary import own_library

_WITH_HISTORY = 1 << Check.RACE | 1 << Check.UNINITIALIZED
_MOST_THREADS_ON_ONE_WORKER = 1 << 14
TRAFFIC_WORDS = Traffic.ADDRESSES + MAX_LANES


class Checker(Protocol):
    checks: int  # a set of `Check`

    def refused_to_library(
        self, ledger: Ledger, function: str, action: str, address: int, size: int
    ) -> bool: ...

    def found(self, watch: "Watch", record: Sequence[int]) -> bool:
        """Returns whether it is reported."""

    def clashed(self, ledger: Ledger, clash: Sequence[int]) -> None: ...

    def left_unread(self, origin: Origin, message: str, count: int) -> None: ...

    def left_on_heap(self, tools: "Tools", size: int, maker: int) -> None: ...

    def left_allocated(self, region: Region) -> None: ...

    def refused_to_host(self, ledger: Ledger, action: str, address: int, size: int) -> None: ...


class Profiler(Protocol):
    def wants(self, symbol: str, name: str) -> bool: ...

    def counted(self, watch: "Watch") -> None: ...


class Tools:
    """One device's. Its library mirrors the core's regions while anything is being checked."""

    def __init__(self, backend: CpuBackend) -> None:
        self.backend = backend
        self.library = Once(lambda: WordFunctions(own_library("tools/native")))
        self.running: set[Watch] = set()
        self.checker: Checker | None = None  # that hears of what operations do to each other
        self.makers: list[Code] = []  # the kernels that use a heap

    def follow(self, checker: Checker | None) -> None:
        ledger, follows = self.backend.ledger, checker is not None
        self.checker = checker if checker and checker.checks & _WITH_HISTORY else None
        self.backend.core.appoint_historian(
            self.checker and self.library().historian(self.checker.checks)
        )
        heaps = {heap: list(heap.objects()) for heap in self.backend.heaps if follows}
        for heap, objects in heaps.items():
            ledger.describe(heap.memory.region, State.HEAP, objects)
        ledger.mirror_to(self.library() if follows else None)
        for part in itertools.chain(*heaps.values()):
            ledger.written(part.start, part.size)

    def collect(self, ending: Checker | None) -> None:
        for watch in list(self.running):
            watch.collect()
        self.collect_clashes()
        if ending:
            for heap in list(self.backend.heaps):
                self.report_leaks(heap.memory.address, ending)

    def collect_clashes(self) -> None:
        clash = words_of([0] * len(Clash))
        while (checker := self.checker) and self.library().take_clash(start_of(clash)):
            checker.clashed(self.backend.ledger, clash)

    def report_leaks(self, heap: int, checker: Checker) -> None:
        found, number = words_of([0] * 4), 0
        while self.library().heap_object(heap, number, start_of(found)):
            (_, size, maker, freer, _), number = found, number + 1
            if maker and not freer:
                checker.left_on_heap(self, size, maker)

    def maker(self, number: int) -> tuple[Code, int]:
        """The kernel, and its probe."""
        return self.makers[(number >> 32) - 1], number & 0xFFFF_FFFF


tools_of = cache(Tools)


class Watch:
    """One instrumented launch."""

    debugger = 0

    def __init__(
        self,
        code: Code,
        configuration: Configuration,
        arguments: bytes,
        checker: Checker | None,
        profiler: Profiler | None,
    ) -> None:
        self.code, self.configuration, self.tools = (
            code,
            configuration,
            tools_of(code.module.backend),
        )
        self.checker, self.profiler = checker, profiler
        self.origin = here(native=True) if self.checker else None
        self.reported_stuck, self._lock = False, threading.Lock()
        facts = code.manifest["tools"]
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
            Setup.SUITS_MANY_WORKERS: self._suits_many_workers(),
            Setup.HAS_STREAMS: code.module.backend.has_streams,
            Setup.CODE: self.tools.makers.index(code) + 1 << 32 if code.uses_heap else 0,
            Setup.PROBES: len(facts["probes"]),
            Setup.PROBE_TABLE: start_of(code.probe_table),
            Setup.SHARED_PARTS: len(self.shared),
            Setup.SHARED_TABLE: start_of(self._shared_table),
            Setup.WRITTEN: len(facts["written"]),
            Setup.WRITTEN_TABLE: start_of(self._written_table),
            Setup.TALLIES: facts["tallies"],
            Setup.TALLY_TABLE: start_of(self.tallies),
            Setup.TRAFFIC_TABLE: start_of(self.traffic),
        }
        table = words_of(setup[word] for word in Setup)
        self.handle: int = self.tools.library().watch(start_of(table))
        if not self.handle:
            raise OutOfMemory("the checks have no memory left")
        self.tools.running.add(self)

    def _suits_many_workers(self) -> bool:
        """Not if its blocks can order each other, nor a small one, whose report then repeats."""
        code, probes = self.code, self.code.manifest["tools"]["probes"]
        releases = any(words[Probe.RELEASES] and words[Probe.STRENGTH] for _, words in probes)
        is_ordered = (
            releases or code.uses_heap or code.manifest["communicates"] or code.variant.shuffled
        )
        return (
            not is_ordered and math.prod(self.configuration.threads) > _MOST_THREADS_ON_ONE_WORKER
        )

    def _shared_parts(self) -> list[Part]:
        facts, dynamic = self.code.manifest["tools"], self.configuration.shared
        if facts["lockstep"]:  # machine code does not tell where its variables end
            return [Part("", 0, self.code.static_shared + dynamic)]
        parts = [Part(*variable) for variable in facts["shared"]]
        parts += [Part("", self.code.static_shared, dynamic)] * bool(dynamic)
        return sorted(parts, key=lambda part: part.start)

    def _records(self) -> Iterator[list[int]]:
        record, position = words_of([0] * len(Record)), 0
        take = self.tools.library().take_finding
        while self.handle and (position := take(self.handle, position, start_of(record))):
            yield record.tolist()

    def was_paused(self) -> bool:
        return False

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
            self.tools.library().unwatch(self.handle, manifest["warps"], stacks)
            self.handle = 0
        self.tools.running.remove(self)
        if self.profiler and self.code.variant.profile:
            self.profiler.counted(self)
