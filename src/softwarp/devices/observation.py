"""What a tool must offer in order to follow launches. The devices know nothing else of tools."""

from typing import TYPE_CHECKING, Protocol

from softwarp.abi.protocol import Variant
from softwarp.devices.backend import Configuration

if TYPE_CHECKING:
    from softwarp.devices.code import Code
    from softwarp.devices.cpu import CpuBackend
    from softwarp.devices.launching import CpuKernel


class Watch(Protocol):
    """One instrumented launch."""

    handle: int  # of a `struct tool`, or 0
    debugger: int  # a `struct debugger`, or 0

    @property
    def reported_stuck(self) -> bool:
        """Then the deadlock needs no error of its own."""

    def was_paused(self) -> bool:
        """By the debugger, since this was last asked."""

    def collect(self) -> None:
        """Passes on what has been found so far."""

    def close(self) -> None:
        """Once the launch has ended."""


class Observer(Protocol):
    def follow(self, backend: "CpuBackend") -> None: ...

    def instrument(self, kernel: "CpuKernel", plain: Variant, dynamic_shared: int) -> Variant: ...

    def watch(self, code: "Code", configuration: Configuration, arguments: bytes) -> Watch: ...


current: Observer | None = None
latest: Observer | None = None  # the same, but it stays when observation ends
backends: list["CpuBackend"] = []


def add_backend(backend: "CpuBackend") -> None:
    backends.append(backend)
    if observer := current:
        backend.arena.is_observed = True
        observer.follow(backend)


def choose(observer: Observer | None) -> None:
    global current, latest
    latest, current = observer or latest, observer
    for backend in backends:
        backend.arena.is_observed = observer is not None
