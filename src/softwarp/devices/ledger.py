"""What reports need to know of the core's regions: their names, and where they were made."""

import ctypes
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from softwarp.abi import core as records
from softwarp.abi.tools import State
from softwarp.errors import OutOfMemory
from softwarp.host.origins import Origin, here
from softwarp.host.word_functions import WordFunctions, start_of, words_of


class Part(NamedTuple):
    name: str
    start: int
    size: int


@dataclass(slots=True)
class Region:
    identity: int
    address: int = 0
    size: int = 0
    state: State = State.SET
    kind: int = 0
    parts: Sequence[Part] | None = None  # by address; then only these may be touched
    made: Origin = None
    freed: Origin = None


class Ledger:
    def __init__(self, core: WordFunctions) -> None:
        self._core = core
        self._notes: dict[int, Region] = {}  # by address, so that a reuse replaces the old ones
        self._tell_written: Callable[..., int] | None = None

    def origin(self) -> Origin:
        return here(native=self._tell_written is not None)

    def notes_on(self, record: records.Region) -> Region:
        notes = self._notes.get(record.address)
        if not notes or notes.identity != record.identity:
            notes = self._notes[record.address] = Region(record.identity)
        return notes

    def describe(self, record: records.Region, state: State, parts: Sequence[Part]) -> None:
        self.notes_on(record).parts = parts
        table = words_of(word for part in parts for word in part[1:])
        if not self._core.describe(ctypes.byref(record), state, start_of(table), len(parts)):
            raise OutOfMemory("the host has no memory left")

    def mirror_to(self, mirror: WordFunctions | None) -> None:
        """The checks' library keeps a copy of the regions for as long as it is named here."""
        names = ("add_region", "remove_region", "written")
        self._core.mirror_to(*(mirror.address_of(name) if mirror else 0 for name in names))
        self._tell_written = mirror.written if mirror else None

    def written(self, address: int, size: int) -> None:
        """By the host."""
        if tell := self._tell_written:
            tell(address, size, 0)

    def expose(self, address: int) -> None:
        """The region around it may now be written without the checks' knowledge."""
        self.written(address, 2**64 - 1)

    def _region(self, record: records.Region) -> Region:
        notes, state = self.notes_on(record), State(record.state)
        parts = None if state is State.FREED else notes.parts
        place = record.identity, record.address, record.size
        return Region(*place, state, record.kind, parts, notes.made, notes.freed)

    def nearest(self, address: int) -> Region | None:
        record = records.Region()
        is_any = self._core.nearest_region(address, ctypes.byref(record))
        return self._region(record) if is_any else None

    def in_use(self) -> list[Region]:
        """Oldest first."""
        listed = (records.Region * self._core.list_regions(0, 0))()
        count = self._core.list_regions(listed, len(listed))
        live = (r for r in listed[:count] if r.state != State.FREED and not r.is_dormant)
        return [self._region(record) for record in live][::-1]


def distance(address: int, start: int, size: int) -> int:
    return max(start - address, address - start - size + 1, 0)
