"""Attributes and marks as text, in both directions, from the fields of their records.

A record is its required fields in order, and then `name=value` for each other one that differs from
its default. A flag that is true is only its name. Inner records and tuples are in parentheses:

    (global offset=8 guarded) (0, 4, 8, 12) run=4
"""

from collections.abc import Mapping
from dataclasses import MISSING, fields, is_dataclass
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import NamedTuple, TypeVar, get_args, get_origin, get_type_hints

from softwarp.ir.attributes import Access
from softwarp.ir.nodes import Function
from softwarp.ir.tokens import Line, quoted

T = TypeVar("T")
E = TypeVar("E", bound=Enum)


class _Field(NamedTuple):
    name: str
    types: tuple[type, ...]  # it has several if it is a union
    default: object


@cache
def _fields_of(record: type) -> list[_Field]:
    assert is_dataclass(record)
    hints, found = get_type_hints(record), []
    for field in fields(record):
        hint = hints[field.name]
        choices = get_args(hint) if isinstance(hint, UnionType) else (hint,)
        types = tuple(get_origin(each) or each for each in choices if each is not NoneType)
        found.append(_Field(field.name, types, field.default))
    return found


def format_attribute(value: object) -> str:
    """Without the brackets around it."""
    type_: type = type(value)
    if not is_dataclass(type_):
        return _format_value(value)
    words = []
    for name, _, default in _fields_of(type_):
        content = getattr(value, name)
        if default is MISSING:
            words.append(_format_value(content))
        elif content != default:
            words.append(name if content is True else f"{name}={_format_value(content)}")
    return " ".join(words)


def _format_value(value: object) -> str:
    match value:
        case Enum():
            return value.name.lower()
        case bool():
            return str(value).lower()
        case int():
            return str(value)
        case str():
            return quoted(value)
        case tuple():
            return f"({', '.join(map(str, value))})"
        case Function():
            return f"@{quoted(value.name)}"
        case _:
            return f"({format_attribute(value)})"


def read_member(line: Line, enumeration: type[E]) -> E:
    member = enumeration.__members__.get(line.peek().upper())
    if member is None:
        raise line.unexpected(f"a member of {enumeration.__name__}")
    line.take()
    return member


class AttributeReader:
    """`updates` are the functions that `@name` can mean. An inner `Access` is read as `access`."""

    def __init__(
        self, line: Line, updates: Mapping[str, Function], access: type[Access] = Access
    ) -> None:
        self._line, self._updates, self._access = line, updates, access

    def read(self, type_: type[T], closing: str) -> T:
        """Reads from just after the opening bracket, and takes the closing one."""
        value = self._record(type_, closing) if is_dataclass(type_) else self._value((type_,))
        self._line.expect(closing)
        assert isinstance(value, type_)
        return value

    def _record(self, record: type, closing: str) -> object:
        line, all_fields = self._line, _fields_of(record)
        values = {f.name: self._value(f.types) for f in all_fields if f.default is MISSING}
        optional = {f.name: f.types for f in all_fields if f.default is not MISSING}
        while line.peek() != closing:
            if line.peek() not in optional:
                raise line.unexpected(f"`{closing}` or another field of {record.__name__}")
            name = line.take()
            types = optional.pop(name)
            if types == (bool,) and line.peek() != "=":
                values[name] = True
            else:
                line.expect("=")
                values[name] = self._value(types)
        return record(**values)

    def _value(self, types: tuple[type, ...]) -> object:
        line, type_ = self._line, types[0]
        if type_ is Function or (Function in types and line.peek() == "@"):
            return self._update()
        if issubclass(type_, Enum):
            return read_member(line, type_)
        if type_ is bool:
            if line.peek() not in ("true", "false"):
                raise line.unexpected("`true` or `false`")
            return line.take() == "true"
        if type_ is int:
            return line.integer()
        if type_ is str:
            return line.string()
        line.expect("(")
        if type_ is tuple:
            return tuple(line.list_of(line.integer, ")"))
        return self.read(self._access if type_ is Access else type_, ")")

    def _update(self) -> Function:
        self._line.expect("@")
        name = self._line.string()
        if name not in self._updates:
            raise self._line.error(f"no update `{name}` comes before this line")
        return self._updates[name]
