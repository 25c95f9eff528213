"""Memory that graphs allocate. Its address is fixed when the node is made, and stays the same."""

import weakref
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from softwarp.abi.core import Kind
from softwarp.standins.cuda.allocations import KeptMemory
from softwarp.standins.cuda.graphs import Graph
from softwarp.standins.cuda.machine import Context, machine, retire
from softwarp.standins.cuda.status import require
from softwarp.standins.cuda.work import ALLOCATE, FREE, Work


class _Allocation:
    def __init__(self, context: Context, size: int, kind: int) -> None:
        self.memory, self.device = KeptMemory(context, size, kind), context.gpu.ordinal
        self.region, self.region.is_dormant = self.memory.region, True
        self.nodes: weakref.WeakSet[Work] = weakref.WeakSet()
        self.has_free_node = False
        self.last_use: int | None = None  # a sequence number, for as long as it counts as used


@dataclass
class Usage:
    """One device's, in bytes."""

    used_peak: int = 0
    reserved: int = 0
    reserved_peak: int = 0


_allocations: dict[int, _Allocation] = {}  # by address
usages: defaultdict[int, Usage] = defaultdict(Usage)


def _sweep() -> None:
    for address, each in _allocations.copy().items():
        if not each.nodes and each.region.is_dormant:
            retire(_allocations.pop(address, None))


def used_on(device: int) -> int:
    _sweep()
    on_device = (each for each in _allocations.copy().values() if each.device == device)
    return sum(each.region.size for each in on_device if each.last_use is not None)


def trim(device: int) -> None:
    """What is neither allocated nor needed by a queued launch no longer counts."""
    done = machine().backend.core.done_up_to()
    for each in _allocations.copy().values():
        if each.device == device and each.region.is_dormant and (each.last_use or 0) <= done:
            each.last_use = None
    usages[device].reserved = used_on(device)


class MemoryWork(Work):
    def __init__(self, allocation: _Allocation) -> None:
        self.allocation, self.address = allocation, allocation.memory.address
        allocation.nodes.add(self)


class Allocate(MemoryWork):
    node_type = ALLOCATE

    def __init__(self, context: Context, size: int, kind: int = Kind.DEVICE) -> None:
        require(size)
        _sweep()
        super().__init__(_Allocation(context, size, kind))
        _allocations[self.address] = self.allocation


class Free(MemoryWork):
    node_type = FREE

    def __init__(self, address: int) -> None:
        require(address in _allocations)
        super().__init__(_allocations[address])

    def join(self, graph: Graph) -> None:
        require(not self.allocation.has_free_node)
        self.allocation.has_free_node = True


def allocate_and_free(steps: Sequence[MemoryWork], frees_first: bool) -> None:
    """What a launch does, as far as the host can tell. If it is refused, nothing has changed."""
    is_live: dict[_Allocation, bool] = {}
    for step in steps:
        was_live = is_live.get(step.allocation, not step.allocation.region.is_dormant)
        require(was_live if isinstance(step, Free) else frees_first or not was_live)
        is_live[step.allocation] = isinstance(step, Allocate)
    for allocation, lives in is_live.items():
        allocation.region.is_dormant = not lives


def count_use(steps: Iterable[MemoryWork]) -> None:
    """After a launch or an upload."""
    devices = set()
    for step in steps:
        step.allocation.last_use = machine().backend.core.last_sequence()
        devices.add(step.allocation.device)
    for device in devices:
        usage, used = usages[device], used_on(device)
        usage.used_peak, usage.reserved = max(usage.used_peak, used), max(usage.reserved, used)
        usage.reserved_peak = max(usage.reserved_peak, usage.reserved)
