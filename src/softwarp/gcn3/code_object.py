"""A linked code object: its image in memory, its symbols, its notes and its relocations."""

import io
import struct
from bisect import bisect
from collections.abc import Iterator
from typing import Any, NamedTuple

from elftools.elf.elffile import ELFFile

from softwarp.abi.kernels import GIB, align_up
from softwarp.errors import LoadError
from softwarp.gcn3.chips import SUPPORTED, chip_of

_VERSIONS = range(2, 7)
_HSA = 64  # the operating system, in the header
_EXECUTABLE = 1
_KINDS = {"STT_FUNC": "function", "STT_OBJECT": "variable", "STT_LOOS": "old kernel"}
# The size of each that the loader applies, and the first of the address's bytes that it takes.
_RELOCATIONS = {1: (4, 0), 2: (4, 4), 3: (8, 0), 6: (4, 0), 13: (8, 0)}
_ISA_NOTE = (b"AMD", 3)


class Segment(NamedTuple):
    address: int
    size: int
    content: bytes
    file_offset: int
    is_code: bool


class Symbol(NamedTuple):
    address: int
    size: int
    kind: str


class Note(NamedTuple):
    file_offset: int
    content: bytes


class CodeObject:
    def __init__(self, name: str, content: bytes) -> None:
        self.name, self.content, self._reading = name, content, 0
        try:
            self.elf: Any = ELFFile(io.BytesIO(content))
            self._read()
        except LoadError:
            raise
        except Exception as error:  # the library raises many kinds
            raise self.damaged(self._reading, f"the ELF file is damaged: {error}") from None
        self._functions = sorted(
            (s.address, name) for name, s in self.symbols.items() if s.kind != "variable"
        )

    def _read(self) -> None:
        header = self.elf.header
        self.version, self.chip = self.content[8] + 2, chip_of(header["e_flags"])
        self._reading = header["e_shoff"]
        sections = list(self.elf.iter_sections())
        self.notes = {
            k: n for s in sections if s["sh_type"] == "SHT_NOTE" for k, n in self._notes(s)
        }
        if _ISA_NOTE in self.notes:
            self._reading, isa = self.notes[_ISA_NOTE]
            self.chip = "gfx{}{}{:x}".format(*struct.unpack_from("<3I", isa, 4))
        if self.chip not in SUPPORTED:
            known = ", ".join(SUPPORTED)
            raise LoadError(f"{self.name}: the code is for {self.chip}, and softwarp runs {known}")
        if self.content[7] != _HSA or self.version not in _VERSIONS:
            raise self.damaged(7, "this is no code object for HSA of the versions 2 to 6")
        self._reading = header["e_phoff"]
        self.segments = [
            self._segment(s) for s in self.elf.iter_segments() if s["p_type"] == "PT_LOAD"
        ]
        self.size = max((segment.address + segment.size for segment in self.segments), default=0)
        self.symbols: dict[str, Symbol] = {}
        self.relocations: list[tuple[int, int, int, int]] = []  # address, size, first byte, target
        for section in sections:
            self._reading = section["sh_offset"]
            if section["sh_type"] in ("SHT_SYMTAB", "SHT_DYNSYM"):
                self._take_symbols(self._within_file(section))
            elif section["sh_type"] == "SHT_RELA" and section.name == ".rela.dyn":
                self._take_relocations(self._within_file(section))

    def _within_file(self, section: Any) -> Any:
        if section["sh_offset"] + section["sh_size"] > len(self.content):
            raise self.damaged(section["sh_offset"], "a section reaches past the end of the file")
        return section

    def _notes(self, section: Any) -> Iterator[tuple[tuple[bytes, int], Note]]:
        at = self._within_file(section)["sh_offset"]
        end = at + section["sh_size"]
        while at + 12 <= end:
            owner_size, size, kind = struct.unpack_from("<3I", self.content, at)
            start = at + 12 + align_up(owner_size, 4)
            if start + size > end:
                raise self.damaged(at, "a note reaches past the end of its section")
            owner = self.content[at + 12 : start].rstrip(b"\0")
            yield (owner, kind), Note(start, self.content[start : start + size])
            at = start + align_up(size, 4)

    def _segment(self, header: Any) -> Segment:
        start, stored = header["p_offset"], header["p_filesz"]
        address, size = header["p_vaddr"], header["p_memsz"]
        if start + stored > len(self.content) or stored > size or address + size > 4 * GIB:
            raise self.damaged(self._reading, "a segment is cut short or impossibly large")
        is_code = bool(header["p_flags"] & _EXECUTABLE)
        return Segment(address, size, self.content[start : start + stored], start, is_code)

    def _take_symbols(self, table: Any) -> None:
        for symbol in table.iter_symbols():
            kind, place = _KINDS.get(symbol["st_info"]["type"]), symbol["st_shndx"]
            if symbol.name.endswith(".kd"):
                kind = "variable"
            if kind and isinstance(place, int):
                if symbol["st_value"] + symbol["st_size"] > self.size:
                    raise self.damaged(self._reading, f"`{symbol.name}` is outside the segments")
                self.symbols[symbol.name] = Symbol(symbol["st_value"], symbol["st_size"], kind)

    def _take_relocations(self, table: Any) -> None:
        symbols = self.elf.get_section(table["sh_link"])
        for entry in table.iter_relocations():
            symbol, kind = symbols.get_symbol(entry["r_info_sym"]), entry["r_info_type"]
            if kind not in _RELOCATIONS or entry["r_offset"] + _RELOCATIONS[kind][0] > self.size:
                raise self.damaged(self._reading, f"a relocation of type {kind} cannot be applied")
            if symbol["st_shndx"] != "SHN_UNDEF" or not symbol.name:
                target = symbol["st_value"] + entry["r_addend"]
                self.relocations.append((entry["r_offset"], *_RELOCATIONS[kind], target))
            elif symbol["st_info"]["bind"] != "STB_WEAK":
                raise LoadError(f"{self.name}: `{symbol.name}` is used, but not defined")

    def segment_at(self, address: int) -> Segment | None:
        return next((s for s in self.segments if 0 <= address - s.address < len(s.content)), None)

    def is_code(self, address: int) -> bool:
        segment = self.segment_at(address)
        return bool(segment and segment.is_code)

    def read(self, address: int, size: int) -> bytes:
        """Less, where the segment ends."""
        segment = self.segment_at(address)
        return segment.content[address - segment.address :][:size] if segment else b""

    def function_at(self, address: int) -> str | None:
        """The last that begins at or before it."""
        index = bisect(self._functions, address, key=lambda function: function[0])
        return self._functions[index - 1][1] if index else None

    def file_offset(self, address: int) -> int:
        segment = self.segment_at(address)
        return address - segment.address + segment.file_offset if segment else address

    def position(self, address: int) -> str:
        name = self.function_at(address) if self.is_code(address) else None
        within = f" ({name}+{address - self.symbols[name].address:#x})" if name else ""
        return f"offset {self.file_offset(address):#x}{within}"

    def error(self, address: int, cause: str) -> LoadError:
        return LoadError(f"{self.name}, {self.position(address)}: {cause}")

    def damaged(self, file_offset: int, cause: str) -> LoadError:
        return LoadError(f"{self.name}, offset {file_offset:#x}: {cause}")
