"""What the parser makes of PTX. `at` is an offset into the source text."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from softwarp.ptx.types import PtxType


class Name(NamedTuple):
    """A register, variable, function or label, as in `!%p`, `-%r1.h0` or `table+8`."""

    text: str
    suffix: str = ""
    sign: str = ""
    offset: int = 0


class Integer(NamedTuple):
    value: int
    unsigned: bool = False


class Real(NamedTuple):
    value: float
    exact: tuple[int, int] | None = None  # width and bits, if it was written in hexadecimal


class Address(NamedTuple):
    """`[base + offset]`, with the further operands of textures and surfaces."""

    base: Name | None
    offset: int = 0
    extra: "tuple[Operand, ...]" = ()


class Element(NamedTuple):
    """`array[index]`."""

    array: Name
    subscript: Address


class Group(NamedTuple):
    """Operands in braces or in parentheses, or joined by `|`."""

    mark: str
    items: "tuple[Operand, ...]"


Number = Integer | Real
Operand = Name | Integer | Real | Address | Element | Group


class SymbolValue(NamedTuple):
    """An address in an initialiser, or one byte of it."""

    name: str
    offset: int = 0
    generic: bool = False
    byte: int | None = None


@dataclass(eq=False)
class Variable:
    at: int
    name: str
    space: str
    type: PtxType
    vector: int = 1
    align: int = 1
    dims: tuple[int, ...] = ()  # 0 stands for a size that is left open
    count: int | None = None  # of `name<count>`
    linkage: str = ""
    is_pointer: bool = False
    is_managed: bool = False
    initialiser: tuple[int, int] | None = None  # its span: large ones are read only when needed

    @property
    def element_size(self) -> int:
        return self.type.size * self.vector

    @property
    def size(self) -> int:
        return self.element_size * math.prod(self.dims)


@dataclass(eq=False)
class Signature:
    results: list[Variable]
    params: list[Variable]
    tuning: dict[str, tuple[int, ...]] = field(default_factory=dict)  # .maxntid and the like


@dataclass(eq=False, slots=True)
class Instruction:
    at: int
    end: int
    opcode: str
    modifiers: list[str]
    operands: list[Operand]
    guard: Name | None


@dataclass(eq=False)
class Label:
    """A place in the code, or the name of a prototype or of a list of targets."""

    at: int
    name: str
    names: Signature | list[str] | None = None


class Location(NamedTuple):
    """`.loc`: file, line and column, and those of the call that was inlined here."""

    place: tuple[int, int, int]
    inlined_at: tuple[int, int, int] | None
    calls_in_comment: list[tuple[str, int]]  # where Clang names them instead


@dataclass(eq=False)
class Scope:
    statements: "list[Instruction | Variable | Label | Location | Scope]"
