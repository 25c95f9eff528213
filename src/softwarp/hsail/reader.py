"""BRIG to a module. Every offset is checked, and the work is bounded by the file's size."""

import io
import struct
from typing import Any

from elftools.elf.elffile import ELFFile

from softwarp.errors import LoadError
from softwarp.hsail import layouts
from softwarp.hsail.entries import (
    Entry,
    Executable,
    Instruction,
    Modifiers,
    Module,
    Operand,
    Variable,
)
from softwarp.hsail.enumerations import Kind, Version
from softwarp.hsail.forms import KINDS, implied
from softwarp.hsail.layouts import FILE_HEADER, RECORD_HEADER, SECTION_HEADER, Field, Layout

_NESTING = 3  # an image, in an array, in an aggregate
_MOST_SHARED_BYTES = 1 << 30


def read_brig(data: bytes, file: str) -> Module:
    start = _start_in_elf(data, file) if data.startswith(b"\x7fELF") else 0
    return _Reader(data, file, start).read()


def _start_in_elf(data: bytes, file: str) -> int:
    try:
        sections = ELFFile(io.BytesIO(data)).iter_sections()
        starts = [int(section["sh_offset"]) for section in sections if section.name == ".brig"]
    except Exception as error:  # pyelftools raises many kinds on a damaged file
        raise LoadError(f"{file}, offset 0: the ELF file is damaged ({error})") from None
    if not starts:
        raise LoadError(f"{file}, offset 0: the ELF file has no section `.brig`")
    return starts[0]


class _Section:
    def __init__(self, name: str, start: int, header_size: int, size: int) -> None:
        self.name, self.start, self.first, self.end = name, start, start + header_size, start + size


class _Reader:
    """Positions are offsets in the file."""

    def __init__(self, data: bytes, file: str, start: int) -> None:
        self.bytes, self.module = data, Module(file, [], from_text=False)
        self.error, self.end = self.module.error, len(data)
        if data[start : start + 8] != layouts.MAGIC:
            raise self.error(start, "this is not BRIG")
        _, major, minor, size, count, index = self.unpack(FILE_HEADER, start, "the header")
        if (major, minor) != (Version.BRIG_MAJOR, Version.BRIG_MINOR):
            raise self.error(start + 8, f"BRIG {major}.{minor} is unknown; only 1.0 is supported")
        if start + size > len(data):
            raise self.error(len(data), f"the file is cut short: it should have {size:,} bytes")
        if count < len(layouts.SECTION_NAMES):
            raise self.error(start + FILE_HEADER.size - 12, f"there are only {count} sections")
        self.end = start + size
        starts = self.unpack(struct.Struct("<3Q"), start + index, "the index of sections")
        self.data, self.code, self.operands = (
            self.section(start + at, name)
            for at, name in zip(starts, layouts.SECTION_NAMES, strict=True)
        )
        self.entries: dict[int, Entry] = {}
        self.blobs: dict[int, bytes] = {}
        # Records may share what they refer to, so a small file could stand for a huge module.
        self.links_left, self.bytes_left = 8 * size, _MOST_SHARED_BYTES + size

    def unpack(self, packing: struct.Struct, at: int, what: str) -> tuple[Any, ...]:
        if at + packing.size > self.end:
            raise self.error(min(at, self.end), f"the file ends inside {what}")
        return packing.unpack_from(self.bytes, at)

    def section(self, at: int, name: bytes) -> _Section:
        what = f"the section `{name.decode()}`"
        size, header_size, length = self.unpack(SECTION_HEADER, at, what)
        named = at + SECTION_HEADER.size
        if length != len(name) or not self.bytes.startswith(name, named):
            raise self.error(at, f"{what} should be here")
        if not SECTION_HEADER.size + length <= header_size <= size <= self.end - at or size % 4:
            raise self.error(at, f"{what} has an impossible size")
        return _Section(name.decode(), at, header_size, size)

    def inside(self, section: _Section, offset: int, holder: int) -> int:
        at = section.start + offset
        if not section.first <= at <= section.end - 4 or offset % 4:
            raise self.error(holder, f"{offset:#x} is no offset of a record in `{section.name}`")
        return at

    def record(
        self, section: _Section, at: int, known: dict[Kind, Layout]
    ) -> tuple[Kind, Layout, list[int]]:
        size, kind = self.unpack(RECORD_HEADER, at, "a record")
        if kind not in known:
            raise self.error(at, f"{kind:#x} is no kind of record in `{section.name}`")
        layout = known[kind]
        if size < layout.packing.size or size % 4 or at + size > section.end:
            raise self.error(at, f"a record of the kind {Kind(kind).name} cannot have {size} bytes")
        return Kind(kind), layout, [*layout.packing.unpack_from(self.bytes, at)[2:]]

    def read(self) -> Module:
        at, unlinked, spans = self.code.first, [], {}
        while at < self.code.end:
            size, number = self.unpack(RECORD_HEADER, at, "a record")
            if number != Kind.NONE or not size or size % 4:
                kind, layout, numbers = self.record(self.code, at, layouts.CODE)
                values = {}
                for field, value in zip(layout.fields, numbers, strict=True):
                    if field.code in ("operand", "operands"):  # which may refer to later entries
                        unlinked.append((at, field, value))
                    else:
                        values[field.name] = self.value(field, value, at, ())
                if layout.holder is Executable:
                    names = ("output_count", "input_count", "first_input", "first_in_body", "end")
                    spans[at], values["kind"] = [values.pop(name) for name in names], kind
                self.entries[at] = self.entry(kind, layout, values, at)
            at += size
        for at, field, value in unlinked:
            setattr(self.entries[at], field.name, self.value(field, value, at, ()))
        self.nest(spans)
        return self.module

    def entry(self, kind: Kind, layout: Layout, values: dict[str, Any], at: int) -> Entry:
        if layout.holder is Instruction:
            modifiers = Modifiers(**values)
            wanted = KINDS[modifiers.opcode]
            if (kind, wanted) == (Kind.INST_BASIC, Kind.INST_MOD):
                modifiers = modifiers._replace(**implied(modifiers))
            elif kind is not wanted:
                raise self.error(at, f"{modifiers.opcode.name} is no instruction of {kind.name}")
            return Instruction(modifiers, [], place=at)
        values |= {field.name: [] for field in layout.fields if field.code == "operands"}
        entry: Entry = layout.holder(**values, place=at)
        return entry

    def nest(self, spans: dict[int, list[int]]) -> None:
        """Gives each executable the entries that follow it."""
        rest = [*reversed(self.entries.values())]
        while rest:
            self.module.entries.append(entry := rest.pop())
            if not isinstance(entry, Executable):
                continue
            outputs, inputs, _, _, end = spans[entry.place]
            end += self.code.start
            if not entry.place < end <= self.code.end:
                raise self.error(entry.place, "the offset of the next entry is out of range")
            while rest and rest[-1].place < end:
                entry.body.append(rest.pop())
            parameters = [v for v in entry.body[: outputs + inputs] if isinstance(v, Variable)]
            if len(parameters) != outputs + inputs:
                raise self.error(entry.place, "its parameters do not follow this executable")
            entry.outputs, entry.inputs = parameters[:outputs], parameters[outputs:]
            del entry.body[: len(parameters)]

    def value(self, field: Field, number: int, at: int, path: tuple[int, ...]) -> Any:
        """`path` is the operands that lead here."""
        match field.code:
            case "text":
                return self.blob(number, at).decode(errors="surrogateescape")
            case "bytes":
                return self.blob(number, at)
            case "entry":
                return self.target(number, at) if number or field.name == "target" else None
            case "operand":
                return self.operand(number, at, path) if number else None
            case "entries":
                return [self.target(offset, at) for offset in self.offsets(number, at)]
            case "operands":
                return [self.operand(offset, at, path) for offset in self.offsets(number, at)]
        try:
            return field.convert(number)
        except ValueError:
            raise self.error(at, f"{number} is no value of the field `{field.name}`") from None

    def blob(self, offset: int, holder: int) -> bytes:
        if not offset:
            return b""
        if offset not in self.blobs:
            at = self.inside(self.data, offset, holder)
            end = at + 4 + int.from_bytes(self.bytes[at : at + 4], "little")
            if end > self.data.end:
                raise self.error(at, "these bytes reach past the end of their section")
            self.blobs[offset] = self.bytes[at + 4 : end]
        self.bytes_left -= len(self.blobs[offset])
        if self.bytes_left < 0:
            raise self.error(holder, "the same bytes are referred to too many times")
        return self.blobs[offset]

    def offsets(self, offset: int, holder: int) -> tuple[int, ...]:
        blob = self.blob(offset, holder)
        self.links_left -= len(blob) // 4
        if len(blob) % 4:
            raise self.error(holder, f"a list of offsets cannot have {len(blob)} bytes")
        if self.links_left < 0:
            raise self.error(holder, "the same lists are referred to too many times")
        return struct.unpack(f"<{len(blob) // 4}I", blob)

    def target(self, offset: int, holder: int) -> Entry:
        if (entry := self.entries.get(self.code.start + offset)) is None:
            raise self.error(holder, f"{offset:#x} is no offset of a record in `hsa_code`")
        return entry

    def operand(self, offset: int, holder: int, path: tuple[int, ...]) -> Operand:
        at = self.inside(self.operands, offset, holder)
        if at in path:
            raise self.error(at, "this operand is part of itself")
        if len(path) == _NESTING:
            raise self.error(at, "operands are nested too deeply")
        _, layout, numbers = self.record(self.operands, at, layouts.OPERANDS)
        fields = zip(layout.fields, numbers, strict=True)
        operand: Operand = layout.holder(
            **{field.name: self.value(field, number, at, (*path, at)) for field, number in fields}
        )
        return operand
