"""Assembles the DWARF sections of PTX, which are text, so that pyelftools can read them.

The address of a label in code is its line in the PTX. Each variable's name gets a made-up address.
"""

import inspect
import io
import re
from collections.abc import Iterator
from typing import Any

from elftools.dwarf.dwarfinfo import DebugSectionDescriptor, DwarfConfig, DWARFInfo

_SECTION = re.compile(r"^\s*\.section\s+\.(\w+)\s*\{([^}]*)\}", re.MULTILINE)
_LABEL = re.compile(r"\s*([\w$]+):")
_ITEM = re.compile(r"([\w$]+):|\.b(8|16|32|64)\s+([^\n/]+)|//.*")
_STATEMENT = re.compile(r"\s*\.loc\s+\d+\s+\d+\s+[1-9]")  # a prologue has no column
_FILE = re.compile(r'^\s*\.file\s+(\d+)\s+"(.*?)"(?:[ \t]*"(.*?)")?', re.MULTILINE)
_FIRST_SYMBOL, _SYMBOL_SPACING = 1 << 48, 1 << 32


class Sections:
    def __init__(self, text: str) -> None:
        bodies = {found[1]: found[2] for found in _SECTION.finditer(text)}
        lines = [*enumerate(text.split("\n"), 1)]
        self._labels = {found[1]: n for n, line in lines if (found := _LABEL.match(line))}
        self.statements = [n for n, line in lines if _STATEMENT.match(line)]  # where they begin
        self._symbols: list[str] = []
        for body in bodies.values():
            self._place_labels(body)
        self._contents = {name: b"".join(self._bytes(body)) for name, body in bodies.items()}
        self.files = {int(n): "/".join(filter(None, parts)) for n, *parts in _FILE.findall(text)}

    def _place_labels(self, body: str) -> None:
        offset = 0
        for label, bits, values in _ITEM.findall(body):
            if label:
                self._labels[label] = offset
            elif bits:
                offset += int(bits) // 8 * (1 + values.count(","))

    def _bytes(self, body: str) -> Iterator[bytes]:
        for _, bits, values in _ITEM.findall(body):
            for value in values.split(",") if bits else ():
                terms = re.findall(r"(-?)\s*([\w$.]+)", value)
                total = sum(self._value(word) * (-1 if minus else 1) for minus, word in terms)
                yield (total % (1 << int(bits))).to_bytes(int(bits) // 8, "little")

    def _value(self, word: str) -> int:
        if word[0].isdigit():
            return int(word, 0)
        if word[0] == ".":  # the start of a section
            return 0
        if word not in self._labels:
            self._labels[word] = _FIRST_SYMBOL + _SYMBOL_SPACING * len(self._symbols)
            self._symbols.append(word)
        return self._labels[word]

    def symbol_at(self, address: int) -> tuple[str, int] | None:
        """With the offset from it."""
        index, offset = divmod(address - _FIRST_SYMBOL, _SYMBOL_SPACING)
        return (self._symbols[index], offset) if 0 <= index < len(self._symbols) else None

    def open(self) -> Any:
        """The library has a parameter for each section that it knows."""

        def section(name: str) -> Any:
            content = self._contents.get(name)
            return content and DebugSectionDescriptor(io.BytesIO(content), name, 0, len(content), 0)

        names = [name for name in inspect.signature(DWARFInfo).parameters if name.endswith("_sec")]
        sections = {name: section(name.removesuffix("_sec")) or None for name in names}
        return DWARFInfo(DwarfConfig(True, "x64", 8), **sections)
