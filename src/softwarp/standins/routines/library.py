"""What every library that computes declares in the same way: its descriptor and its symbols."""

import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from softwarp.standins.bridge.entries import ENTRIES
from softwarp.standins.bridge.stand_in import Export, StandIn, Statuses


def folder_of(library: StandIn) -> Path:
    return Path(__file__).parents[1] / library.name.lower()


def lacking_symbols(library: StandIn) -> Iterator[str]:
    """In the file, braces stand for each of their alternatives, as in a shell."""
    for word in (folder_of(library) / "lacking.txt").read_text().split():
        parts = (part.split(",") for part in re.split("[{}]", word))
        yield from map("".join, itertools.product(*parts))


def computing_library(
    name: str, majors: Sequence[int], names: str, modules: str, statuses: Statuses
) -> StandIn:
    """An entry that is named `function@12` serves only the library with that major version."""

    def exports(major: int) -> Iterator[Export]:
        own = (each for each in library.entry_names() if "@" not in each)
        for symbol in dict.fromkeys([*own, *lacking_symbols(library)]):
            yield Export(symbol, f"{symbol}@{major}" if f"{symbol}@{major}" in ENTRIES else symbol)

    paths = [f"softwarp.standins.{name.lower()}.{module}" for module in modules.split()]
    library = StandIn(name, majors, names, paths, statuses, exports, is_preloaded=True)
    return library
