"""The virtual GPUs of a process, and their contexts."""

import ctypes
import faulthandler
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from softwarp import settings
from softwarp.abi import core as core_records
from softwarp.devices import observation
from softwarp.devices.cpu import CpuBackend
from softwarp.devices.domains import Domain
from softwarp.devices.launching import nanoseconds
from softwarp.errors import CompileError, LoadError, OutOfMemory, WrongArchitecture
from softwarp.host.once import Once
from softwarp.standins.bridge.refusals import Refusal
from softwarp.standins.cuda import records
from softwarp.standins.cuda.attributes import attributes
from softwarp.standins.cuda.core import caller, check, driver, functions, native
from softwarp.standins.cuda.fatbins import registered_versions
from softwarp.standins.cuda.gpus import Gpu, visible
from softwarp.standins.cuda.handles import Handled
from softwarp.standins.cuda.numba_lines import keep_lines
from softwarp.standins.cuda.status import Status, require, status_of_error
from softwarp.supervision import Fact, note
from softwarp.targets.compatibility import usual_target


class Context(Handled):
    UNKNOWN = Status.INVALID_CONTEXT

    def __init__(self, backend: CpuBackend, gpu: Gpu) -> None:
        self.gpu, self.domain = gpu, Domain(backend, gpu.ordinal, is_sticky=True)
        self.record = self.domain.record
        super().__init__(self.record.handle)
        self.owned: dict[Handled, None] = {}
        self.peers: set[Context] = set()
        self.limits: dict[int, int] = {}
        self.cache_preference = 0
        _contexts[self.domain.address] = self

    def set_peers(self, peers: "set[Context]") -> None:
        self.peers, self.record.peers = peers, sum({1 << peer.gpu.ordinal for peer in peers})

    def reset(self) -> None:
        """Waits for its work, frees all that it has, and leaves it inactive."""
        finish_all(self)
        for item in list(self.owned):
            item.destroy()
        native().reset(self.domain.address)
        native().forget()
        self.domain.restore_defaults()
        self.peers, self.limits, self.cache_preference = set(), {}, 0


class Owned(Handled):
    """What ends with its context."""

    def __init__(self, context: Context | None = None) -> None:
        self.context = context or current()
        super().__init__()
        self.context.owned[self] = None

    def destroy(self) -> None:
        super().destroy()
        self.context.owned.pop(self, None)


class Machine:
    """All GPUs share one arena and one set of workers, and all are of one model."""

    def __init__(self) -> None:
        self.target = settings.asked_target() or usual_target(registered_versions())
        seen = enumerate(visible(settings.devices()))
        self.gpus = [Gpu(i, physical, self.target) for i, physical in seen]
        require(self.gpus, Status.NO_DEVICE)
        if settings.journal():
            from softwarp.tools.reports.journal import join

            join()
        if observation.current:
            keep_lines()
        # Pinned and managed memory come from the arena too, and count against no GPU.
        capacity = settings.memory_size() * (len(self.gpus) + 2)
        self.backend = CpuBackend(capacity, functions("softwarp_"))
        self.primaries = [Context(self.backend, gpu) for gpu in self.gpus]
        self.states = [self._describe(gpu) for gpu in self.gpus]
        self.default_pools = [state.pool for state in self.states]
        driver().timeout = nanoseconds(self.backend.default_timeout)
        native().explain_host_faults(faulthandler.is_enabled())

    def _describe(self, gpu: Gpu) -> records.Gpu:
        gpu.memory = core_records.Device.from_address(self.backend.core.device(gpu.ordinal))
        gpu.memory.capacity = gpu.capacity = min(gpu.capacity, self.backend.arena.capacity)
        known = attributes(gpu)
        values = [known.get(number, 0) for number in range(records.LAST_ATTRIBUTE + 1)]
        table = (ctypes.c_int * len(values))(*values)
        state = records.Gpu.from_address(native().describe_gpu(gpu.ordinal, table))
        state.primary = self.primaries[gpu.ordinal].domain.address
        state.pool = self.create_pool(core_records.Kind.DEVICE, gpu.ordinal)
        return state

    def create_pool(self, kind: int, device: int, most: int = 0) -> int:
        """Gives its handle."""
        if not (address := self.backend.core.create_pool(kind)):
            raise OutOfMemory("the host has no memory left")
        pool = core_records.Pool.from_address(address)
        pool.device, pool.most = device, most
        return pool.handle


initialise = Once(Machine)
_contexts: dict[int, Context] = {}  # by the addresses of their domains
_retired: deque[tuple[int, object]] = deque()
_retiring = threading.RLock()


def machine() -> Machine:
    if initialise.made is None or driver().is_forked:
        raise Refusal(Status.NOT_INITIALIZED)
    return initialise.made


def gpu(ordinal: int) -> Gpu:
    gpus = machine().gpus
    require(0 <= ordinal < len(gpus), Status.INVALID_DEVICE)
    return gpus[ordinal]


def primary(ordinal: int) -> Context:
    return machine().primaries[gpu(ordinal).ordinal]


def context_at(domain: int) -> Context:
    return _contexts[domain]


def current_even_if_failed() -> Context:
    machine()
    require(domain := caller().context, Status.INVALID_CONTEXT)
    require(_contexts[domain].record.is_active, Status.CONTEXT_IS_DESTROYED)
    return _contexts[domain]


def current() -> Context:
    context = current_even_if_failed()
    check(context.record.error)
    return context


def finish_all(context: Context | None = None) -> None:
    """Waits for the work of one context, or of all."""
    check(native().finish(context.domain.address if context else 0))
    retire(None)


def retire(needed: object) -> None:
    """Keeps the object at least until the work that has been submitted so far is done."""
    if not initialise.made or driver().is_forked:
        return
    core, ended = initialise.made.backend.core, []
    with _retiring:
        _retired.append((core.last_sequence(), needed))
        done = core.done_up_to()
        while _retired and _retired[0][0] <= done:
            ended.append(_retired.popleft())  # so that no finaliser runs in the middle of this


def refuse(status: int) -> None:
    """Part of the program cannot run here. Whatever it computes from now on would be wrong, so its
    context gets a sticky error, and `softwarp run` fails even if the program never looks."""
    note(Fact.REFUSED)
    if context := _contexts.get(caller().context):
        context.record.error = context.record.error or status


@contextmanager
def refusing() -> Iterator[None]:
    """For loading and compiling code that the program is about to use."""
    try:
        yield
    except WrongArchitecture:
        raise  # the GPU itself would answer so, and a program may be prepared for that
    except (LoadError, CompileError) as error:
        refuse(status_of_error(error))
        raise
