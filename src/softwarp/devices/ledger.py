"""Every range of memory that kernels may use, and those lately freed. The checks get a copy."""

import os
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from softwarp.abi.tools import State
from softwarp.host.origins import Origin, here


class Part(NamedTuple):
    name: str
    start: int
    size: int


@dataclass(eq=False, slots=True)
class Region:
    address: int
    size: int
    state: State = State.SET
    parts: Sequence[Part] | None = None  # by address; then only these may be touched
    made: Origin = None
    freed: Origin = None
    is_addressed: bool = False  # so that unchecked kernels may have written to it


class Mirror(Protocol):
    def add(self, region: Region) -> None: ...

    def remove(self, region: Region) -> None: ...

    def written(self, address: int, size: int, source: int) -> None: ...


class Ledger:
    def __init__(self) -> None:
        self.regions: dict[int, Region] = {}
        self.mirror: Mirror | None = None
        self._renew_lock()
        os.register_at_fork(after_in_child=self._renew_lock)

    def _renew_lock(self) -> None:
        self._lock = threading.RLock()  # the garbage collector may free memory at any time

    def origin(self) -> Origin:
        return here(native=self.mirror is not None)

    def mirror_to(self, mirror: Mirror | None) -> None:
        with self._lock:
            old, self.mirror = self.mirror, None
            regions = sorted(self.regions.copy().values(), key=lambda region: region.address)
            for region in reversed(regions):
                if old:
                    old.remove(region)
                if region.state is State.UNSET and region.is_addressed:
                    region.state = State.SET
            self.mirror = mirror
            for region in regions:
                if mirror and self.regions.get(region.address) is region:
                    self.put(region)

    def put(self, region: Region) -> None:
        """A new one, or one that has changed."""
        with self._lock:
            if self.mirror:
                self.mirror.remove(region)
                self.mirror.add(region)
            self.regions[region.address] = region

    def remove(self, address: int) -> None:
        with self._lock:
            region = self.regions.pop(address, None)
            if region and self.mirror:
                self.mirror.remove(region)

    def written(self, address: int, size: int, source: int = 0) -> None:
        """By the host, maybe as a copy of other memory."""
        if mirror := self.mirror:
            mirror.written(address, size, source)

    def expose(self, address: int) -> None:
        """The region around it may now be written without the checks' knowledge."""
        self.written(address, 2**64 - 1)

    def nearest(self, address: int) -> Region | None:
        regions = self.regions.copy().values()
        return min(regions, key=lambda r: distance(address, r.address, r.size), default=None)


def distance(address: int, start: int, size: int) -> int:
    return max(start - address, address - start - size + 1, 0)
