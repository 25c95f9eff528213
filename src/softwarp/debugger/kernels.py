"""A kernel's instructions, and where each is in the source."""

import re
from bisect import bisect
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

from softwarp.abi.protocol import FunctionPoints, Parameter, Place
from softwarp.debugger.scopes import Scope, Unit
from softwarp.errors import DebuggerError
from softwarp.tools.reports.findings import nearby
from softwarp.tools.reports.sources import is_of_library

_BREAK = re.compile(r"brkpt\b")


class Module:
    def __init__(self, name: str, texts: list[str], source: str, **_: object) -> None:
        """`source` is what it was compiled from, if no file holds that."""
        self.name, self._texts, self.source = name, texts, source

    def mentions(self, function: str) -> bool:
        """Whether its DWARF could have inlined copies of it."""
        return any(function.rpartition(":")[2] in unit.function_names for unit in self.units)

    @cached_property
    def units(self) -> list[Unit]:
        return [*filter(None, map(_unit_if_readable, self._texts))]


def _unit_if_readable(text: str) -> Unit | None:
    try:
        return Unit(text)
    except DebuggerError:  # there are still lines and registers
        return None


class Spot(NamedTuple):
    """Where an instruction is, for its own function or for one that it was inlined into."""

    function: str
    file: str
    line: int  # or 0 in machine code without lines
    scopes: tuple[Scope, ...] = ()  # outermost first
    is_of_source: bool = True  # or else it is a line of the module, though others have a source

    def __str__(self) -> str:
        return f"{nearby(self.file)}:{self.line}" if self.line else nearby(self.file)

    @property
    def is_users(self) -> bool:
        return self.is_of_source and not is_of_library(self.file)


@dataclass(eq=False)
class Function:
    module: Module
    facts: FunctionPoints
    points: range

    @cached_property
    def name(self) -> str:
        """Without its result, and its parameters."""
        plain = re.sub(r"\[abi:\w*\]|\(anonymous namespace\)::", "", self.facts["demangled"])
        return re.sub(r"^[\w ]+[*&]* ", "", re.sub(r"\((?:[^()]|\([^()]*\))*\)[ \w&]*$", "", plain))

    @cached_property
    def scope(self) -> Scope | None:
        symbol, line = self.facts["name"].partition(".")[0], self.facts["places"][0]["line"] or 0
        found = (unit.function(symbol) for unit in self.module.units)
        with suppress(DebuggerError):
            return next((scope for scope in found if scope and scope.has(line)), None)
        return None

    @cached_property
    def body(self) -> range:
        """Its points after the prologue, which gives its parameters their places."""
        lines = [place["line"] or 0 for place in self.facts["places"]]
        statements = self.scope.unit.sections.statements if self.scope else []
        start = next((line for line in statements if self.scope and self.scope.has(line)), 0)
        return self.points[bisect(lines, start) % len(lines) if start else 0 :]

    def slots_of(self, name: str) -> list[int]:
        return [slot for slot, (each, _) in enumerate(self.facts["registers"]) if each == name]


class Kernel:
    def __init__(
        self,
        module: Module,
        functions: list[FunctionPoints],
        lanes: int,
        parameters: list[Parameter],
        variables: dict[str, int],
        **_: Any,
    ) -> None:
        self.module, self.lanes, self.variables = module, lanes, variables
        self.parameters = {parameter["name"]: parameter for parameter in parameters}
        self.functions: list[Function] = []
        self.function_at: list[Function] = []
        self.places: list[Place] = []
        for facts in functions:
            first, count = len(self.places), len(facts["places"])
            self.functions.append(Function(module, facts, range(first, first + count)))
            self.function_at += [self.functions[-1]] * count
            self.places += facts["places"]
        self.leaders = {f.points[i] for f in self.functions for i in f.facts["leaders"]}
        self.built_in_stops = [p for p, at in enumerate(self.places) if _BREAK.match(at["text"])]
        self._has_source = any(place["source"] for place in self.places)
        self.spots = cache(self._spots)

    @property
    def name(self) -> str:
        return self.functions[0].name

    def lines(self, point: int) -> list[tuple[str, int]]:
        """As far as they are known without DWARF, which takes a while to read."""
        place = self.places[point]
        return place["source"] or [(self.module.name, place["line"] or 0)]

    def _spots(self, point: int) -> list[Spot]:
        """Innermost first."""
        function, lines = self.function_at[point], self.lines(point)
        if self._has_source and not self.places[point]["source"]:
            return [Spot(function.name, *lines[0], is_of_source=False)]
        around = function.scope.around(self.places[point]["line"] or 0) if function.scope else []
        groups = [*_by_call(around)][::-1]
        if len(groups) <= 1 < len(lines) or not groups:
            inlined = [Spot("(inlined)", *line) for line in lines[:-1]]
            return [*inlined, Spot(function.name, *lines[-1], groups[0] if groups else ())]
        calls = [lines[0], *filter(None, (group[0].call for group in groups))]
        names = [*(group[0].name for group in groups[:-1]), function.name]
        return [Spot(n, *call, group) for n, call, group in zip(names, calls, groups, strict=True)]

    def begins_line(self, point: int, level: int) -> bool:
        """Whether a statement begins here, at this level of inlining. The function's own is 0."""
        if point in self.leaders or point == self.function_at[point].body.start:
            return True
        here, before = (self.spots(p)[::-1][: level + 1] for p in (point, point - 1))
        return not here[-1].line or [s[:3] for s in here] != [s[:3] for s in before]


def _by_call(scopes: list[Scope]) -> Iterator[tuple[Scope, ...]]:
    starts = [i for i, scope in enumerate(scopes) if not i or scope.call]
    for start, end in zip(starts, [*starts[1:], len(scopes)], strict=False):
        yield tuple(scopes[start:end])


class Frame(NamedTuple):
    """One line of a backtrace."""

    kernel: Kernel
    point: int
    depth: int  # of the real call, from 1
    level: int  # of inlining within that, from 0

    @property
    def function(self) -> Function:
        return self.kernel.function_at[self.point]

    @property
    def place(self) -> Place:
        return self.kernel.places[self.point]

    @property
    def spot(self) -> Spot:
        return self.kernel.spots(self.point)[-1 - self.level]
