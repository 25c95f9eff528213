"""A kernel for one shape of block, and the words that describe its launches to the core."""

import math
import re
import struct
import weakref
from collections.abc import Callable
from itertools import count
from typing import TYPE_CHECKING

from softwarp import settings
from softwarp.abi.implicit import filled, launch_facts
from softwarp.abi.kernels import Fault, Launch, Service
from softwarp.abi.protocol import Variant
from softwarp.abi.requests import Compile, Encode
from softwarp.abi.tools import STATEFUL_CHECKS, Check
from softwarp.devices import observation
from softwarp.devices.backend import Configuration
from softwarp.devices.faults import Culprit, Failure
from softwarp.devices.promoting import Candidate
from softwarp.devices.tiers import Loaded, engines
from softwarp.host import timesheet
from softwarp.host.word_functions import words_of
from softwarp.loading.binary import WORKER
from softwarp.loading.worker_process import WorkerProcess
from softwarp.settings import Tier
from softwarp.supervision import Fact, note
from softwarp.targets import occupancy

if TYPE_CHECKING:
    from softwarp.devices.launching import CpuKernel

# In nanoseconds: what compiling takes for any kernel, and for each operation of its IR.
_COMPILE_TIME, _TIME_PER_OPERATION = 60_000_000, 200_000
_DEBUGGED_TIME = 1_500_000_000  # more, since only the interpreter can stop in a thread at fault
_LARGE_LAUNCH = 2**16  # threads; if the compiled tier is forced, it waits for the rivals too
_ANY_COUNT = 2**64 - 1
_PER_LAUNCH = struct.Struct(f"<{len(Launch) - Launch.GRID_X}Q")
_HEAP_SERVICES = {Service.ALLOCATE, Service.ALLOCATE_ALIGNED, Service.FREE}
_packets, _tags = count(), count(1)
by_tag: "weakref.WeakValueDictionary[int, Code]" = weakref.WeakValueDictionary()


class Code:
    """It starts in the interpreter, unless its compiled code is in the cache."""

    def __init__(self, owner: "CpuKernel", variant: Variant) -> None:
        module, kernel, tier = owner.module, owner.manifest, settings.tier()
        self.module, self.name, self.variant = module, kernel["name"], variant
        plain = variant._replace(debugged=False)
        self._build = Compile(self.name, plain, settings.compiler_options())
        if variant.debugged:  # under the checks, the two would not have the same probes
            tier = Tier.INTERPRETER if plain.is_traced or tier is Tier.INTERPRETER else Tier.AUTO
        is_cached = (
            tier is Tier.AUTO and not variant.debugged and module.binary.has_code(self._build)
        )
        if tier is Tier.COMPILED or is_cached:
            first = Loaded(self._build, *module.binary.code(self._build))
        else:
            first = owner.bytecode(Encode(self.name, variant.as_interpreted, self._build.switches))
        self.tiers, self._candidates, promotion = [first], list[Candidate](), 0
        manifest = self.manifest = first.manifest
        if tier is Tier.AUTO and isinstance(first.build, Encode):
            candidate = self._offer(self._compile, manifest["operations"])
            candidate.promotion.compile_time += _DEBUGGED_TIME * variant.debugged
            promotion = candidate.address
        self._is_eager = tier is Tier.COMPILED and bool(manifest["rivals"])
        tag = next(_tags)
        by_tag[tag] = self
        self._implicit, self.static_shared = kernel.get("implicit"), kernel["shared_size"]
        self._cluster = kernel.get("required_cluster")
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
        needs_engines = any(Service(each).is_of_engine for each in manifest["services"])
        words = {
            Launch.STATIC_SHARED: shared_size,
            **dict(enumerate(variant.block, Launch.BLOCK_SIZE_X)),
            Launch.ARGUMENT_SIZE: kernel["argument_size"],
            Launch.MODULE_DATA: data.ordinary.address if data else 0,
            Launch.MANAGED_DATA: data.managed.address if data and data.managed else 0,
            Launch.HEAP: self._heap.handle if self._heap else 0,
            Launch.GUARDS: variant.guards,
            Launch.SERIAL: is_serial,
            Launch.SHUFFLE: module.backend.shuffle_key,
            Launch.MAY_GET_STUCK: variant.checks >> Check.BARRIER & 1,
            Launch.ENGINES: engines() if needs_engines else 0,
            Launch.ARCHITECTURE: variant.architecture,
            Launch.HARDWARE_SUMS: variant.hardware_sums,
            Launch.TAG: tag,
            Launch.USAGE: timesheet.open_row(lambda: self.demangled),
            Launch.PROMOTION: promotion,
            Launch.ARGUMENTS: manifest["uses_argument_address"],
        }
        self._words, self._first_words = words, self._words_of(first)
        self._describe_residence(None)
        # So many blocks fit whatever their registers. Only those that yield stay resident together.
        self.most_blocks = (
            module.binary.target.multiprocessors if manifest["yields"] else _ANY_COUNT
        )

    def _offer(self, compile: Callable[[WorkerProcess], bytes], operations: int) -> Candidate:
        candidate = Candidate(self.name, _COMPILE_TIME + _TIME_PER_OPERATION * operations, compile)
        self._candidates.append(candidate)
        self.module.backend.promoter.consider(candidate)
        return candidate

    def _compile(self, worker: WorkerProcess) -> bytes:
        """Gives the words that replace the interpreter's."""
        self.tiers.append(Loaded(self._build, *self.module.binary.code(self._build, worker)))
        return self._words_of(self.tiers[-1])

    def _words_of(self, code: Loaded) -> bytes:
        """Its rivals are compiled once it has run for long enough, unless the cache has them."""
        if not code.manifest["rivals"]:
            return code.words(self.variant.block)
        self._rivals = [
            self._build._replace(variant=self._build.variant._replace(lanes=lanes))
            for lanes in code.manifest["rivals"]
        ]
        contest = self._offer(self._compile_rivals, code.manifest["operations"])
        if all(map(self.module.binary.has_code, self._rivals)):
            self._settle_rivals()
        return code.words(self.variant.block, contest.address)

    def _compile_rivals(self, worker: WorkerProcess) -> bytes:
        rivals = [Loaded(each, *self.module.binary.code(each, worker)) for each in self._rivals]
        self.tiers += rivals
        entries = bytes(words_of(each.entry for each in rivals))
        return entries.ljust(8 * Launch.STATIC_SHARED, b"\0")

    def _settle_rivals(self) -> None:
        if not (contest := self._candidates[-1]).promotion.settled_at:
            self.module.backend.core.settle(contest.address, self._compile_rivals(WORKER))

    def _describe_residence(self, registers: int | None) -> None:
        target = self.module.binary.target
        blocks = occupancy.resident_blocks(target, math.prod(self.variant.block), 0, registers)
        words = self._words | {
            Launch.MULTIPROCESSORS: target.multiprocessors,
            Launch.BLOCKS_ON_EACH: blocks,
            Launch.SHARED_ON_EACH: target.shared_per_multiprocessor,
            Launch.SHARED_TAKEN: self.static_shared + target.reserved_shared,
            Launch.SHARED_UNIT: target.shared_unit,
        }
        rest = struct.pack(f"<{len(words)}Q", *(words[word] for word in sorted(words)))
        self.fixed_words = self._first_words + rest

    @property
    def demangled(self) -> str:
        return re.sub(
            r"\[abi:\w*\]", "", self.module.binary.demangled[self.name]
        )  # Numba's are long

    def culprit(self, failure: Failure) -> Culprit:
        binary, place = self.module.binary, None
        if failure.fault not in (Fault.ASSERTION, Fault.STOPPED):  # the first tells its own line
            traces = ((tier, tier.distances(failure.trace)) for tier in self.tiers)
            place = next(
                (binary.locate(tier.build, trace) for tier, trace in traces if trace), None
            )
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
        if math.prod(configuration.grid) > self.most_blocks:  # only now is ptxas worth its time
            self._describe_residence(self.module.binary.registers(self.name))
            self.most_blocks = _ANY_COUNT
        if self._is_eager and math.prod(configuration.grid + configuration.block) >= _LARGE_LAUNCH:
            self._is_eager = False
            self._settle_rivals()
        if self._implicit:
            arguments = filled(arguments, self._implicit, self._facts(configuration))
        watch = None
        if "tools" in self.manifest:
            assert observation.latest  # which asked for this code, though it may have just ended
            watch = observation.latest.watch(self, configuration, arguments)
        tools = (watch.handle, watch.debugger) if watch else (0, 0)
        # Code that cannot tell runs without its clusters.
        cluster = (
            (configuration.cluster or self._cluster) if self.manifest["sees_cluster"] else None
        )
        shape = int.from_bytes(bytes(cluster or ()), "little")
        words = _PER_LAUNCH.pack(
            *configuration.grid, configuration.shared, shape, cooperative, *tools
        )
        note(Fact.LAUNCHED)
        return self.fixed_words + words + arguments, watch
