"""The layout of each of BRIG's records, for both the reader and the writer."""

import re
import struct
from collections.abc import Callable
from typing import Any, NamedTuple, get_args, get_type_hints

from softwarp.hsail import entries as e
from softwarp.hsail.enumerations import Kind

MAGIC = b"HSA BRIG"
# The magic, the version, the size, a hash, the count of sections and the offset of their index.
FILE_HEADER = struct.Struct("<8sIIQ64x4xIQ")
SECTION_HEADER = struct.Struct("<QII")  # its size, its header's size and its name's length
RECORD_HEADER = struct.Struct("<HH")  # its size and its kind
SECTION_NAMES = (b"hsa_data", b"hsa_code", b"hsa_operand")

# Offsets: of a string or of bytes, of a record, or of a list of records, by their sections.
LINKS = ("text", "bytes", "entry", "operand", "entries", "operands")


class Field(NamedTuple):
    name: str
    code: str  # one of LINKS, or else a code of `struct`
    convert: Callable[[int], Any]


class Layout(NamedTuple):
    holder: type
    fields: tuple[Field, ...]
    packing: struct.Struct  # with the record's header


def _flag(number: int) -> bool:
    if number > 1:
        raise ValueError
    return bool(number)


def _layout(holder: type, description: str) -> Layout:
    """Each word is `name:code`, or padding."""
    hints = get_type_hints(e.Modifiers if holder is e.Instruction else holder)
    fields, codes = [], RECORD_HEADER.format
    for name, code in re.findall(r"(?:(\w+):)?(\w+)", description):
        codes += "I" if code in LINKS else code
        hint = hints.get(name, int)
        if name:
            fields.append(Field(name, code, _flag if hint is bool else (*get_args(hint), hint)[0]))
    return Layout(holder, tuple(fields), struct.Struct(codes))


def _instruction(rest: str = "") -> Layout:
    return _layout(e.Instruction, f"opcode:H type:H operands:operands {rest}")


_EXECUTABLE = _layout(
    e.Executable,
    "name:text output_count:H input_count:H first_input:I first_in_body:I end:I "
    "is_definition:B linkage:B 2x",
)

CODE = {
    Kind.DIRECTIVE_ARG_BLOCK_END: _layout(e.ArgBlockEnd, ""),
    Kind.DIRECTIVE_ARG_BLOCK_START: _layout(e.ArgBlockStart, ""),
    Kind.DIRECTIVE_COMMENT: _layout(e.Comment, "text:text"),
    Kind.DIRECTIVE_CONTROL: _layout(e.Control, "control:H 2x operands:operands"),
    Kind.DIRECTIVE_EXTENSION: _layout(e.Extension, "text:text"),
    Kind.DIRECTIVE_FBARRIER: _layout(e.Fbarrier, "name:text is_definition:B linkage:B 2x"),
    Kind.DIRECTIVE_FUNCTION: _EXECUTABLE,
    Kind.DIRECTIVE_INDIRECT_FUNCTION: _EXECUTABLE,
    Kind.DIRECTIVE_KERNEL: _EXECUTABLE,
    Kind.DIRECTIVE_SIGNATURE: _EXECUTABLE,
    Kind.DIRECTIVE_LABEL: _layout(e.Label, "name:text"),
    Kind.DIRECTIVE_LOC: _layout(e.Location, "file:text line:I column:I"),
    Kind.DIRECTIVE_MODULE: _layout(
        e.Header, "name:text major:I minor:I profile:B model:B round:B x"
    ),
    Kind.DIRECTIVE_PRAGMA: _layout(e.Pragma, "operands:operands"),
    Kind.DIRECTIVE_VARIABLE: _layout(
        e.Variable,
        "name:text initial:operand type:H segment:B align:B dim:Q modifier:B linkage:B "
        "allocation:B x",
    ),
    Kind.INST_ADDR: _instruction("segment:B 3x"),
    Kind.INST_ATOMIC: _instruction("segment:B order:B scope:B operation:B equiv:B 3x"),
    Kind.INST_BASIC: _instruction(),
    Kind.INST_BR: _instruction("width:B 3x"),
    Kind.INST_CMP: _instruction("source_type:H ftz:B compare:B pack:B 3x"),
    Kind.INST_CVT: _instruction("source_type:H ftz:B round:B"),
    Kind.INST_IMAGE: _instruction("image_type:H coord_type:H geometry:B equiv:B 2x"),
    Kind.INST_LANE: _instruction("source_type:H width:B x"),
    Kind.INST_MEM: _instruction("segment:B align:B equiv:B width:B const:B 3x"),
    Kind.INST_MEM_FENCE: _instruction("order:B scope:B group_scope:B image_scope:B"),
    Kind.INST_MOD: _instruction("ftz:B round:B pack:B x"),
    Kind.INST_QUERY_IMAGE: _instruction("image_type:H geometry:B image_query:B"),
    Kind.INST_QUERY_SAMPLER: _instruction("sampler_query:B 3x"),
    Kind.INST_QUEUE: _instruction("segment:B order:B 2x"),
    Kind.INST_SEG: _instruction("segment:B 3x"),
    Kind.INST_SEG_CVT: _instruction("source_type:H segment:B nonull:B"),
    Kind.INST_SIGNAL: _instruction("signal_type:H order:B operation:B"),
    Kind.INST_SOURCE_TYPE: _instruction("source_type:H 2x"),
}

OPERANDS = {
    Kind.OPERAND_ADDRESS: _layout(e.Address, "symbol:entry register:operand offset:Q"),
    Kind.OPERAND_ALIGN: _layout(e.Padding, "align:B 3x"),
    Kind.OPERAND_CODE_LIST: _layout(e.References, "targets:entries"),
    Kind.OPERAND_CODE_REF: _layout(e.Reference, "target:entry"),
    Kind.OPERAND_CONSTANT_BYTES: _layout(e.Constant, "type:H 2x data:bytes"),
    Kind.OPERAND_CONSTANT_IMAGE: _layout(
        e.ImageConstant,
        "type:H geometry:B channel_order:B channel_type:B 3x width:Q height:Q depth:Q array:Q",
    ),
    Kind.OPERAND_CONSTANT_OPERAND_LIST: _layout(e.ConstantList, "type:H 2x elements:operands"),
    Kind.OPERAND_CONSTANT_SAMPLER: _layout(
        e.SamplerConstant, "type:H coord:B filter:B addressing:B 3x"
    ),
    Kind.OPERAND_OPERAND_LIST: _layout(e.Vector, "elements:operands"),
    Kind.OPERAND_REGISTER: _layout(e.Register, "kind:H number:H"),
    Kind.OPERAND_STRING: _layout(e.String, "text:text"),
    Kind.OPERAND_WAVESIZE: _layout(e.Wavesize, ""),
}
