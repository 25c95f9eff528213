"""The instrumented launches that are under way."""

import threading
from typing import NamedTuple

from softwarp.abi.kernels import Fault
from softwarp.devices.faults import failure_at
from softwarp.devices.observation import Watch
from softwarp.standins.cuda.core import driver
from softwarp.standins.cuda.machine import Context, machine

_LINGERING = 500_000_000  # ns


class _Watched(NamedTuple):
    watch: Watch
    context: Context


_launches: dict[int, _Watched] = {}  # by their nodes
_lock = threading.RLock()


def follow(node: int, watch: Watch, context: Context) -> None:
    """Gives the launch time to end, so that a crash of the host loses nothing of it. One that takes
    longer may be waiting for the host, and then so may the later ones."""
    while not (_launches or machine().backend.core.wait(node, _LINGERING)) and watch.was_paused():
        pass
    with _lock:
        _launches[node] = _Watched(watch, context)
        driver().watched = True
    collect()


def collect() -> None:
    core = machine().backend.core
    with _lock:
        for node, (watch, context) in _launches.copy().items():
            if node not in _launches:  # the garbage collector has led here again meanwhile
                continue
            if not (outcome := core.wait(node, 0)):
                watch.collect()
                continue
            del _launches[node]
            watch.close()
            failure = failure_at(outcome)
            is_stuck = failure and failure.fault in (Fault.DEADLOCK, Fault.ILLEGAL_BARRIER)
            if failure and is_stuck and not watch.reported_stuck:
                core.fail_domain(context.domain.address, failure.fault, node)
            core.drop(node)
        driver().watched = bool(_launches)
