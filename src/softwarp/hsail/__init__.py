"""HSAIL 1.0 and BRIG, its binary form. Only the names here are public."""

from softwarp._text import decode_text
from softwarp.hsail import validation
from softwarp.hsail.entries import (
    Address,
    ArgBlockEnd,
    ArgBlockStart,
    Comment,
    Constant,
    ConstantList,
    Control,
    Entry,
    Executable,
    Extension,
    Fbarrier,
    Header,
    ImageConstant,
    Instruction,
    Label,
    Location,
    Modifiers,
    Module,
    Operand,
    Padding,
    Pragma,
    Reference,
    References,
    Register,
    SamplerConstant,
    String,
    Variable,
    Vector,
    Wavesize,
)  # fmt: skip
from softwarp.hsail.enumerations import (
    MAX_OPERANDS,
    WAVESIZE,
    Alignment,
    Allocation,
    AluModifier,
    AtomicOperation,
    CompareOperation,
    ControlDirective,
    Exceptions,
    ExecutableModifier,
    ImageChannelOrder,
    ImageChannelType,
    ImageGeometry,
    ImageQuery,
    Kind,
    Linkage,
    MachineModel,
    MemoryFenceSegment,
    MemoryModifier,
    MemoryOrder,
    MemoryScope,
    Pack,
    Profile,
    RegisterKind,
    Round,
    SamplerAddressing,
    SamplerCoordNormalization,
    SamplerFilter,
    SamplerQuery,
    SectionIndex,
    SegCvtModifier,
    Segment,
    VariableModifier,
    Version,
    Width,
)  # fmt: skip
from softwarp.hsail.opcodes import Opcode
from softwarp.hsail.parser import parse_text
from softwarp.hsail.printer import print_module
from softwarp.hsail.reader import read_brig
from softwarp.hsail.types import Type, TypeBits
from softwarp.hsail.validation import Problem
from softwarp.hsail.writer import write_brig

__all__ = [
    "MAX_OPERANDS", "WAVESIZE", "Address", "Alignment", "Allocation", "AluModifier", "ArgBlockEnd",
    "ArgBlockStart", "AtomicOperation", "Comment", "CompareOperation", "Constant", "ConstantList",
    "Control", "ControlDirective", "Entry", "Exceptions", "Executable", "ExecutableModifier",
    "Extension", "Fbarrier", "Header", "ImageChannelOrder", "ImageChannelType", "ImageConstant",
    "ImageGeometry", "ImageQuery", "Instruction", "Kind", "Label", "Linkage", "Location",
    "MachineModel", "MemoryFenceSegment", "MemoryModifier", "MemoryOrder", "MemoryScope",
    "Modifiers", "Module", "Opcode", "Operand", "Pack", "Padding", "Pragma", "Problem", "Profile",
    "Reference", "References", "Register", "RegisterKind", "Round", "SamplerAddressing",
    "SamplerConstant", "SamplerCoordNormalization", "SamplerFilter", "SamplerQuery", "SectionIndex",
    "SegCvtModifier", "Segment", "String", "Type", "TypeBits", "Variable", "VariableModifier",
    "Vector", "Version", "Wavesize", "Width", "parse", "read", "to_text", "validate", "write",
]  # fmt: skip


def parse(text: str | bytes, file: str = "<text>", *, check: bool = True) -> Module:
    """A module from text. `file` is its name in messages. Without `check` it may be invalid."""
    data = text.encode(errors="replace") if isinstance(text, str) else text
    module = parse_text(decode_text(data), file)
    return validation.require_valid(module) if check else module


def read(data: bytes, file: str = "<bytes>", *, check: bool = True) -> Module:
    """A module from BRIG, bare or inside ELF."""
    module = read_brig(bytes(data), file)
    return validation.require_valid(module) if check else module


def validate(module: Module) -> list[Problem]:
    """All that is wrong with a module, in order."""
    return validation.problems(module)


def write(module: Module) -> bytes:
    """A module as BRIG."""
    return write_brig(validation.require_valid(module))


def to_text(module: Module) -> str:
    """A module as the text of HSAIL."""
    return print_module(validation.require_valid(module))
