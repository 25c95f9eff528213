"""The instrumented places of a program."""

from collections.abc import Hashable
from dataclasses import dataclass, field

from softwarp.abi.tools import Event, Probe
from softwarp.ir import I1, I64, Builder, Const, Notice, Op, Reg, Site, Value

ALWAYS = Const(I1, 1)


@dataclass
class Tallied:
    """The tallies of one instruction. Each is the first of a pair: warps, and then threads."""

    issued: list[int] = field(default_factory=list)
    enabled: list[int] = field(default_factory=list)
    forks: list[int] = field(default_factory=list)  # branches, and then divergent ones


class Probes:
    def __init__(self) -> None:
        self.table: list[tuple[Site | None, list[int]]] = []
        self._numbers: dict[Hashable, int] = {}
        self.tallies = 0
        self.written: set[tuple[int, ...]] = set()  # as `written_arguments` gives them
        self.tallied: dict[Site, Tallied] = {}

    def add(self, site: Site | None, **facts: int) -> int:
        """Copies of an instruction share one. The facts are those of `Probe`."""
        words = [int(facts.get(word.name.lower(), 0)) for word in Probe]
        number = self._numbers.setdefault((site, *words), len(self.table))
        if number == len(self.table):
            self.table.append((site, words))
        return number


def note(b: Builder, event: Event, probe: int, *values: Value, guard: Value = ALWAYS) -> None:
    b.emit(Op.NOTE, (), (guard, *(b.resize(x, I64) for x in values)), Notice(event, probe))


@dataclass
class Points:
    """A function's instructions and registers, in the order of their numbers for the debugger."""

    function: str
    sites: list[Site]
    leaders: list[int]  # the positions of those that begin straight code
    registers: list[Reg]
