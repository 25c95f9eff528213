"""The source's lines, from DWARF."""

import posixpath
from bisect import bisect
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from elftools.elf.elffile import ELFFile

from softwarp.ir.nodes import SourceLine


class _Stretch(NamedTuple):
    start: int
    end: int
    file: str
    line: int


@lru_cache(maxsize=4)
def _lines_of(path: str) -> "tuple[Lines, bool]":
    with open(path, "rb") as file:
        elf: Any = ELFFile(file)
        return Lines(elf), elf["e_type"] == "ET_DYN"


def host_lines(path: str, base: int, addresses: Sequence[int]) -> list[list[tuple[str, int]]]:
    try:
        lines, is_movable = _lines_of(path)
    except Exception:  # as in `Lines`
        return [[] for _ in addresses]
    found = (lines.at(address - base * is_movable) for address in addresses)
    return [source.chain if source else [] for source in found]


class Lines:
    def __init__(self, elf: Any) -> None:
        self._rows: list[_Stretch] = []
        self._inlined: list[_Stretch] = []  # with the place of the call, outermost first
        with suppress(Exception):  # the code runs as well without; the library raises many kinds
            dwarf = elf.get_dwarf_info()
            for unit in dwarf.iter_CUs():
                self._read(dwarf, unit)
        self._rows.sort()

    def _read(self, dwarf: Any, unit: Any) -> None:
        program = dwarf.line_program_for_CU(unit)
        first = int(program["version"] < 5)  # which number is the first file's, and folder's
        folders = [b""] * first + [*program["include_directory"]]
        files = ["?"] * first + [
            posixpath.join(folders[entry.dir_index] if entry.dir_index else b"", entry.name).decode(
                errors="replace"
            )
            for entry in program["file_entry"]
        ]
        rows = [entry.state for entry in program.get_entries() if entry.state]
        self._rows += (
            _Stretch(a.address, b.address, files[a.file], a.line)
            for a, b in pairwise(rows)
            if not a.end_sequence and a.line and a.address < b.address
        )
        for entry in unit.iter_DIEs():
            if entry.tag == "DW_TAG_inlined_subroutine":
                file, line = (entry.attributes[f"DW_AT_call_{x}"].value for x in ("file", "line"))
                self._inlined += (
                    _Stretch(*r, files[file], line) for r in _ranges(dwarf, unit, entry)
                )

    def at(self, address: int) -> SourceLine | None:
        index = bisect(self._rows, address, key=lambda row: row.start) - 1
        if index < 0 or address >= self._rows[index].end:
            return None
        found = None
        for stretch in (*self._inlined, self._rows[index]):
            if stretch.start <= address < stretch.end:
                found = SourceLine(stretch.file, stretch.line, found)
        return found


def _ranges(dwarf: Any, unit: Any, entry: Any) -> Iterator[tuple[int, int]]:
    values = {name: attribute.value for name, attribute in entry.attributes.items()}
    if "DW_AT_ranges" not in values:
        yield values["DW_AT_low_pc"], values["DW_AT_low_pc"] + values["DW_AT_high_pc"]
        return
    base = unit.get_top_DIE().attributes["DW_AT_low_pc"].value
    for item in dwarf.range_lists().get_range_list_at_offset(values["DW_AT_ranges"], unit):
        if hasattr(item, "base_address"):
            base = item.base_address
        else:
            origin = 0 if item.is_absolute else base
            yield origin + item.begin_offset, origin + item.end_offset
