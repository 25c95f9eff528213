"""The types of C, as DWARF and casts describe them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple


class Kind(Enum):
    SIGNED = auto()
    UNSIGNED = auto()
    BOOLEAN = auto()
    FLOAT = auto()
    BFLOAT = auto()


@dataclass(frozen=True)
class Scalar:
    name: str
    size: int
    kind: Kind
    enumerators: Mapping[int, str] = field(default_factory=dict, compare=False)

    @property
    def is_real(self) -> bool:
        return self.kind in (Kind.FLOAT, Kind.BFLOAT)


@dataclass(frozen=True)
class Pointer:
    target: "CType"
    is_reference: bool = False
    window: int = 0  # that makes its value a generic address, if it is not one
    size = 8

    @property
    def name(self) -> str:
        return f"{self.target.name}{' ' * (not isinstance(self.target, Pointer))}*"


@dataclass(frozen=True)
class Array:
    element: "CType"
    count: int  # or 0 if that is unknown

    @property
    def name(self) -> str:
        base, bracket, inner = self.element.name.partition(" [")
        return f"{base} [{self.count or ''}]{bracket.strip()}{inner}"

    @property
    def size(self) -> int:
        return self.count * self.element.size


class Member(NamedTuple):
    name: str  # empty for a base class, or an anonymous struct or union
    type: "CType"
    offset: int
    bits: range | None = None  # if it is a bit field
    tag: "tuple[Member, int] | None" = None  # it is the whole value while that member has this one


@dataclass(frozen=True, eq=False)
class Record:
    """Its members are read late, since they may point back at it."""

    name: str
    size: int
    read_members: Callable[[], list[Member]] = list

    @cached_property
    def members(self) -> list[Member]:
        return self.read_members()


CType = Scalar | Pointer | Array | Record

VOID = Record("void", 0)
BOOL, CHAR = Scalar("bool", 1, Kind.BOOLEAN), Scalar("char", 1, Kind.SIGNED)
FLOAT, DOUBLE = Scalar("float", 4, Kind.FLOAT), Scalar("double", 8, Kind.FLOAT)
_INTEGER_NAMES = {1: "char", 2: "short", 4: "int", 8: "long"}


def integer(size: int, *, signed: bool = True) -> Scalar:
    name = "unsigned " * (not signed) + _INTEGER_NAMES[size]
    return Scalar(name, size, Kind.SIGNED if signed else Kind.UNSIGNED)


INT, LONG, UNSIGNED, SIZE = (
    integer(4),
    integer(8),
    integer(4, signed=False),
    integer(8, signed=False),
)

# These need no declaration. The halves are structs in the source, but read best as numbers.
HALVES = {
    "__half": Scalar("__half", 2, Kind.FLOAT),
    "__nv_bfloat16": Scalar("__nv_bfloat16", 2, Kind.BFLOAT),
}
NAMED: dict[str, CType] = {
    **HALVES,
    "half": HALVES["__half"],
    "bool": BOOL,
    "size_t": SIZE,
    **{f"{u}int{8 * n}_t": integer(n, signed=not u) for n in _INTEGER_NAMES for u in ("", "u")},
}


def spelt(words: list[str]) -> CType:
    """One of C's own, such as `unsigned long long`."""
    if "void" in words:
        return VOID
    if "float" in words or "double" in words:
        return FLOAT if "float" in words else DOUBLE
    size = next((size for size, name in _INTEGER_NAMES.items() if name in words and size != 4), 4)
    return integer(size, signed="unsigned" not in words)
