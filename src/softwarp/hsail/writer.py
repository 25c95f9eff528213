"""A module to BRIG."""

import struct
from collections.abc import Mapping
from itertools import accumulate
from typing import Any

from softwarp.hsail import layouts
from softwarp.hsail.entries import Entry, Executable, Instruction, Modifiers, Module, Operand
from softwarp.hsail.enumerations import Kind, Version
from softwarp.hsail.forms import KINDS, implied
from softwarp.hsail.layouts import FILE_HEADER, SECTION_HEADER, Layout

_SECTION_ALIGNMENT, _SLACK = 16, 7
_KIND_OF = {layout.holder: kind for kind, layout in (layouts.CODE | layouts.OPERANDS).items()}


def _padded(data: bytes | bytearray, alignment: int = 4) -> bytes:
    return bytes(data) + bytes(-len(data) % alignment)


def _kind(entry: Entry) -> Kind:
    if isinstance(entry, Instruction):
        given = entry.modifiers
        plain = Modifiers(given.opcode, type=given.type)
        if KINDS[given.opcode] is Kind.INST_MOD and given == plain._replace(**implied(plain)):
            return Kind.INST_BASIC
        return KINDS[given.opcode]
    return entry.kind if isinstance(entry, Executable) else _KIND_OF[type(entry)]


def write_brig(module: Module) -> bytes:
    return _Writer(module).file()


class _Writer:
    def __init__(self, module: Module) -> None:
        self.data, self.code, self.operands = self.sections = [
            # HSAILasm wants room for a few bytes after the name.
            bytearray(_padded(bytes(SECTION_HEADER.size) + name + bytes(_SLACK)))
            for name in layouts.SECTION_NAMES
        ]
        self.header_sizes = [*map(len, self.sections)]
        self.blobs: dict[bytes, int] = {}
        kinds = {entry: _kind(entry) for entry in module.walk()}
        sizes = (layouts.CODE[kind].packing.size for kind in kinds.values())
        self.bounds = [*accumulate(sizes, initial=len(self.code))]
        self.offsets = dict(zip(kinds, self.bounds, strict=False))
        for index, (entry, kind) in enumerate(kinds.items()):
            self.code += self.record(kind, layouts.CODE[kind], self.fields(entry, index))

    def fields(self, entry: Entry, index: int) -> dict[str, Any]:
        if isinstance(entry, Instruction):
            return entry.modifiers._asdict() | {"operands": entry.operands}
        if not isinstance(entry, Executable):
            return vars(entry)
        counts = [len(entry.outputs), len(entry.inputs), len(entry.body)]
        ends = [self.bounds[index + 1 + count] for count in accumulate(counts)]
        names = ("output_count", "input_count", "first_input", "first_in_body", "end")
        return vars(entry) | dict(zip(names, counts[:2] + ends, strict=True))

    def record(self, kind: Kind, layout: Layout, values: Mapping[str, Any]) -> bytes:
        numbers = [self.number(field.code, values[field.name]) for field in layout.fields]
        return layout.packing.pack(layout.packing.size, kind, *numbers)

    def number(self, code: str, value: Any) -> int:
        match code:
            case "text":
                return self.blob(value.encode(errors="surrogateescape"))
            case "bytes":
                return self.blob(value)
            case "entry":
                return self.offsets[value] if value else 0
            case "operand":
                return self.operand(value) if value else 0
            case "entries" | "operands":
                offsets = map(self.operand if code == "operands" else self.offsets.get, value)
                return self.blob(struct.pack(f"<{len(value)}I", *offsets))
        return int(value)

    def blob(self, data: bytes) -> int:
        if data not in self.blobs:
            self.blobs[data] = len(self.data)
            self.data += struct.pack("<I", len(data)) + _padded(data)
        return self.blobs[data]

    def operand(self, operand: Operand) -> int:
        kind = _KIND_OF[type(operand)]
        record = self.record(kind, layouts.OPERANDS[kind], vars(operand))
        self.operands += record
        return len(self.operands) - len(record)

    def file(self) -> bytes:
        for section, size, name in zip(
            self.sections, self.header_sizes, layouts.SECTION_NAMES, strict=True
        ):
            SECTION_HEADER.pack_into(section, 0, len(section), size, len(name))
        parts = [_padded(section, _SECTION_ALIGNMENT) for section in self.sections]
        *starts, size = accumulate(map(len, parts), initial=FILE_HEADER.size + 8 * len(parts))
        version = Version.BRIG_MAJOR, Version.BRIG_MINOR
        header = FILE_HEADER.pack(layouts.MAGIC, *version, size, len(parts), FILE_HEADER.size)
        return b"".join([header, struct.pack("<3Q", *starts), *parts])
