"""The functions, blocks and variables that one unit of PTX describes."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from elftools.dwarf.dwarf_expr import DWARFExprParser

from softwarp.debugger.dwarf_types import TYPE_TAGS, attribute, reading, tag_of
from softwarp.debugger.sections import Sections

_VARIABLES = ("variable", "formal_parameter")


@dataclass(eq=False)
class Scope:
    """A function, a block, or a call that was inlined."""

    unit: "Unit"
    entry: Any
    ranges: list[range]  # of lines in the PTX
    variables: list[Any] = field(default_factory=list)
    children: list["Scope"] = field(default_factory=list)

    def has(self, line: int) -> bool:
        return any(line in each for each in self.ranges)

    @property
    def name(self) -> str:
        return str(attribute(self.entry, "name", ""))

    @property
    def call(self) -> tuple[str, int] | None:
        """Where it was called, if it was inlined."""
        if tag_of(self.entry) != "inlined_subroutine":
            return None
        file = self.unit.sections.files.get(attribute(self.entry, "call_file"), "?")
        return file, attribute(self.entry, "call_line", 0)

    def around(self, line: int) -> list["Scope"]:
        """Itself, and then those within it that have the line."""
        inner = next((child for child in self.children if child.has(line)), None)
        return [self, *(inner.around(line) if inner else ())]


class Unit:
    @reading()
    def __init__(self, text: str) -> None:
        self.sections = Sections(text)
        self._dwarf = self.sections.open()
        self._functions: dict[str, Any] = {}
        self.function_names: set[str] = set()
        self.variables: dict[str, Any] = {}  # of the file
        self.types: dict[str, Any] = {}
        self.enumerators: dict[str, Any] = {}
        for unit in self._dwarf.iter_CUs():
            self._index(unit.get_top_DIE())

    def _index(self, parent: Any) -> None:
        for entry in parent.iter_children():
            tag, name = tag_of(entry), attribute(entry, "name")
            if tag == "subprogram" and name:
                self.function_names.add(name.partition("<")[0])
            if tag == "subprogram" and "DW_AT_low_pc" in entry.attributes:
                symbol = attribute(entry, "MIPS_linkage_name") or attribute(entry, "linkage_name")
                self._functions[symbol or name] = entry
            elif tag == "variable" and name and "DW_AT_location" in entry.attributes:
                self.variables[name] = entry
            elif tag == "enumerator":
                self.enumerators[name] = entry
            elif tag in (*TYPE_TAGS, "namespace"):
                if tag != "namespace" and name and not attribute(entry, "declaration"):
                    self.types.setdefault(name, entry)
                self._index(entry)

    @reading()
    def function(self, symbol: str) -> Scope | None:
        return self._scope(self._functions[symbol]) if symbol in self._functions else None

    def _scope(self, entry: Any) -> Scope:
        scope = Scope(self, entry, [*self._ranges(entry)])
        for child in entry.iter_children():
            if tag_of(child) in _VARIABLES and attribute(child, "name"):
                scope.variables.append(child)
            elif tag_of(child) in ("lexical_block", "inlined_subroutine"):
                scope.children.append(self._scope(child))
        return scope

    def _ranges(self, entry: Any) -> Iterator[range]:
        given = entry.attributes
        if "DW_AT_ranges" in given:
            listed = self._dwarf.range_lists().get_range_list_at_offset(given["DW_AT_ranges"].value)
            yield from (range(each.begin_offset, each.end_offset) for each in listed)
        elif "DW_AT_high_pc" in given:
            start, end = given["DW_AT_low_pc"].value, given["DW_AT_high_pc"]
            yield range(start, end.value + start * (end.form != "DW_FORM_addr"))

    @cached_property
    def _parser(self) -> Any:
        return DWARFExprParser(self._dwarf.structs)

    @reading()
    def locations(self, variable: Any) -> list[tuple[range, list[Any]]]:
        """The operations that find it, with the lines for which they hold."""
        given, parse = attribute(variable, "location", []), self._parser.parse_expr
        if not isinstance(given, int):
            return [(range(sys.maxsize), parse(given))]
        listed = self._dwarf.location_lists().get_location_list_at_offset(given)
        return [(range(e.begin_offset, e.end_offset), parse(e.loc_expr)) for e in listed]
