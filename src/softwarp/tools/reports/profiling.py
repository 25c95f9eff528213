"""Turns the profiler on, and turns each launch's tables into plain data for a `Profile`."""

import itertools
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from weakref import WeakKeyDictionary

from softwarp.abi.tools import Memory, Probe, Traffic
from softwarp.devices.code import Code
from softwarp.errors import SettingsError
from softwarp.tools.observers import Observers, observing
from softwarp.tools.reports.checking import require_virtual_gpu
from softwarp.tools.reports.profile import Profile
from softwarp.tools.reports.resources import as_data, resources_of
from softwarp.tools.reports.sources import at_place, lines_of
from softwarp.tools.reports.suppressions import kernel_matches
from softwarp.tools.reports.wording import coordinates
from softwarp.tools.watching import TRAFFIC_WORDS, Watch

_ROW_OF_BANKS = 128
_numbers = itertools.count()


class Profiler:
    def __init__(self, kernels: Sequence[str], sink: Callable[[dict[str, Any]], None]) -> None:
        self._kernels, self._sink = kernels, sink
        self._described: WeakKeyDictionary[Code, str] = WeakKeyDictionary()

    def wants(self, symbol: str, name: str) -> bool:
        patterns = self._kernels or ["*"]
        return any(kernel_matches(each, p) for p in patterns for each in (symbol, name))

    def counted(self, watch: Watch) -> None:
        code, (grid, block, *_) = watch.code, watch.configuration
        if code not in self._described:
            key = f"{os.urandom(8).hex()}.{next(_numbers)}"
            self._sink({"code": key, "description": _describe(code)})
            self._described[code] = key
        counts, requests = watch.tallies.tolist()[:-1], {}
        for probe in range(len(code.manifest["tools"]["probes"])):
            words = watch.traffic[probe * TRAFFIC_WORDS : (probe + 1) * TRAFFIC_WORDS]
            counts += words[: Traffic.WORST]
            if words[Traffic.WORST]:
                requests[str(probe)] = _request(words, grid, code.manifest["lanes"])
        launch = {"grid": grid, "block": block, "counts": counts, "requests": requests}
        resources = resources_of(code, watch.configuration)
        self._sink({"code": self._described[code], "resources": as_data(resources), **launch})


def _request(words: Sequence[int], grid: Sequence[int], lanes: int) -> dict[str, Any]:
    """Its addresses count from near the lowest, so that they are the same in every run."""
    mask, addresses = words[Traffic.MASK], words[Traffic.ADDRESSES :][:lanes]
    active = {lane: address for lane, address in enumerate(addresses) if mask >> lane & 1}
    base = min(active.values()) // _ROW_OF_BANKS * _ROW_OF_BANKS
    return {
        "wasted": words[Traffic.WORST] - 1,
        "block": coordinates(words[Traffic.BLOCK], grid),
        "warp": words[Traffic.WARP],
        "offsets": [active[lane] - base if lane in active else None for lane in range(lanes)],
    }


def _describe(code: Code) -> dict[str, Any]:
    facts, binary = code.manifest["tools"], code.module.binary
    accesses: dict[int | None, list[dict[str, Any]]] = {}
    for number, (index, words) in enumerate(facts["probes"]):
        if words[Probe.READS] or words[Probe.WRITES]:
            plain = "store" if words[Probe.WRITES] else "load"
            action = "atomic" if words[Probe.IS_ATOMIC] else plain
            memory = Memory(words[Probe.MEMORY]).name.lower()
            access = {
                "probe": number,
                "memory": memory,
                "action": action,
                "size": words[Probe.SIZE],
            }
            accesses.setdefault(index, []).append(access)
    instructions = []
    for counted in sorted(facts["instructions"], key=lambda each: each["place"]):
        place = facts["places"][counted["place"]]
        where = at_place(place, binary)
        instructions.append({
            **counted, "position": place["position"], "text": place["text"], "file": where.file,
            "line": where.line, "has_source": bool(where.calls),
            "accesses": accesses.get(counted["place"], []),
        })  # fmt: skip
    files = {str(each["file"]) for each in instructions if each["has_source"]}
    return {
        "name": code.demangled,
        "symbol": code.name,
        "lanes": code.manifest["lanes"],
        "tallies": facts["tallies"],
        "instructions": instructions,
        "sources": {file: lines_of(file, binary) for file in sorted(files)},
    }


@contextmanager
def profiling(kernels: Iterable[str] | str | None = None) -> Iterator[Profile]:
    """Counts the launches within, or only those of kernels whose names match these patterns."""
    require_virtual_gpu("profiled")
    patterns = (
        [*kernels]
        if isinstance(kernels, Iterable) and not isinstance(kernels, str)
        else [kernels] * (kernels is not None)
    )
    if not all(isinstance(pattern, str) for pattern in patterns):
        raise SettingsError(f"`kernels` is a pattern or a list of them, not {kernels!r}")
    profile = Profile()
    with observing(Observers(profiler=Profiler([*map(str, patterns)], profile._add))):
        yield profile
