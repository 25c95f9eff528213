"""The virtual GPUs, their contexts, and what each host thread has made current."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from softwarp import settings
from softwarp.clients.numba import keep_lines
from softwarp.tools import observers
from softwarp.devices.cpu import CpuBackend
from softwarp.errors import CompileError, LoadError
from softwarp.host.once import Once
from softwarp.standins.cuda.handles import Handled
from softwarp.standins.cuda.status import Refusal, Status, require, status_of_error
from softwarp.supervision import Fact, note

CUDA_VERSION, CUDA_RELEASE, DRIVER_VERSION = 13_050, "13.5", "600.0.0"


class Context(Handled):
    UNKNOWN = Status.INVALID_CONTEXT

    def __init__(self, gpu: "Gpu", flags: int = 0) -> None:
        super().__init__()
        self.gpu, self.flags = gpu, flags
        self.active = True
        self.error = 0  # after a fault, every call gives this
        self.owned: dict[Handled, None] = {}
        self.peers: set[Context] = set()
        self.limits: dict[int, int] = {}
        self.default_streams: dict[int, Any] = {}  # the legacy one, and each thread's
        self.cache_preference = 0

    def reset(self) -> None:
        """All work must have finished."""
        for item in list(self.owned):
            item.destroy()
        self.error, self.peers, self.limits, self.default_streams = 0, set(), {}, {}


class Owned(Handled):
    """What ends with its context."""

    def __init__(self, context: Context | None = None) -> None:
        self.context = context or current()
        super().__init__()
        self.context.owned[self] = None

    def destroy(self) -> None:
        super().destroy()
        self.context.owned.pop(self, None)


class Gpu:
    def __init__(self, ordinal: int, physical: int) -> None:
        self.ordinal, self.physical = ordinal, physical
        self.architecture = settings.architecture()
        self.capacity, self.used = settings.memory_size(), 0
        self.primary, self.retained = Context(self), 0
        self.primary.active = False

    @property
    def name(self) -> str:
        return f"softwarp virtual GPU (sm_{self.architecture})"

    @property
    def uuid(self) -> bytes:
        return _uuid_of(self.physical)

    @property
    def uuid_text(self) -> str:
        return _uuid_text(self.physical)

    @property
    def bus_id(self) -> str:
        return f"0000:{self.physical + 1:02X}:00.0"


def _uuid_of(physical: int) -> bytes:
    return bytes([physical]) + b"softwarp".ljust(15, b"\0")


def _uuid_text(physical: int) -> str:
    digits = _uuid_of(physical).hex()
    return f"GPU-{digits[:8]}-{digits[8:12]}-{digits[12:16]}-{digits[16:20]}-{digits[20:]}"


def _visible(count: int) -> list[int]:
    """As in CUDA, the list ends at the first entry that names no device."""
    chosen: list[int] = []
    for word in os.environ.get("CUDA_VISIBLE_DEVICES", ",".join(map(str, range(count)))).split(","):
        word = word.strip()
        named = [
            i
            for i in range(count)
            if word == str(i) or (len(word) > 4 and _uuid_text(i).startswith(word))
        ]
        if len(named) != 1 or named[0] in chosen:
            break
        chosen += named
    return chosen


class Machine:
    """All GPUs share one arena and one pool, so each can reach the others' memory."""

    def __init__(self) -> None:
        self.gpus = [Gpu(i, physical) for i, physical in enumerate(_visible(settings.devices()))]
        require(self.gpus, Status.NO_DEVICE)
        if settings.journal():
            from softwarp.tools.reports.journal import join

            join()
        if observers.current:
            keep_lines()
        # Pinned and managed memory come from the arena too, and count against no GPU.
        self.backend = CpuBackend(settings.memory_size() * (len(self.gpus) + 2))


class _Thread(threading.local):
    def __init__(self) -> None:
        self.stack: list[Context] = []
        self.last_error = self.capture_mode = 0
        self.null_stream = 1  # the handle that 0 stands for
        self.accepts_pageable = self.passed_pageable = False  # in a launch by Triton


initialise = Once(Machine)
thread = _Thread()
_forked = False


def _note_fork() -> None:
    global _forked
    _forked = initialise.made is not None


os.register_at_fork(after_in_child=_note_fork)


def is_usable() -> bool:
    return initialise.made is not None and not _forked


def machine() -> Machine:
    """As with CUDA, a child that was forked after initialisation cannot use it."""
    if initialise.made is None or _forked:
        raise Refusal(Status.NOT_INITIALIZED)
    return initialise.made


def gpu(ordinal: int) -> Gpu:
    gpus = machine().gpus
    require(0 <= ordinal < len(gpus), Status.INVALID_DEVICE)
    return gpus[ordinal]


def current_even_if_failed() -> Context:
    if not thread.stack or _forked:
        machine()
        raise Refusal(Status.INVALID_CONTEXT)
    if not thread.stack[-1].active:
        raise Refusal(Status.CONTEXT_IS_DESTROYED)
    return thread.stack[-1]


def current() -> Context:
    context = current_even_if_failed()
    if context.error:
        raise Refusal(context.error)
    return context


def refuse(status: int) -> None:
    """Part of the program cannot run here. Whatever it computes from now on would be wrong, so its
    context gets a sticky error, and `softwarp run` fails even if the program never looks."""
    note(Fact.REFUSED)
    for context in thread.stack[-1:]:
        context.error = context.error or status


@contextmanager
def refusing() -> Iterator[None]:
    """For loading and compiling code that the program is about to use."""
    try:
        yield
    except (LoadError, CompileError) as error:
        refuse(status_of_error(error))
        raise


def choose_gpu(chosen: Gpu) -> None:
    """The runtime API keeps one reference to each primary context that it uses."""
    chosen.primary.active, chosen.retained = True, max(chosen.retained, 1)
    thread.stack[-1:] = [chosen.primary]


def prepare_runtime() -> None:
    if not (thread.stack and thread.stack[-1].active):
        choose_gpu(thread.stack[-1].gpu if thread.stack else initialise().gpus[0])
