"""The descriptor of a stand-in library. Adding a library takes one of these, and its entries."""

import errno
import importlib
import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from softwarp.errors import Error, NoAddressSpace, NoPortableCode, OutOfMemory
from softwarp.standins.bridge import raw
from softwarp.standins.bridge.entries import ENTRIES, Entry, bind
from softwarp.standins.bridge.refusals import DriverRefusal, InvalidValue, Refusal, Unsupported
from softwarp.supervision import Fact, note

_EXHAUSTED = (errno.ENOMEM, errno.EMFILE, errno.ENFILE)


class Export(NamedTuple):
    symbol: str
    called: str  # the name of its entry
    aliases: Sequence[str] = ()
    details: int = 0  # for the gate
    words: int = 0  # that the gate needs, if that is more than the entry takes


class Statuses(NamedTuple):
    invalid_value: int
    not_supported: int
    out_of_memory: int
    of_error: Callable[[Error], int]
    failed: int = 0  # when the driver refuses a library's work


class StandIn(NamedTuple):
    name: str  # as the linker's `-l` has it
    majors: Sequence[int]  # the newest first
    names: str  # a pattern for the start of its functions' and types' names
    modules: Sequence[str]  # which hold its entries, those that most programs need first
    statuses: Statuses
    listed: Callable[[int], Iterable[Export]] | None = None  # for each major; or else every entry
    sources: Sequence[str] = ()  # C of its own, relative to the package
    gate: str = "softwarp_call"
    is_versioned: bool = True  # whether each symbol has the soname as its version
    is_linked_to: bool = True  # or else programs are built against NVIDIA's own
    needs: str = ""  # another stand-in, whose functions programs look up through this one
    is_preloaded: bool = False  # for those that programs open by their full paths

    def soname(self, major: int) -> str:
        return f"lib{self.name}.so.{major}"

    def owns(self, name: str) -> bool:
        return bool(re.match(self.names, name))

    def entry(self, name: str) -> Entry | None:
        for module in self.modules:
            if name not in ENTRIES:
                importlib.import_module(module)
        return ENTRIES.get(name)

    def entry_names(self) -> list[str]:
        for module in self.modules:
            importlib.import_module(module)
        return [name for name in ENTRIES if self.owns(name)]

    def exports(self, major: int) -> Iterable[Export]:
        return self.listed(major) if self.listed else (Export(n, n) for n in self.entry_names())

    def handler(self, name: str) -> Callable[[bytes], int]:
        def lacking() -> None:
            raise raw.unsupported(name)

        return bind(self.entry(name) or Entry(lacking, {}), self._status_of)

    def _status_of(self, error: Exception) -> int:
        if isinstance(error, Refusal):
            return error.status
        if isinstance(error, InvalidValue):
            return self.statuses.invalid_value
        if isinstance(error, Unsupported):
            return self.statuses.not_supported
        if isinstance(error, DriverRefusal):
            return self.statuses.failed
        if isinstance(error, OutOfMemory | MemoryError):
            if isinstance(error, NoAddressSpace):
                raw.say_once(str(error))
            return self.statuses.out_of_memory
        if isinstance(error, OSError) and error.errno in _EXHAUSTED:
            return self.statuses.out_of_memory
        if not isinstance(error, Error):
            note(Fact.REFUSED)
            raise error  # a bug, which the C side prints
        if isinstance(error, NoPortableCode):
            note(Fact.REFUSED)
            raw.say_once(f"{error}. Build it under `softwarp run`, which makes nvcc keep the PTX")
        else:
            raw.say_once(str(error))
        return self.statuses.of_error(error)
