"""Who is to hear of launches: the innermost checker, profiler and debugger."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from softwarp.abi.kernels import KIB
from softwarp.abi.protocol import Variant
from softwarp.abi.tools import Check
from softwarp.devices import observation
from softwarp.devices.backend import Configuration
from softwarp.devices.code import Code
from softwarp.devices.cpu import CpuBackend
from softwarp.devices.launching import CpuKernel
from softwarp.tools.labels import label_here
from softwarp.tools.watching import Checker, Profiler, Watch, tools_of

if TYPE_CHECKING:
    from softwarp.tools.debugging.agent import Agent


class Observers(NamedTuple):
    checker: Checker | None = None
    profiler: Profiler | None = None
    agent: "Agent | None" = None

    def follow(self, backend: CpuBackend) -> None:
        tools_of(backend).follow(self.checker)

    def instrument(self, kernel: CpuKernel, plain: Variant, dynamic_shared: int) -> Variant:
        symbol, static_shared = kernel.manifest["name"], kernel.manifest["shared_size"]
        checks = self.checker.checks if self.checker else 0
        spreads = checks >> Check.OUT_OF_BOUNDS & 1 and static_shared
        # It is rounded, so that few sizes of dynamic memory need code of their own.
        end = 1 << (static_shared + dynamic_shared + 4 * KIB).bit_length()
        name = kernel.module.binary.demangled[symbol]
        profile = bool(self.profiler and self.profiler.wants(symbol, name))
        return plain._replace(
            checks=checks,
            profile=profile,
            debugged=bool(self.agent),
            spread_from=end if spreads else 0,
        )

    def watch(
        self, code: Code, configuration: Configuration, arguments: bytes
    ) -> observation.Watch:
        watch = partial(Watch, code, configuration, arguments, self.checker, self.profiler)
        if not self.agent:
            return watch()
        is_checked = code.variant.checks or code.variant.profile
        return self.agent.follow(code, configuration, watch() if is_checked else None)


current = Observers()
_entered: list[Observers] = []
_lock = threading.RLock()


def _choose(ending: Checker | None = None) -> None:
    global current
    before = current.checker
    checker = next((each.checker for each in reversed(_entered) if each.checker), None)
    profiler = next((each.profiler for each in reversed(_entered) if each.profiler), None)
    agent = next((each.agent for each in _entered if each.agent), None)
    current = Observers(checker, profiler, agent)
    observation.choose(current if _entered else None)
    collect(ending)
    for backend in observation.backends if checker is not before else ():
        current.follow(backend)


def collect(ending: Checker | None = None) -> None:
    """What has been found so far. If a checker ends, what is still on a heap has leaked."""
    for backend in observation.backends:
        tools_of(backend).collect(ending)


def enter(observers: Observers) -> None:
    with _lock:
        _entered.append(observers)
        _choose()


@contextmanager
def observing(observers: Observers) -> Iterator[None]:
    try:
        enter(observers)
        yield
    finally:
        with _lock:
            _entered.remove(observers)
            _choose(observers.checker)


def label_if_checked(name: str) -> int:
    return label_here(name) if current.checker else 0
