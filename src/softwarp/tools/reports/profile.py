"""Counts for each launch, kernel, line and instruction."""

import json
import operator
import os
import threading
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from softwarp.host.writing import write_whole
from softwarp.tools.reports.advice import advice_for
from softwarp.tools.reports.counters import completed, of_instruction
from softwarp.tools.reports.joining import joined
from softwarp.tools.reports.resources import Resources, as_data

VERSION = 1
MOST_LAUNCHES = 1000  # later ones count only towards their kernels


@dataclass(frozen=True)
class InstructionProfile:
    """The counts of one instruction of a module."""

    position: str
    text: str
    file: str
    line: int | None
    counters: dict[str, float]
    requests: list[dict[str, Any]]  # the most wasteful one of each access


@dataclass(frozen=True)
class LineProfile:
    """The counts of one line of source. Without line information, of one instruction."""

    file: str
    line: int | None
    text: str
    counters: dict[str, float]
    instructions: list[InstructionProfile]
    waste: float
    advice: list[str]


@dataclass
class _Counts:
    """Of one compiled kernel, over any number of launches."""

    description: dict[str, Any]
    counts: list[int]
    requests: dict[str, dict[str, Any]]
    resources: Resources | None = None

    def add(self, other: "_Counts") -> None:
        self.resources = _least_occupying([self, other])
        self.counts = [*map(operator.add, self.counts, other.counts)]
        for probe, request in other.requests.items():
            if request["wasted"] > self.requests.setdefault(probe, request)["wasted"]:
                self.requests[probe] = request


def _least_occupying(parts: Sequence[_Counts]) -> Resources | None:
    known = [part.resources for part in parts if part.resources]
    return min(known, key=lambda resources: resources.occupancy, default=None)


class _Counted:
    def __init__(self, parts: Sequence[_Counts]) -> None:
        self._parts, first = parts, parts[0].description
        self.kernel: str = first["name"]
        self.symbol: str = first["symbol"]
        self.resources = _least_occupying(parts)

    @property
    def _sources(self) -> dict[str, list[str]]:
        return {
            f: lines for part in self._parts for f, lines in part.description["sources"].items()
        }

    def _instructions(self) -> list[tuple[InstructionProfile, bool]]:
        """Those that ran, each with whether it has a line of source."""
        sums: dict[tuple[Any, ...], Counter[str]] = {}
        samples: dict[tuple[Any, ...], list[dict[str, Any]]] = {}
        for part in self._parts:
            code = part.description
            for each in code["instructions"]:
                if found := of_instruction(each, part.counts, code["tallies"], code["lanes"]):
                    key = tuple(each[n] for n in ("position", "text", "file", "line", "has_source"))
                    sums.setdefault(key, Counter()).update(found)
                    samples.setdefault(key, []).extend(
                        {n: access[n] for n in ("memory", "action", "size")} | request
                        for access in each["accesses"]
                        if (request := part.requests.get(str(access["probe"])))
                    )
        return [
            (
                InstructionProfile(key[0], key[1], key[2], key[3], completed(found), samples[key]),
                key[4],
            )
            for key, found in sums.items()
        ]

    @property
    def instructions(self) -> list[InstructionProfile]:
        return [instruction for instruction, _ in self._instructions()]

    @cached_property
    def counters(self) -> dict[str, float]:
        return _sum(self.instructions)

    @property
    def lines(self) -> list[LineProfile]:
        groups: dict[tuple[str, int, int], list[InstructionProfile]] = {}
        for i, (each, has_source) in enumerate(self._instructions()):
            groups.setdefault((each.file, each.line or 0, 0 if has_source else i + 1), []).append(
                each
            )
        found, sources, mended = [], self._sources, joined(self.instructions)
        for (file, line, alone), group in sorted(groups.items()):
            text = group[0].text if alone else "".join(sources[file][line - 1 : line])
            left = [(each.counters, each.requests) for each in group if each.position not in mended]
            advice = sorted(advice_for(left), reverse=True)
            waste, texts = sum(amount for amount, _ in advice), [words for _, words in advice]
            found.append(LineProfile(file, line or None, text, _sum(group), group, waste, texts))
        return found


def _sum(instructions: Sequence[InstructionProfile]) -> dict[str, float]:
    total: Any = Counter()
    for instruction in instructions:
        total.update({name: count for name, count in instruction.counters.items() if count})
    return completed(total)


class LaunchProfile(_Counted):
    """One launch: `kernel`, `symbol`, `grid`, `block`, `counters`, `lines` and `instructions`."""

    def __init__(self, counts: _Counts, grid: Sequence[int], block: Sequence[int]) -> None:
        super().__init__([counts])
        self.grid, self.block = tuple(grid), tuple(block)


class KernelProfile(_Counted):
    """All `launches` of one kernel. It has the members of a launch, but no grid or block."""

    def __init__(self, parts: Sequence[_Counts], launches: int) -> None:
        super().__init__(parts)
        self.launches = launches


def _stored_line(line: LineProfile) -> dict[str, Any]:
    def sparse(counted: LineProfile | InstructionProfile) -> dict[str, Any]:
        return vars(counted) | {"counters": {name: n for name, n in counted.counters.items() if n}}

    return sparse(line) | {"instructions": [*map(sparse, line.instructions)]}


class Profile:
    """What `profiling` has counted: its `kernels`, and the first 1,000 `launches`."""

    def __init__(self) -> None:
        self.launches: list[LaunchProfile] = []
        self._descriptions: dict[str, dict[str, Any]] = {}
        self._totals: dict[str, dict[str, _Counts]] = {}  # by symbol, and then by code
        self._launched: Counter[str] = Counter()
        self._lock = threading.Lock()

    def _add(self, entry: dict[str, Any]) -> None:
        key = entry["code"]
        if "description" in entry:
            self._descriptions[key] = entry["description"]
            return
        counts = _Counts(self._descriptions[key], entry["counts"], entry["requests"])
        if entry["resources"]:
            counts.resources = Resources(**entry["resources"])
        symbol, nothing = counts.description["symbol"], [0] * len(counts.counts)
        with self._lock:
            totals = self._totals.setdefault(symbol, {})
            totals.setdefault(key, _Counts(counts.description, nothing, {})).add(counts)
            self._launched[symbol] += 1
            if len(self.launches) < MOST_LAUNCHES:
                self.launches.append(LaunchProfile(counts, entry["grid"], entry["block"]))

    @property
    def kernels(self) -> list[KernelProfile]:
        """From the one with the most instructions on."""
        found = [
            KernelProfile([*parts.values()], self._launched[s]) for s, parts in self._totals.items()
        ]
        return sorted(
            found, key=lambda kernel: (-kernel.counters["warp_instructions"], kernel.symbol)
        )

    def _stored(self) -> dict[str, Any]:
        def common(counted: _Counted) -> dict[str, Any]:
            return {
                "kernel": counted.kernel,
                "symbol": counted.symbol,
                "counters": counted.counters,
                "resources": as_data(counted.resources),
            }

        return {
            "version": VERSION,
            "kernels": [
                common(each)
                | {"launches": each.launches, "lines": [*map(_stored_line, each.lines)]}
                for each in self.kernels
            ],
            "launches": [
                common(each) | {"grid": each.grid, "block": each.block} for each in self.launches
            ],
        }

    def to_json(self) -> str:
        """The text of `softwarp profile --json`, which can serve as a baseline."""
        return json.dumps(self._stored(), indent=1) + "\n"

    def to_html(self, path: "str | os.PathLike[str] | None" = None) -> str:
        """One page that needs no other file. It is also written, if a path is given."""
        from softwarp.tools.reports.page import page_for

        page = page_for(self._stored()["kernels"], [kernel._sources for kernel in self.kernels])
        if path is not None:
            write_whole(os.fspath(path), page.encode())
        return page

    def _repr_html_(self) -> str:
        from softwarp.tools.reports.page import framed

        return framed(self.to_html())

    def __str__(self) -> str:
        from softwarp.tools.reports.summary import summary

        return summary(self.kernels)

    __repr__ = __str__
