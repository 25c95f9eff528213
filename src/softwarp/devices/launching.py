"""Kernels on the virtual GPU: which code a launch gets, and how Python waits for it."""

import codecs
import ctypes
import itertools
from typing import TYPE_CHECKING

from softwarp import settings
from softwarp.abi.kernels import DYNAMIC_STACK, MAX_STATIC_STACK
from softwarp.abi.protocol import KernelManifest, Variant
from softwarp.abi.requests import Encode
from softwarp.devices import observation
from softwarp.devices.backend import Configuration
from softwarp.devices.code import Code
from softwarp.devices.domains import Domain
from softwarp.devices.faults import describe_fault, failure_at
from softwarp.devices.limits import check_registers
from softwarp.devices.tiers import Loaded
from softwarp.errors import LaunchError, OutOfMemory
from softwarp.targets import MAX_GRID

if TYPE_CHECKING:
    from softwarp.devices.modules import CpuModule

# Below this many blocks along x, a thread's global index provably fits in 31 bits.
SMALL_GRID_X = 1 << 20
_LONGEST_TIMEOUT = 1e9  # seconds
_WAIT_SLICE = 50_000_000  # ns: how soon Python gets to handle Ctrl-C
_OUTPUT_CHUNK, _CHUNKS_PER_SLICE = 1 << 18, 64


def nanoseconds(timeout: float | None) -> int:
    """As the core takes it, with 0 for none."""
    return 0 if timeout is None else 1 + int(min(timeout, _LONGEST_TIMEOUT) * 1e9)


class CpuKernel:
    def __init__(self, module: "CpuModule", manifest: KernelManifest) -> None:
        self.module, self.manifest = module, manifest
        self._variants: dict[Variant, Code] = {}
        self._bytecode: dict[Variant, Loaded] = {}
        self._last: tuple[object, object, Code | None] = None, None, None

    def compiled(self, configuration: Configuration) -> Code:
        (last, before, code), module = self._last, self.module
        conditions = observation.current, module.backend.arena.guards, module.domain.stack_limit
        if not (code and last is configuration and before == conditions):
            code = self._choose(configuration, *conditions)
            self._last = configuration, conditions, code
        return code

    def _choose(
        self,
        configuration: Configuration,
        observer: observation.Observer | None,
        guards: int,
        stack_limit: int,
    ) -> Code:
        check_registers(self.module.binary, self.manifest, configuration.block)
        key = Variant(
            configuration.block,
            _most_grid_x(configuration),
            configuration.is_partial,
            shuffled=bool(self.module.backend.shuffle_key),
            guards=guards,
            dynamic_stack=_dynamic_stack(stack_limit),
            architecture=self.module.binary.target.architecture,
            hardware_sums=settings.hardware_sums(),
        )
        if observer:
            key = observer.instrument(self, key, configuration.shared)
        return self._variants.get(key) or self._variants.setdefault(key, Code(self, key))

    def bytecode(self, build: Encode) -> Loaded:
        """Blocks of every shape share it."""
        if build.variant not in self._bytecode:
            self._bytecode[build.variant] = Loaded(build, *self.module.binary.code(build))
        return self._bytecode[build.variant]

    def launch(self, configuration: Configuration, arguments: bytes) -> None:
        """An exception, such as that of Ctrl-C, stops the kernel."""
        backend, domain = self.module.backend, self.module.domain
        if "launchable" in self.manifest:
            raise LaunchError(
                f"`{self.manifest['name']}` launches kernels, which needs `softwarp run`"
            )
        if configuration.timeout is None and backend.default_timeout:
            configuration = configuration._replace(timeout=backend.default_timeout)
        code, core, node = self.compiled(configuration), backend.core, 0
        backend.promoter.keep_running()  # a fork has ended its threads
        words, watch = code.describe(configuration, arguments)
        try:
            printer = _Printer(domain) if code.prints else None
            if not (node := core.launch(domain.address, words, nanoseconds(configuration.timeout))):
                raise OutOfMemory("cannot launch: the host has no memory or threads left")
            while not (outcome := core.wait(node, _WAIT_SLICE)):
                if watch:
                    watch.collect()
                if printer:
                    printer.drain(is_final=False)
            if printer:
                printer.drain(is_final=True)
            failure = failure_at(outcome)
        finally:
            if node:
                core.drop(node)
            if watch:
                watch.close()
        if failure and not (watch and watch.reported_stuck):
            raise describe_fault(code.culprit(failure), configuration, failure, backend)


def _dynamic_stack(limit: int) -> int:
    """A power of two, so that few limits need code of their own. No GPU gives more than the cap,
    and a block's stacks must stay within reach of 32-bit offsets."""
    return min(max(DYNAMIC_STACK, 1 << (limit - 1).bit_length()), MAX_STATIC_STACK)


def _most_grid_x(configuration: Configuration) -> int:
    """The widest grid that can use the same code."""
    return SMALL_GRID_X if configuration.grid[0] <= SMALL_GRID_X else MAX_GRID[0]


class _Printer:
    """Writes through `sys.stdout`, so that notebooks and test runners see it."""

    def __init__(self, domain: Domain) -> None:
        self._domain, self._buffer = domain, ctypes.create_string_buffer(_OUTPUT_CHUNK)
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")

    def drain(self, is_final: bool) -> None:
        """While the kernel runs it may never stop printing, so only so much is taken."""
        take = self._domain.backend.core.take_output
        for _ in itertools.count() if is_final else range(_CHUNKS_PER_SLICE):
            size = take(self._domain.address, self._buffer, _OUTPUT_CHUNK)
            taken = ctypes.string_at(self._buffer, size)
            print(self._decoder.decode(taken, is_final and not size), end="", flush=True)
            if not size:
                return
