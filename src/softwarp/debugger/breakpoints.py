"""Breakpoints, and the points of each kernel that they stand for."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from softwarp.debugger.c_types import CType
from softwarp.debugger.expressions import check_syntax
from softwarp.debugger.kernels import Function, Kernel
from softwarp.debugger.launches import Launch, Thread
from softwarp.errors import DebuggerError


class Stop(NamedTuple):
    point: int
    level: int  # of inlining, at which the breakpoint's line is


@dataclass(eq=False)
class Breakpoint:
    """On a line, a function, or an instruction."""

    number: int
    location: str
    condition: str = ""
    hits: int = 0
    _stops: dict[Kernel, list[Stop]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not re.fullmatch(
            r".+:\d{1,9}|\*(0x[0-9a-f]{1,16}|\d{1,18})|[A-Za-z_$][^()]*(?<!:)", self.location
        ):
            raise DebuggerError("a breakpoint needs FILE:LINE, LINE, a function, or *POSITION")
        if self.condition:
            check_syntax(self.condition)

    def __str__(self) -> str:
        return self.location + f" if {self.condition}" * bool(self.condition)

    @property
    def is_unplaced(self) -> bool:
        return not any(self._stops.values())

    def stops_in(self, kernel: Kernel) -> list[Stop]:
        if kernel not in self._stops:
            self._stops[kernel] = [s for f in kernel.functions for s in self._in(kernel, f)]
        return self._stops[kernel]

    def _in(self, kernel: Kernel, function: Function) -> Iterator[Stop]:
        file, _, line = self.location.rpartition(":")
        if self.location[0] == "*":
            wanted = int(self.location[1:], 16 if "x" in self.location else 10)
            yield from (Stop(p, 0) for p in function.points if position_of(kernel, p) == wanted)
        elif line.isdecimal():
            yield from _at_line(kernel, function, file, int(line))
        else:
            yield from _at_function(kernel, function, re.sub(r"^.*\.\w+:", "", self.location))


def position_of(kernel: Kernel, point: int) -> int:
    """An instruction's line in text, or its offset in machine code."""
    return int(re.findall(r"0x[0-9a-f]+|\d+", kernel.places[point]["position"])[-1], 0)


def _is_file(path: str, given: str) -> bool:
    return f"/{path}".endswith(f"/{given}") or os.path.abspath(path) == os.path.abspath(given)


def _at_line(kernel: Kernel, function: Function, file: str, line: int) -> Iterator[Stop]:
    """A line without code stands for the function's next one."""
    paths = {path for point in function.points for path, _ in kernel.lines(point)}
    if not (paths := {path for path in paths if _is_file(path, file)}):
        return
    found = [
        (spot.line, Stop(point, level))
        for point in function.points
        for level, spot in enumerate(kernel.spots(point)[::-1])
        if spot.file in paths
    ]
    own = [number for number, stop in found if not stop.level]
    is_within = min(own, default=line) <= line <= max(own, default=-1)
    found = [each for each in found if each[1].point in function.body]
    if is_within and all(number != line for number, _ in found):
        line = min((n for n, stop in found if n > line and not stop.level), default=line)
    yield from _first_of_each(kernel, function, [stop for number, stop in found if number == line])


def _at_function(kernel: Kernel, function: Function, name: str) -> Iterator[Stop]:
    def is_named(full: str) -> bool:
        plain = re.sub(r"<.*>", "", full)
        return any(f"::{each}".endswith(f"::{name}") for each in (full, plain))

    if name == function.facts["name"] or is_named(function.name):
        yield Stop(function.body.start, 0)
    elif kernel.module.mentions(name):
        inlined = (
            Stop(point, level)
            for point in function.body
            for level, spot in enumerate(kernel.spots(point)[::-1])
            if level and is_named(spot.function)
        )
        yield from _first_of_each(kernel, function, [*inlined])


def _first_of_each(kernel: Kernel, function: Function, stops: list[Stop]) -> Iterator[Stop]:
    """Of each inlined copy. Optimised code may have several of a line, so each branch counts."""
    starts: dict[int, int] = {}
    for point in function.points:
        starts[point] = point if point in kernel.leaders else starts.get(point - 1, point)
    seen = set()
    for stop in stops:
        spots = kernel.spots(stop.point)[::-1][: stop.level + 1]
        copy = spots[-1].scopes[0] if spots[-1].scopes else (starts[stop.point], *spots)
        if copy not in seen:
            seen.add(copy)
            yield stop


@dataclass(eq=False)
class Watchpoint:
    number: int
    expression: str
    type: CType
    address: int
    thread: Thread  # whose shared or local memory is meant
    launch: Launch | None  # with which it ends, if it is in one of those
    hits: int = 0

    def __str__(self) -> str:
        return self.expression
