"""Who is to hear of launches: the innermost checker, and the innermost profiler."""

import threading
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple, Protocol

from softwarp.devices.ledger import Ledger, Region

if TYPE_CHECKING:
    from softwarp.tools.watching import Tools, Watch


class Checker(Protocol):
    checks: int  # a set of `Check`

    def found(self, watch: "Watch", record: Sequence[int]) -> bool:
        """Returns whether it is reported."""

    def left_on_heap(self, tools: "Tools", size: int, maker: int) -> None: ...

    def left_allocated(self, region: Region) -> None: ...

    def refused_to_host(self, ledger: Ledger, action: str, address: int, size: int) -> None: ...


class Profiler(Protocol):
    def wants(self, symbol: str, name: str) -> bool: ...

    def counted(self, watch: "Watch") -> None: ...


class Observers(NamedTuple):
    checker: Checker | None = None
    profiler: Profiler | None = None


current: Observers | None = None
devices: "weakref.WeakSet[Tools]" = weakref.WeakSet()
_entered: list[Observers] = []
_lock = threading.RLock()


def _choose(ending: Checker | None = None) -> None:
    global current
    before = current and current.checker
    checker = next((each.checker for each in reversed(_entered) if each.checker), None)
    profiler = next((each.profiler for each in reversed(_entered) if each.profiler), None)
    current = Observers(checker, profiler) if _entered else None
    collect(ending)
    for tools in list(devices) if checker is not before else ():
        tools.follow_memory(checker is not None)


def collect(ending: Checker | None = None) -> None:
    """What has been found so far. If a checker ends, what is still on the heap has leaked."""
    for tools in list(devices):
        tools.collect(ending)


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
