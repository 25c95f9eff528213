"""What a module is made of, whether it came from text or from BRIG."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from softwarp.errors import LoadError
from softwarp.hsail import enumerations as brig
from softwarp.hsail.opcodes import Opcode
from softwarp.hsail.types import Type


class Operand:
    """The base of all operands."""


@dataclass(frozen=True)
class Register(Operand):
    kind: brig.RegisterKind
    number: int


@dataclass
class Address(Operand):
    symbol: "Entry | None" = None
    register: Operand | None = None
    offset: int = 0  # unsigned, in the size of the segment's addresses


@dataclass
class Vector(Operand):
    elements: list[Operand]


@dataclass
class Reference(Operand):
    target: "Entry"


@dataclass
class References(Operand):
    targets: "list[Entry]"


@dataclass
class Constant(Operand):
    type: Type
    data: bytes

    @property
    def bits(self) -> int:
        return int.from_bytes(self.data, "little")


@dataclass
class ConstantList(Operand):
    """An array of images or samplers, or with no type an aggregate."""

    type: Type
    elements: list[Operand]


@dataclass
class Padding(Operand):
    align: brig.Alignment


@dataclass
class ImageConstant(Operand):
    type: Type
    geometry: brig.ImageGeometry
    channel_order: brig.ImageChannelOrder
    channel_type: brig.ImageChannelType
    width: int = 0
    height: int = 0
    depth: int = 0
    array: int = 0


@dataclass
class SamplerConstant(Operand):
    type: Type
    coord: brig.SamplerCoordNormalization
    filter: brig.SamplerFilter
    addressing: brig.SamplerAddressing


@dataclass
class String(Operand):
    text: str


@dataclass
class Wavesize(Operand):
    pass


@dataclass(eq=False)
class Entry:
    """A directive or an instruction."""

    place: int = field(default=0, kw_only=True)  # its line, or its offset in the file


@dataclass(eq=False)
class Named(Entry):
    name: str  # with its `&`, `%` or `@`


@dataclass(eq=False)
class Header(Named):
    major: int
    minor: int
    profile: brig.Profile
    model: brig.MachineModel
    round: brig.Round


@dataclass(eq=False)
class Label(Named):
    pass


@dataclass(eq=False)
class Fbarrier(Named):
    is_definition: bool
    linkage: brig.Linkage


@dataclass(eq=False)
class Variable(Named):
    type: Type
    segment: brig.Segment
    align: brig.Alignment
    dim: int  # 0 if it is no array, or one of unknown length
    modifier: brig.VariableModifier
    linkage: brig.Linkage
    allocation: brig.Allocation
    initial: Operand | None = None

    @property
    def is_definition(self) -> bool:
        return brig.VariableModifier.DEFINITION in self.modifier

    @property
    def is_flexible(self) -> bool:
        return self.type.is_array and not self.dim

    @property
    def size(self) -> int:
        return self.type.size * (self.dim if self.type.is_array else 1)


@dataclass(eq=False)
class Executable(Named):
    """A kernel, a function or a signature."""

    kind: brig.Kind
    is_definition: bool
    linkage: brig.Linkage
    outputs: list[Variable] = field(default_factory=list)
    inputs: list[Variable] = field(default_factory=list)
    body: list[Entry] = field(default_factory=list)

    @property
    def is_kernel(self) -> bool:
        return self.kind is brig.Kind.DIRECTIVE_KERNEL

    @property
    def has_body(self) -> bool:
        return self.is_definition and self.kind is not brig.Kind.DIRECTIVE_SIGNATURE


@dataclass(eq=False)
class ArgBlockStart(Entry):
    pass


@dataclass(eq=False)
class ArgBlockEnd(Entry):
    pass


@dataclass(eq=False)
class Comment(Entry):
    text: str  # one line, with its `//`


@dataclass(eq=False)
class Extension(Entry):
    text: str


@dataclass(eq=False)
class Location(Entry):
    file: str
    line: int
    column: int


@dataclass(eq=False)
class Pragma(Entry):
    operands: list[Operand]


@dataclass(eq=False)
class Control(Entry):
    control: brig.ControlDirective
    operands: list[Operand]


class Modifiers(NamedTuple):
    """All of an instruction but its operands. A field that its kind lacks keeps its default."""

    opcode: Opcode
    operation: brig.AtomicOperation | None = None
    type: Type = Type.NONE
    source_type: Type = Type.NONE
    image_type: Type = Type.NONE
    coord_type: Type = Type.NONE
    signal_type: Type = Type.NONE
    segment: brig.Segment = brig.Segment.NONE
    compare: brig.CompareOperation | None = None
    geometry: brig.ImageGeometry | None = None
    image_query: brig.ImageQuery | None = None
    sampler_query: brig.SamplerQuery | None = None
    order: brig.MemoryOrder = brig.MemoryOrder.NONE
    scope: brig.MemoryScope = brig.MemoryScope.NONE
    group_scope: brig.MemoryScope = brig.MemoryScope.NONE
    image_scope: brig.MemoryScope = brig.MemoryScope.NONE
    pack: brig.Pack = brig.Pack.NONE
    round: brig.Round = brig.Round.NONE
    ftz: bool = False
    const: bool = False
    nonull: bool = False
    align: brig.Alignment = brig.Alignment.NONE
    width: brig.Width = brig.Width.NONE
    equiv: int = 0


@dataclass(eq=False)
class Instruction(Entry):
    modifiers: Modifiers
    operands: list[Operand]

    @property
    def opcode(self) -> Opcode:
        return self.modifiers.opcode

    @property
    def length(self) -> int:
        """Of the vector that the mnemonic counts; 1 if there is none."""
        counted = self.operands[self.opcode is Opcode.COMBINE :][:1]
        return len(counted[0].elements) if counted and isinstance(counted[0], Vector) else 1


ANNOTATIONS = (Comment, Location, Pragma)


def targets(operand: Operand) -> list[Entry]:
    """The entries that it names."""
    if isinstance(operand, Address):
        return [operand.symbol] if operand.symbol else []
    if isinstance(operand, Reference):
        return [operand.target]
    return operand.targets if isinstance(operand, References) else []


def registers(operands: list[Operand]) -> Iterator[Register]:
    for operand in operands:
        if isinstance(operand, Vector):
            yield from registers(operand.elements)
        elif isinstance(inner := getattr(operand, "register", operand), Register):
            yield inner


@dataclass(eq=False)
class Module:
    file: str
    entries: list[Entry]  # at the top level
    from_text: bool = True

    @property
    def header(self) -> Header:
        return next(entry for entry in self.entries if isinstance(entry, Header))

    def walk(self) -> Iterator[Entry]:
        """Every entry, in the order of BRIG's code section."""
        for entry in self.entries:
            yield entry
            if isinstance(entry, Executable):
                yield from (*entry.outputs, *entry.inputs, *entry.body)

    def position(self, place: int) -> str:
        return f"line {place}" if self.from_text else f"offset {place:#x}"

    def error(self, place: int, cause: str) -> LoadError:
        return LoadError(f"{self.file}, {self.position(place)}: {cause}")
